package standin

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Files maps paths to contents. Content that starts with "#!" makes an executable, and content
// that starts with "-> " makes a symbolic link to the rest.
type Files map[string]string

// Push commits files to a branch as login, and returns the commit. A new branch starts from the default one.
func (r *Repo) Push(login, branch string, files Files) string {
	return locked(r.hub, func() string {
		ref := "refs/heads/" + branch
		old := r.resolve(ref)
		commit := r.commitFiles(login, cmp.Or(old, r.resolve("refs/heads/"+DefaultBranch)), files)
		check(r.moveRef(ref, commit, old))
		r.pushed(login, ref)
		return commit
	})
}

// File returns the content of a file on a branch.
func (r *Repo) File(branch, path string) string { return r.Git("show", branch+":"+path) }

// resolve returns the commit of a full reference, or "".
func (r *Repo) resolve(ref string) string {
	found, err := r.objects.Reference(plumbing.ReferenceName(ref))
	if err != nil {
		return ""
	}
	return found.Hash().String()
}

// moveRef fails unless the reference is at old, where "" stands for a new one.
func (r *Repo) moveRef(ref, commit, old string) error {
	_, err := r.git("update-ref", ref, commit, old)
	return err
}

func (r *Repo) commit(sha string) (*object.Commit, error) {
	return object.GetCommit(r.objects, plumbing.NewHash(sha))
}

func (r *Repo) commitFiles(login, parent string, files Files) string {
	entries := map[string]object.TreeEntry{}
	for path, content := range files {
		mode := filemode.Regular
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			mode, content = filemode.Symlink, target
		} else if strings.HasPrefix(content, "#!") {
			mode = filemode.Executable
		}
		entries[path] = object.TreeEntry{Mode: mode, Hash: r.writeBlob([]byte(content))}
	}
	commit := &object.Commit{Author: r.signature(login), Committer: r.signature(login), Message: "Change files\n"}
	if parent != "" {
		base := must(r.commit(parent))
		commit.TreeHash, commit.ParentHashes = base.TreeHash, []plumbing.Hash{base.Hash}
	}
	commit.TreeHash = r.writeTree(commit.TreeHash, entries)
	return r.write(commit).String()
}

// signature links a commit to an account by having the login as its name.
func (r *Repo) signature(login string) object.Signature {
	return object.Signature{Name: login, Email: login + "@users.noreply.example.com", When: r.hub.tick().Time}
}

func (r *Repo) write(value object.Object) plumbing.Hash {
	encoded := r.objects.NewEncodedObject()
	check(value.Encode(encoded))
	return must(r.objects.SetEncodedObject(encoded))
}

func (r *Repo) writeBlob(content []byte) plumbing.Hash {
	blob := &plumbing.MemoryObject{}
	blob.SetType(plumbing.BlobObject)
	must(blob.Write(content))
	return must(r.objects.SetEncodedObject(blob))
}

// writeTree lays entries, by path, over the tree base. The zero hash stands for an empty tree.
func (r *Repo) writeTree(base plumbing.Hash, entries map[string]object.TreeEntry) plumbing.Hash {
	byName := map[string]object.TreeEntry{}
	if !base.IsZero() {
		for _, entry := range must(object.GetTree(r.objects, base)).Entries {
			byName[entry.Name] = entry
		}
	}
	folders := map[string]map[string]object.TreeEntry{}
	for path, entry := range entries {
		name, rest, nested := strings.Cut(path, "/")
		if !nested {
			entry.Name = name
			byName[name] = entry
			continue
		}
		if folders[name] == nil {
			folders[name] = map[string]object.TreeEntry{}
		}
		folders[name][rest] = entry
	}
	for name, inner := range folders {
		byName[name] = object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: r.writeTree(byName[name].Hash, inner)}
	}
	return r.write(&object.Tree{Entries: slices.SortedFunc(maps.Values(byName), func(a, b object.TreeEntry) int {
		return strings.Compare(sortName(a), sortName(b))
	})})
}

func sortName(entry object.TreeEntry) string {
	if entry.Mode == filemode.Dir {
		return entry.Name + "/"
	}
	return entry.Name
}
