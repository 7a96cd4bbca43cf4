package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// HasReference reports whether the checkout that holds dir has a branch or a tag of that name.
func HasReference(dir, name string) bool {
	repo, _, _, err := open(dir)
	return err == nil && slices.ContainsFunc(plumbing.RefRevParseRules, func(rule string) bool {
		_, err := repo.Reference(plumbing.ReferenceName(fmt.Sprintf(rule, name)), true)
		return err == nil
	})
}

// MergeBase returns dir's files as they were at the commit where HEAD left a revision.
// working is its files as they are, from which those that have not changed are quicker to read.
func MergeBase(dir, revision string, working fs.FS) (fs.FS, error) {
	repo, _, prefix, err := open(dir)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a git checkout: %w", dir, err)
	}
	var tips [2]*object.Commit
	for i, name := range []string{"HEAD", revision} {
		hash, err := repo.ResolveRevision(plumbing.Revision(name))
		if err == nil {
			tips[i], err = repo.CommitObject(*hash)
		}
		if err != nil {
			return nil, fmt.Errorf("the checkout has no revision %s: fetch it first (%w)", name, err)
		}
	}
	base := latestShared(repo, tips)
	if base == nil {
		return nil, errors.New("it shares no commit with HEAD here: in a shallow clone, fetch more history")
	}
	tree, err := base.Tree()
	if err == nil && prefix != "." {
		if tree, err = tree.Tree(prefix); errors.Is(err, object.ErrDirectoryNotFound) {
			tree, err = &object.Tree{}, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("its files cannot be read: %w", err)
	}
	return newCommitFS(repo, tree, working)
}

// latestShared walks back from two commits, the newest first, until they meet. go-git's MergeBase
// reads all of history, and fails at the edge of a shallow clone.
func latestShared(repo *git.Repository, tips [2]*object.Commit) *object.Commit {
	const first, second = 1, 2
	reachedFrom := map[plumbing.Hash]int{tips[0].Hash: first}
	reachedFrom[tips[1].Hash] |= second
	for waiting := tips[:]; len(waiting) > 0; {
		slices.SortStableFunc(waiting, func(a, b *object.Commit) int { return b.Committer.When.Compare(a.Committer.When) })
		commit := waiting[0]
		waiting = waiting[1:]
		from := reachedFrom[commit.Hash]
		if from == first|second {
			return commit
		}
		for _, hash := range commit.ParentHashes {
			if reachedFrom[hash]&from != 0 {
				continue
			}
			if parent, err := repo.CommitObject(hash); err == nil {
				reachedFrom[hash] |= from
				waiting = append(waiting, parent)
			}
		}
	}
	return nil
}
