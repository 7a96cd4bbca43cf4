package markers

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Style is the first version of controller-gen that merges rules in a certain way.
type Style string

// The styles, oldest first.
const (
	mergesVerbs      Style = "v0.0.0"  // only of rules that are otherwise identical
	mergesResources  Style = "v0.16.0" // then resources with equal verbs, then groups
	convertsCoreSoon Style = "v0.16.2" // "core" becomes "" before merging and sorting; URLs merge
	collapsesStar    Style = "v0.17.0" // verbs that hold * become just that
)

func (s Style) has(feature Style) bool { return semver.Compare(string(s), string(feature)) >= 0 }

var pinnedVersion = regexp.MustCompile(`(?i)controller[-_](?:tools|gen)\S*\s*[?:]?[= @,]\s*"?v?(0\.\d+\.\d+)`)

// Styles lists every style, led by that of the version that the repository pins.
func (g Generator) Styles(files *tree.Tree) []Style {
	styles := []Style{collapsesStar, convertsCoreSoon, mergesResources, mergesVerbs}
	if pinned := pinnedVersion.FindStringSubmatch(files.Text(g.Script) + files.Text(strings.TrimPrefix(g.folder+"/go.mod", "./"))); pinned != nil {
		return append([]Style{Style("v" + pinned[1])}, styles...)
	}
	return styles
}

// Rules returns the rules of the role that controller-gen makes of the markers.
func (s Style) Rules(markers []Marker) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, m := range markers {
		rules = append(rules, m.Rule)
	}
	return s.Merge(rules)
}

// Merge merges and sorts rules as controller-gen does.
func (s Style) Merge(given []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, rule := range given {
		if s.has(convertsCoreSoon) {
			rule = withoutCore(rule)
		}
		if !s.has(mergesResources) || len(rule.Resources) == 0 {
			rules = append(rules, rule)
			continue
		}
		for _, resource := range rule.Resources {
			single := rule
			single.Resources = []string{resource}
			rules = append(rules, single)
		}
	}
	rules = s.union(rules, func(r *rbacv1.PolicyRule) *[]string { return &r.Verbs })
	if s.has(mergesResources) {
		rules = s.union(rules, func(r *rbacv1.PolicyRule) *[]string { return &r.Resources })
		rules = s.union(rules, func(r *rbacv1.PolicyRule) *[]string { return &r.APIGroups })
	}
	if s.has(convertsCoreSoon) {
		rules = s.union(rules, func(r *rbacv1.PolicyRule) *[]string { return &r.NonResourceURLs })
	}
	slices.SortFunc(rules, func(a, b rbacv1.PolicyRule) int { return cmp.Compare(target(a), target(b)) })
	for i, rule := range rules {
		rules[i] = withoutCore(rule)
	}
	return rules
}

// union joins the rules that differ only in one field.
func (s Style) union(rules []rbacv1.PolicyRule, field func(*rbacv1.PolicyRule) *[]string) []rbacv1.PolicyRule {
	merged := map[string]rbacv1.PolicyRule{}
	for _, rule := range rules {
		rule = tidy(rule)
		rest := rule
		*field(&rest) = nil
		key := target(rest) + " + " + strings.Join(rest.Verbs, "&")
		earlier := merged[key]
		*field(&rule) = append(*field(&rule), *field(&earlier)...)
		if s.has(collapsesStar) && slices.Contains(rule.Verbs, "*") {
			rule.Verbs = []string{"*"}
		}
		merged[key] = tidy(rule)
	}
	return slices.Collect(maps.Values(merged))
}

// target is the key by which controller-gen sorts rules.
func target(r rbacv1.PolicyRule) string {
	var parts []string
	for _, values := range [][]string{r.APIGroups, r.Resources, r.ResourceNames, r.NonResourceURLs} {
		parts = append(parts, strings.Join(values, "&"))
	}
	return strings.Join(parts, " + ")
}

func tidy(r rbacv1.PolicyRule) rbacv1.PolicyRule {
	for _, values := range []*[]string{&r.APIGroups, &r.Resources, &r.ResourceNames, &r.NonResourceURLs, &r.Verbs} {
		*values = slices.Compact(slices.Sorted(slices.Values(*values)))
	}
	return r
}

func withoutCore(r rbacv1.PolicyRule) rbacv1.PolicyRule {
	r.APIGroups = slices.Clone(r.APIGroups)
	for i, group := range r.APIGroups {
		if group == "core" {
			r.APIGroups[i] = ""
		}
	}
	return r
}
