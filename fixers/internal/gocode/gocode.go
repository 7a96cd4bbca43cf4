// Package gocode answers questions about a repository's Go code, with go/types and no go command.
//
// Imports come in three tiers: the repository's own packages from source, the Kubernetes libraries
// from embedded declarations, and all else as opaque types that are known by path and name. Type
// errors cost only the facts that they hide. Packages are loaded, and function bodies checked, when
// a question first needs them. What is left out is recorded in the tree's skipped files.
package gocode

import (
	"context"
	"go/token"
	"go/types"
	"maps"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// Code is a repository's Go code. It is not safe for concurrent use.
type Code struct {
	ctx     context.Context
	files   *tree.Tree
	fset    *token.FileSet
	modules []module
	meter   *meter
	edited  bool
	parsed  int // bytes of source
	bytes   int // of memory

	packages   map[string]*Package // by import path
	folders    map[string]*Package // the repository's own
	funcs      map[types.Object]*Func
	paths      map[step]*step
	sizes      map[string]int // of the large types and constants, by name
	flags      map[types.Object]Flag
	commands   map[string]commandSet // by the program's folder
	everywhere *Scope

	awaitReading func()
}

// open reads nothing yet.
func open(_ context.Context, files *tree.Tree) *Code {
	m := tree.Once(files, newMeter)
	edited := slices.ContainsFunc(slices.Collect(maps.Keys(files.Edited())), func(name string) bool { return path.Ext(name) == ".go" })
	return &Code{
		ctx: m.ctx, meter: m, edited: edited, files: files, fset: token.NewFileSet(),
		packages: map[string]*Package{}, folders: map[string]*Package{},
		funcs: map[types.Object]*Func{}, paths: map[step]*step{}, sizes: map[string]int{},
		flags: map[types.Object]Flag{}, commands: map[string]commandSet{},
		awaitReading: func() {},
	}
}

// Of returns the code of a tree, which all who ask share. Once the tree's context ends or the time is
// up, every answer is cut short, and Err says so.
func Of(files *tree.Tree) *Code {
	c := tree.Memo(files, ".go", open)
	c.awaitReading()
	return c
}

// Files returns the tree that the code is read from.
func (c *Code) Files() *tree.Tree { return c.files }

// Err returns the context's error.
func (c *Code) Err() error { return c.ctx.Err() }

// A Place is a line of a file.
type Place struct {
	Path string
	Line int
}

// String marks the place for the prose of a plan.
func (p Place) String() string { return text.Place(p.Path, p.Line) }

// inParallel does the work for each item on all processors, until the context ends.
func inParallel[T any](ctx context.Context, items []T, work func(T)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	size := 1 + len(items)/(8*runtime.GOMAXPROCS(0))
	for from := 0; from < len(items); from += size {
		group.Go(func() error {
			for _, item := range items[from:min(from+size, len(items))] {
				if ctx.Err() == nil {
					work(item)
				}
			}
			return nil
		})
	}
	_ = group.Wait() // no task returns an error
}
