// Package tree is a read-only view of a repository's files, onto which edits are laid in memory.
package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/memory"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// MaxFiles is the most files that a repository may hold outside its vendored folders.
const MaxFiles = 500_000

// ErrTooManyFiles refuses a repository with more than MaxFiles files.
var ErrTooManyFiles = fmt.Errorf("the repository holds more than %d files", MaxFiles)

// foreign names the folders that hold other projects' files or tools' state.
var foreign = []string{".git", "vendor", "node_modules", "third_party", ".terraform", ".venv"}

// IsForeign reports whether a folder of that name is left out of every Tree.
func IsForeign(folder string) bool { return slices.Contains(foreign, folder) }

// A Tree is the repository with some edits made. It never changes: With returns another.
type Tree struct {
	*store
	parent *Tree
	edits  map[string][]text.Edit // those made on parent
	edited map[string]string      // the content of every file that differs from the store
}

// Open lists the repository's files. It reads none yet.
func Open(ctx context.Context, files fs.FS) (*Tree, error) {
	s := &store{ctx: ctx, files: files, links: map[string]string{}, cache: map[string]string{}, found: map[search]bool{}, skipped: map[string]string{}}
	var links []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil:
			s.Skip(name, "It could not be listed: "+text.Code(err.Error())+".")
		case entry.IsDir() && IsForeign(entry.Name()):
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			links = append(links, name)
		case entry.Type().IsRegular():
			s.paths = append(s.paths, name)
		}
		if len(s.paths)+len(links) > MaxFiles {
			return ErrTooManyFiles
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(s.paths)
	s.resolveLinks(links)
	return &Tree{store: s}, nil
}

// Read returns a file's content. It follows the links that stay inside the repository.
func (t *Tree) Read(name string) (string, error) {
	name = t.Real(name)
	if content, ok := t.edited[name]; ok {
		return content, nil
	}
	return t.read(name)
}

// Text returns a file's content, or nothing where there is no such file. A file that exists and
// cannot be read is named in the plan.
func (t *Tree) Text(name string) string {
	content, err := t.Read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Skip(name, "It could not be read: "+text.Code(err.Error())+".")
	}
	return content
}

// Keep is Text for a caller that holds on to the content, which then costs nothing to cache.
func (t *Tree) Keep(name string) string {
	content := t.Text(name)
	if memory.Reserve(t.ctx, len(content)) != nil {
		return ""
	}
	if _, edited := t.edited[t.Real(name)]; !edited && content != "" {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.cache[t.Real(name)] = content
	}
	return content
}

// With returns the tree with the edits made. Their offsets refer to the files of t.
func (t *Tree) With(edits []text.Edit) (*Tree, error) {
	next := &Tree{store: t.store, parent: t, edits: map[string][]text.Edit{}, edited: map[string]string{}}
	maps.Copy(next.edited, t.edited)
	for _, edit := range edits {
		edit.Path = t.Real(edit.Path)
		next.edits[edit.Path] = append(next.edits[edit.Path], edit)
	}
	for name, edits := range next.edits {
		before, err := t.Read(name)
		if err != nil {
			return nil, err
		}
		if next.edited[name], err = text.Apply(before, edits); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// Edited maps each edited file to its content. Do not change it.
func (t *Tree) Edited() map[string]string { return t.edited }

// Changes lists the files that differ from the repository.
func (t *Tree) Changes() []plan.Change {
	changes := []plan.Change{}
	for _, name := range slices.Sorted(maps.Keys(t.edited)) {
		if before, _ := t.read(name); before != t.edited[name] {
			changes = append(changes, plan.Change{Path: name, Before: before, After: t.edited[name]})
		}
	}
	return changes
}

// OriginalLine maps a line of a file in t to its number in the repository.
func (t *Tree) OriginalLine(name string, line int) int {
	if _, ok := t.edited[name]; !ok || line == 0 {
		return line
	}
	offset := 0
	for range line - 1 {
		offset = text.NextLine(t.edited[name], offset)
	}
	for ; t.parent != nil; t = t.parent {
		offset = text.OffsetBefore(offset, t.edits[name])
	}
	return text.Line(t.Text(name), offset)
}

// Inside reports whether the path is the folder or lies in it.
func Inside(name, folder string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

// HasFolder reports whether any folder on the path has one of the names.
func HasFolder(name string, folders ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(f string) bool {
		return slices.Contains(folders, strings.ToLower(f))
	})
}
