// Package edit says which bytes add a rule, a role or a binding, in YAML or a marker. It offers
// candidates, and only a check can tell which is right.
package edit

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// InsertRules adds rules to a list, in the given template block: as verbs of a rule that is about
// the same resource alone, or else as new rules. No other resource gains anything. groups gives,
// for an API group, how the list's other rules spell it.
func InsertRules(list *yamldoc.Node, block *yamldoc.Block, rules []rbacv1.PolicyRule, groups Spellings) ([]text.Edit, error) {
	var edits []text.Edit
	var fresh yamldoc.List
	items, end := list.Items(), 0
	for i, item := range items {
		if item.Block() == block {
			end = i + 1
		}
	}
	for _, rule := range rules {
		value := markers.RuleValue(rule)
		if written := groups[strings.Join(rule.APIGroups, ",")]; written != nil {
			value[0].Value, rule.APIGroups = yamldoc.List{yamldoc.Raw(written.Source())}, []string{written.Value()}
		}
		at := slices.IndexFunc(items, func(item *yamldoc.Node) bool { return item.Block() == block && isAbout(item, rule) })
		if at >= 0 {
			if added, err := insertVerbs(items[at].Get("verbs"), rule.Verbs); err == nil {
				edits = append(edits, added...)
				continue
			}
		}
		fresh = append(fresh, value)
	}
	if len(fresh) == 0 {
		return edits, nil
	}
	edit, err := list.Insert(end, fresh...)
	return append(edits, edit), err
}

// Spellings maps API groups to the template expressions that give them.
type Spellings map[string]*yamldoc.Node

// SpellingsIn finds the groups that a list takes from a value, by the rules that it rendered.
func SpellingsIn(list *yamldoc.Node, rendered []rbacv1.PolicyRule) Spellings {
	spellings := Spellings{}
	for _, item := range list.Items() {
		written := rbac.ReadRule(item)
		if len(written.APIGroups) != 1 || !strings.Contains(written.APIGroups[0], "{{") || item.Block() != list.Block() {
			continue
		}
		for _, rule := range rendered {
			if len(rule.APIGroups) == 1 && slices.Equal(rule.Resources, written.Resources) && rule.APIGroups[0] != written.APIGroups[0] {
				spellings[rule.APIGroups[0]] = item.Get("apiGroups").Items()[0]
			}
		}
	}
	return spellings
}

// isAbout reports whether the written rule has the same target whatever a template's conditions are.
func isAbout(item *yamldoc.Node, rule rbacv1.PolicyRule) bool {
	if len(rule.Resources) > 0 && !slices.Contains(item.Get("resources").Strings(), rule.Resources[0]) {
		return false // as most are, and this is quick
	}
	rest := strings.Replace(item.Source(), strings.Join(rule.APIGroups, ","), "", 1)
	return markers.SameTarget(rbac.ReadRule(item), rule) && !strings.Contains(rest, "{{") && !strings.Contains(rest, "{%")
}

// insertVerbs keeps a list in alphabetical order if it was.
func insertVerbs(list *yamldoc.Node, verbs []string) ([]text.Edit, error) {
	present := list.Strings()
	sorted := len(present) > 0 && slices.IsSorted(present) && !slices.IsSortedFunc(present, func(a, b string) int {
		return slices.Index(kube.Verbs, a) - slices.Index(kube.Verbs, b)
	})
	if sorted {
		verbs = slices.Sorted(slices.Values(verbs))
	}
	var edits []text.Edit
	for _, verb := range verbs {
		at, known := len(present), slices.Contains(present, verb)
		if sorted {
			at, _ = slices.BinarySearch(present, verb)
		}
		if !known {
			edit, err := list.Insert(at, yamldoc.String(verb))
			if err != nil {
				return nil, err
			}
			edits = append(edits, edit)
		}
	}
	return edits, nil
}
