package install

import "reflect"

// A memo holds what other packages derive from an install or a repository, by the type of the result.
type memo map[reflect.Type]any

func remember[T, From any](m memo, from From, compute func(From) T) T {
	value, known := m[reflect.TypeFor[T]()].(T)
	if !known {
		value = compute(from)
		m[reflect.TypeFor[T]()] = value
	}
	return value
}

// Once returns what compute makes of the install, and calls it only once for each type of result.
func Once[T any](i *Install, compute func(*Install) T) T { return remember(i.derived, i, compute) }

// PerVersion is Once for a repository with its edits.
func PerVersion[T any](r *Repo, compute func(*Repo) T) T { return remember(r.derived, r, compute) }

// Shared is Once for the repository before any edit. All its versions share the result.
func Shared[T any](r *Repo, compute func(*Repo) T) T { return PerVersion(r.original, compute) }
