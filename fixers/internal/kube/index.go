package kube

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// An Index sorts rules by resource, for asking many questions of many rules.
type Index map[string][]rbacv1.PolicyRule

// anyResource is the key of the rules that may give any permission: those with a wildcard or a URL.
const anyResource = "*"

// NewIndex sorts the rules.
func NewIndex(rules []rbacv1.PolicyRule) Index {
	index := Index{}
	for _, rule := range rules {
		keys := rule.Resources
		if len(rule.NonResourceURLs) > 0 || slices.ContainsFunc(keys, func(resource string) bool { return strings.HasPrefix(resource, "*") }) {
			keys = []string{anyResource}
		}
		for _, key := range keys {
			index[key] = append(index[key], rule)
		}
	}
	return index
}

// Gives reports whether the rules give the permission.
func (x Index) Gives(p Permission) bool { return p.In(x[p.Resource]) || p.In(x[anyResource]) }

// Holds reports whether the very rule is among them.
func (x Index) Holds(rule rbacv1.PolicyRule) bool {
	same := func(other rbacv1.PolicyRule) bool { return SameRule(rule, other) }
	return len(rule.Resources) > 0 && slices.ContainsFunc(x[rule.Resources[0]], same) || slices.ContainsFunc(x[anyResource], same)
}

// SameRule reports whether two rules are equal, word for word.
func SameRule(a, b rbacv1.PolicyRule) bool {
	return slices.Equal(a.Resources, b.Resources) && slices.Equal(a.APIGroups, b.APIGroups) && slices.Equal(a.Verbs, b.Verbs) &&
		slices.Equal(a.ResourceNames, b.ResourceNames) && slices.Equal(a.NonResourceURLs, b.NonResourceURLs)
}
