package job_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

func TestNothingOverwritesAnAnswer(t *testing.T) {
	w := newWorld(t)
	w.Push(maintainer, "feature", standin.Files{"VERSION": "1"})
	pull := w.OpenPull(maintainer, "feature", "denied: pods")
	first := w.Comment(pull, maintainer, "/fix-perms dry-run")
	second := w.Comment(pull, maintainer, "/fix-perms help")
	w.RunWorkflow(standin.Run{Branch: "feature"}, standin.Check{Name: "e2e", Log: "denied: " + toy.Sensitive})
	w.RunWorkflow(standin.Run{Branch: "feature"}, standin.Check{Name: "upgrade", Log: "denied: jobs"})
	w.settle()

	w.has(w.answerTo(pull, first), "dry run")
	w.has(w.answerTo(pull, second), "`base=BRANCH`")
	comments := w.botComments(pull)
	if len(comments) != 3 || len(comments[0].Earlier)+len(comments[1].Earlier) > 0 {
		t.Fatalf("want two answers as first written, and one comment for both notices: %+v", comments)
	}
	w.has(comments[2].Body, "Opened")
}

func TestHelpThatGoesFirstDoesNotCostTheDiagnosis(t *testing.T) {
	w := newWorld(t)
	issue := w.OpenIssue(reporter, "Refused", "denied: pods")
	opened := w.take()[0]
	w.command(issue, "/fix-perms help")
	w.finish(opened)
	w.has(w.botComments(issue)[1].Body, "Allow pods")
}

func TestANearMissGetsAHintWithWriteAccessAlone(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods")
	w.Comment(issue, stranger, "/fixperms")
	w.settle()
	w.wantSilence(issue)
	for _, comment := range []string{"/fix-perms.", "/fixperms", "> denied: pods\n/fix-perms"} {
		w.has(w.command(issue, comment), "Nothing was done", "`/fix-perms`")
	}
	w.wantPulls(0)
}

func TestTheReactionIsTheFirstCallOnTheRepository(t *testing.T) {
	w := newWorld(t)
	var once sync.Once
	var first string
	w.hub.Intercept(func(r *http.Request) standin.Fault {
		if strings.Contains(r.URL.Path, "/repos/") {
			once.Do(func() { first = r.URL.Path })
		}
		return nil
	})
	w.fix("denied: pods")
	w.has(first, "/reactions")
}

func TestAnAnswerThatIsRefusedGivesWayToAShortOne(t *testing.T) {
	w := newWorld(t)
	w.failing(http.MethodPost, "/1/comments", 1, standin.Refuse(http.StatusUnprocessableEntity, "Validation Failed"))
	w.has(w.command(w.report("denied: pods"), "/fix-perms"), "refused its answer", "See #2")
}
