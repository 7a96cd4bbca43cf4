package clone

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// A Snapshot is the files of one commit. It is an [fs.FS] that never changes, and so is safe for
// concurrent use. A submodule is an empty folder.
type Snapshot struct {
	// Commit and Tree are hashes.
	Commit, Tree string
	root         *node
}

// GitMode returns the mode, as git spells it, that a new version of a file should have.
func (s *Snapshot) GitMode(path string) string {
	if file, err := s.find("stat", path, false); err == nil && file.mode&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

type treeReader struct {
	objects map[plumbing.Hash]*packed
	limits  Limits
	// files is counted apart from objects, since a few trees can name each other many times over.
	files int
}

func newSnapshot(objects map[plumbing.Hash]*packed, hash plumbing.Hash, limits Limits) (*Snapshot, error) {
	reader := &treeReader{objects: objects, limits: limits}
	var commit object.Commit
	if err := reader.decode(hash, &commit); err != nil {
		return nil, err
	}
	root, err := reader.read(object.TreeEntry{Name: ".", Mode: filemode.Dir, Hash: commit.TreeHash})
	return &Snapshot{Commit: hash.String(), Tree: commit.TreeHash.String(), root: root}, err
}

func (r *treeReader) object(hash plumbing.Hash) (*packed, error) {
	if found := r.objects[hash]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("the pack lacks the object %s", hash)
}

func (r *treeReader) decode(hash plumbing.Hash, into object.Object) error {
	found, err := r.object(hash)
	if err != nil {
		return err
	}
	var encoded plumbing.MemoryObject
	encoded.SetType(found.kind)
	_, _ = encoded.Write(found.data)
	return into.Decode(&encoded)
}

func (r *treeReader) read(entry object.TreeEntry) (*node, error) {
	n := &node{name: entry.Name, mode: 0o644}
	switch entry.Mode {
	case filemode.Dir:
		n.mode = fs.ModeDir | 0o755
		return n, r.readChildren(n, entry.Hash)
	case filemode.Submodule:
		n.mode = fs.ModeDir | 0o755
		return n, nil
	case filemode.Symlink:
		n.mode = fs.ModeSymlink | 0o777
	case filemode.Executable:
		n.mode = 0o755
	}
	blob, err := r.object(entry.Hash)
	if err != nil {
		return nil, err
	}
	n.data = blob.data
	return n, nil
}

func (r *treeReader) readChildren(folder *node, hash plumbing.Hash) error {
	var tree object.Tree
	if err := r.decode(hash, &tree); err != nil {
		return err
	}
	if r.files += len(tree.Entries); r.files > r.limits.Files {
		return r.limits.tooMany()
	}
	for _, entry := range tree.Entries {
		// Git can store names that no path can spell.
		if !fs.ValidPath(entry.Name) || entry.Name == "." || strings.Contains(entry.Name, "/") {
			continue
		}
		child, err := r.read(entry)
		if err != nil {
			return err
		}
		folder.children = append(folder.children, child)
	}
	slices.SortFunc(folder.children, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	return nil
}
