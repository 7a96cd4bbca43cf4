package job

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/command"
	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/source"
	"github.com/fixperms/fixperms/config"
)

// A failedRun is a failure in a run of the repository's own code.
type failedRun struct {
	// branch is empty where there is doubt whose code it was.
	branch, commit string
	read           func(context.Context) ([]source.Source, error)
}

// fixCheck acts, unasked, on a failed check, workflow run or commit status.
func (j *job) fixCheck(ctx context.Context) (Outcome, error) {
	if j.event.Trigger == event.StatusFailed && len(j.reader.Status(j.event.Status)) == 0 {
		return Ignored, nil
	}
	if err := j.connect(ctx); err != nil {
		return Failed, err
	}
	run, err := j.identifyRun(ctx)
	if err != nil || run.branch == "" {
		return Ignored, err
	}
	if err := j.loadSettings(ctx); err != nil {
		return Failed, err
	}
	if j.settings.Triggers.Check == config.Off || strings.HasPrefix(run.branch, j.settings.PullRequests.BranchPrefix) {
		return Ignored, nil
	}
	sources, err := run.read(ctx)
	for _, remark := range j.reader.Unread {
		j.log.Warn("a check was not read whole", "why", remark)
	}
	if err != nil || len(sources) == 0 {
		return Ignored, err
	}
	return j.fixBranch(ctx, run, sources)
}

func (j *job) identifyRun(ctx context.Context) (failedRun, error) {
	e := j.event
	if e.Trigger == event.StatusFailed {
		return failedRun{e.Branch, e.Commit, func(context.Context) ([]source.Source, error) { return j.reader.Status(e.Status), nil }}, nil
	}
	workflow := e.WorkflowRun
	read := func(ctx context.Context) ([]source.Source, error) { return j.reader.Run(ctx, workflow) }
	if e.Trigger == event.CheckFailed {
		if failed, err := j.reader.Failed(ctx, e.CheckRun); !failed {
			return failedRun{}, err
		}
		read = func(ctx context.Context) ([]source.Source, error) { return j.reader.Check(ctx, e.CheckRun, workflow) }
		if !e.CheckRun.InActions() {
			return failedRun{e.CheckRun.Suite.Branch, e.CheckRun.Commit, read}, nil
		}
		var err error
		if workflow, err = j.reader.RunOf(ctx, e.CheckRun); err != nil {
			return failedRun{}, err
		}
		if job, err := j.reader.JobOf(ctx, e.CheckRun, workflow); job == 0 {
			return failedRun{}, err
		}
	}
	if !source.RunsOwnCode(workflow, e.Repository.ID) {
		return failedRun{}, nil
	}
	return failedRun{workflow.Branch, workflow.Commit, read}, nil
}

func (j *job) fixBranch(ctx context.Context, run failedRun, sources []source.Source) (Outcome, error) {
	pulls, err := j.repo.OpenPullsFrom(ctx, run.branch)
	if err != nil || slices.ContainsFunc(pulls, func(p gh.Pull) bool { return pull.Recognize(p, j.repo.Login()) != nil }) {
		return Ignored, err
	}
	base, err := j.remote.Branch(ctx, run.branch)
	if errors.Is(err, clone.ErrNoRef) { // it has been deleted, or was a tag
		return Ignored, nil
	}
	if err != nil {
		return Failed, err
	}
	// A fork's branch, or a tag, can have the name of one here.
	if ours, err := j.repo.Contains(ctx, base.Commit, run.commit); err != nil || !ours {
		return Ignored, err
	}

	r := request{inputs: inputs{sources: sources}, base: run.branch, command: command.Name}
	if len(pulls) == 0 && run.branch != j.event.Repository.DefaultBranch {
		r.command += " base=" + run.branch
	}
	if j.settings.Triggers.Check == config.Suggest {
		r.suggestOnly = "how to ask"
	}
	res, err := j.propose(ctx, r, base)
	switch {
	case err != nil || res.outcome == Answered:
		return Ignored, err
	case len(pulls) > 0 && res.outcome != Existing:
		err = j.tellPull(ctx, pulls[0], r, res)
	case res.outcome == Suggested:
		err = j.suggestInIssue(ctx, r, res)
	}
	return res.outcome, err
}
