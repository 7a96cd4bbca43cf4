package job

import (
	"context"
	"errors"

	"github.com/fixperms/fixperms/bot/internal/command"
	"github.com/fixperms/fixperms/bot/internal/status"
	"github.com/fixperms/fixperms/config"
)

// diagnoseIssue comments once on a new issue that holds a fixable error, and otherwise keeps quiet.
func (j *job) diagnoseIssue(ctx context.Context) (Outcome, error) {
	issue := j.event.Issue
	r := request{issue: issue, base: j.event.Repository.DefaultBranch, command: command.Name}
	if r.sources = j.reader.Body(issue); len(r.sources) == 0 {
		return Ignored, nil
	}
	if err := j.connect(ctx); err != nil {
		return Failed, err
	}
	if _, own := suggestionStamp.Read(issue.Body); own && issue.User.Login == j.repo.Login() {
		return Ignored, nil
	}
	// A command may have been quicker, and then its answer says it all.
	thread, err := status.Load(ctx, j.repo, issue.Number, issue.Updated)
	if err != nil || thread.HasStatus() {
		return Ignored, err
	}

	res, err := j.fixIssue(ctx, r)
	if errors.As(err, new(settingsError)) {
		res, err = failure(err), nil
	}
	if err != nil || len(res.Notices) == 0 {
		return Ignored, err
	}
	return res.outcome, thread.Notify(ctx, "diagnosis", res.Reply)
}

func (j *job) fixIssue(ctx context.Context, r request) (result, error) {
	if err := j.loadSettings(ctx); err != nil || j.settings.Triggers.Issue == config.Off {
		return result{}, err
	}
	if j.settings.Triggers.Issue == config.Suggest {
		r.suggestOnly = "how to ask"
	}
	base, err := j.remote.Branch(ctx, r.base)
	if err != nil {
		return result{}, err
	}
	return j.propose(ctx, r, base)
}
