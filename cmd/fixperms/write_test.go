package main

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/plan"
)

// A tree maps slash-separated paths to their content.
type tree map[string]string

func (files tree) inTempDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		name = filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		check(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return dir
}

// expectIn fails unless the regular files in dir are exactly these.
func (files tree) expectIn(t *testing.T, dir string) {
	t.Helper()
	got := tree{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(content)
		return err
	}))
	if !maps.Equal(got, files) {
		t.Errorf("the files are %q, want %q", got, files)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeIn(t *testing.T, dir string, changes ...plan.Change) error {
	t.Helper()
	root, err := os.OpenRoot(dir)
	check(t, err)
	defer root.Close()
	return writeChanges(root, changes)
}

func TestWriteReplacesFilesAndKeepsTheirModes(t *testing.T) {
	dir := tree{"hack/e2e.sh": "old"}.inTempDir(t)
	script := filepath.Join(dir, "hack/e2e.sh")
	check(t, os.Chmod(script, 0o775))
	// A hard link shows whether the file was replaced or written in place.
	outside := t.TempDir()
	check(t, os.Link(script, filepath.Join(outside, "link")))

	check(t, writeIn(t, dir, plan.Change{Path: "hack/e2e.sh", Before: "old", After: "new"}, plan.Change{Path: "rôles/new.yaml", Created: true, After: "made"}))
	tree{"hack/e2e.sh": "new", "rôles/new.yaml": "made"}.expectIn(t, dir)
	tree{"link": "old"}.expectIn(t, outside)
	if info, err := os.Stat(script); err != nil || info.Mode() != 0o775 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestOneFileThatCannotBeWrittenLeavesAllAlone(t *testing.T) {
	for want, bad := range map[string]plan.Change{
		"edited while":       {Path: "b.yaml", Before: "stale"},
		"already exists":     {Path: "b.yaml", Created: true},
		"not a regular file": {Path: "file-link", Before: "old"},
		"escapes":            {Path: "folder-link/theirs.yaml", Before: "old"},
		"../new.yaml":        {Path: "../new.yaml", Created: true},
	} {
		inside, outside := tree{"a.yaml": "old", "b.yaml": "old"}, tree{"theirs.yaml": "old"}
		dir, elsewhere := inside.inTempDir(t), outside.inTempDir(t)
		check(t, os.Symlink(elsewhere, filepath.Join(dir, "folder-link")))
		check(t, os.Symlink(filepath.Join(elsewhere, "theirs.yaml"), filepath.Join(dir, "file-link")))

		err := writeIn(t, dir, plan.Change{Path: "a.yaml", Before: "old", After: "new"}, bad)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		inside.expectIn(t, dir)
		outside.expectIn(t, elsewhere)
	}
}
