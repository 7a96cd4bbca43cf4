package tree

import (
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Containing lists, in order, the files that pass the filter and hold any of the needles.
func (t *Tree) Containing(filter func(name string) bool, needles ...string) []string {
	names := slices.DeleteFunc(slices.Clone(t.paths), func(name string) bool { return !filter(name) })
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	const batchSize = 32
	for batch := range slices.Chunk(names, batchSize) {
		group.Go(func() error {
			for i, name := range batch {
				content := t.Text(name)
				if !slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(content, needle) }) {
					batch[i] = ""
				}
			}
			return nil
		})
	}
	_ = group.Wait() // no task returns an error
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// IsTest reports whether the file belongs to the repository's tests.
func IsTest(name string) bool {
	return strings.HasSuffix(name, "_test.go") ||
		HasFolder(name, "test", "tests", "testdata", "e2e", "e2e-tests", "molecule", "fixtures", "__tests__")
}

// IsGoProgram reports whether the file is Go source, and no test.
func IsGoProgram(name string) bool {
	return strings.HasSuffix(name, ".go") && !IsTest(name)
}
