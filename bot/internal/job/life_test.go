package job_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

func TestAFurtherErrorBecomesAnotherCommit(t *testing.T) {
	w := newWorld(t)
	issue, pull := w.fix("denied: pods")
	w.Push(maintainer, pull.Head, standin.Files{"NOTES": "mine"})
	w.Comment(issue, reporter, "And now:\n\ndenied: jobs")
	w.has(w.command(issue, "/fix-perms"), "Added the fix to "+ref(pull.Number))

	pull = w.wantPulls(1)[0]
	w.wantRules(pull.Head, "pods", "jobs")
	w.has(pull.Body, "denied: pods", "denied: jobs", "Fixes "+ref(issue))
	if w.commits(pull) != 3 || w.File(pull.Head, "NOTES") != "mine" {
		t.Errorf("the branch has:\n%s", w.Git("log", "--stat", pull.Head))
	}

	w.command(pull.Number, "/fix-perms\ndenied: "+toy.Sensitive)
	pull = w.wantPulls(1)[0]
	w.wantRules(pull.Head, "pods", "jobs", toy.Sensitive)
	w.has(pull.Body, "denied: pods", "denied: jobs", "sensitive")
	if !pull.Draft {
		t.Error("a sensitive grant was added, and the pull request is no draft")
	}
}

func TestTheSameCauseElsewhereGetsTheLink(t *testing.T) {
	w := newWorld(t)
	_, first := w.fix("denied: pods at 12:00")
	w.has(w.command(w.report("denied: pods at 13:00"), "/fix-perms"), ref(first.Number)+" already has")
	w.wantPulls(1)
}

func TestOnlyNewCausesGoIntoANewPullRequest(t *testing.T) {
	t.Run("with the lines around them", func(t *testing.T) {
		w := newWorld(t)
		_, first := w.fix("denied: pods")
		issue, second := w.fix("In pod/web:\ndenied: pods at 13:00\ndenied: pods at 14:00\ndenied: " + toy.Context)
		w.wantRules(second.Head, toy.Context)
		w.has(second.Body, "Refs "+ref(issue))
		w.has(w.status(issue), ref(first.Number), ref(second.Number))
	})
	t.Run("where an error runs over two lines", func(t *testing.T) {
		w := newWorld(t)
		w.fix("denied: pods")
		_, second := w.fix("denied:\npods\ndenied: jobs")
		w.wantRules(second.Head, "jobs")
	})
}

// pushDuring has the maintainer push to a branch just as the App makes its commit.
func (w *world) pushDuring(branch string) {
	var once sync.Once
	w.hub.Intercept(func(r *http.Request) standin.Fault {
		if strings.HasSuffix(r.URL.Path, "/git/commits") {
			once.Do(func() { w.Push(maintainer, branch, standin.Files{"NOTES": "mine"}) })
		}
		return nil
	})
}

func TestAPushThatRacesTheAppIsNeverLost(t *testing.T) {
	for comment, causes := range map[string][]string{"/fix-perms\ndenied: jobs": {"pods", "jobs"}, "/fix-perms rebase": {"pods"}} {
		t.Run(comment, func(t *testing.T) {
			w := newWorld(t)
			issue, pull := w.fix("denied: pods")
			w.pushDuring(pull.Head)
			w.lacks(w.command(issue, comment), "Rebuilt")
			w.wantRules(pull.Head, causes...)
			w.has(w.Diff(pull), "+mine")
		})
	}
}

func TestThePlannedCommitIsTheParent(t *testing.T) {
	w := newWorld(t)
	planned := w.Git("rev-parse", "main")
	w.pushDuring("main")
	_, pull := w.fix("denied: pods")
	if parent := w.Git("rev-parse", pull.Head+"^"); parent != planned {
		t.Errorf("the parent is %s, want %s", parent, planned)
	}
}

func TestRebase(t *testing.T) {
	w := newWorld(t)
	issue, pull := w.fix("In pod/web:\ndenied: " + toy.Context)
	later := w.Comment(issue, reporter, "denied: jobs")
	w.command(issue, "/fix-perms")
	w.EditComment(later.ID, reporter, "denied: everything")
	w.Push(maintainer, "main", standin.Files{toy.Rules: "nodes\nleases\n"})

	w.has(w.command(pull.Number, "/fix-perms rebase"), "Rebuilt")
	w.wantRules(pull.Head, "leases", toy.Context, "jobs")
	if w.Git("rev-parse", pull.Head+"^") != w.Git("rev-parse", "main") {
		t.Errorf("the branch is not one commit on main:\n%s", w.Git("log", pull.Head))
	}

	theirs := w.Push(maintainer, pull.Head, standin.Files{"NOTES": "mine"})
	w.has(w.command(issue, "/fix-perms rebase"), "was not rebuilt")
	w.has(w.Git("rev-parse", pull.Head), theirs)
}

func TestRebaseWithNothingToCommit(t *testing.T) {
	w := newWorld(t)
	_, forbidden := w.fix("denied: pods")
	_, needless := w.fix("denied: jobs")
	w.Push(maintainer, "main", standin.Files{toy.Rules: "nodes\njobs\n"})
	w.take()
	w.has(w.command(needless.Number, "/fix-perms rebase"), "no longer needed")
	w.Push(maintainer, "main", settings("fixers: {rbac: off}"))
	w.has(w.command(forbidden.Number, "/fix-perms rebase"), "stays as it is", "No change")
	if pulls := w.Pulls(); pulls[0].Closed || !pulls[1].Closed {
		t.Errorf("closed: %v and %v; want only the second", pulls[0].Closed, pulls[1].Closed)
	}
}

func TestClosedUnmergedMeansNo(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods\ndenied: jobs")
	w.Comment(issue, maintainer, "/fix-perms")
	w.settle()
	again := w.Comment(issue, maintainer, "/fix-perms")
	stale := w.take()[0]
	first := w.wantPulls(1)[0]
	w.Close(first.Number)

	w.finish(stale)
	w.has(w.answerTo(issue, again), "closed without being merged")
	w.RunWorkflow(standin.Run{Branch: "main"}, standin.Check{Name: "e2e", Log: "denied: jobs"})
	w.settle()
	w.wantPulls(1)

	w.command(issue, "/fix-perms")
	second := w.wantPulls(2)[1]
	if second.Head != first.Head || w.commits(second) != 1 {
		t.Errorf("the branch is %s, with %d commits", second.Head, w.commits(second))
	}

	theirs := w.Push(maintainer, second.Head, standin.Files{"NOTES": "mine"})
	w.Close(second.Number)
	w.command(second.Number, "/fix-perms")
	third := w.wantPulls(3)[2]
	w.wantRules(third.Head, "pods", "jobs")
	w.has(third.Body, "Fixes "+ref(issue))
	w.has(w.Git("rev-parse", second.Head), theirs)
}

func TestANeedlessPullRequestIsClosed(t *testing.T) {
	w := newWorld(t)
	_, needless := w.fix("In pod/web:\ndenied: " + toy.Context)
	_, halfDone := w.fix("denied: pods\ndenied: jobs")
	_, touched := w.fix("denied: leases")
	w.Push(maintainer, touched.Head, standin.Files{"NOTES": "mine"})
	for _, text := range []string{"", "\n"} {
		w.Push(maintainer, "main", standin.Files{toy.Rules: "nodes\npods\nleases\n" + toy.Context + "\n" + text})
		w.settle()
	}

	if pulls := w.Pulls(); !pulls[0].Closed || pulls[1].Closed || pulls[2].Closed {
		t.Errorf("closed: %v, %v, %v; want only the first", pulls[0].Closed, pulls[1].Closed, pulls[2].Closed)
	}
	w.has(w.status(needless.Number), "no longer needed")
	w.has(w.status(touched.Number), "stays open")
	w.wantSilence(halfDone.Number)

	// That was nobody's "no", so the fault's return brings a new one.
	w.Push(maintainer, "main", standin.Files{toy.Rules: "nodes\n"})
	w.RunWorkflow(standin.Run{Branch: "main"}, standin.Check{Name: "e2e", Log: "pod/web denied: " + toy.Context})
	w.settle()
	w.wantPulls(4)
}

func TestAMergedPullRequestIsNoRefusal(t *testing.T) {
	w := newWorld(t)
	_, pull := w.fix("denied: pods")
	w.Merge(pull.Number, maintainer)
	w.Push(maintainer, "main", standin.Files{toy.Rules: "nodes\n"})
	w.RunWorkflow(standin.Run{Branch: "main"}, standin.Check{Name: "e2e", Log: "denied: pods"})
	w.settle()
	w.wantRules(w.wantPulls(2)[1].Head, "pods")
}

func TestAPullRequestWhoseRecordIsGoneIsNotDoubled(t *testing.T) {
	w := newWorld(t)
	issue, pull := w.fix("denied: pods")
	head := w.Git("rev-parse", pull.Head)
	w.EditIssue(pull.Number, maintainer, "In my own words.")
	w.has(w.command(issue, "/fix-perms"), ref(pull.Number)+" already has")
	w.wantPulls(1)
	w.has(w.Git("rev-parse", pull.Head), head)
}

func TestListsThatLagDoNotDoubleAPullRequest(t *testing.T) {
	w := newWorld(t)
	issue, pull := w.fix("denied: pods")
	w.failing(http.MethodGet, "/pulls", 2, func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = rw.Write([]byte("[]")) })
	w.has(w.command(issue, "/fix-perms"), ref(pull.Number)+" already has")
	w.has(w.log.String(), "A pull request already exists")
	w.wantPulls(1)
}

func TestCopiedStampsAreNotBelieved(t *testing.T) {
	w := newWorld(t)
	first, pull := w.fix("denied: pods")
	w.Close(pull.Number)
	w.Push(stranger, "copy", standin.Files{"NOTES": "theirs"})
	w.OpenPull(stranger, "copy", pull.Body)
	issue := w.report("denied: pods")
	w.Comment(issue, stranger, w.status(first))

	w.has(w.command(issue, "/fix-perms"), "Opened")
	if edits := w.Issue(issue).Comments[0].Earlier; len(edits) > 0 {
		t.Error("the App edited a stranger's comment")
	}
}
