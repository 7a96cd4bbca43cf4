package gocode_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

func TestOnlyWorkOnTheCodeCountsTowardsItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		code := open(t, "p/p.go", "package p\nfunc f() { a := \"a\"; show(a) }")
		work := func(d time.Duration) {
			defer code.Timed()()
			time.Sleep(d)
		}
		work(gocode.MaxTime - time.Second)
		time.Sleep(time.Hour)
		if got := shown(code); !slices.Equal(got, []string{"a"}) || gocode.TimedOut(code.Files()) {
			t.Fatalf("in time, got %q", got)
		}
		work(2 * time.Second)
		got, skipped := shown(code), code.Files().Skipped()
		if slices.Contains(got, "a") || !gocode.TimedOut(code.Files()) || len(skipped) != 1 || !strings.Contains(skipped[0].Why, "time limit of 20s") {
			t.Errorf("past the deadline, got %q, and skipped %v", got, skipped)
		}
		if _, err := code.Files().Read("p/p.go"); err != nil {
			t.Errorf("the deadline ended more than the Go analysis: %v", err)
		}
	})
}
