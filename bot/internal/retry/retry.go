// Package retry says whether, and when, work that failed is tried again.
//
// Single calls are never repeated, since a write whose reply was lost may have been done. The
// whole job runs again instead, and looks at GitHub to see what is left to do.
package retry

import (
	"errors"
	"fmt"
	"time"
)

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// Final marks an error that trying again cannot mend.
func Final(err error) error { return finalError{err} }

// Finalf is Final of a formatted error.
func Finalf(format string, args ...any) error { return Final(fmt.Errorf(format, args...)) }

// IsFinal reports whether err was marked by [Final].
func IsFinal(err error) bool { return errors.As(err, new(finalError)) }

// A RateLimitError asks for a wait. It does not count as a failed attempt.
type RateLimitError struct{ Until time.Time }

func (e *RateLimitError) Error() string {
	return "GitHub's rate limit holds until " + e.Until.UTC().Format(time.RFC3339)
}

// RateLimited returns the wait that err asks for, if it holds a [RateLimitError].
func RateLimited(err error) (time.Duration, bool) {
	limit, found := errors.AsType[*RateLimitError](err)
	if !found {
		return 0, false
	}
	return max(time.Until(limit.Until), 0), true
}

// Backoff is the wait after a failed attempt, counted from 1: a second, doubling up to ten minutes.
func Backoff(attempt int) time.Duration {
	return min(time.Second<<min(max(attempt-1, 0), 10), 10*time.Minute)
}
