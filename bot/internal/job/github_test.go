package job_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

func TestOnlyTheJobThatTimedOutIsRead(t *testing.T) {
	jobs := []standin.Check{{Name: "lint", Conclusion: "cancelled", Log: "denied: jobs"}, {Name: "e2e", TimedOut: true, Log: "denied: pods"}}
	for name, events := range map[string][]int{"check_run": {0, 1}, "workflow_run": {2}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.RunWorkflow(onMain, jobs...)
			deliveries := w.take()
			for _, i := range events {
				w.finish(deliveries[i])
			}
			w.wantRules(w.wantPulls(1)[0].Head, "pods")
		})
	}
	t.Run("command", func(t *testing.T) {
		w := newWorld(t)
		w.Push(maintainer, "feature", standin.Files{"VERSION": "1"})
		theirs := w.OpenPull(maintainer, "feature", "")
		w.RunWorkflow(standin.Run{Branch: "feature"}, jobs...)
		w.take()
		w.command(theirs, "/fix-perms")
		w.wantRules(w.wantPulls(2)[1].Head, "pods")
	})
}

func TestA422ThatPassesIsTriedAgain(t *testing.T) {
	for _, path := range []string{"/labels", "/requested_reviewers", "/1/comments", "/pulls"} {
		t.Run(path, func(t *testing.T) {
			w := newWorld(t, settings("pull-requests: {labels: [rbac], reviewers: [acme/platform]}"))
			w.hub.Approve("members", "read")
			w.failing(http.MethodPost, path, 2, standin.UnknownNode)
			issue, pull := w.fix("denied: pods")
			w.lacks(w.status(issue), "could not", "refused")
			if len(pull.Labels) != 1 || len(pull.Reviewers) != 1 {
				t.Errorf("labels %q, reviewers %q", pull.Labels, pull.Reviewers)
			}
		})
	}
}

func TestSubmittedTooQuicklyIsARateLimit(t *testing.T) {
	for _, path := range []string{"/1/comments", "/pulls"} {
		t.Run(path, func(t *testing.T) {
			w := newWorld(t)
			w.failing(http.MethodPost, path, 1, standin.TooQuickly)
			issue := w.report("denied: pods")
			w.Comment(issue, maintainer, "/fix-perms")
			d := w.take()[0]
			_, err := w.runner.Run(t.Context(), d.id, d.event, patience)
			if _, limited := retry.RateLimited(err); !limited {
				t.Errorf("the error is %v", err)
			}
			w.wantSilence(issue)
		})
	}
}

func TestOneRefusedReviewerDoesNotCostTheOthers(t *testing.T) {
	w := newWorld(t, settings("pull-requests: {reviewers: [acme/platform, nobody, maintainer]}"))
	issue, pull := w.fix("denied: pods")
	w.has(w.status(issue), "`acme/platform` could not be added", "`members: read`", "`nobody` could not be added")
	w.lacks(w.log.String(), "tried again")
	if !slices.Equal(pull.Reviewers, []string{maintainer}) {
		t.Errorf("the reviewers are %q", pull.Reviewers)
	}
}

func TestALargeFileIsCommitted(t *testing.T) {
	large := strings.Repeat("nodes\n", 600_000)
	w := newWorld(t, standin.Files{toy.Rules: large})
	if _, pull := w.fix("denied: pods"); w.File(pull.Head, toy.Rules) != large+"pods\n" {
		t.Error("the file differs")
	}
}

func TestARefusalBlamesOnlyItsCause(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods")
	w.SetRules(standin.Rules{GuardWorkflows: true})
	w.Push(maintainer, "release", standin.Files{toy.WorkflowFile: "on: push\n"})
	w.has(w.command(issue, "/fix-perms base=release"), "no `workflows` permission", "\n+pods\n")

	w.SetRules(standin.Rules{NoPullRequests: true})
	w.lacks(w.command(issue, "/fix-perms"), "workflows", "rule of", "ruleset")
}
