package job_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

const always = 1000

// rewriting changes the words of GitHub's answer.
func rewriting(old, replacement string) standin.Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		_, _ = w.Write(bytes.ReplaceAll(answer.Body.Bytes(), []byte(old), []byte(replacement)))
	}
}

func TestASensitiveGrantNeverLandsOnAMergeablePullRequest(t *testing.T) {
	t.Run("a rate limit is waited out", func(t *testing.T) {
		w := newWorld(t)
		issue, _ := w.fix("denied: pods")
		w.failing("POST", "graphql", 1, func(o http.ResponseWriter, _ *http.Request, _ http.Handler) {
			_, _ = io.WriteString(o, `{"errors":[{"type":"RATE_LIMITED","message":"API rate limit exceeded"}]}`)
		})
		w.command(issue, "/fix-perms\ndenied: "+toy.Sensitive)
		if pull := w.wantPulls(1)[0]; !pull.Draft {
			t.Error("it is no draft")
		}
	})
	t.Run("a refusal gives a draft of its own", func(t *testing.T) {
		w := newWorld(t)
		issue, first := w.fix("denied: pods")
		w.failing("POST", "graphql", always, standin.Refuse(http.StatusNotFound, "Not Found"))
		w.command(issue, "/fix-perms\ndenied: "+toy.Sensitive)
		w.wantRules(first.Head, "pods")
		if second := w.wantPulls(2)[1]; !second.Draft {
			t.Error("it is no draft")
		}
	})
}

func TestAnotherChoiceIsNotCalledFixed(t *testing.T) {
	w := newWorld(t, standin.Files{"a.txt": "x\n", "b.txt": "x\n"})
	issue := w.report("denied: pods")
	w.command(issue, "/fix-perms install=a.txt")
	w.has(w.command(issue, "/fix-perms install=b.txt"), "another choice")
}

func TestARetargetedPullRequestIsNotDoubled(t *testing.T) {
	w := newWorld(t)
	w.Push(maintainer, "feature", standin.Files{"VERSION": "1"})
	w.RunWorkflow(standin.Run{Branch: "feature"}, failing)
	w.settle()
	w.failing("GET", "/pulls", always, rewriting(`"ref":"feature"`, `"ref":"main"`))
	w.RunWorkflow(onMain, failing)
	w.settle()
	w.wantPulls(1)
}

func TestClosedMeansNoWhereIssuesAreOff(t *testing.T) {
	w := newWorld(t)
	w.RunWorkflow(onMain, failing)
	w.settle()
	w.Close(w.Pulls()[0].Number)
	w.failing("GET", "/issues", always, standin.Refuse(http.StatusGone, "Issues are disabled"))
	w.RunWorkflow(onMain, failing)
	w.settle()
	w.wantPulls(1)
}

func TestACheckThatIsNoJobOfItsRunIsIgnored(t *testing.T) {
	w := newWorld(t)
	w.failing("GET", "/jobs", always, rewriting("/check-runs/", "/check-runs/9"))
	w.RunWorkflow(onMain, standin.Check{Name: "report", Output: "denied: pods"})
	w.finish(w.take()[0])
	w.wantPulls(0)
}

func TestACommandOnOwnPullRequestExtendsThatOne(t *testing.T) {
	w := newWorld(t)
	_, first := w.fix("denied: pods")
	w.RunWorkflow(onMain, standin.Check{Name: "e2e", Log: "denied: jobs"})
	w.settle()
	w.RunWorkflow(standin.Run{Branch: first.Head}, standin.Check{Name: "e2e", Log: "denied: leases"})
	w.settle()
	w.command(first.Number, "/fix-perms")
	w.wantRules(first.Head, "pods", "leases")
}

func TestAFailingCallThatIsNotNeededCostsNoAnswer(t *testing.T) {
	broken := standin.Refuse(http.StatusInternalServerError, "broken")
	t.Run("a log", func(t *testing.T) {
		w := newWorld(t)
		w.Push(maintainer, "feature", standin.Files{"VERSION": "1"})
		pull := w.OpenPull(maintainer, "feature", "denied: pods")
		w.RunWorkflow(standin.Run{Branch: "feature"}, standin.Check{Name: "lint", Log: "x"})
		w.take()
		w.failing("GET", "/logs", always, broken)
		w.has(w.command(pull, "/fix-perms"), "Opened", "could not be read")
	})
	t.Run("a job's check", func(t *testing.T) {
		w := newWorld(t)
		w.failing("GET", "/check-runs/", always, standin.Refuse(http.StatusForbidden, "Resource not accessible"))
		w.RunWorkflow(onMain, failing)
		w.finish(w.take()[1])
		w.wantPulls(1)
	})
	t.Run("labels", func(t *testing.T) {
		w := newWorld(t, settings("pull-requests:\n  labels: [rbac]\n"))
		w.failing("POST", "/labels", always, broken)
		w.has(w.command(w.report("denied: pods"), "/fix-perms"), "Opened", "could not be added")
	})
	t.Run("editing a deleted notice of delay", func(t *testing.T) {
		w := newWorld(t)
		issue := w.report("denied: pods")
		w.Comment(issue, maintainer, "/fix-perms")
		d := w.take()[0]
		w.failing("POST", "/git/trees", 1, broken)
		if _, err := w.runner.Run(t.Context(), d.id, d.event, 4); err == nil {
			t.Fatal("the attempt did not fail")
		}
		w.failing("PATCH", "/comments/", 1, standin.Refuse(http.StatusNotFound, "Not Found"))
		w.finish(d)
		w.has(w.botComments(issue)[1].Body, "Opened")
	})
}

func TestAStrangersDelayedCommandLeavesTheStatusAlone(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods")
	before := w.command(issue, "/fix-perms dry-run")
	w.failing("GET", "/permission", 4, standin.Refuse(http.StatusBadGateway, "broken"))
	w.Comment(issue, stranger, "/fix-perms")
	w.settle()
	if after := w.botComments(issue)[0].Body; after != before {
		t.Errorf("the status became:\n%s", after)
	}
}
