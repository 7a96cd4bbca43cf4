package job_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/fixperms/fixperms/bot/internal/memory"
	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

var twoMiB = standin.Files{"large.txt": strings.Repeat("x", 2<<20)}

// onMessage calls a function for each line of a log that has a message.
type onMessage struct {
	message string
	call    func()
}

func (o onMessage) Write(line []byte) (int, error) {
	if strings.Contains(string(line), o.message) {
		o.call()
	}
	return len(line), nil
}

func TestAJobWaitsForTheMemoryThatAnotherHolds(t *testing.T) {
	w := newWorld(t, twoMiB)
	w.runner.Memory = memory.NewBudget(4<<20, 1<<20)
	other := w.runner.Memory.Lease()
	if err := other.Begin(t.Context()); err != nil {
		t.Fatal(err)
	}
	waits := 0
	w.runner.Log = slog.New(slog.NewTextHandler(onMessage{"waits for memory", func() { waits++; other.Release() }}, nil))
	w.fix("denied: pods")
	if waits != 1 {
		t.Errorf("the job waited %d times", waits)
	}
	if err := other.Take(3 << 20); err != nil {
		t.Errorf("the job did not give its memory back: %v", err)
	}

	// Now all of it is held. A clone must wait, and an answer that needs none must not.
	issue := w.report("denied: jobs")
	w.has(w.command(issue, "/fix-perms help"), "dry-run")
	w.Comment(issue, maintainer, "/fix-perms")
	d := w.take()[0]
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := w.runner.Run(ctx, d.id, d.event, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the error is %v", err)
	}
	w.wantPulls(1)
}

func TestARepositoryPastTheWholeBudgetIsRefused(t *testing.T) {
	w := newWorld(t, twoMiB)
	w.runner.Memory = memory.NewBudget(2<<20, 1<<20)
	w.has(w.command(w.report("denied: pods"), "/fix-perms"), "`memory-budget` of 2 MiB")
}

func TestWhatAPlanReservesCountsAgainstTheBudget(t *testing.T) {
	w := newWorld(t, standin.Files{})
	w.runner.Memory = memory.NewBudget(3<<20, 1<<20)
	other := w.runner.Memory.Lease()
	if err := other.Begin(t.Context()); err != nil {
		t.Fatal(err)
	}
	waits := 0
	w.runner.Log = slog.New(slog.NewTextHandler(onMessage{"waits for memory", func() { waits++; other.Release() }}, nil))
	w.fix("denied: " + toy.Hungry)
	if w.wantPulls(1); waits != 1 {
		t.Errorf("the job waited %d times", waits)
	}
}

func TestAPlanPastTheWholeBudgetIsRefused(t *testing.T) {
	w := newWorld(t, standin.Files{})
	w.runner.Memory = memory.NewBudget(2<<20, 1<<20)
	w.has(w.command(w.report("denied: "+toy.Hungry), "/fix-perms"), "`memory-budget` of 2 MiB")
}
