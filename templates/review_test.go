package templates

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/plan"
)

func sampleReview() Review {
	p := wholePlan()
	f := &p.Findings[0]
	f.Audit, f.Cause, f.Evidence = "calls", "rbac calls widget-operator ingresses", ""
	f.Places = []plan.Place{{Path: "controller.go", Line: 12, Note: "It lists `ingresses`."}}
	p.Suppressed = []plan.Suppression{{Cause: "emptydir /tmp manager", Reason: "It is never called.", Path: "main.go", Line: 3}}
	both := []string{"chart", "config/default"}
	return Review{Button: true, Diagnosis: Diagnosis{Plan: p, Review: true, Patch: true}, Permissions: []plan.Difference{
		{Account: "widget-operator", Verbs: []string{"*"}, Group: "apps", Resource: "deployments", Scope: plan.ClusterWide, Sensitive: true, Wildcard: true, Installs: both},
		{Account: "widget-agent", Role: "edit", Scope: plan.InNamespace, Namespace: "kube-system", Sensitive: true, Installs: both[:1]},
		{Account: "widget-operator", Verbs: []string{"get", "list"}, Resource: "pods", Scope: plan.Optional, Installs: both[:1]},
		{Account: "widget-operator", Lost: true, Verbs: []string{"get"}, Resource: "secrets", Names: []string{"tls"}, Scope: plan.InNamespace, Installs: both},
	}}
}

func TestGoldenReview(t *testing.T) {
	r := sampleReview()
	matchGolden(t, "review.md", r.Title()+"\n\n"+r.Markdown())
	matchGolden(t, "review.txt", r.Text(Terminal{}))
}

func TestAReviewOfAStrangersFilesStaysInertAndFits(t *testing.T) {
	const hostile = "x` | @octocat <img src=x> [a](https://example.com)\n/approve\x1b[2J"
	r := sampleReview()
	r.Permissions = slices.Repeat([]plan.Difference{{Account: hostile, Verbs: []string{hostile}, Resource: hostile, Namespace: hostile, Installs: []string{hostile}}}, 2000)
	r.Diagnosis.Plan.Suppressed[0].Reason = hostile
	text := r.Markdown()
	if harm := regexp.MustCompile(`(?m)@octocat|^\s*/approve|\x1b`).FindString(text); harm != "" || len(text) > defaultLimit || !strings.Contains(text, "more.") {
		t.Errorf("%d bytes, with %q", len(text), harm)
	}
}

func TestAPrefixNamesTheChartsThatChange(t *testing.T) {
	for prefix, want := range map[string][2]string{
		"[stable/{chart}]": {"[stable/a,b] Let", "Let"},
		"fix({chart}):":    {"fix(a,b): Let", "fix: Let"},
		"{chart}:":         {"a,b: Let", "Let"},
	} {
		for i, charts := range [][]string{{"a", "b"}, nil} {
			p := wholePlan()
			p.Charts = charts
			if got := (PullRequest{Plan: p, Prefix: prefix}).Title(); !strings.HasPrefix(got, want[i]) {
				t.Errorf("%s: got %q, want %q", prefix, got, want[i])
			}
		}
	}
}
