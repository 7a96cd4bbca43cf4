package tree

import (
	"path"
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
				if !t.Holds(name, needles...) {
					batch[i] = ""
				}
			}
			return nil
		})
	}
	_ = group.Wait() // no task returns an error
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// TestsReading lists the Go tests that name any of the files with its folder, as a path or in filepath.Join.
func (t *Tree) TestsReading(files ...string) []string {
	var needles []string
	for _, file := range files {
		folder, name := path.Base(path.Dir(file)), path.Base(file)
		needles = append(needles, folder+"/"+name, `"`+folder+`", "`+name+`"`)
	}
	return t.Containing(func(name string) bool { return strings.HasSuffix(name, "_test.go") }, needles...)
}

// A search is a needle in a large file as the repository has it.
type search struct{ name, needle string }

// Holds reports whether the file holds any of the needles. A large one is searched once for each.
func (t *Tree) Holds(name string, needles ...string) bool {
	name = t.Real(name)
	_, edited := t.edited[name]
	var content string
	return slices.ContainsFunc(needles, func(needle string) bool {
		t.mu.Lock()
		found, known := t.found[search{name, needle}]
		t.mu.Unlock()
		if known && !edited {
			return found
		}
		if content == "" {
			content = t.Text(name)
		}
		if found = strings.Contains(content, needle); len(content) >= largeFile && !edited {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.found[search{name, needle}] = found
		}
		return found
	})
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
