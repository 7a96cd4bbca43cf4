// Package memory tells the engine's caller of memory that a plan is about to take.
package memory

import "context"

type key struct{}

type reserver = func(bytes int64, forRenderer bool)

// With returns a context whose reservations go to the function, which may be nil.
func With(ctx context.Context, reserve reserver) context.Context {
	return context.WithValue(ctx, key{}, reserve)
}

// Reserve announces memory in this process. It returns the context's error, which a refusal sets.
func Reserve(ctx context.Context, bytes int) error { return reserve(ctx, bytes, false) }

// ReserveForRenderer is Reserve for a child process.
func ReserveForRenderer(ctx context.Context, bytes int) error { return reserve(ctx, bytes, true) }

func reserve(ctx context.Context, bytes int, forRenderer bool) error {
	if tell, _ := ctx.Value(key{}).(reserver); tell != nil && bytes > 0 {
		tell(int64(bytes), forRenderer)
	}
	return ctx.Err()
}
