package job_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/source"
	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/status"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

var badGateway = standin.Refuse(http.StatusBadGateway, "Server Error")

// The App is a function of what GitHub holds, so a failure at each call in turn also stands for a
// process that is killed there.
func TestEveryCallMayFailOrLoseItsReply(t *testing.T) {
	for name, fault := range map[string]standin.Fault{"502": badGateway, "lost reply": standin.LoseReply} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, settings("pull-requests: {labels: [rbac]}"))
			for nth, reached := int32(1), true; reached; nth++ {
				reached = false
				withFault := func(issue int, comment string) string {
					var calls atomic.Int32
					asked := w.Comment(issue, maintainer, comment)
					w.hub.Intercept(func(*http.Request) standin.Fault {
						if calls.Add(1) == nth {
							return fault
						}
						return nil
					})
					w.finish(w.take()[0])
					w.take()
					reached = reached || calls.Load() >= nth
					return w.answerTo(issue, asked)
				}
				first, second := fmt.Sprint("first-", nth), fmt.Sprint("second-", nth)
				issue := w.report("denied: " + first)
				w.has(withFault(issue, "/fix-perms"), "Opened")
				w.has(withFault(issue, "/fix-perms\ndenied: "+second), "Added")

				pull := w.wantPulls(int(nth))[nth-1]
				w.has(pull.Body, first, second)
				if w.commits(pull) != 2 || len(pull.Labels) != 1 {
					t.Fatalf("after a fault at call %d: %d commits, labels %q", nth, w.commits(pull), pull.Labels)
				}
				w.has(withFault(issue, "/fix-perms rebase"), "Rebuilt")
				w.wantRules(pull.Head, first, second)
			}
		})
	}
}

func TestALastingFaultEndsInAnAnswer(t *testing.T) {
	w := newWorld(t)
	w.failing(http.MethodPost, "/git/trees", 1000, badGateway)
	issue := w.report("denied: pods")
	w.has(w.command(issue, "/fix-perms"), "could not do this", "502")
	w.has(fmt.Sprint(w.botComments(issue)[0].Earlier), "keep trying")
}

func TestAJobThatKeepsKillingTheProcessEndsInAnAnswer(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods")
	w.Comment(issue, maintainer, "/fix-perms")
	d := w.take()[0]
	if _, err := w.runner.Run(t.Context(), d.id, d.event, 30); !retry.IsFinal(err) {
		t.Errorf("the error is %v", err)
	}
	w.has(w.status(issue), "did not finish")
}

func TestARateLimitAsksForAWait(t *testing.T) {
	for _, path := range []string{"/pulls", "/git-upload-pack", "/access_tokens"} {
		t.Run(path, func(t *testing.T) {
			w := newWorld(t)
			w.failing(http.MethodPost, path, 1, standin.SecondaryLimit(http.StatusTooManyRequests, time.Hour))
			issue := w.report("denied: pods")
			w.Comment(issue, maintainer, "/fix-perms")
			d := w.take()[0]
			_, err := w.runner.Run(t.Context(), d.id, d.event, patience)
			if wait, _ := retry.RateLimited(err); wait < 50*time.Minute {
				t.Errorf("the wait is %v, for the error %v", wait, err)
			}
			w.wantSilence(issue)
		})
	}
}

func TestAnExpiredTokenIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.fix("denied: pods")
	w.hub.ExpireTokens()
	w.fix("denied: jobs")
}

func TestNoTokenReachesALogAnErrorOrAComment(t *testing.T) {
	w := newWorld(t)
	w.failing(http.MethodPost, "/git/trees", 1000, func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		standin.Refuse(http.StatusInternalServerError, "a proxy saw "+r.Header.Get("Authorization"))(rw, r, next)
	})
	issue := w.report("denied: pods")
	w.Comment(issue, maintainer, "/fix-perms")
	d := w.take()[0]
	_, err := w.runner.Run(t.Context(), d.id, d.event, patience)
	for _, text := range []string{fmt.Sprint(err), w.log.String(), w.status(issue)} {
		w.has(text, "a proxy saw")
		for token := range w.hub.Tokens() {
			w.lacks(text, token[:30], token[len(token)-20:])
		}
	}
	w.has(w.log.String(), "delivery="+d.id)
}

func TestRepositoryRules(t *testing.T) {
	t.Run("no drafts", func(t *testing.T) {
		w := newWorld(t)
		w.SetRules(standin.Rules{NoDrafts: true})
		issue, pull := w.fix("denied: " + toy.Sensitive)
		w.has(pull.Body, "Treat this as a draft")
		w.command(issue, "/fix-perms\ndenied: pods")
		w.has(w.Issue(pull.Number).Body, "Treat this as a draft", "denied: pods")
	})
	for want, rules := range map[string]standin.Rules{
		"Repository rule violations": {ProtectedBranches: regexp.MustCompile("^fixperms/")},
		"404":                        {NoPullRequests: true},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			w.SetRules(rules)
			w.has(w.command(w.report("denied: pods"), "/fix-perms"), want, "\n+pods\n")
			w.wantPulls(0)
		})
	}
}

func TestAPermissionThatAwaitsApprovalCostsOnlyTheLog(t *testing.T) {
	w := newWorld(t)
	w.hub.Withhold("actions")
	w.Push(maintainer, "feature", standin.Files{"feature.go": "package main\n"})
	theirs := w.OpenPull(maintainer, "feature", "")
	w.RunWorkflow(standin.Run{Branch: "feature"}, standin.Check{Name: "e2e", Log: "denied: jobs", Annotation: "denied: pods"})
	w.has(w.command(theirs, "/fix-perms"), "Opened", "Resource not accessible by integration")
	w.wantRules(w.wantPulls(2)[1].Head, "pods")
}

func TestLimitsAreNamed(t *testing.T) {
	t.Run("thread", func(t *testing.T) {
		w := newWorld(t)
		issue := w.report("denied: pods")
		for range status.MaxComments + 100 {
			w.Comment(issue, stranger, "+1")
		}
		w.failing(http.MethodPost, "/comments", 2, standin.LoseReply) // the reaction, and then the answer
		w.has(w.command(issue, "/fix-perms"), "limit of 1000 comments")
		w.Comment(issue, maintainer, "/fix-perms\ndenied: pods")
		w.settle()
		w.wantPulls(1)
	})
	t.Run("log", func(t *testing.T) {
		w := newWorld(t)
		theirs, commit := w.OpenForkPull(stranger, "feature", standin.Files{"new": "file"})
		w.RunWorkflow(standin.Run{Commit: commit, Fork: true}, standin.Check{Name: "e2e", Log: "denied: pods\n", LogPadding: source.MaxLog})
		w.has(w.command(theirs, "/fix-perms"), "limit of 256 MiB")
	})
	t.Run("repository", func(t *testing.T) {
		noise := make([]byte, 2<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		w := newWorld(t, standin.Files{"big.bin": string(noise)})
		w.runner.Limits = clone.Limits{Bytes: 1 << 20, Files: 100}
		w.has(w.command(w.report("denied: pods"), "/fix-perms"), "limit of 1 MiB")
	})
}
