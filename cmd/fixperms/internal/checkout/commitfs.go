package checkout

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"testing/fstest"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// largestFile is more than the engine reads.
const largestFile = 64 << 20

// A commitFS is a commit's files. It follows no link, and a submodule is not in it.
type commitFS struct {
	entries map[string]*entry
	working fs.FS

	mu   sync.Mutex // go-git's storage is not safe for concurrent use
	repo *git.Repository
}

// An entry is its own [fs.FileInfo], with no size.
type entry struct {
	name     string
	mode     fs.FileMode
	hash     plumbing.Hash
	children []fs.DirEntry
}

func (e *entry) Name() string       { return e.name }
func (e *entry) Size() int64        { return 0 }
func (e *entry) Mode() fs.FileMode  { return e.mode }
func (e *entry) IsDir() bool        { return e.mode.IsDir() }
func (e *entry) ModTime() time.Time { return time.Time{} }
func (e *entry) Sys() any           { return nil }

func newCommitFS(repo *git.Repository, tree *object.Tree, working fs.FS) (fs.FS, error) {
	c := &commitFS{entries: map[string]*entry{".": {name: ".", mode: fs.ModeDir}}, working: working, repo: repo}
	return c, c.list(".", tree)
}

func (c *commitFS) list(folder string, tree *object.Tree) error {
	parent := c.entries[folder]
	for _, item := range tree.Entries {
		mode, err := item.Mode.ToOSFileMode()
		if err != nil || item.Mode == filemode.Submodule || !fs.ValidPath(item.Name) || item.Name == "." {
			continue
		}
		name, child := path.Join(folder, item.Name), &entry{name: item.Name, mode: mode, hash: item.Hash}
		c.entries[name], parent.children = child, append(parent.children, fs.FileInfoToDirEntry(child))
		if !child.IsDir() || item.Name == "vendor" { // which is large, and never read
			continue
		}
		inner, err := c.repo.TreeObject(item.Hash)
		if err != nil {
			return fmt.Errorf("its folder %s cannot be read: %w", name, err)
		}
		if err := c.list(name, inner); err != nil {
			return err
		}
	}
	slices.SortFunc(parent.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return nil
}

// Lstat implements [fs.ReadLinkFS].
func (c *commitFS) Lstat(name string) (fs.FileInfo, error) {
	if found := c.entries[name]; found != nil {
		return found, nil
	}
	return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
}

// Stat implements [fs.StatFS].
func (c *commitFS) Stat(name string) (fs.FileInfo, error) { return c.Lstat(name) }

// ReadDir implements [fs.ReadDirFS].
func (c *commitFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if _, err := c.Lstat(name); err != nil {
		return nil, err
	}
	return slices.Clone(c.entries[name].children), nil
}

// ReadLink implements [fs.ReadLinkFS].
func (c *commitFS) ReadLink(name string) (string, error) {
	target, err := c.read(name, fs.ModeSymlink)
	return string(target), err
}

// Open implements [fs.FS], for regular files.
func (c *commitFS) Open(name string) (fs.File, error) {
	content, err := c.read(name, 0)
	if err != nil {
		return nil, err
	}
	return fstest.MapFS{path.Base(name): {Data: content}}.Open(path.Base(name))
}

func (c *commitFS) read(name string, kind fs.FileMode) ([]byte, error) {
	found := c.entries[name]
	if found == nil || found.mode.Type() != kind {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	if info, err := fs.Lstat(c.working, name); err == nil && info.Mode().IsRegular() && info.Size() <= largestFile {
		if content, err := fs.ReadFile(c.working, name); err == nil && plumbing.ComputeHash(plumbing.BlobObject, content) == found.hash {
			return content, nil
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	blob, err := c.repo.BlobObject(found.hash)
	if err != nil {
		return nil, fmt.Errorf("the checkout lacks its earlier version: %w", err)
	}
	content, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, largestFile))
}
