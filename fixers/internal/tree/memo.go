package tree

import (
	"context"
	"maps"
	"reflect"
	"strings"
)

// A memo is a value, and the edits that it was made with.
type memo struct {
	edited map[string]string
	value  any
}

type memoKey struct {
	made   reflect.Type
	suffix string
	edited bool
}

// Once returns the one value of its type that all trees of a repository share. It is made of
// the files before any edit.
func Once[T any](t *Tree, create func(context.Context, *Tree) T) T {
	return Memo(&Tree{store: t.store}, "", create)
}

// Memo returns the one value of its type that is made of the files whose names end in the suffix. Trees that
// differ only in other files share it. It is kept for the repository itself and for the last edit.
func Memo[T any](t *Tree, suffix string, create func(context.Context, *Tree) T) T {
	edited := maps.Clone(t.edited)
	maps.DeleteFunc(edited, func(name, _ string) bool { return !strings.HasSuffix(name, suffix) })
	key := memoKey{reflect.TypeFor[T](), suffix, len(edited) > 0}
	if known, ok := t.memos.Load(key); ok {
		m, _ := known.(memo)
		if value, ok := m.value.(T); ok && maps.Equal(m.edited, edited) {
			return value
		}
	}
	value := create(t.ctx, t)
	t.memos.Store(key, memo{edited, value})
	return value
}
