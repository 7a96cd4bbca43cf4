package memory

import (
	"cmp"
	"context"
	"math"
	"runtime/debug"
	"sync"
)

// Plan runs the engine, and counts what that reserves until it returns. Where the lease cannot
// grow, it ends the engine's context and returns the error of [Lease.Take].
func (l *Lease) Plan(ctx context.Context, engine func(ctx context.Context, reserve func(bytes int64, forRenderer bool)) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		mu        sync.Mutex
		refusal   error
		renderers int64
	)
	commits := l.used
	l.used -= l.budget.overhead * 3 / 4 // the rest is for what the engine does not count, such as its cache of files
	defer func() {
		l.used = commits
		l.budget.addRenderers(-renderers)
	}()
	err := engine(ctx, func(bytes int64, forRenderer bool) {
		mu.Lock()
		defer mu.Unlock()
		if refusal != nil {
			return
		}
		if refusal = l.Take(bytes); refusal != nil {
			cancel()
		} else if forRenderer {
			renderers += bytes
			l.budget.addRenderers(bytes)
		}
	})
	return cmp.Or(refusal, err)
}

// addRenderers takes the children's memory off Go's soft limit, so that garbage cannot fill their share.
func (b *Budget) addRenderers(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.renderers == 0 {
		b.softLimit = debug.SetMemoryLimit(-1)
	}
	if b.renderers += bytes; b.softLimit != math.MaxInt64 {
		debug.SetMemoryLimit(max(b.softLimit-b.renderers, b.softLimit/4))
	}
}
