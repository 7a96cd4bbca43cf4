package job_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

func TestEachTriggerObeysItsMode(t *testing.T) {
	triggers := map[string]func(*world){
		"command": func(w *world) { w.Comment(w.report("denied: pods"), maintainer, "/fix-perms") },
		"label":   func(w *world) { w.Label(w.report("denied: pods"), maintainer, "fix-perms") },
		"issue":   func(w *world) { w.OpenIssue(reporter, "Refused", "denied: pods") },
		"check":   func(w *world) { w.RunWorkflow(onMain, failing) },
	}
	for trigger, fire := range triggers {
		for _, mode := range []string{"off", "suggest", "pull-request"} {
			t.Run(trigger+" "+mode, func(t *testing.T) {
				w := newWorld(t, settings(fmt.Sprintf("\uFEFFtriggers:\r\n  %s: %s\r\n", trigger, mode)))
				fire(w)
				w.settle()
				said := fmt.Sprint(w.Issues())
				switch mode {
				case "off":
					w.wantPulls(0)
					w.lacks(said, "+pods")
				case "suggest":
					w.wantPulls(0)
					w.has(said, "+pods")
				default:
					w.wantPulls(1)
				}
			})
		}
	}
}

func TestAnIssueNeverOpensASensitivePullRequest(t *testing.T) {
	w := newWorld(t, settings("triggers: {issue: pull-request}"))
	issue := w.OpenIssue(stranger, "Refused", "denied: "+toy.Sensitive)
	w.settle()
	w.wantPulls(0)
	w.has(w.status(issue), "does not make it unasked")
}

func TestPullRequestSettings(t *testing.T) {
	w := newWorld(t, settings(`
pull-requests: {labels: [rbac], reviewers: [maintainer, acme/platform], draft: true, branch-prefix: bot/}
commits: {prefix: "fix:", sign-off: true}`))
	w.hub.Approve("members", "read")
	_, pull := w.fix("denied: pods")
	if !pull.Draft || !slices.Equal(pull.Labels, []string{"rbac"}) || !slices.Equal(pull.Reviewers, []string{maintainer, "platform"}) {
		t.Errorf("draft %v, labels %q, reviewers %q", pull.Draft, pull.Labels, pull.Reviewers)
	}
	w.has(pull.Head, "bot/rbac-")
	w.has(pull.Title, "fix: Allow pods")
	w.has(w.Git("log", "-1", "--format=%s|%(trailers:key=Signed-off-by)", pull.Head),
		fmt.Sprintf("fix: Allow pods|Signed-off-by: fixperms[bot] <%d+fixperms[bot]@users.noreply.", standin.BotUserID))
}

func TestAReviewerWhoIsRefusedCostsOnlyARemark(t *testing.T) {
	w := newWorld(t, settings("pull-requests: {reviewers: [nobody]}"))
	issue, _ := w.fix("denied: pods")
	w.has(w.status(issue), "Opened", "only be requested from collaborators")
}

func TestSettingsComeFromTheDefaultBranchElseTheOwner(t *testing.T) {
	w := newWorld(t)
	w.hub.NewRepo("acme/.github", settings("fixers: {rbac: off}"))
	w.Push(maintainer, "feature", settings("fixers: {rbac: on}"))
	issue := w.report("denied: pods")
	w.has(w.command(issue, "/fix-perms base=feature"), "No change")
	w.wantPulls(0)

	w.Push(maintainer, "main", settings("# Nothing but the defaults.\n"))
	w.has(w.command(issue, "/fix-perms"), "Opened")
	for _, scope := range w.hub.Tokens() {
		if len(scope) != 1 {
			t.Errorf("a token opens %q", scope)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for text, key := range map[string]string{"trigers: {}\ndraft: true": "`draft`", "triggers: {check: maybe}": "`triggers.check`"} {
		t.Run(key, func(t *testing.T) {
			w := newWorld(t, settings(text))
			issue := w.OpenIssue(reporter, "Refused", "denied: pods")
			w.RunWorkflow(onMain, failing)
			w.settle()
			w.has(w.status(issue), key)
			w.has(w.command(issue, "/fix-perms"), "the command", key, "acme/operator")
			w.wantPulls(0)
		})
	}
}
