package rbac_test

import (
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

const manifests = `-- rbac.yaml --
{kind: ServiceAccount, metadata: {name: agent, namespace: front}}
---
{kind: ServiceAccount, metadata: {name: agent, namespace: back}}
---
{kind: ServiceAccount, metadata: {name: viewer, namespace: back}}
---
{kind: Role, metadata: {name: work, namespace: front}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
---
{kind: Role, metadata: {name: work, namespace: data}, rules: [{apiGroups: [""], resources: [secrets], resourceNames: [tls], verbs: [get]}]}
---
{kind: RoleBinding, metadata: {name: a, namespace: front}, roleRef: {kind: Role, name: work}, subjects: [{kind: ServiceAccount, name: agent}]}
---
{kind: RoleBinding, metadata: {name: b, namespace: data}, roleRef: {kind: Role, name: work}, subjects: [{kind: User, name: "system:serviceaccount:front:agent"}]}
---
{kind: ClusterRole, metadata: {name: sum}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {feeds: sum}}]}, rules: [{apiGroups: [""], resources: [services], verbs: [get]}]}
---
{kind: ClusterRole, metadata: {name: part, labels: {feeds: sum}}, rules: [{apiGroups: [""], resources: [nodes], verbs: [list]}, {apiGroups: ["${GROUP}"], resources: [shops], verbs: [list]}]}
---
{kind: ClusterRoleBinding, metadata: {name: c}, roleRef: {kind: ClusterRole, name: sum}, subjects: [{kind: Group, name: "system:serviceaccounts:front"}]}
---
{kind: RoleBinding, metadata: {name: d, namespace: back}, roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: viewer}]}
`

func TestCan(t *testing.T) {
	model := rbac.Read(scenario.Open(t, plan.Policy{}, manifests).Installs()[0])
	front, back, viewer := rbac.Subject{Namespace: "front", Name: "agent"}, rbac.Subject{Namespace: "back", Name: "agent"}, rbac.Subject{Namespace: "back", Name: "viewer"}
	home, data, cluster := rbac.Place{}, rbac.Place{Namespace: "data"}, rbac.Place{Cluster: true}
	pods := kube.Permission{Verb: "get", Resource: "pods"}
	for name, c := range map[string]struct {
		who  rbac.Subject
		what kube.Permission
		at   rbac.Place
		want rbac.Answer
	}{
		"its own Role":                        {front, pods, home, rbac.Yes},
		"its namesake's Role":                 {back, pods, home, rbac.No},
		"a Role of that name elsewhere":       {front, pods, data, rbac.No},
		"a Role, cluster-wide":                {front, pods, cluster, rbac.No},
		"a named object":                      {front, kube.Permission{Verb: "get", Resource: "secrets", Name: "tls"}, data, rbac.Yes},
		"another object":                      {front, kube.Permission{Verb: "get", Resource: "secrets", Name: "key"}, data, rbac.No},
		"its group's aggregated role":         {front, kube.Permission{Verb: "list", Resource: "nodes"}, cluster, rbac.Yes},
		"another namespace's group":           {back, kube.Permission{Verb: "list", Resource: "nodes"}, cluster, rbac.No},
		"a rule that aggregation overwrites":  {front, kube.Permission{Verb: "get", Resource: "services"}, home, rbac.No},
		"a group that the installer fills in": {front, kube.Permission{Verb: "list", Group: "shop.io", Resource: "shops"}, cluster, rbac.Unknown},
		"a role that the cluster defines":     {viewer, pods, home, rbac.Unknown},
		"that role outside its binding":       {viewer, pods, data, rbac.No},
	} {
		if got := model.Account(c.who).Can(c.what, c.at); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestACSVsPermissionsReachAsFarAsItsInstallModes(t *testing.T) {
	for modes, want := range map[string][2]rbac.Answer{
		"{type: OwnNamespace, supported: true}":                                         {rbac.No, rbac.No},
		"{type: SingleNamespace, supported: true}":                                      {rbac.Unknown, rbac.No},
		"{type: AllNamespaces, supported: true}":                                        {rbac.Yes, rbac.Yes},
		"{type: AllNamespaces, supported: true}, {type: OwnNamespace, supported: true}": {rbac.Unknown, rbac.Unknown},
	} {
		repo := scenario.Open(t, plan.Policy{}, "-- a.csv.yaml --\nkind: ClusterServiceVersion\nspec:\n  installModes: ["+modes+
			"]\n  install: {spec: {permissions: [{serviceAccountName: a, rules: [{apiGroups: [''], resources: [pods], verbs: [list]}]}]}}\n")
		account, pods := rbac.Read(repo.Installs()[0]).Accounts[0], kube.Permission{Verb: "list", Resource: "pods"}
		if got := [2]rbac.Answer{account.Can(pods, rbac.Place{Namespace: "other"}), account.Can(pods, rbac.Place{Cluster: true})}; got != want {
			t.Errorf("%s: got %v, want %v", modes, got, want)
		}
	}
}
