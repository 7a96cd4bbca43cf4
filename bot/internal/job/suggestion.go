package job

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/stamp"
	"github.com/fixperms/fixperms/bot/internal/status"
	"github.com/fixperms/fixperms/templates"
)

// suggestionStamp marks an issue that the App opened, and holds its causes.
const suggestionStamp = stamp.Kind[[]string]("suggestion")

func suggestedCauses(r request, res result) []string {
	var causes []string
	for _, finding := range pull.Changing(res.Diagnosis.Plan) {
		causes = append(causes, pull.Cause(r.base, finding))
	}
	return causes
}

// tellPull says on the pull request whose check failed what came of it, once for all the events
// and all the runs that find the same.
func (j *job) tellPull(ctx context.Context, on gh.Pull, r request, res result) error {
	thread, err := status.Load(ctx, j.repo, on.Number, on.Updated)
	if err != nil {
		return err
	}
	name := "delivery " + j.delivery
	if res.Diagnosis != nil {
		name = fmt.Sprintf("causes %.8x", sha256.Sum256(fmt.Append(nil, suggestedCauses(r, res))))
	}
	return thread.Notify(ctx, name, res.Reply)
}

// suggestInIssue opens an issue for a suggestion that has no pull request to go on. The issue
// quotes the error, so a command there is all that it takes. A cause gets one issue, ever.
func (j *job) suggestInIssue(ctx context.Context, r request, res result) error {
	issues, err := j.repo.OwnIssues(ctx, "all")
	if err != nil {
		return err
	}
	causes, open := suggestedCauses(r, res), 0
	untold := slices.Clone(causes)
	for _, issue := range issues {
		told, found := suggestionStamp.Read(issue.Body)
		untold = slices.DeleteFunc(untold, func(cause string) bool { return slices.Contains(told, cause) })
		if found && issue.State == "open" {
			open++
		}
	}
	if len(untold) == 0 || open >= pull.MaxUnrequested {
		return nil
	}
	title := templates.PullRequest{Plan: res.Diagnosis.Plan}.Title()
	return j.repo.CreateIssue(ctx, title, res.Markdown()+suggestionStamp.Make(causes))
}
