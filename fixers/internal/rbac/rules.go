package rbac

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// ReadRule reads one item of a list of rules.
func ReadRule(item *yamldoc.Node) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		APIGroups: item.Get("apiGroups").Strings(), Resources: item.Get("resources").Strings(), Verbs: item.Get("verbs").Strings(),
		ResourceNames: item.Get("resourceNames").Strings(), NonResourceURLs: item.Get("nonResourceURLs").Strings(),
	}
}

// ReadRules reads a list of rules.
func ReadRules(list *yamldoc.Node) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, item := range list.Items() {
		rules = append(rules, ReadRule(item))
	}
	return rules
}

// Resources lists, in order, the groups and resources that the rules name.
func Resources(rules []rbacv1.PolicyRule) []kube.Permission {
	var found []kube.Permission
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				found = append(found, kube.Permission{Group: group, Resource: resource})
			}
		}
	}
	slices.SortFunc(found, func(a, b kube.Permission) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	return slices.Compact(found)
}

// Names reports whether a rule lists the permission's resource, or its parent, by name.
func Names(rules []rbacv1.PolicyRule, p kube.Permission) bool {
	parent, _, _ := strings.Cut(p.Resource, "/")
	return slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.APIGroups, p.Group) && (slices.Contains(rule.Resources, p.Resource) || slices.Contains(rule.Resources, parent))
	})
}
