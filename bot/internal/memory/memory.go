// Package memory shares one budget among the jobs of a process.
//
// A job learns how much it needs only as it clones and plans. One that finds too little left gives
// back all that it holds, and starts again once more is free. So no job waits while it holds any.
package memory

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

// ErrBusy says that other jobs hold what this one needs. Call [Lease.Release], and start again.
var ErrBusy = errors.New("other jobs hold the memory that this one needs")

// A Budget is a number of bytes that the jobs may hold together.
type Budget struct {
	total int64
	free  *semaphore.Weighted
	// overhead is what a job is taken to need besides its commits.
	overhead int64

	mu sync.Mutex
	// softLimit is Go's own while no renderer runs, and renderers what those may allocate.
	softLimit, renderers int64
}

// NewBudget returns a budget in which each job that clones counts overhead bytes more than its commits.
func NewBudget(total, overhead int64) *Budget {
	return &Budget{total: total, free: semaphore.NewWeighted(total), overhead: overhead}
}

// A Lease is one job's share. It is not safe for concurrent use.
type Lease struct {
	budget     *Budget
	held, used int64
	// expected is what to wait for before the first clone.
	expected int64
}

// Lease returns a lease that holds nothing yet.
func (b *Budget) Lease() *Lease {
	return &Lease{budget: b, expected: b.overhead / 4} // most repositories fit in that
}

// Begin waits for room to start cloning, unless the lease holds some already.
func (l *Lease) Begin(ctx context.Context) error {
	if l.held > 0 {
		return nil
	}
	share := min(l.budget.overhead+l.expected, l.budget.total)
	if err := l.budget.free.Acquire(ctx, share); err != nil {
		return err
	}
	l.held = share
	return nil
}

// Take counts bytes that are about to be allocated. It never waits.
func (l *Lease) Take(bytes int64) error {
	l.used += bytes
	need := l.budget.overhead + l.used
	switch {
	case need <= l.held:
		return nil
	case need > l.budget.total:
		return retry.Finalf("the repository needs more memory than the server's `memory-budget` of %d MiB", l.budget.total>>20)
	case !l.budget.free.TryAcquire(need - l.held):
		l.expected = 4 * l.used
		return ErrBusy
	}
	l.held = need
	return nil
}

// Release gives everything back. The lease can then begin again.
func (l *Lease) Release() {
	l.budget.free.Release(l.held)
	l.held, l.used = 0, 0
}
