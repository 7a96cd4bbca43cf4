package memory_test

import (
	"context"
	"runtime/debug"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/memory"
)

func TestARenderersShareIsTakenOffTheSoftLimit(t *testing.T) {
	const total, renderer = 1 << 30, 100 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(total))
	lease := memory.NewBudget(total, 256<<20).Lease()
	if err := lease.Begin(t.Context()); err != nil {
		t.Fatal(err)
	}
	for range 20 { // each plan gives back what it reserved
		var during int64
		err := lease.Plan(t.Context(), func(ctx context.Context, reserve func(int64, bool)) error {
			reserve(renderer, true)
			reserve(200<<20, false)
			during = debug.SetMemoryLimit(-1)
			return ctx.Err()
		})
		if after := debug.SetMemoryLimit(-1); err != nil || during != total-renderer || after != total {
			t.Fatalf("the limit was %d, and is %d: %v", during, after, err)
		}
	}
}
