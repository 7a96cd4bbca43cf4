package rbac

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// mostLists bounds the renders that finding one role's rules can cost.
const mostLists = 5

// Lists returns the written lists that the role's rules may come from, the likeliest first. A
// rendered role's may be anywhere in the install: in a named template, the values or a patch.
// Only trying an edit can tell which is right.
func (r *Role) Lists() []*yamldoc.Node {
	if r.lists == nil {
		r.lists = append([]*yamldoc.Node{}, r.findLists()...)
	}
	return r.lists
}

// WrittenInPlace reports whether the role's own document holds all its rules as they are deployed.
func (r *Role) WrittenInPlace() bool {
	sources := r.Sources()
	return len(sources) == 1 && len(r.Rules) > 0 && (r.Object != nil && r.Object.Rules().Is(sources[0].Get("rules")) && !sources[0].Doc().Templated() ||
		slices.EqualFunc(ReadRules(sources[0].Get("rules")), r.Rules, kube.SameRule))
}

func (r *Role) findLists() []*yamldoc.Node {
	var lists []*yamldoc.Node
	for _, source := range r.Sources() {
		for _, entry := range source.Entries() { // a template's branches may repeat the key
			if entry.Key() == "rules" {
				lists = append(lists, entry)
			}
		}
	}
	i := r.Model.Install
	if !i.Rendered() && (!i.HasValues || len(r.Rules) > 0) || r.WrittenInPlace() {
		return lists
	}
	type candidate struct {
		list             *yamldoc.Node
		shared, included int
	}
	var candidates []candidate
	own := len(lists)
	for n, list := range append(lists, WrittenLists(i)...) {
		c := candidate{list: list, shared: Shared(ReadRules(list), r.Rules)}
		if slices.ContainsFunc(r.Sources(), func(source *yamldoc.Node) bool { return i.Feeds(list, source.Doc()) }) {
			c.included = 1
		}
		anothersOwn := list.Parent().Get("kind") != nil && c.included == 0 && (!i.HasValues || tree.HasFolder(list.Doc().Path(), "templates"))
		if n < own || !slices.ContainsFunc(lists[:own], list.Is) && !anothersOwn && c.shared+c.included > 0 {
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(b.shared-a.shared, b.included-a.included) })
	lists = nil
	for _, c := range candidates[:min(len(candidates), mostLists)] {
		lists = append(lists, c.list)
	}
	return lists
}

// Computed reports whether a tool fills in the role's rules, so that they are not known.
func (r *Role) Computed() bool {
	return slices.ContainsFunc(r.Sources(), func(source *yamldoc.Node) bool { return source.Get("rules").Computed() })
}

// List returns the likeliest of the role's Lists, or nil.
func (r *Role) List() *yamldoc.Node {
	if lists := r.Lists(); len(lists) > 0 {
		return lists[0]
	}
	return nil
}

type writtenLists []*yamldoc.Node

// WrittenLists finds every list of rules in the install's files.
func WrittenLists(i *install.Install) []*yamldoc.Node {
	return install.Once(i.Default(), func(i *install.Install) writtenLists { return ListsIn(i.Docs()) })
}

// RulesInAnyMode returns what the account holds, and in a chart every rule that other values could give it.
func (a *Account) RulesInAnyMode() []rbacv1.PolicyRule {
	rules := a.Rules()
	if a.Install().HasValues {
		for _, list := range a.Model.BindableLists() {
			rules = append(rules, ReadRules(list)...)
		}
	}
	return rules
}

// BindableLists is WrittenLists, less those of the roles that a chart makes and that no value can
// bind, such as a scaffold's editor and viewer.
func (m *Model) BindableLists() []*yamldoc.Node {
	unbound := map[*yamldoc.Doc]bool{}
	for _, role := range m.Roles {
		for _, source := range role.Sources() {
			soFar, seen := unbound[source.Doc()]
			unbound[source.Doc()] = (soFar || !seen) && len(role.Holders) == 0
		}
	}
	refs := install.Once(m.Install.Default(), roleRefsOf)
	return slices.DeleteFunc(slices.Clone(WrittenLists(m.Install)), func(list *yamldoc.Node) bool {
		return unbound[list.Doc()] && !refs.computed && !refs.names[writtenName(list.Doc().Root().Get("metadata"))]
	})
}

// roleRefs are the roles that an install's bindings name, as they are written.
type roleRefs struct {
	names map[string]bool
	// computed is set where a template gives a name that no role is written with, and so may give any.
	computed bool
}

func roleRefsOf(i *install.Install) roleRefs {
	refs, roles := roleRefs{names: map[string]bool{}}, map[string]bool{}
	for _, doc := range i.Docs() {
		if strings.Contains(doc.Text(), "roleRef") {
			refs.names[writtenName(doc.Root().Get("roleRef"))] = true
		} else if strings.Contains(doc.Text(), "rules:") {
			roles[writtenName(doc.Root().Get("metadata"))] = true
		}
	}
	for name := range refs.names {
		refs.computed = refs.computed || !roles[name] && (name == "" || strings.Contains(name, "{{"))
	}
	return refs
}

func writtenName(holder *yamldoc.Node) string {
	if holder.Get("name") == nil {
		return ""
	}
	return strings.Trim(holder.Get("name").Source(), `"'`)
}

// ListsIn finds every list of rules in the documents.
func ListsIn(docs []*yamldoc.Doc) []*yamldoc.Node {
	var lists []*yamldoc.Node
	for _, doc := range docs {
		if !strings.Contains(doc.Text(), "verbs") || doc.Kind() == "CustomResourceDefinition" {
			continue
		}
		for node := range doc.Root().All() {
			if slices.ContainsFunc(node.Items(), func(item *yamldoc.Node) bool { return item.Get("verbs") != nil }) {
				lists = append(lists, node)
			}
		}
	}
	return lists
}
