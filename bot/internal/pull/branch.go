package pull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// trailer tells the App's commits from others by the same account, which in Actions is shared.
const trailer = "Generated-by: fixperms"

// maxNames bounds the names that are tried for a branch.
const maxNames = 20

// Split parts a plan's changes into those that the App may commit, and those to workflows, for
// which it has no permission.
func Split(p *plan.Plan) (allowed, withheld []plan.Change) {
	for _, change := range p.Changes {
		if strings.HasPrefix(change.Path, ".github/workflows/") {
			withheld = append(withheld, change)
		} else {
			allowed = append(allowed, change)
		}
	}
	return allowed, withheld
}

// commit makes a commit of a plan on the very snapshot from which it was made.
func (p *Publisher) commit(ctx context.Context, parent *clone.Snapshot, fix *plan.Plan) (string, error) {
	text := templates.Commit{Plan: fix, Prefix: p.Settings.Commits.Prefix}
	separator := "\n"
	if p.Settings.Commits.SignOff || (fix.SignOff || p.SignOff) && !p.Settings.NoSignOff {
		signature, err := p.Repo.Signature(ctx)
		if err != nil {
			return "", err
		}
		text.SignOff, separator = signature, ""
	}
	commit := gh.NewCommit{Parent: parent.Commit, ParentTree: parent.Tree, Message: text.Message() + separator + trailer + "\n"}
	allowed, _ := Split(fix)
	for _, change := range allowed {
		commit.Files = append(commit.Files, gh.File{Path: change.Path, Mode: parent.GitMode(change.Path), Content: change.After})
	}
	return p.Repo.CreateCommit(ctx, commit)
}

// claimBranch gives a commit a branch, under the first name that is free or that holds only the
// App's leftovers. Where the name belongs to an open pull request of the App's, it returns that.
func (p *Publisher) claimBranch(ctx context.Context, name, base, commit string) (string, *gh.Pull, error) {
	for n, branch := 1, name; n <= maxNames; n, branch = n+1, fmt.Sprintf("%s-%d", name, n+1) {
		if err := p.Repo.CreateBranch(ctx, branch, commit); !errors.Is(err, gh.ErrBranchExists) {
			return branch, nil, err
		}
		pulls, err := p.Repo.OpenPullsFrom(ctx, branch)
		if err != nil {
			return "", nil, err
		}
		if i := slices.IndexFunc(pulls, func(pull gh.Pull) bool { return pull.User.Login == p.Repo.Login() }); i >= 0 {
			return branch, &pulls[i], nil
		}
		if len(pulls) > 0 {
			continue
		}
		if reused, err := p.reuse(ctx, branch, base, commit); reused || err != nil {
			return branch, nil, err
		}
	}
	return "", nil, retry.Finalf("the branch `%s` and the next %d names all hold someone's commits", name, maxNames-1)
}

func (p *Publisher) reuse(ctx context.Context, branch, base, commit string) (bool, error) {
	commits, err := p.Repo.CommitsBetween(ctx, base, branch)
	if err != nil || len(commits) == 0 || !p.allOwn(commits) {
		return false, err
	}
	if head := commits[len(commits)-1].SHA; head != commit {
		err = p.Repo.ReplaceBranch(ctx, branch, head, commit)
	}
	if gh.Final(err) {
		return false, nil
	}
	return err == nil, err
}

// Untouched reports whether all the commits of a pull request are the App's.
func (p *Publisher) Untouched(ctx context.Context, own *Own) (bool, error) {
	commits, err := p.Repo.CommitsBetween(ctx, own.Base.Name, own.Head.Commit)
	return err == nil && p.allOwn(commits), err
}

// allOwn looks at the committer too, for a commit keeps its author when a person amends it.
// GitHub itself, as web-flow, is the committer of what it signs.
func (p *Publisher) allOwn(commits []gh.Commit) bool {
	return !slices.ContainsFunc(commits, func(c gh.Commit) bool {
		byApp := c.Committer.Login == p.Repo.Login() || c.Committer.Login == "web-flow"
		return c.Author.Login != p.Repo.Login() || !byApp || !strings.Contains(c.Git.Message, trailer)
	})
}
