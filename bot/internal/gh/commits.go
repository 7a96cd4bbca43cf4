package gh

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/google/go-github/v60/github"
)

// ErrBranchExists says that a branch's name is taken.
var ErrBranchExists = errors.New("the branch exists")

// A File is the new content of a file, with its mode as git spells it, such as 100755.
type File struct{ Path, Mode, Content string }

// A NewCommit lays files over a parent commit, whose tree is ParentTree.
type NewCommit struct {
	Parent, ParentTree string
	Message            string
	Files              []File
}

// maxInline bounds the content that a tree's request carries, since a large request fails.
const maxInline = 512 << 10

// CreateCommit makes a commit that no branch has yet, and returns its hash. It names no author
// or committer, for only then does GitHub sign it.
func (r *Repo) CreateCommit(ctx context.Context, want NewCommit) (string, error) {
	var entries []*github.TreeEntry
	room := maxInline
	for _, file := range want.Files {
		entry := &github.TreeEntry{Path: &file.Path, Mode: &file.Mode, Type: new("blob"), Content: &file.Content}
		if len(file.Content) <= room && utf8.ValidString(file.Content) { // JSON would alter other bytes
			room -= len(file.Content)
		} else {
			encoded := base64.StdEncoding.EncodeToString([]byte(file.Content))
			blob, _, err := r.client.Git.CreateBlob(ctx, r.owner, r.name, &github.Blob{Content: &encoded, Encoding: new("base64")})
			if err != nil {
				return "", err
			}
			entry.Content, entry.SHA = nil, blob.SHA
		}
		entries = append(entries, entry)
	}
	tree, _, err := r.client.Git.CreateTree(ctx, r.owner, r.name, want.ParentTree, entries)
	if err != nil {
		return "", err
	}
	commit := &github.Commit{Message: &want.Message, Tree: &github.Tree{SHA: tree.SHA}, Parents: []*github.Commit{{SHA: &want.Parent}}}
	commit, _, err = r.client.Git.CreateCommit(ctx, r.owner, r.name, commit, nil)
	return commit.GetSHA(), err
}

func reference(branch, commit string) *github.Reference {
	return &github.Reference{Ref: new("refs/heads/" + branch), Object: &github.GitObject{SHA: &commit}}
}

// CreateBranch makes a new branch.
func (r *Repo) CreateBranch(ctx context.Context, branch, commit string) error {
	_, _, err := r.client.Git.CreateRef(ctx, r.owner, r.name, reference(branch, commit))
	if says(err, "Reference already exists") {
		return ErrBranchExists
	}
	return blameWorkflows(err)
}

// AdvanceBranch moves a branch, but only forwards.
func (r *Repo) AdvanceBranch(ctx context.Context, branch, commit string) error {
	_, _, err := r.client.Git.UpdateRef(ctx, r.owner, r.name, reference(branch, commit), false)
	if says(err, "not a fast forward") {
		// This is no refusal: someone has pushed, and the next attempt builds on their commit.
		return errors.New(Explain(err))
	}
	return blameWorkflows(err)
}

// A Commit is a commit, with the logins of the accounts that GitHub links to it.
type Commit struct {
	SHA       string `json:"sha"`
	Author    User   `json:"author"`
	Committer User   `json:"committer"`
	Git       struct {
		Message string `json:"message"`
	} `json:"commit"`
}

type comparison struct {
	AheadBy int      `json:"ahead_by"`
	Commits []Commit `json:"commits"`
}

func comparePath(base, head string) string {
	return "compare/" + strings.ReplaceAll(url.PathEscape(base)+"..."+url.PathEscape(head), "%2F", "/")
}

// CommitsBetween lists the commits that head has and base lacks, oldest first.
func (r *Repo) CommitsBetween(ctx context.Context, base, head string) ([]Commit, error) {
	return pages(ctx, r, comparePath(base, head), nil, maxListed, func(c comparison) []Commit { return c.Commits })
}

// Contains reports whether a commit is head or one of its ancestors.
func (r *Repo) Contains(ctx context.Context, head, commit string) (bool, error) {
	if head == commit {
		return true, nil
	}
	compared, err := get[comparison](ctx, r, comparePath(head, commit)+"?per_page=1")
	if StatusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil && compared.AheadBy == 0, err
}

// A Change is what a commit has done since it left a branch.
type Change struct {
	MergeBase string
	// Paths holds both names of a file that has moved. It may lack some, unless Complete is set.
	Paths    []string
	Complete bool
}

// ChangeSince compares a commit, which may be a fork's, with a branch.
func (r *Repo) ChangeSince(ctx context.Context, branch, commit string) (Change, error) {
	const mostListed = 300
	compared, err := get[struct {
		MergeBase Commit `json:"merge_base_commit"`
		Files     []struct {
			Name    string `json:"filename"`
			Earlier string `json:"previous_filename"`
		} `json:"files"`
	}](ctx, r, comparePath(branch, commit)+"?per_page=1")
	change := Change{MergeBase: compared.MergeBase.SHA, Complete: len(compared.Files) < mostListed}
	for _, file := range compared.Files {
		if change.Paths = append(change.Paths, file.Name); file.Earlier != "" {
			change.Paths = append(change.Paths, file.Earlier)
		}
	}
	return change, err
}
