// Package kube knows what Kubernetes itself defines: permissions, and the built-in resources.
package kube

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// Verbs lists the verbs of ordinary requests, in the order in which people write them.
var Verbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// SplitVerbs reads a list of verbs as a person types it.
func SplitVerbs(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
}

// A Permission is one verb on one resource.
type Permission struct {
	Verb, Group string
	// Resource may name a subresource, or be a non-resource URL.
	Resource string
	// Name limits the permission to one object.
	Name string
}

// IsURL reports whether the permission is about a non-resource URL.
func (p Permission) IsURL() bool { return strings.HasPrefix(p.Resource, "/") }

// Target returns the resource as kubectl spells it, such as deployments.apps/scale.
func (p Permission) Target() string {
	if p.Group == "" {
		return p.Resource
	}
	resource, sub, nested := strings.Cut(p.Resource, "/")
	if nested {
		sub = "/" + sub
	}
	return resource + "." + p.Group + sub
}

// Rule returns the narrowest rule that gives the permission.
func (p Permission) Rule() rbacv1.PolicyRule {
	if p.IsURL() {
		return rbacv1.PolicyRule{Verbs: []string{p.Verb}, NonResourceURLs: []string{p.Resource}}
	}
	rule := rbacv1.PolicyRule{Verbs: []string{p.Verb}, APIGroups: []string{p.Group}, Resources: []string{p.Resource}}
	if p.Name != "" {
		rule.ResourceNames = []string{p.Name}
	}
	return rule
}

// In reports whether the rules give the permission.
func (p Permission) In(rules []rbacv1.PolicyRule) bool {
	for n, rule := range rules {
		mayCover := p.IsURL() || slices.ContainsFunc(rule.Resources, func(resource string) bool { return resource == p.Resource || strings.HasPrefix(resource, "*") })
		if !mayCover {
			continue
		}
		if covered, _ := validation.Covers(rules[n:n+1], []rbacv1.PolicyRule{p.Rule()}); covered {
			return true
		}
	}
	return false
}

// Permissions breaks rules into their single permissions.
func Permissions(rules ...rbacv1.PolicyRule) []Permission {
	var permissions []Permission
	for _, rule := range rules {
		for _, single := range validation.BreakdownRule(rule) {
			permissions = append(permissions, Permission{
				Verb: single.Verbs[0], Group: strings.Join(single.APIGroups, ""), Name: strings.Join(single.ResourceNames, ""),
				Resource: strings.Join(single.Resources, "") + strings.Join(single.NonResourceURLs, ""),
			})
		}
	}
	return permissions
}

// Rules packs permissions into a rule for each resource, and for each set of verbs on its named objects.
func Rules(permissions []Permission) []rbacv1.PolicyRule {
	var targets []Permission
	verbs := map[Permission][]string{}
	for _, p := range permissions {
		target := Permission{Group: p.Group, Resource: p.Resource, Name: p.Name}
		if verbs[target] == nil {
			targets = append(targets, target)
		}
		if !slices.Contains(verbs[target], p.Verb) {
			verbs[target] = append(verbs[target], p.Verb)
		}
	}
	var rules []rbacv1.PolicyRule
	for _, target := range targets {
		rule := target.Rule()
		rule.Verbs = verbs[target]
		at := slices.IndexFunc(rules, func(r rbacv1.PolicyRule) bool {
			return len(r.ResourceNames) > 0 && r.APIGroups[0] == target.Group && r.Resources[0] == target.Resource && slices.Equal(r.Verbs, rule.Verbs)
		})
		if at >= 0 && target.Name != "" {
			rules[at].ResourceNames = append(rules[at].ResourceNames, target.Name)
		} else {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Unnamed returns the rules without their resourceNames.
func Unnamed(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	unnamed := slices.Clone(rules)
	for n := range unnamed {
		unnamed[n].ResourceNames = nil
	}
	return unnamed
}

// Describe words permissions as "`get` and `list` on `pods`".
func Describe(permissions []Permission) string {
	var phrases []string
	for _, rule := range Rules(permissions) {
		phrase := text.Codes(rule.Verbs...) + " on " + text.Code(Permissions(rule)[0].Target())
		if len(rule.ResourceNames) > 0 {
			phrase += " named " + text.Codes(rule.ResourceNames...)
		}
		phrases = append(phrases, phrase)
	}
	return strings.Join(phrases, "; ")
}
