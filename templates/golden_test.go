package templates

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixperms/fixperms/fixers/plan"
)

var rewriteGolden = flag.Bool("update", false, "rewrite the golden files")

func matchGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *rewriteGolden {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("run with -update if this is meant:\n%s", udiff.Unified(path, "got", string(want), got))
	}
}

var issueOrigin = []Origin{{Author: "reporter", Place: "the issue", URL: "https://github.example/acme/widget/issues/7"}}

func wholePlan() *plan.Plan {
	grant := func(verb, why string) plan.Grant {
		return plan.Grant{Account: "widget-operator", Verb: verb, Group: "networking.k8s.io", Resource: "ingresses", ClusterWide: true, Why: why}
	}
	return &plan.Plan{
		Findings: []plan.Finding{{
			Title:     "Let `widget-operator` list `ingresses`",
			Evidence:  `ingresses.networking.k8s.io is forbidden: User "system:serviceaccount:widgets:widget-operator" cannot list resource "ingresses" in API group "networking.k8s.io" at the cluster scope`,
			Outcome:   plan.Fixed,
			Diagnosis: []string{"The account `widget-operator` was refused. `config/rbac/account.yaml` creates it, and no role bound to it holds the rule."},
			Grants:    []plan.Grant{grant("list", "It was refused."), grant("watch", "A cache watches what it lists.")},
			Copies: []plan.Copy{
				{Path: "bundle/0.1.0/csv.yaml", Status: plan.LeftAlone, Note: "It is a released version."},
				{Path: "chart/templates/role.yaml", Line: 4, Status: plan.Right, Note: "It holds the rule."},
				{Path: "config/rbac/role.yaml", Line: 2, Status: plan.Changed, Note: "ClusterRole `manager` gains the rule."},
			},
			Checks: []plan.Check{{Status: plan.Passed, What: "`config/default` allows the call, and gains nothing else."}},
			Next:   []string{"Release a new bundle: a CSV reaches users only with a new version."},
		}},
		Changes: []plan.Change{{
			Path:   "config/rbac/role.yaml",
			Before: "kind: ClusterRole\nrules:\n",
			After:  "kind: ClusterRole\nrules:\n- apiGroups: [networking.k8s.io]\n  resources: [ingresses]\n  verbs: [list, watch]\n",
		}},
	}
}

func choicePlan() *plan.Plan {
	return &plan.Plan{Findings: []plan.Finding{{
		Title:     "`default` cannot get `pods`",
		Evidence:  `User "system:serviceaccount:tools:default" cannot get resource "pods"`,
		Outcome:   plan.Declined,
		Reason:    plan.Ambiguous,
		Diagnosis: []string{"Two products run as `default`."},
		Choice:    &plan.Choice{Option: "install", Candidates: []string{"charts/widget", "charts/o'gadget 2"}},
	}}}
}

// partialPlan has everything that needs a maintainer's care.
func partialPlan() *plan.Plan {
	p := wholePlan()
	f := &p.Findings[0]
	f.Outcome = plan.Partial
	for _, verb := range []string{"get", "list"} {
		f.Grants = append(f.Grants, plan.Grant{
			Account: "widget-agent", Verb: verb, Resource: "secrets", Names: []string{"tls"}, Why: "It was refused.", Danger: "Secrets hold credentials.",
		})
	}
	for i := range foldAbove {
		f.Copies = append(f.Copies, plan.Copy{Path: fmt.Sprintf("bundle/0.0.%d/csv.yaml", i), Status: plan.LeftAlone, Note: "It is a released version."})
	}
	f.Copies = append(f.Copies, plan.Copy{Path: "jsonnet/role.libsonnet", Line: 9, Status: plan.Manual, Note: "Add the rule to the `rules` array."})
	f.Checks = append(f.Checks, plan.Check{Status: plan.Unverified, What: "`roles.go` builds the rule."}, plan.Check{Status: plan.Failed, What: "`old-chart` renders."})
	f.Warnings = []string{"`config/rbac/role.yaml` has drifted from its markers."}
	p.Findings = append(choicePlan().Findings, p.Findings...)
	p.Changes = append(p.Changes,
		plan.Change{Path: "roles.go", Program: true, Before: "package roles\n", After: "package roles\n\nvar verbs = []string{\"list\"}\n"},
		plan.Change{Path: ".github/workflows/e2e.yml", Before: "run: kubectl get all\n", After: "run: kubectl get pods\n"})
	p.Skipped = []plan.Skipped{{Path: "deploy/broken.yaml", Why: "Line 3 is not YAML."}}
	return p
}

func TestGoldenTexts(t *testing.T) {
	whole, partial, choice, empty := wholePlan(), partialPlan(), choicePlan(), &plan.Plan{}
	pullRequest := func(pr PullRequest) string { return pr.Title() + "\n\n" + pr.Body() }
	for name, text := range map[string]string{
		"pull-request-whole.md":   pullRequest(PullRequest{Plan: whole, Origins: issueOrigin, RequestedBy: "maintainer", Issue: 7}),
		"pull-request-partial.md": pullRequest(PullRequest{Plan: partial, Origins: issueOrigin, Issue: 7, Prefix: "fix:", Withheld: partial.Changes[2:]}),
		"commit-whole.txt":        Commit{Plan: whole}.Message(),
		"commit-partial.txt":      Commit{Plan: partial, Prefix: "fix(rbac):", SignOff: "fixperms[bot] <1+fixperms[bot]@users.noreply.github.com>"}.Message(),
		"diagnosis-patch.md":      Diagnosis{Plan: whole, Origins: issueOrigin, Patch: true}.Markdown(),
		"diagnosis-choice.md":     Diagnosis{Plan: choice, Origins: []Origin{{Place: "the log of `e2e`"}}}.Markdown(),
		"diagnosis-unknown.md":    Diagnosis{Plan: empty}.Markdown(),
		"diagnosis-clean.md":      Diagnosis{Plan: empty, Audit: true}.Markdown(),
		"terminal-whole.txt":      Diagnosis{Plan: whole, CommandLine: true, Written: true, Patch: true}.Text(Terminal{Color: true, Width: 80}),
		"terminal-partial.txt":    Diagnosis{Plan: partial, CommandLine: true, Patch: true}.Text(Terminal{}),
		"terminal-unknown.txt":    Diagnosis{Plan: empty, CommandLine: true}.Text(Terminal{Width: 80}),
	} {
		t.Run(name, func(t *testing.T) { matchGolden(t, name, text) })
	}
}
