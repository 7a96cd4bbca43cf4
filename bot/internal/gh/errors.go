package gh

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

// StatusOf returns the status with which GitHub answered a failed call, or 0.
func StatusOf(err error) int {
	if answer, found := errors.AsType[*github.ErrorResponse](err); found {
		return answer.Response.StatusCode
	}
	return 0
}

// Refused reports whether GitHub turned a call down, and would again. A token that has expired
// is no refusal, since the next attempt gets a new one.
func Refused(err error) bool {
	status := StatusOf(err)
	return status/100 == 4 && status != http.StatusUnauthorized && status != http.StatusRequestTimeout && !passes(err)
}

// passing holds the words of the 422s that GitHub gives while it has yet to catch up with a write.
var passing = []string{
	unknownNode, "Issue not found", "head is invalid", "Object does not exist", "Tree SHA does not exist",
	"Reference cannot be updated", "your request timed out",
}

const unknownNode = "Could not resolve to a node"

func passes(err error) bool {
	return StatusOf(err) == http.StatusUnprocessableEntity &&
		slices.ContainsFunc(passing, func(phrase string) bool { return strings.Contains(Explain(err), phrase) })
}

// Final reports whether trying again cannot help, because GitHub refused or for any other reason.
func Final(err error) bool { return Refused(err) || retry.IsFinal(err) }

// Explain returns GitHub's own words for a failed call, or else the error's.
func Explain(err error) string {
	answer, found := errors.AsType[*github.ErrorResponse](err)
	if !found {
		return err.Error()
	}
	words := []string{answer.Message}
	for _, detail := range answer.Errors {
		if detail.Message == "" {
			detail.Message = detail.Field + " is " + detail.Code
		}
		words = append(words, detail.Message)
	}
	request := answer.Response.Request
	return fmt.Sprintf("GitHub answered %d to %s %s: %s", answer.Response.StatusCode, request.Method, request.URL.Path, strings.Join(words, ": "))
}

// says reports whether GitHub refused a call with a message that holds phrase.
func says(err error, phrase string) bool {
	return Refused(err) && strings.Contains(Explain(err), phrase)
}

// A workflowsError is a refusal of a branch, which the lack of the workflows permission explains.
type workflowsError struct{ error }

func (e workflowsError) Unwrap() error { return e.error }

// blameWorkflows marks the refusal of a branch for a commit that the same token has just made.
// The token can write contents, so the permission that it lacks is the one for workflows.
func blameWorkflows(err error) error {
	if Final(err) && (strings.Contains(Explain(err), "`workflows`") || strings.Contains(Explain(err), "Resource not accessible")) {
		return workflowsError{err}
	}
	return err
}

// RefusedForWorkflows reports whether a branch was refused for the workflows on it.
func RefusedForWorkflows(err error) bool { return errors.As(err, new(workflowsError)) }

// RefusedByRule reports whether GitHub named a ruleset or a branch's protection.
func RefusedByRule(err error) bool {
	words := strings.ToLower(Explain(err))
	return slices.ContainsFunc([]string{"rule violations", "protected branch", "protected ref", "' is protected"},
		func(phrase string) bool { return strings.Contains(words, phrase) })
}

// WithRateLimit returns err as a [retry.RateLimitError] where go-github held a call back, which
// it does once a reply has said that the allowance is spent.
func WithRateLimit(err error) error {
	if spent, found := errors.AsType[*github.RateLimitError](err); found {
		return &retry.RateLimitError{Until: spent.Rate.Reset.Time}
	}
	return err
}
