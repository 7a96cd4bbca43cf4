package clone

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// maxLinks bounds the links that one path may pass through, as a kernel does.
const maxLinks = 40

// A node is a file, a folder or a link. It is its own [fs.FileInfo] and [fs.DirEntry].
type node struct {
	name     string
	mode     fs.FileMode
	data     []byte  // a file's content, or a link's target
	children []*node // ordered by name
}

func (n *node) Name() string               { return n.name }
func (n *node) Size() int64                { return int64(len(n.data)) }
func (n *node) Mode() fs.FileMode          { return n.mode }
func (n *node) Type() fs.FileMode          { return n.mode.Type() }
func (n *node) IsDir() bool                { return n.mode.IsDir() }
func (n *node) ModTime() time.Time         { return time.Time{} }
func (n *node) Sys() any                   { return nil }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }

func (n *node) child(name string) *node {
	i, found := slices.BinarySearchFunc(n.children, name, func(c *node, name string) int { return strings.Compare(c.name, name) })
	if !found {
		return nil
	}
	return n.children[i]
}

func (n *node) entries() []fs.DirEntry {
	entries := make([]fs.DirEntry, len(n.children))
	for i, child := range n.children {
		entries[i] = child
	}
	return entries
}

// find walks to a path. It follows links on the way, and the last one too if follow is set.
// A link that leaves the tree leads nowhere.
func (s *Snapshot) find(op, name string, follow bool) (*node, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	trail, rest := []*node{s.root}, strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		step := rest[0]
		rest = rest[1:]
		switch next := trail[len(trail)-1].child(step); {
		case step == "." || step == "":
		case step == ".." && len(trail) > 1:
			trail = trail[:len(trail)-1]
		case next != nil && (next.Type() != fs.ModeSymlink || len(rest) == 0 && !follow):
			trail = append(trail, next)
		case next != nil && links < maxLinks && !path.IsAbs(string(next.data)):
			links++
			rest = append(strings.Split(string(next.data), "/"), rest...)
		default:
			return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
		}
	}
	found := *trail[len(trail)-1]
	found.name = path.Base(name)
	return &found, nil
}

// findType is find for a path that must be of one type.
func (s *Snapshot) findType(op, name string, want fs.FileMode) (*node, error) {
	n, err := s.find(op, name, want != fs.ModeSymlink)
	if err == nil && n.Type() != want {
		return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	return n, err
}

// Open implements [fs.FS].
func (s *Snapshot) Open(name string) (fs.File, error) {
	n, err := s.find("open", name, true)
	if err != nil {
		return nil, err
	}
	return &openFile{n, bytes.NewReader(n.data), n.entries()}, nil
}

// ReadFile implements [fs.ReadFileFS].
func (s *Snapshot) ReadFile(name string) ([]byte, error) {
	n, err := s.findType("read", name, 0)
	if err != nil {
		return nil, err
	}
	return bytes.Clone(n.data), nil
}

// ReadDir implements [fs.ReadDirFS].
func (s *Snapshot) ReadDir(name string) ([]fs.DirEntry, error) {
	n, err := s.findType("readdir", name, fs.ModeDir)
	if err != nil {
		return nil, err
	}
	return n.entries(), nil
}

// ReadLink implements [fs.ReadLinkFS].
func (s *Snapshot) ReadLink(name string) (string, error) {
	n, err := s.findType("readlink", name, fs.ModeSymlink)
	if err != nil {
		return "", err
	}
	return string(n.data), nil
}

// Lstat implements [fs.ReadLinkFS].
func (s *Snapshot) Lstat(name string) (fs.FileInfo, error) {
	n, err := s.find("lstat", name, false)
	if err != nil {
		return nil, err
	}
	return n, nil
}

type openFile struct {
	info *node
	*bytes.Reader
	unread []fs.DirEntry
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFile) Close() error               { return nil }

func (f *openFile) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.unread) {
		count = len(f.unread)
	}
	entries := f.unread[:count:count]
	f.unread = f.unread[count:]
	return entries, nil
}
