package grant

import (
	"cmp"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// mostLists bounds the renders that finding one role's rules can cost.
const mostLists = 5

// ruleLists returns the written lists that a role's rules may come from, the likeliest first. A
// rendered role's may be anywhere in the install: in a named template, the values or a patch.
func ruleLists(role *access.Role) []*yamldoc.Node {
	var own, others []*yamldoc.Node
	for _, source := range role.Sources() {
		if list := source.Get("rules"); list != nil {
			own = append(own, list)
		}
	}
	if i := role.Model.Install; i.Rendered() || i.Kind == install.Chart && len(role.Rules) == 0 {
		others = slices.DeleteFunc(writtenLists(i), func(list *yamldoc.Node) bool {
			return slices.ContainsFunc(own, list.Is) || list.Parent().Get("kind") != nil && i.Kind != install.Chart
		})
	}
	shared := func(list *yamldoc.Node) int {
		return len(slices.DeleteFunc(access.ReadRules(list), func(rule rbacv1.PolicyRule) bool {
			return !slices.ContainsFunc(role.Rules, func(held rbacv1.PolicyRule) bool { return reflect.DeepEqual(rule, held) })
		}))
	}
	lists := slices.Concat(own, slices.DeleteFunc(others, func(list *yamldoc.Node) bool { return shared(list) == 0 }))
	slices.SortStableFunc(lists, func(a, b *yamldoc.Node) int {
		return cmp.Or(shared(b)-shared(a), rank(includes(role, b))-rank(includes(role, a)))
	})
	return lists[:min(len(lists), mostLists)]
}

var definedName = regexp.MustCompile(`"[^"]+"`)

// includes reports whether the list feeds one of the role's own documents.
func includes(role *access.Role, list *yamldoc.Node) bool {
	return slices.ContainsFunc(role.Sources(), func(source *yamldoc.Node) bool { return feeds(list, source.Doc()) })
}

// feeds reports whether the list is in the document, or in a named template or a value that it names.
func feeds(list *yamldoc.Node, doc *yamldoc.Doc) bool {
	for block := list.Block(); block != nil; block = block.Parent {
		if block.Keyword == "define" {
			return strings.Contains(doc.Text(), definedName.FindString(block.Condition))
		}
	}
	reference := ""
	for at := list; at.Key() != ""; at = at.Parent() {
		reference = "." + at.Key() + reference
	}
	return doc == list.Doc() || path.Base(list.Doc().Path()) == "values.yaml" && strings.Contains(doc.Text(), ".Values"+reference)
}

// writtenLists finds every list of rules in the install's files.
func writtenLists(i *install.Install) []*yamldoc.Node {
	var lists []*yamldoc.Node
	for _, doc := range i.Docs() {
		if !strings.Contains(doc.Text(), "verbs") || doc.Kind() == "CustomResourceDefinition" {
			continue
		}
		for node := range doc.Root().All() {
			if items := node.Items(); len(items) > 0 && items[0].Get("verbs") != nil {
				lists = append(lists, node)
			}
		}
	}
	return lists
}

var switchesScope = regexp.MustCompile(`(?i)namespace|scope|cluster|watch|global`)

// body returns the template block that holds the bulk of a list's rules. A chart that switches
// between a Role and a ClusterRole puts the ordinary rules in one, and a new rule belongs with them.
func body(list *yamldoc.Node) *yamldoc.Block {
	items := list.Items()
	chosen := list.Block()
	for _, item := range items {
		if block := item.Block(); block != chosen && block.Within(chosen) && switchesScope.MatchString(block.Condition) && block.Keyword != "range" {
			inside := len(slices.DeleteFunc(slices.Clone(items), func(other *yamldoc.Node) bool { return !other.Block().Within(block) }))
			if inside >= 3 && 3*inside >= 2*len(items) {
				chosen = block
			}
		}
	}
	return chosen
}

// insertRules adds rules to a list, in the given template block: as verbs of a rule that is about
// the same resource alone, or else as new rules. No other resource gains anything.
func insertRules(list *yamldoc.Node, block *yamldoc.Block, rules []rbacv1.PolicyRule) ([]text.Edit, error) {
	var edits []text.Edit
	var fresh yamldoc.List
	items, end := list.Items(), 0
	for i, item := range items {
		if item.Block() == block {
			end = i + 1
		}
	}
	for _, rule := range rules {
		at := slices.IndexFunc(items, func(item *yamldoc.Node) bool { return item.Block() == block && isAbout(item, rule) })
		if at >= 0 {
			if added, err := insertVerbs(items[at].Get("verbs"), rule.Verbs); err == nil {
				edits = append(edits, added...)
				continue
			}
		}
		fresh = append(fresh, markers.RuleValue(rule))
	}
	if len(fresh) == 0 {
		return edits, nil
	}
	edit, err := list.Insert(end, fresh...)
	return append(edits, edit), err
}

// isAbout reports whether the written rule has the same target whatever a template's values are.
func isAbout(item *yamldoc.Node, rule rbacv1.PolicyRule) bool {
	return markers.SameTarget(access.ReadRule(item), rule) && !strings.Contains(item.Source(), "{{") && !strings.Contains(item.Source(), "{%")
}

// insertVerbs keeps a list in alphabetical order if it was.
func insertVerbs(list *yamldoc.Node, verbs []string) ([]text.Edit, error) {
	present := list.Strings()
	sorted := len(present) > 0 && slices.IsSorted(present) && !slices.IsSortedFunc(present, func(a, b string) int {
		return slices.Index(verbOrder, a) - slices.Index(verbOrder, b)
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

// WrittenRules returns all the rules in an account's chart, whatever values they need.
func WrittenRules(account *access.Account) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	if chart := account.Model.Install; chart.Kind == install.Chart {
		for _, list := range writtenLists(chart) {
			rules = append(rules, access.ReadRules(list)...)
		}
	}
	return rules
}
