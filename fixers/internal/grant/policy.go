package grant

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/plan"
)

// unbounded says why a permission is granted only where the repository's config allows it.
func unbounded(p kube.Permission) string {
	switch {
	case strings.Contains(p.Verb+p.Group+p.Resource, "*"):
		return "A wildcard also covers whatever is added later."
	case p.Verb == "escalate" || p.Verb == "bind":
		return "It lets the account hand out permissions that it does not hold, to itself too."
	case p.Verb == "impersonate":
		return "It lets the account act as someone else."
	case p.Verb == "use" && p.Resource == "securitycontextconstraints":
		return "An SCC lifts OpenShift's limits on what pods may do, which is an administrator's decision."
	}
	return ""
}

func allows(policy plan.Policy, p kube.Permission, clusterWide bool) bool {
	return slices.ContainsFunc(policy.Allow, func(rule plan.GrantRule) bool {
		return rule.Group == p.Group && rule.Resource == p.Resource && slices.Contains(rule.Verbs, p.Verb) && (rule.ClusterWide || !clusterWide)
	})
}

// denies also refuses a wildcard that would cover what a rule denies.
func denies(policy plan.Policy, p kube.Permission, clusterWide bool) bool {
	meets := func(a, b string) bool { return a == b || a == "*" || b == "*" }
	return slices.ContainsFunc(policy.Deny, func(rule plan.GrantRule) bool {
		verb := len(rule.Verbs) == 0 || slices.ContainsFunc(rule.Verbs, func(verb string) bool { return meets(verb, p.Verb) })
		return verb && meets(rule.Group, p.Group) && meets(rule.Resource, p.Resource) && (clusterWide || !rule.ClusterWide)
	})
}

// objection says in prose why the permission may not be granted, and is empty where it may.
func objection(policy plan.Policy, p kube.Permission, clusterWide bool) string {
	described := kube.Describe([]kube.Permission{p})
	if denies(policy, p, clusterWide) {
		return "The repository's config denies " + described + "."
	}
	if why := unbounded(p); why != "" && !allows(policy, p, false) {
		return described + " is granted only where the repository's config allows it. " + why
	}
	return ""
}

// Permitted reports whether the policy lets a permission be granted at any scope.
func Permitted(policy plan.Policy, p kube.Permission) bool { return objection(policy, p, true) == "" }
