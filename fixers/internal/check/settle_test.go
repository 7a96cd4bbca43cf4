package check_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/check"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/render"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

func TestMain(m *testing.M) {
	render.ServeIfChild()
	os.Exit(m.Run())
}

const repository = `-- deploy/all.yaml --
{kind: ServiceAccount, metadata: {name: shop, labels: {tier: web}}}
---
{kind: Role, metadata: {name: own}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
---
{kind: RoleBinding, metadata: {name: own}, roleRef: {kind: Role, name: own}, subjects: [{kind: ServiceAccount, name: shop}]}
---
{kind: ClusterRole, metadata: {name: wide}, rules: [{apiGroups: [""], resources: [pods], verbs: [watch]}]}
---
{kind: ClusterRoleBinding, metadata: {name: wide}, roleRef: {kind: ClusterRole, name: wide}, subjects: [{kind: ServiceAccount, name: shop}]}
---
{kind: Role, metadata: {name: other}, rules: [{apiGroups: [""], resources: [pods], verbs: [patch]}]}
---
{kind: RoleBinding, metadata: {name: other}, roleRef: {kind: Role, name: other}, subjects: [{kind: ServiceAccount, name: cart}]}
---
{kind: ClusterRole, metadata: {name: users, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}, rules: [{apiGroups: [""], resources: [pods], verbs: [create]}]}
---
{kind: Role, metadata: {name: spare}, rules: [{apiGroups: [""], resources: [pods], verbs: [update]}]}
---
{kind: ConfigMap, metadata: {name: last}}
-- chart/Chart.yaml --
{apiVersion: v2, name: shop, version: 1.0.0}
-- chart/values.yaml --
wide: false
-- chart/templates/_helpers.tpl --
{{ define "name" }}shop{{ end }}
-- chart/templates/rbac.yaml --
{{- if .Values.wide }}
kind: ClusterRole
metadata: {name: shop}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
kind: ClusterRoleBinding
metadata: {name: shop}
roleRef: {kind: ClusterRole, name: shop}
subjects: [{kind: ServiceAccount, name: shop}]
{{- end }}
-- main.go --
package main
-- frozen/notes.yaml --
a: 1
`

type replacement struct{ path, old, with string }

func (r replacement) edit(repo *install.Repo) text.Edit {
	at := strings.Index(repo.Text(r.path), r.old)
	return text.Edit{Path: r.path, Start: at, End: at + len(r.old), Text: r.with}
}

func inDeploy(old, with string) replacement { return replacement{"deploy/all.yaml", old, with} }

// propose claims `list` on pods for shop, in its own namespace.
func propose(t *testing.T, options ...[]replacement) (*install.Repo, fixer.Proposal) {
	repo := scenario.Open(t, plan.Policy{Ignore: []string{"frozen"}}, repository)
	chart, deploy := repo.Installs()[0], repo.Installs()[1]
	step := fixer.Step{Fields: []string{"rules"}, Note: "It gains.", Manual: plan.Copy{Path: options[0][0].path, Note: "By hand."}}
	for _, option := range options {
		var edits []text.Edit
		for _, r := range option {
			edits = append(edits, r.edit(repo))
		}
		step.Options = append(step.Options, edits)
	}
	step.Expect = &fixer.Expectation{Install: deploy, What: "all is well", Holds: func(i *install.Install) bool { return !i.Mentions("unwell") }}
	return repo, fixer.Proposal{
		Finding:  plan.Finding{Grants: []plan.Grant{{Account: "shop", Verb: "list", Resource: "pods"}}},
		Grantees: []fixer.Grantee{{Account: rbac.Read(deploy).Account(rbac.Subject{Name: "shop"})}},
		Modes:    chart.Modes(repo.Root("chart/templates/rbac.yaml").Get("kind")),
		Steps:    []fixer.Step{step},
	}
}

var claimed = inDeploy("[get]", "[get, list]")

func TestAnEditThatDoesMoreOrLessThanItClaimsIsDropped(t *testing.T) {
	for why, option := range map[string][]replacement{
		"overlaps another":                           {claimed, inDeploy("get]}", "watch]}")},
		"would no longer be Go":                      {{"main.go", "package", "parcel"}},
		"would no longer parse":                      {inDeploy("[get]", "[get")},
		"it did not bring about that all is well":    {inDeploy("[get]", "[get, unwell]")},
		"it would no longer render":                  {{"chart/templates/_helpers.tpl", "}}shop", "}}{{ nothing }}shop"}},
		"ConfigMap `last` would be lost":             {inDeploy("{kind: ConfigMap, metadata: {name: last}}", "")},
		"Secret `new` would be added too":            {inDeploy("{name: last}}", "{name: last}}\n---\n{kind: Secret, metadata: {name: new}}")},
		"`metadata.labels.tier` of ServiceAccount":   {inDeploy("tier: web", "tier: db")},
		"`shop` would lose `get` on `pods`":          {inDeploy("[get]", "[list]")},
		"`shop` would gain `delete` on `pods`":       {inDeploy("[get]", "[get, list, delete]")},
		"`shop` would gain `list` on `pods` cluster": {inDeploy("[watch]", "[watch, list]")},
		"`cart` would gain `list`":                   {inDeploy("[patch]", "[patch, list]")},
		"users or groups hold it":                    {inDeploy("[create]", "[create, list]")},
		"Role `spare` would gain `delete`":           {inDeploy("[update]", "[update, delete]")},
		"with `wide=true`, `shop` would gain":        {{"chart/templates/rbac.yaml", "[get]", "[get, list]"}},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			result := check.Settle(propose(t, option))
			f := result.Finding
			failed := slices.ContainsFunc(f.Checks, func(c plan.Check) bool { return c.Status == plan.Failed && strings.Contains(c.What, why) })
			if !failed || f.Reason != plan.NotEditable || len(f.Grants)+len(result.Repo.Changes()) > 0 || f.Copies[0].Status != plan.Manual {
				t.Errorf("got %+v", f)
			}
		})
	}
}

func TestTheFirstOptionThatPassesIsKept(t *testing.T) {
	result := check.Settle(propose(t, []replacement{inDeploy("[watch]", "[watch, list]")}, []replacement{claimed}))
	if changes := result.Repo.Changes(); result.Finding.Outcome != plan.Fixed || len(changes) != 1 || !strings.Contains(changes[0].After, "[get, list]") {
		t.Errorf("got %+v", result.Finding)
	}
}

func TestAnIgnoredFileIsLeftAlone(t *testing.T) {
	result := check.Settle(propose(t, []replacement{{"frozen/notes.yaml", "1", "2"}}))
	if f := result.Finding; f.Reason != plan.Disallowed || f.Copies[0].Status != plan.LeftAlone || len(result.Repo.Changes()) > 0 {
		t.Errorf("got %+v", f)
	}
}

func TestADoubtKeepsAFixFromBeingWhole(t *testing.T) {
	for name, want := range map[string]plan.Outcome{"own": plan.Fixed, "spare": plan.Partial} {
		repo, proposal := propose(t, []replacement{claimed})
		for _, list := range rbac.ListsIn(repo.Docs("deploy/all.yaml")) {
			if list.Parent().Get("metadata", "name").Value() == name {
				proposal.Doubts = []fixer.Doubt{{Copy: plan.Copy{Path: "deploy/all.yaml", Status: plan.Manual}, Node: list}}
			}
		}
		if got := check.Settle(repo, proposal).Finding.Outcome; got != want {
			t.Errorf("a doubt about %s: got %s", name, got)
		}
	}
}
