// Package access follows account → binding → role in an install, to tell who may do what.
package access

import (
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

// Likeness compares the resources that two sets of rules are about: 1 where they are the same.
func Likeness(a, b []rbacv1.PolicyRule) float64 {
	first, second := targets(a), targets(b)
	shared := 0
	for target := range first {
		if second[target] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(first)+len(second)-shared, 1))
}

// Breadth counts the resources that the rules are about.
func Breadth(rules []rbacv1.PolicyRule) int { return len(targets(rules)) }

func targets(rules []rbacv1.PolicyRule) map[kube.Permission]bool {
	found := map[kube.Permission]bool{}
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				found[kube.Permission{Group: group, Resource: resource}] = true
			}
		}
	}
	return found
}
