package job_test

import (
	"context"
	"io/fs"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/job"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
	"github.com/fixperms/fixperms/fixers/plan"
)

func TestAnAuditOpensOnePullRequestForEachKind(t *testing.T) {
	w := newWorld(t)
	issue := w.report("Let us tidy up.")
	w.has(w.command(issue, "/fix-perms audit dry-run"), "+drift\n+tmp")
	w.failing(http.MethodPost, "/pulls", 1, standin.LoseReply)
	reply := w.command(issue, "/fix-perms audit")
	pulls := w.wantPulls(2)
	w.has(reply, "Opened "+ref(pulls[0].Number), "Opened "+ref(pulls[1].Number))
	w.wantRules(pulls[0].Head, "drift")
	w.wantRules(pulls[1].Head, "tmp")
	if own := pull.Recognize(gh.Pull{Issue: gh.Issue{Body: pulls[0].Body}}, ""); !own.Record.Hints.Sure {
		t.Error("one kind of a whole audit is planned as if it had been named alone")
	}
}

func TestAPushIsAuditedAtMostWeeklyWhereTheSettingsAsk(t *testing.T) {
	w := newWorld(t)
	now := time.Now()
	push := func(files standin.Files) {
		// Another process remembers nothing.
		old := w.runner
		w.runner = &job.Runner{
			Engine: old.Engine, Limits: old.Limits, Memory: old.Memory, Connect: old.Connect, Patience: old.Patience, Log: old.Log,
			Now: func() time.Time { return now },
		}
		w.Push(maintainer, "main", files)
		w.settle()
	}
	push(standin.Files{"a": ""})
	w.wantPulls(0)
	push(standin.Files{".github/fixperms.yml": "audits: {on-push: true}", toy.Rules: "nodes\ntmp\n"})
	w.Merge(w.wantPulls(1)[0].Number, maintainer)
	w.take()

	now = now.Add(6 * 24 * time.Hour)
	push(standin.Files{toy.Rules: "nodes\ndrift\n"})
	w.wantPulls(1)
	now = now.Add(2 * 24 * time.Hour)
	push(standin.Files{"b": ""})
	w.Close(w.wantPulls(2)[1].Number)
	now = now.Add(8 * 24 * time.Hour)
	push(standin.Files{"c": ""})
	w.wantPulls(2)

	clones := w.countClones()
	w.Push(maintainer, "main", standin.Files{"d": ""})
	if w.settle(); clones.Load() != 0 {
		t.Error("an audit that opened nothing was repeated at once")
	}
}

func TestAnAuditOnAPushKeepsToTheLimitOnUnrequestedPullRequests(t *testing.T) {
	w := newWorld(t, settings("audits: {on-push: true}\ntriggers: {issue: pull-request}"))
	for cause := range strings.FieldsSeq("a b c d") {
		w.OpenIssue(stranger, "Refused", "denied: "+cause)
	}
	w.Push(maintainer, "main", standin.Files{"a": ""})
	w.settle()
	w.wantRules(w.wantPulls(5)[4].Head, "drift")
}

func TestSeveralBasesArePlannedApartAndAnsweredTogether(t *testing.T) {
	w := newWorld(t)
	w.Push(maintainer, "v1", standin.Files{toy.Rules: "nodes\nold\n"})
	w.Push(maintainer, "v2", standin.Files{toy.Rules: "nodes\npods\n"})
	w.Push(maintainer, "a,b", standin.Files{"VERSION": "3"})
	issue := w.report("denied: pods")
	reply := w.command(issue, "/fix-perms base=v1,gone,v2 base=main")
	pulls := w.wantPulls(2)
	w.wantRules(pulls[0].Head, "old", "pods")
	w.wantRules(pulls[1].Head, "pods")
	w.has(reply, "# On `v1`\n\n**Opened "+ref(pulls[0].Number), "no branch `gone`", "already right", "# On `main`\n\n**Opened "+ref(pulls[1].Number))

	w.has(w.command(issue, "/fix-perms base=v1, v2"), "no space")
	if w.command(issue, "/fix-perms base=a,b"); w.wantPulls(3)[2].Base != "a,b" {
		t.Error("a branch with a comma in its name was not fixed")
	}
}

// prying is an engine whose one audit finds a sensitive grant, and an ordinary one.
type prying struct{ toy.Engine }

func (p prying) Audit(ctx context.Context, files fs.FS, _ []string, options plan.Options) (*plan.Plan, error) {
	found, err := p.Engine.Audit(ctx, files, []string{toy.Sensitive, "pods"}, options)
	for i := range found.Findings {
		found.Findings[i].Audit = "drift"
	}
	return found, err
}

func TestAnAuditOnAPushLeavesOutSensitiveGrants(t *testing.T) {
	w := newWorld(t, settings("audits: {on-push: true}"))
	w.runner.Engine = prying{}
	w.Push(maintainer, "main", standin.Files{"a": ""})
	w.settle()
	w.wantRules(w.wantPulls(1)[0].Head, "pods")
}
