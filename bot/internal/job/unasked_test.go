package job_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/source"
	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

var (
	onMain  = standin.Run{Branch: "main"}
	failing = standin.Check{Name: "e2e", Log: "##[group]Run tests\n\x1b[31mdenied: pods\n"}
)

func TestANewIssueGetsOneDiagnosis(t *testing.T) {
	w := newWorld(t)
	issue := w.OpenIssue(reporter, "Refused", "denied: pods")
	opened := w.take()[0]
	w.finish(opened)
	w.finish(opened)
	w.has(w.status(issue), "can comment `/fix-perms`", "Allow pods")
	w.wantPulls(0)

	w.has(w.command(issue, "/fix-perms"), "Opened")
	w.finish(opened)
	if comments := w.botComments(issue); len(comments) != 2 {
		t.Errorf("the App's comments are %+v", comments)
	}

	again := w.OpenIssue(stranger, "Me too", "denied: pods at 13:00")
	w.settle()
	w.has(w.status(again), ref(w.wantPulls(1)[0].Number)+" already has")
}

func TestOtherNewIssuesGetNothing(t *testing.T) {
	w := newWorld(t)
	for _, body := range []string{"", "A question.", "denied: nodes", "denied: " + toy.Foreign} {
		issue := w.OpenIssue(reporter, "Hello", body)
		w.settle()
		w.wantSilence(issue)
	}
}

func TestAFailedCheckOpensOnePullRequest(t *testing.T) {
	for name, fail := range map[string]func(*world, standin.Run){
		"log": func(w *world, run standin.Run) { w.RunWorkflow(run, failing) },
		"timed out": func(w *world, run standin.Run) {
			w.RunWorkflow(run, standin.Check{Name: "e2e", Conclusion: "timed_out", Log: "denied: pods"})
		},
		"past its timeout-minutes": func(w *world, run standin.Run) {
			w.RunWorkflow(run, standin.Check{Name: "e2e", TimedOut: true, Log: "denied: pods"})
		},
		"output": func(w *world, run standin.Run) { w.RunCheck(run, standin.Check{Name: "e2e", Output: "denied: pods"}) },
		"annotation": func(w *world, run standin.Run) {
			w.RunCheck(run, standin.Check{Name: "e2e", Annotation: "denied: pods"})
		},
		"status": func(w *world, run standin.Run) { w.FailStatus(run, "e2e", "denied: pods", "") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Push(maintainer, "release", standin.Files{"VERSION": "1"})
			fail(w, standin.Run{Branch: "release"})
			fail(w, standin.Run{Branch: "release"})
			w.settle()

			pull := w.wantPulls(1)[0]
			w.wantRules(pull.Head, "pods")
			w.has(pull.Body, "`e2e`")
			w.lacks(pull.Body, "Fixes #", "Refs #")
			if pull.Base != "release" || w.commits(pull) != 1 || w.hub.LeakedCredentials() > 0 {
				t.Errorf("base %s, %d commits, %d leaks", pull.Base, w.commits(pull), w.hub.LeakedCredentials())
			}
		})
	}
}

func TestEitherActionsEventIsEnough(t *testing.T) {
	for i, name := range []string{"check_run", "workflow_run"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.RunWorkflow(onMain, standin.Check{Name: "unit", Conclusion: "success", Log: "denied: expected"}, failing)
			w.finish(w.take()[i])
			w.wantRules(w.wantPulls(1)[0].Head, "pods")
		})
	}
}

func TestChecksThatAreLeftAlone(t *testing.T) {
	fork := func(w *world) standin.Run {
		_, commit := w.OpenForkPull(stranger, "main", standin.Files{"evil": "1"})
		return standin.Run{Branch: "main", Commit: commit, Event: "pull_request", Fork: true}
	}
	output := standin.Check{Name: "e2e", Output: "denied: pods"}
	for name, fail := range map[string]func(*world){
		"a fork's run":    func(w *world) { w.RunWorkflow(fork(w), failing) },
		"a fork's check":  func(w *world) { w.RunCheck(fork(w), output) },
		"a fork's status": func(w *world) { w.FailStatus(fork(w), "e2e", "denied: pods", "") },
		"a fork's run on our commit": func(w *world) {
			w.RunWorkflow(standin.Run{Branch: "main", Event: "pull_request", Fork: true}, failing)
		},
		"a fork's commit under our branch's name": func(w *world) {
			w.RunCheck(standin.Run{Branch: "main", Commit: fork(w).Commit}, output)
		},
		"pull_request_target": func(w *world) { w.RunWorkflow(standin.Run{Branch: "main", Event: "pull_request_target"}, failing) },
		"issue_comment":       func(w *world) { w.RunWorkflow(standin.Run{Branch: "main", Event: "issue_comment"}, failing) },
		"workflow_run":        func(w *world) { w.RunWorkflow(standin.Run{Branch: "main", Event: "workflow_run"}, failing) },
		"a tag": func(w *world) {
			w.RunWorkflow(standin.Run{Branch: "v1.0", Commit: strings.TrimSpace(w.Git("rev-parse", "main"))}, failing)
		},
		"cancelled": func(w *world) {
			w.RunWorkflow(onMain, standin.Check{Name: "e2e", Conclusion: "cancelled", Log: "denied: pods"})
		},
		"unfixable": func(w *world) { w.RunWorkflow(onMain, standin.Check{Name: "e2e", Log: "denied: " + toy.Foreign}) },
		"a branch that has moved on and is right": func(w *world) {
			w.RunWorkflow(onMain, failing)
			w.Push(maintainer, "main", standin.Files{toy.Rules: "nodes\npods\n"})
		},
		"the App's own branch": func(w *world) {
			_, pull := w.fix("denied: jobs")
			w.Close(pull.Number)
			w.RunWorkflow(standin.Run{Branch: pull.Head}, failing)
		},
		"a log past the limit": func(w *world) {
			w.RunWorkflow(onMain, standin.Check{Name: "e2e", Log: "denied: pods\n", LogPadding: source.MaxLog})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			fail(w)
			before := len(w.Pulls()) + len(w.Issues())
			w.settle()
			if after := len(w.Pulls()) + len(w.Issues()); after != before {
				t.Errorf("the App opened something: %+v %+v", w.Pulls(), w.Issues())
			}
			w.lacks(w.log.String(), "job failed")
		})
	}
}

func TestABranchThatHasMovedOnButIsStillWrongIsFixed(t *testing.T) {
	w := newWorld(t)
	w.RunWorkflow(onMain, failing)
	w.Push(maintainer, "main", standin.Files{toy.Rules: "nodes\nleases\n"})
	w.settle()
	w.wantRules(w.wantPulls(1)[0].Head, "leases", "pods")
}

func TestNoAddressFromATextIsFetched(t *testing.T) {
	w := newWorld(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the App fetched a link") }))
	defer elsewhere.Close()
	issue := w.report("The log is at " + elsewhere.URL)
	w.FailStatus(onMain, "prow", "denied: pods, see "+elsewhere.URL, elsewhere.URL)
	w.has(w.command(issue, "/fix-perms"), "does not open links")
	w.command(issue, "/fix-perms from="+elsewhere.URL+"#issuecomment-1")
	w.wantPulls(1)
}

func TestAFurtherErrorFromOneCheckJoinsItsPullRequest(t *testing.T) {
	w := newWorld(t)
	w.RunWorkflow(onMain, failing)
	w.RunWorkflow(onMain, standin.Check{Name: "e2e", Log: "denied: jobs"})
	w.RunWorkflow(onMain, standin.Check{Name: "upgrade", Log: "denied: leases"})
	w.settle()
	pulls := w.wantPulls(2)
	w.wantRules(pulls[0].Head, "pods", "jobs")
	w.wantRules(pulls[1].Head, "leases")
}

func TestASensitiveGrantIsOnlySuggested(t *testing.T) {
	sensitive := standin.Check{Name: "e2e", Log: "denied: " + toy.Sensitive}
	t.Run("in an issue", func(t *testing.T) {
		w := newWorld(t)
		w.Push(maintainer, "release", standin.Files{"VERSION": "1"})
		w.RunWorkflow(standin.Run{Branch: "release"}, sensitive)
		w.RunWorkflow(standin.Run{Branch: "release"}, sensitive)
		w.settle()
		w.wantPulls(0)
		if len(w.Issues()) != 1 {
			t.Fatalf("the issues are %+v", w.Issues())
		}
		issue := w.Issues()[0]
		w.wantSilence(issue.Number)
		w.has(issue.Body, "`/fix-perms base=release`", "sensitive")

		w.command(issue.Number, "/fix-perms base=release")
		w.wantRules(w.wantPulls(1)[0].Head, toy.Sensitive)
	})
	t.Run("on the branch's pull request", func(t *testing.T) {
		w := newWorld(t)
		w.Push(maintainer, "feature", standin.Files{"feature.go": "package main\n"})
		theirs := w.OpenPull(maintainer, "feature", "")
		w.RunWorkflow(standin.Run{Branch: "feature", Event: "pull_request"}, sensitive)
		w.settle()
		w.wantPulls(1)
		w.has(w.status(theirs), "does not make it unasked")
	})
}

func TestUnrequestedPullRequestsAreCapped(t *testing.T) {
	w := newWorld(t)
	fail := func(i int) {
		w.RunCheck(onMain, standin.Check{Name: fmt.Sprint("e2e-", i), Output: fmt.Sprint("denied: kind-", i)})
		w.settle()
	}
	w.fix("denied: asked")
	for i := range pull.MaxUnrequested + 2 {
		fail(i)
	}
	pulls := w.wantPulls(1 + pull.MaxUnrequested)
	w.fix("denied: asked-again")

	w.Push(maintainer, "feature", standin.Files{"feature.go": "package main\n"})
	theirs := w.OpenPull(maintainer, "feature", "")
	w.RunWorkflow(standin.Run{Branch: "feature"}, failing)
	w.settle()
	w.has(w.status(theirs), "as many unrequested pull requests")

	w.Close(pulls[1].Number)
	fail(99)
	w.wantPulls(4 + pull.MaxUnrequested)
}
