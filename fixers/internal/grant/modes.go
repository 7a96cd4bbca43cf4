package grant

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A family is one copy of an account in each mode of its install that changes what it holds.
type family struct {
	*rbac.Account
	// alternatives exchange some of its rules for others, or bind them elsewhere. Features only add, and removals only take away.
	alternatives, features []*rbac.Account
	removals               []*install.Install
}

func (d *Decision) familyOf(a *rbac.Account) family {
	f := family{Account: a}
	if !a.Install().HasValues || d.Only != nil {
		return f
	}
	for _, mode := range a.Install().RoleModes(d.switches(a)...) {
		other := a.In(mode)
		gains, loses := len(unmatched(other, a)) > 0, len(unmatched(a, other)) > 0
		known := func(seen *rbac.Account) bool { return len(unmatched(other, seen))+len(unmatched(seen, other)) == 0 }
		switch {
		case !gains && loses:
			f.removals = append(f.removals, mode)
		case !gains || slices.ContainsFunc(unmatched(other, a), givesAll): // turning that on is no cure
		case slices.ContainsFunc(f.alternatives, known) || slices.ContainsFunc(f.features, known):
		case loses || repeatsMainRole(other, a):
			f.alternatives = append(f.alternatives, other)
		default:
			f.features = append(f.features, other)
		}
	}
	return f
}

// unmatched returns the holdings of a that give something which the other does not hold in that very scope.
func unmatched(a, other *rbac.Account) []rbac.Holding {
	if a == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.Holdings), func(h rbac.Holding) bool {
		same := other.RulesOf(func(o rbac.Holding) bool { return o.ClusterWide == h.ClusterWide && o.Namespace == h.Namespace })
		return len(rbac.Uncovered(same, h.Role.Rules)) == 0
	})
}

func givesAll(h rbac.Holding) bool {
	return kube.Permission{Verb: "*", Group: "*", Resource: "*"}.In(h.Role.Rules)
}

// repeatsMainRole reports whether a mode gives all the resources of the account's main role again, in another scope.
func repeatsMainRole(mode, a *rbac.Account) bool {
	if len(a.Holdings) == 0 {
		return false
	}
	main := mainHolding(a.Holdings)
	return slices.ContainsFunc(unmatched(mode, a), func(h rbac.Holding) bool {
		return (h.ClusterWide != main.ClusterWide || h.Namespace != main.Namespace) && coversResources(h.Role, main.Role)
	})
}

// switches returns the places in a chart whose conditions decide which roles the account holds, of
// which kind and where, and whether they give the wanted resource.
func (d *Decision) switches(a *rbac.Account) []*yamldoc.Node {
	var subjects, roleNames []string
	var docs []*yamldoc.Doc
	for _, h := range a.Holdings {
		for _, binding := range sourcesOf(h.Object) {
			subjects = append(subjects, subjectNames(binding)...)
		}
		for _, source := range h.Role.Sources() {
			docs = append(docs, source.Doc())
		}
	}
	if a.Object != nil {
		subjects = append(subjects, a.Object.Written().Get("metadata", "name").Value())
	}
	var nodes []*yamldoc.Node
	all := slices.DeleteFunc(a.Install().Docs(), func(doc *yamldoc.Doc) bool {
		return !strings.Contains(doc.Text(), "Role") && !strings.Contains(doc.Kind(), "{{")
	})
	for _, doc := range all {
		root := doc.Root()
		// A name that a helper or a variable gives may be written in several ways, so a file's other bindings count too.
		mayBind := slices.ContainsFunc(subjectNames(root), func(name string) bool { return slices.Contains(subjects, name) }) ||
			root.Get("roleRef") != nil && slices.ContainsFunc(docs, func(own *yamldoc.Doc) bool { return own.Path() == doc.Path() })
		if mayBind {
			roleNames = append(roleNames, root.Get("roleRef", "name").Value())
			nodes = append(nodes, deciding(root)...)
		}
	}
	for _, doc := range all {
		if root := doc.Root(); root.Get("roleRef") == nil && (slices.Contains(docs, doc) || slices.Contains(roleNames, root.Get("metadata", "name").Value())) {
			docs, nodes = append(docs, doc), append(nodes, deciding(root)...)
		}
	}
	for _, list := range rbac.WrittenLists(a.Install()) {
		if slices.ContainsFunc(docs, func(doc *yamldoc.Doc) bool { return a.Install().Feeds(list, doc) }) {
			nodes = append(d.guardedRules(list), nodes...)
		}
	}
	return nodes
}

func sourcesOf(object *install.Object) []*yamldoc.Node {
	if object == nil {
		return nil
	}
	return object.Sources()
}

func subjectNames(binding *yamldoc.Node) []string {
	var written []string
	for _, item := range binding.Get("subjects").Items() {
		written = append(written, item.Get("name").Value())
	}
	return written
}

// deciding returns the keys of a role or binding that say what it is, in each branch that has them.
func deciding(object *yamldoc.Node) []*yamldoc.Node {
	return slices.DeleteFunc(object.Entries(), func(entry *yamldoc.Node) bool {
		return entry.Key() != "kind" && entry.Key() != "roleRef" && (entry.Key() != "rules" || entry.Block() == object.Get("kind").Block())
	})
}

// guardedRules returns the words, under a condition, with which a list gives the wanted permission,
// and the first rule of each `else`.
func (d *Decision) guardedRules(list *yamldoc.Node) []*yamldoc.Node {
	wanted := d.Required()[0]
	var nodes []*yamldoc.Node
	for _, item := range list.Items() {
		rule := rbac.ReadRule(item)
		if block := item.Block(); block != list.Block() && block != nil && block.Keyword == "else" {
			nodes = append(nodes, item)
		}
		if !slices.Contains(rule.Resources, wanted.Resource) {
			continue
		}
		for word := range item.All() {
			if (word.Value() == wanted.Verb || word.Value() == wanted.Resource) && word.Block() != nil {
				nodes = append(nodes, word)
			}
		}
	}
	return nodes
}
