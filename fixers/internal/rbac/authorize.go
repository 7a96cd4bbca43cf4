package rbac

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/names"
)

// An Answer says whether a request is allowed. Of several holdings' answers the highest counts.
type Answer int

// The answers.
const (
	No      Answer = iota
	Unknown        // it depends on what the repository does not say
	Yes
)

// A Place is where a request is made. The zero value is the account's own namespace.
type Place struct {
	// Cluster is set for all namespaces at once, and for a resource that has none.
	Cluster bool
	// Namespace is set for one that is not the account's own.
	Namespace string
}

// AuthenticationReader is the Role that Kubernetes ships in kube-system for extension API servers.
const AuthenticationReader = "extension-apiserver-authentication-reader"

// AuthenticationRule is what AuthenticationReader gives.
var AuthenticationRule = rbacv1.PolicyRule{
	Verbs: []string{"get", "list", "watch"}, APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{"extension-apiserver-authentication"},
}

var (
	everything = []string{"*"}
	// builtinRoles has, by kind and name, those of the cluster's roles whose rules are the same everywhere.
	builtinRoles = map[[2]string][]rbacv1.PolicyRule{
		{KindClusterRole, "cluster-admin"}: {
			{Verbs: everything, APIGroups: everything, Resources: everything}, {Verbs: everything, NonResourceURLs: everything},
		},
		{KindClusterRole, "system:auth-delegator"}: {
			kube.Permission{Verb: "create", Group: "authentication.k8s.io", Resource: "tokenreviews"}.Rule(),
			kube.Permission{Verb: "create", Group: "authorization.k8s.io", Resource: "subjectaccessreviews"}.Rule(),
		},
		{KindRole, AuthenticationReader}: {AuthenticationRule},
	}
)

// Can reports whether the account may make the request. It accepts a nil Account.
func (a *Account) Can(p kube.Permission, at Place) Answer {
	if a == nil {
		return No
	}
	answer := No
	for _, h := range a.Holdings {
		if reach := h.Reaches(at); reach > answer && (h.ClusterWide || !p.IsURL()) {
			answer = max(answer, min(reach, Gives(h.Role.Rules, p)))
		}
	}
	for _, b := range a.Unresolved {
		answer = max(answer, min(Unknown, Holding{Account: a, Binding: b}.Reaches(at)))
	}
	return answer
}

// Reaches reports whether the holding applies at the place.
func (h Holding) Reaches(at Place) Answer {
	model := h.Account.Model
	switch {
	case h.ClusterWide:
		return Yes
	case h.RoleKind == KindCSVPermissions && at != Place{}:
		return model.spreads(at)
	case at.Cluster:
		return No
	case at.Namespace == "" && h.AtHome(), at.Namespace != "" && h.Namespace == at.Namespace:
		return Yes
	case h.Object != nil && h.Object.NamespaceIsSetting() && !h.AtHome():
		return Unknown
	}
	return No
}

// spreads reports whether OLM applies a CSV's `permissions` beyond the operator's namespace. It
// copies them into each watched namespace, and in AllNamespaces mode makes them cluster-wide.
func (m *Model) spreads(at Place) Answer {
	all := m.Supports("AllNamespaces")
	switch {
	case all && len(m.InstallModes) == 1:
		return Yes
	case all, !at.Cluster && (m.Supports("SingleNamespace") || m.Supports("MultiNamespace")):
		return Unknown
	}
	return No
}

// Gives reports whether the rules give the permission. It is Unknown where a rule has a hole that
// could make it so, and names the resource or its group outright.
func Gives(rules []rbacv1.PolicyRule, p kube.Permission) Answer {
	if p.In(rules) {
		return Yes
	}
	for _, rule := range rules {
		filled := rbacv1.PolicyRule{
			Verbs: fill(rule.Verbs, p.Verb), APIGroups: fill(rule.APIGroups, p.Group),
			Resources: fill(rule.Resources, p.Resource), ResourceNames: fill(rule.ResourceNames, p.Name),
		}
		outright := slices.Contains(rule.Resources, p.Resource) || slices.Contains(rule.APIGroups, p.Group)
		if outright && p.In([]rbacv1.PolicyRule{filled}) {
			return Unknown
		}
	}
	return No
}

func fill(values []string, wanted string) []string {
	for _, value := range values {
		if mayHaveHole := strings.ContainsAny(value, "{$%`") || strings.Contains(value, "any"); mayHaveHole && wanted != "" && names.Parse(value).Matches(wanted) {
			return []string{wanted}
		}
	}
	return values
}
