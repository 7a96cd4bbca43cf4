package grant_test

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

// permission reads "VERB GROUP RESOURCE", with - for the core group.
func permission(words string) kube.Permission {
	w := strings.Fields(words)
	return kube.Permission{Verb: w[0], Group: strings.TrimPrefix(w[1], "-"), Resource: w[2]}
}

func TestOnlyAShortListIsOrdinary(t *testing.T) {
	repo := scenario.Open(t, plan.Policy{}, `-- api/doc.go --
// +groupName=shop.io
package api
-- crds.yaml --
{kind: CustomResourceDefinition, spec: {group: shop.io, names: {kind: Shop, plural: shops}}}
---
{kind: CustomResourceDefinition, spec: {group: argoproj.io, names: {kind: Application, plural: applications}}}
`)
	held := []rbacv1.PolicyRule{permission("create apps deployments").Rule()}
	for words, ordinary := range map[string]bool{
		"list - nodes": true, "get - /metrics": true, "get - pods/log": true, "create - configmaps": true, "patch events.k8s.io events": true,
		"delete shop.io shops": true, "update shop.io shops/finalizers": true, "patch apps deployments": true,

		"get - secrets": false, "get - pods/exec": false, "get - nodes/proxy": false, "list oauth.openshift.io oauthaccesstokens": false,
		"get image.openshift.io imagestreams/secrets": false, "patch apps daemonsets": false, "update apps deployments/scale": false,
		"create argoproj.io applications": false, "create shop.io carts": false, "create - services": false, "list * *": false,
		"use policy podsecuritypolicies": false, "update security.openshift.io securitycontextconstraints": false,
	} {
		if got := grant.Ordinary(repo, permission(words), held); got != ordinary {
			t.Errorf("%s: ordinary is %t", words, got)
		}
	}
}

func TestThePolicy(t *testing.T) {
	policy := plan.Policy{
		Allow: []plan.GrantRule{{Group: "batch", Resource: "jobs", Verbs: []string{"*"}}},
		Deny:  []plan.GrantRule{{Resource: "secrets", ClusterWide: true}},
	}
	for words, objects := range map[string][2]bool{
		"* batch jobs": {false, false}, "* batch cronjobs": {true, true}, "get - secrets": {false, true},
		"bind rbac.authorization.k8s.io roles": {true, true}, "impersonate:user-info authentication.k8s.io users": {true, true},
	} {
		p := permission(words)
		if got := [2]bool{grant.Objects(policy, grant.Gain{Permission: p}), grant.Objects(policy, grant.Gain{Permission: p, ClusterWide: true})}; got != objects {
			t.Errorf("%s: got %v in a namespace and cluster-wide", words, got)
		}
	}
}
