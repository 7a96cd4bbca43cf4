package pull

import (
	"context"
	"errors"
	"fmt"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/config"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// maxBody is GitHub's limit, less room for a notice.
const maxBody = 65536 - 1000

type github interface {
	Login() string
	Signature(ctx context.Context) (string, error)
	CreateCommit(ctx context.Context, commit gh.NewCommit) (string, error)
	CommitsBetween(ctx context.Context, base, head string) ([]gh.Commit, error)
	CreateBranch(ctx context.Context, branch, commit string) error
	AdvanceBranch(ctx context.Context, branch, commit string) error
	ReplaceBranch(ctx context.Context, branch, old, commit string) error
	OpenPullsFrom(ctx context.Context, branch string) ([]gh.Pull, error)
	CreatePull(ctx context.Context, pull gh.NewPull) (gh.Pull, error)
	EditPull(ctx context.Context, number int, edit gh.PullEdit) error
	MakeDraft(ctx context.Context, pull gh.Pull) error
	AddLabels(ctx context.Context, number int, labels []string) error
	RequestReviews(ctx context.Context, number int, people []string) error
	RequestTeamReviews(ctx context.Context, number int, teams []string) error
}

// A Publisher writes to one repository.
type Publisher struct {
	Repo     github
	Settings config.Repository
	// SignOff is set where the repository's settings on GitHub demand one.
	SignOff bool
}

// A Proposal is all that a pull request says.
type Proposal struct {
	// Plan is against the base branch.
	Plan *plan.Plan
	// Origins has one entry for each report from which Plan was made.
	Origins []templates.Origin
	Record  Record
}

func needsCare(p *plan.Plan) bool { return p.Sensitive() || p.ChangesProgram() }

// text returns the title and the body. Where a draft was due and cannot be had, the body says so.
func (p *Publisher) text(proposal Proposal) (title, body string) {
	record := recordStamp.Make(proposal.Record)
	_, withheld := Split(proposal.Plan)
	text := templates.PullRequest{
		Plan: proposal.Plan, Origins: proposal.Origins, Withheld: withheld, Prefix: p.Settings.Commits.Prefix,
		RequestedBy: proposal.Record.RequestedBy, Issue: proposal.Record.Issue, KeepOpen: proposal.Record.KeepOpen,
		Limit: max(maxBody-len(record), 1000),
	}
	if proposal.Record.NoDrafts && needsCare(proposal.Plan) {
		body = templates.Reply{Notices: []templates.Notice{{Name: "no drafts"}}}.Markdown() + "\n"
	}
	return text.Title(), body + text.Body() + record
}

// Open commits a proposal on the snapshot from which it was planned, and opens its pull request.
// It reports false with one that was there already.
func (p *Publisher) Open(ctx context.Context, base *clone.Snapshot, proposal Proposal) (number int, opened bool, err error) {
	commit, err := p.commit(ctx, base, proposal.Plan)
	if err != nil {
		return 0, false, err
	}
	first := Changing(proposal.Plan)[0]
	name := fmt.Sprintf("%s%s-%s", p.Settings.PullRequests.BranchPrefix, first.Fixer, Cause(proposal.Record.Base, first))
	branch, existing, err := p.claimBranch(ctx, name, proposal.Record.Base, commit)
	if err != nil {
		return 0, false, err
	}
	if existing != nil {
		return existing.Number, false, nil
	}

	want := gh.NewPull{Base: proposal.Record.Base, Head: branch, Draft: p.Settings.PullRequests.Draft || needsCare(proposal.Plan)}
	want.Title, want.Body = p.text(proposal)
	pull, err := p.Repo.CreatePull(ctx, want)
	if errors.Is(err, gh.ErrNoDrafts) {
		want.Draft, proposal.Record.NoDrafts = false, true
		want.Title, want.Body = p.text(proposal)
		pull, err = p.Repo.CreatePull(ctx, want)
	}
	return pull.Number, true, err
}

// Extend adds a commit of step, which was planned on head, and makes the text that of whole.
// The branch moves only forwards, so nobody's commit can be lost.
func (p *Publisher) Extend(ctx context.Context, own *Own, head *clone.Snapshot, step *plan.Plan, whole Proposal) error {
	return p.revise(ctx, own, whole, needsCare(step), func() error {
		if allowed, _ := Split(step); len(allowed) == 0 {
			return nil // an earlier attempt made the commit
		}
		commit, err := p.commit(ctx, head, step)
		if err != nil {
			return err
		}
		return p.Repo.AdvanceBranch(ctx, own.Head.Name, commit)
	})
}

// Rebuild makes the branch one commit on base. The caller has found it [Publisher.Untouched], and
// it fails if the branch has moved since.
func (p *Publisher) Rebuild(ctx context.Context, own *Own, base *clone.Snapshot, proposal Proposal) error {
	return p.revise(ctx, own, proposal, needsCare(proposal.Plan), func() error {
		commit, err := p.commit(ctx, base, proposal.Plan)
		if err != nil || commit == own.Head.Commit {
			return err
		}
		return p.Repo.ReplaceBranch(ctx, own.Head.Name, own.Head.Commit, commit)
	})
}

// revise makes a draft before it pushes, so that what needs care is never open to be merged,
// and writes the record last, so that a job that dies midway runs again.
func (p *Publisher) revise(ctx context.Context, own *Own, proposal Proposal, draft bool, push func() error) error {
	if draft && !own.Draft {
		err := p.Repo.MakeDraft(ctx, own.Pull)
		if proposal.Record.NoDrafts = errors.Is(err, gh.ErrNoDrafts); err != nil && !proposal.Record.NoDrafts {
			return err
		}
	}
	if err := push(); err != nil {
		return err
	}
	var edit gh.PullEdit
	edit.Title, edit.Body = p.text(proposal)
	return p.Repo.EditPull(ctx, own.Number, edit)
}

// Close closes a pull request that has become needless.
func (p *Publisher) Close(ctx context.Context, own *Own) error {
	record := own.Record
	record.Needless = true
	return p.Repo.EditPull(ctx, own.Number, gh.PullEdit{State: "closed", Body: recordStamp.Replace(own.Body, record)})
}
