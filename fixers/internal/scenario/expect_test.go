package scenario

import (
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/plan"
)

func TestVerify(t *testing.T) {
	p := &plan.Plan{
		Findings: []plan.Finding{{Outcome: plan.Fixed, Cause: "rbac op get:secrets", Title: "Let op read", Grants: []plan.Grant{
			{Account: "op", Verb: "get", Resource: "secrets", Names: []string{"tls"}, Danger: "It reads keys."},
			{Account: "op", Verb: "get", Group: "apps", Resource: "deployments/scale", ClusterWide: true},
			{Account: "op", Verb: "update", Group: "apps", Resource: "deployments/scale", ClusterWide: true},
		}}},
		Changes: []plan.Change{{Path: "role.yaml", After: "a\n"}},
	}
	const right = "changes: role.yaml\nfixed: rbac op get:secrets\n# why\n" +
		"grant: op update,get deployments.apps/scale cluster\ngrant: op get secrets named tls namespace\n"
	for expect, holds := range map[string]bool{
		right:                                    true,
		right + "sensitive: get secrets\n":       true,
		right + "says: ^fixed: Let op\n":         true,
		"":                                       false,
		"says: op\n":                             false,
		right + "sensitive: none\n":              false,
		right + "says: Let nobody\n":             false,
		right + "changes: chart.yaml\n":          false,
		strings.Replace(right, "update,", "", 1): false,
		strings.Replace(right, "named tls ", "", 1):       false,
		strings.Replace(right, "cluster", "namespace", 1): false,
		strings.Replace(right, "fixed", "partial", 1):     false,
		strings.Replace(right, "get:", "list:", 1):        false,
	} {
		if err := (&Scenario{expect: expect}).Verify(p); (err == nil) != holds {
			t.Errorf("for\n%s\ngot %v", expect, err)
		}
	}
}
