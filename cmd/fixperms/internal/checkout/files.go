// Package checkout reads a local folder as git sees it. It runs no git, and writes nothing.
package checkout

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5"
)

// Files returns the folder's files, less those that are no part of the repository: what git
// ignores and does not track, and other checkouts. They are left out of listings.
func Files(root *os.Root) fs.FS {
	v := &visible{ReadLinkFS: root.FS().(fs.ReadLinkFS), folders: map[string]folder{}} // as os.Root documents
	v.folders["."] = v.enter(folder{rules: v.readIndex(root.Name())}, ".")
	return v
}

type visible struct {
	fs.ReadLinkFS
	// prefix leads from the top of the checkout to the root.
	prefix string
	// tracked holds the index's files and their folders. It is nil where there is no index to ask.
	tracked map[string]bool

	mu      sync.Mutex
	folders map[string]folder
}

// A folder is what decides which of its entries are ignored.
type folder struct {
	rules rules
	// ignored is set where the folder is listed only for the tracked files in it.
	ignored bool
}

func open(dir string) (repo *git.Repository, top, prefix string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, "", "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, "", "", err
	}
	if repo, err = git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{DetectDotGit: true, EnableDotGitCommonDir: true}); err != nil {
		return nil, "", "", err
	}
	worktree, err := repo.Worktree()
	if err != nil {
		return nil, "", "", err
	}
	top = worktree.Filesystem.Root()
	prefix, err = filepath.Rel(top, dir)
	return repo, top, filepath.ToSlash(prefix), err
}

// readIndex notes what is tracked, and returns the rules that come from outside the root. A
// checkout further up counts only if it tracks something here.
func (v *visible) readIndex(dir string) rules {
	repo, top, prefix, err := open(dir)
	if err != nil {
		return nil
	}
	index, err := repo.Storer.Index()
	if err != nil {
		return nil
	}
	tracked := map[string]bool{}
	for _, entry := range index.Entries {
		for name := entry.Name; name != "." && name != "/" && !tracked[name]; name = path.Dir(name) {
			tracked[name] = true
		}
	}
	if prefix != "." && !tracked[prefix] {
		return nil
	}
	v.prefix, v.tracked = prefix, tracked
	outside := os.DirFS(top)
	found := readRules(outside, ".git/info/exclude", ".")
	above := "."
	for step := range strings.SplitSeq(prefix, "/") {
		if step != "." {
			found = append(found, readRules(outside, path.Join(above, ".gitignore"), above)...)
			above = path.Join(above, step)
		}
	}
	return found
}

func (v *visible) enter(parent folder, name string) folder {
	own := readRules(v.ReadLinkFS, path.Join(name, ".gitignore"), path.Join(v.prefix, name))
	ignored := parent.ignored || v.tracked != nil && name != "." && parent.rules.match(path.Join(v.prefix, name), true) != nil
	return folder{slices.Concat(parent.rules, own), ignored}
}

func (v *visible) folder(name string) folder {
	if _, known := v.folders[name]; !known {
		v.folders[name] = v.enter(v.folder(path.Dir(name)), name)
	}
	return v.folders[name]
}

// ReadDir implements [fs.ReadDirFS].
func (v *visible) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(v.ReadLinkFS, name)
	if len(entries) == 0 || name != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }) {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	in := v.folder(name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return v.hides(in, path.Join(name, e.Name()), e.IsDir()) }), err
}

func (v *visible) hides(in folder, name string, isFolder bool) bool {
	full := path.Join(v.prefix, name)
	if v.tracked != nil {
		return !v.tracked[full] && (in.ignored || in.rules.match(full, isFolder) != nil)
	}
	matched := in.rules.match(full, isFolder)
	return matched != nil && !looksCommitted(v.ReadLinkFS, name, isFolder, matched)
}
