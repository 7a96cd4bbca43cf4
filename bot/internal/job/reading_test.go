package job_test

import (
	"testing"

	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

func TestOwnCommentComesFirst(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods")
	w.command(issue, "/fix-perms\n```\ndenied: jobs\n```")
	pull := w.wantPulls(1)[0]
	w.wantRules(pull.Head, "jobs")
	w.has(pull.Body, "Refs "+ref(issue))
}

func TestOthersErrorsAreListedUntilNamed(t *testing.T) {
	w := newWorld(t)
	w.Grant("colleague", "admin")
	issue := w.report("")
	w.Comment(issue, reporter, "denied: pods")
	theirs := w.Comment(issue, stranger, "denied: everything")
	for range 120 {
		w.Comment(issue, stranger, "+1")
	}
	w.Comment(issue, "colleague", "denied: jobs")

	w.has(w.command(issue, "/fix-perms"), "/fix-perms from="+theirs.URL)
	pull := w.wantPulls(1)[0]
	w.wantRules(pull.Head, "pods", "jobs")

	w.command(issue, "/fix-perms from="+theirs.URL)
	w.wantRules(pull.Head, "pods", "jobs", "everything")
	w.has(w.Issue(pull.Number).Body, "`stranger`")

	elsewhere := w.Comment(w.report(""), stranger, "denied: more")
	w.has(w.command(issue, "/fix-perms from="+elsewhere.URL), "an earlier comment here")
	w.wantRules(pull.Head, "pods", "jobs", "everything")
}

func TestTextAfterTheCommandIsNotActedOn(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods")
	early := w.Comment(issue, reporter, "denied: typo")
	w.EditComment(early.ID, reporter, "denied: jobs")
	late := w.Comment(issue, reporter, "denied: harmless")
	command := w.Comment(issue, maintainer, "/fix-perms")
	w.EditIssue(issue, reporter, "denied: body")
	w.EditComment(late.ID, reporter, "denied: edited")
	w.EditComment(command.ID, maintainer, "/fix-perms\ndenied: command")
	w.Comment(issue, reporter, "denied: added")
	w.settle()

	w.wantRules(w.wantPulls(1)[0].Head, "pods", "jobs")
	w.has(w.status(issue), "edited after the command", late.URL)
}

func TestCommandOnAPullRequestReadsItsChecks(t *testing.T) {
	w := newWorld(t, settings("triggers: {check: off}"))
	w.Push(maintainer, "feature", standin.Files{"feature.go": "package main\n"})
	theirs := w.OpenPull(maintainer, "feature", "A feature.")
	run := standin.Run{Branch: "feature", Event: "pull_request"}
	w.RunWorkflow(run, standin.Check{Name: "e2e", Log: "denied: pods"}, standin.Check{Name: "unit", Conclusion: "success", Log: "denied: expected"})
	w.RunWorkflow(run, standin.Check{Name: "old"})
	w.FailStatus(run, "prow", "denied: jobs", "")
	w.Comment(theirs, maintainer, "/fix-perms")
	w.RunCheck(run, standin.Check{Name: "late", Output: "denied: late"})
	w.settle()

	pull := w.wantPulls(2)[1]
	w.wantRules(pull.Head, "pods", "jobs")
	w.has(pull.Body, "Refs "+ref(theirs), "`e2e`")
	w.has(w.status(theirs), ref(pull.Number), "The log of `old` could not be read")
	if pull.Base != "feature" {
		t.Errorf("the fix goes into %s", pull.Base)
	}
}

func TestCommandOnAForkGivesThePatch(t *testing.T) {
	w := newWorld(t)
	theirs, commit := w.OpenForkPull(stranger, "main", standin.Files{toy.Rules: "nodes\ntheirs\n"})
	w.RunWorkflow(standin.Run{Branch: "main", Commit: commit, Event: "pull_request", Fork: true}, standin.Check{Name: "e2e", Log: "denied: pods"})
	w.has(w.command(theirs, "/fix-perms"), "fork", "\n theirs\n+pods\n")
	w.wantPulls(1)
}
