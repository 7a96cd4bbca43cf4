package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/plan"
)

func everyKey(t *testing.T) string {
	t.Helper()
	content, err := os.ReadFile("testdata/fixperms.yml")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEveryKeyIsRead(t *testing.T) {
	want := Repository{
		Triggers: Triggers{Command: Suggest, Label: Off, Issue: PullRequest, Check: Off},
		PullRequests: PullRequests{
			Labels: []string{"sécurité", "権限"}, Reviewers: []string{"octocat", "acme/platform"}, Draft: true, BranchPrefix: "bot/rbac-",
		},
		Commits: Commits{Prefix: "fix(rbac):", SignOff: true},
		Review:  Review{Conclusion: "failure"}, AuditOnPush: true,
		Policy: plan.Policy{
			Disabled:  []string{"podsecurity", "selectors"},
			Ignore:    []string{"docs", "**/données"},
			Live:      []string{"bundle/1.2.*"},
			Allow:     []plan.GrantRule{{Group: "security.openshift.io", Resource: "securitycontextconstraints", Verbs: []string{"use"}, ClusterWide: true}},
			Deny:      []plan.GrantRule{{Resource: "secrets"}},
			Suppress:  []plan.Suppression{{Cause: "rbac drift manager charts/Lite cluster", Reason: "The lite chart has no webhooks."}},
			Changelog: plan.Changelog{Off: true, Path: "news/{issue}.bugfix.md", Text: "{title}."},
		},
	}
	clean := everyKey(t)
	for name, content := range map[string]string{
		"clean":            clean,
		"CRLF and BOM":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"no final newline": strings.TrimSpace(clean),
		"document markers": "---\n" + clean + "---\n",
	} {
		if got, err := ParseRepository([]byte(content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

var filesWithoutSettings = []string{"", "\ufeff", "# later\r\n", "---\n", "{}", "triggers:\nfixers:\npaths:\n  ignore:\n", "fixers: {rbac: true}"}

func TestWhatIsLeftOutKeepsItsDefault(t *testing.T) {
	for _, content := range filesWithoutSettings {
		if got, err := ParseRepository([]byte(content)); err != nil || !reflect.DeepEqual(got, DefaultRepository()) {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
	want := DefaultRepository()
	want.Triggers.Check = Off
	if got, err := ParseRepository([]byte("triggers: {check: off}")); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// faultyFiles maps each file, which the schema must refuse too, to what its error must say.
var faultyFiles = map[string]string{
	"review: {conclusion: error}":                                   "`review.conclusion` must be one of",
	"audits: {suppress: [{cause: x}]}":                              "`audits.suppress[0].reason` must be",
	"audits: {suppress: [{cause: x, reason: y, why: z}]}":           "is an unknown key",
	"changelog: {path: CHANGELOG.md}":                               "`changelog.path` must be",
	"changelog: {path: '../{id}.md'}":                               "`changelog.path` must be",
	"lables: [a]":                                                   "`lables` is an unknown key: the keys there are `audits`, `changelog`, `commits`, `fixers`,",
	"grants:\n  denny:\n":                                           "`grants.denny` is an unknown key: the keys there are `allow`, `deny`",
	"fixers: {rbca: off}":                                           "`fixers.rbca` is an unknown key",
	"fixers: {rbac: maybe}":                                         "`fixers.rbac` must be `true` or `false`, not `maybe`",
	"fixers: [rbac]":                                                "`fixers` must be a mapping, not a list",
	"triggers: off":                                                 "`triggers` must be a mapping, not `off`",
	"triggers: {check: false}":                                      "`triggers.check` must be one of `off`, `suggest`, `pull-request`, not \"false\"",
	"paths: {ignore: docs}":                                         "`paths.ignore` must be a list, not `docs`",
	"paths: {live: [a, ../b]}":                                      "`paths.live[1]` must be a path or glob inside the repository",
	`paths: {ignore: ['docs\old']}`:                                 "`paths.ignore[0]` must be",
	"grants: {deny: [{resource: roles}]}":                           "`grants.deny[0].group` is missing",
	"grants: {deny: [{group: '', resource: pods, verb: get}]}":      "`grants.deny[0].verb` is an unknown key",
	"grants: {deny: [{group: apps/v1, resource: deployments}]}":     "`grants.deny[0].group` must be an API group with no version",
	"grants: {deny: [{group: core, resource: pods}]}":               "`grants.deny[0].group` must be",
	"grants: {deny: [{group: '', resource: Secret}]}":               "`grants.deny[0].resource` must be a lower-case plural",
	"grants: {deny: [{group: '', resource: pods, verbs: ['a,b']}]}": "`grants.deny[0].verbs[0]` must be one lower-case verb",
	"grants: {allow: [{group: '', resource: pods}]}":                "`grants.allow[0].verbs` is missing",
	"pull-requests: {labels: ['']}":                                 "`pull-requests.labels[0]` must be",
	"pull-requests: {labels: [1.10]}":                               "`pull-requests.labels[0]` must be text",
	"pull-requests: {reviewers: [a b]}":                             "`pull-requests.reviewers[0]` must be",
	"pull-requests: {branch-prefix: ''}":                            "`pull-requests.branch-prefix` must be",
	"pull-requests: {branch-prefix: a..b/}":                         "`pull-requests.branch-prefix` must be",
	`commits: {prefix: "a\nb"}`:                                     "`commits.prefix` must be one line",
	"- triggers":                                                    "not a YAML mapping",
}

func TestAFaultIsNamed(t *testing.T) {
	check := func(content, want string) {
		t.Helper()
		if _, err := ParseRepository([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %s", content, err, want)
		}
	}
	for content, want := range faultyFiles {
		check(content, want)
	}
	check("paths: {ignore: ['[a']}", "`paths.ignore[0]` must be")
	check("commits: {}\n---\nfixers: {rbac: off}", "one YAML document")
	check("triggers:\n\tcheck: off", "line 2")
	check("commits: {}\ncommits: {}", `"commits" already defined`)
	check("paths: {ignore: &c [*c]}", "contains itself")
	check("triggers: {check: a, label: b}", "\"b\"\n`triggers.check`")
	check("commits: {prefix: 1, sign-off: 2}", "`1`\n`commits.sign-off`")
	check(strings.Repeat("#", MaxRepositoryBytes+1), "limit of 64 KiB")
}
