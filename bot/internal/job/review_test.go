package job_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
	"github.com/fixperms/fixperms/config"
	"github.com/fixperms/fixperms/fixers/plan"
)

// contribute opens a pull request from the branch "topic".
func (w *world) contribute(files standin.Files) int {
	w.t.Helper()
	w.Push(maintainer, "topic", files)
	number := w.OpenPull(reporter, "topic", "")
	w.settle()
	return number
}

func (w *world) wantReviews(conclusions ...string) []standin.Review {
	w.t.Helper()
	var got []string
	reviews := w.Reviews()
	for _, review := range reviews {
		got = append(got, review.Conclusion)
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", conclusions) {
		w.t.Fatalf("the checks conclude %q, want %q: %+v", got, conclusions, reviews)
	}
	return reviews
}

func (w *world) countClones() *atomic.Int32 {
	var clones atomic.Int32
	w.hub.Intercept(func(r *http.Request) standin.Fault {
		if strings.HasSuffix(r.URL.Path, "git-upload-pack") {
			clones.Add(1)
		}
		return nil
	})
	return &clones
}

func TestAPullRequestGetsItsCheckAndItsFix(t *testing.T) {
	w := newWorld(t, standin.Files{toy.Code: "old\n"})
	w.Push(maintainer, "topic", standin.Files{toy.Code: "old pods\n", toy.Rules: "nodes\nleases\n"})
	w.Push(maintainer, "main", standin.Files{toy.Code: "\n"}) // the merge base still has the old fault
	number := w.OpenPull(reporter, "topic", "")
	w.settle()
	review := w.wantReviews("neutral")[0]
	w.has(review.Title+review.Summary, "1 new finding, 1 permission gained", "`get` on `leases`", "Allow pods", "**Fix**")
	w.lacks(review.Summary, "Allow old")
	if len(review.Annotations) != 1 || review.Annotations[0].GetPath() != toy.Code {
		t.Errorf("the annotations are %v", review.Annotations)
	}
	w.wantSilence(number)

	w.Click(review, stranger)
	w.settle()
	w.has(w.status(number), "write access")
	w.Click(review, maintainer)
	click := w.take()
	w.finish(click[0])
	w.finish(click[0])
	w.settle()
	fix := w.wantPulls(2)[1]
	if w.wantRules(fix.Head, "leases", "pods"); fix.Base != "topic" || len(w.botComments(number)) != 2 {
		t.Errorf("the fix goes into %s, and the comments are %+v", fix.Base, w.botComments(number))
	}
	w.has(w.command(number, "/fix-perms"), ref(fix.Number)+" already has the fix")
	w.has(w.command(fix.Number, "/fix-perms rebase"), "Rebuilt")
	w.wantRules(fix.Head, "leases", "pods")

	w.Push(maintainer, "topic", standin.Files{toy.Rules: "nodes\npods\n"})
	w.settle()
	if reviews := w.Reviews(); reviews[len(reviews)-1].Conclusion != "success" || !w.Issue(fix.Number).Closed {
		t.Errorf("with the fix made by hand, the checks are %+v", reviews)
	}
	w.has(w.command(number, "/fix-perms"), "finds nothing", "no error that it knows")
}

func TestAForkIsCheckedByTheBasesSettingsAndGetsAPatch(t *testing.T) {
	w := newWorld(t, settings("review: {conclusion: failure}"))
	number, _ := w.OpenForkPull(stranger, "main", standin.Files{toy.Code: "pods", config.RepositoryPath: "review: {enabled: false}"})
	w.settle()
	w.Click(w.wantReviews("failure")[0], maintainer)
	w.settle()
	w.has(w.status(number), "in a fork", "+pods")
	w.has(w.command(number, "/fix-perms"), "in a fork", "+pods")
	w.wantPulls(1)
}

func TestWhatBearsOnNothingCostsNoClone(t *testing.T) {
	w := newWorld(t)
	clones := w.countClones()
	w.contribute(standin.Files{"docs/guide.md": "Hello.", "a_test.go": ""})
	if w.wantReviews("success"); clones.Load() != 0 {
		t.Errorf("there were %d clones", clones.Load())
	}
	many := standin.Files{toy.Code: "pods"}
	for i := range 300 {
		many[fmt.Sprintf("docs/%d.md", i)] = ""
	}
	w.Push(maintainer, "topic", many)
	w.settle()
	w.wantReviews("success", "neutral")
}

func TestReviewsThatAreOffChangeNothing(t *testing.T) {
	for name, turnOff := range map[string]func(*world){
		"by the settings": func(w *world) { w.Push(maintainer, "main", settings("review: {enabled: off}")) },
		"not approved":    func(w *world) { w.hub.Approve("checks", "read") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			turnOff(w)
			clones := w.countClones()
			number := w.contribute(standin.Files{toy.Code: "pods"})
			w.has(w.command(number, "/fix-perms"), "no error that it knows")
			if w.wantReviews(); clones.Load() != 0 || strings.Contains(w.log.String(), "ERROR") {
				t.Errorf("there were %d clones", clones.Load())
			}
			w.has(w.command(number, "/fix-perms\ndenied: pods"), "Opened")
		})
	}
}

// stalling is an engine whose first review lasts until it is stopped.
type stalling struct {
	toy.Engine
	begun *atomic.Bool
	act   func()
}

func (s stalling) Review(ctx context.Context, base, head fs.FS, options plan.Options) (*plan.Review, error) {
	if !s.begun.Swap(true) {
		s.act()
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return s.Engine.Review(ctx, base, head, options)
}

func TestANewerPushCancelsAnOlderCheck(t *testing.T) {
	w := newWorld(t)
	w.runner.Engine = stalling{begun: &atomic.Bool{}, act: func() {
		w.Push(maintainer, "topic", standin.Files{toy.Code: "pods leases"})
		w.Push(maintainer, "topic", standin.Files{toy.Code: "nodes"})
	}}
	w.contribute(standin.Files{toy.Code: "pods"})
	w.wantReviews("cancelled", "cancelled", "success")
}

func TestALateEventForAnOlderCommitCancelsNothing(t *testing.T) {
	w := newWorld(t)
	w.runner.Engine = stalling{begun: &atomic.Bool{}, act: func() {
		late := event.Event{Trigger: event.PullChanged, Commit: "older"}
		late.Issue.Number, late.Repository.ID = 1, w.ID()
		w.runner.Heed(&late)
	}}
	w.contribute(standin.Files{toy.Code: "pods"})
	w.wantReviews("neutral")
}

func TestACheckOutlastsLostRepliesAndHasEachAnnotationOnce(t *testing.T) {
	var calls []string
	for i := range 120 {
		calls = append(calls, fmt.Sprint("kind", i))
	}
	for _, method := range []string{http.MethodPost, http.MethodPatch} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t)
			w.failing(method, "/check-runs", 2, standin.LoseReply)
			w.contribute(standin.Files{toy.Code: strings.Join(calls, " ")})
			if got := len(w.wantReviews("neutral")[0].Annotations); got != len(calls) {
				t.Errorf("there are %d annotations", got)
			}
		})
	}
}

func TestACheckThatCannotBeMadeSaysWhy(t *testing.T) {
	for want, c := range map[string]struct{ settings, code, conclusion string }{
		"past a limit": {"review: {conclusion: failure}", toy.TooBig, "failure"},
		"has a bug":    {"", toy.Panic, "neutral"},
		"unknown key":  {"revue: 1", "pods", "neutral"},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, settings(c.settings))
			number := w.contribute(standin.Files{toy.Code: c.code})
			w.has(w.wantReviews(c.conclusion)[0].Summary, want)
			w.wantSilence(number)
		})
	}
}

func TestARerunAndAnotherBaseGetAnotherCheck(t *testing.T) {
	w := newWorld(t)
	w.Push(maintainer, "strict", settings("review: {conclusion: failure}"))
	number := w.contribute(standin.Files{toy.Code: "pods"})
	w.Rerun(w.wantReviews("neutral")[0], maintainer)
	w.settle()
	w.Retarget(number, maintainer, "strict")
	w.finish(w.take()[0])
	w.wantReviews("neutral", "neutral", "failure")
	if left := w.take(); len(left) > 0 {
		t.Errorf("its own failed check set the App to work: %+v", left[0].event)
	}
}
