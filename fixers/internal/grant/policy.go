package grant

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Unbounded reports whether a permission is granted only where the repository's config allows it.
func Unbounded(p kube.Permission) bool {
	return strings.Contains(p.Verb+p.Group+p.Resource, "*") || slices.Contains([]string{"escalate", "bind"}, p.Verb) ||
		strings.HasPrefix(p.Verb, "impersonate") || p.Verb == "use" && p.Resource == "securitycontextconstraints"
}

func allows(policy plan.Policy, p kube.Permission, clusterWide bool) bool {
	return slices.ContainsFunc(policy.Allow, func(rule plan.GrantRule) bool {
		return rule.Group == p.Group && rule.Resource == p.Resource && slices.Contains(rule.Verbs, p.Verb) && (rule.ClusterWide || !clusterWide)
	})
}

// Denied reports whether the repository's config refuses the grant, or a wildcard that would cover it.
func Denied(policy plan.Policy, p kube.Permission, clusterWide bool) bool {
	meets := func(a, b string) bool { return a == b || a == "*" || b == "*" }
	return slices.ContainsFunc(policy.Deny, func(rule plan.GrantRule) bool {
		verb := len(rule.Verbs) == 0 || slices.ContainsFunc(rule.Verbs, func(verb string) bool { return meets(verb, p.Verb) })
		return verb && meets(rule.Group, p.Group) && meets(rule.Resource, p.Resource) && (clusterWide || !rule.ClusterWide)
	})
}

// Objects reports whether the policy rules the gain out.
func Objects(policy plan.Policy, g Gain) bool {
	return Denied(policy, g.Permission, g.ClusterWide) || Unbounded(g.Permission) && !allows(policy, g.Permission, false)
}

// Permitted reports whether the policy lets a permission be granted at any scope.
func Permitted(policy plan.Policy, p kube.Permission) bool {
	return !Objects(policy, Gain{Permission: p, ClusterWide: true})
}
