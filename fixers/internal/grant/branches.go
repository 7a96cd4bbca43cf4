package grant

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// broadest returns the holding with the most resources: the one with the account's ordinary rules.
func broadest(account *access.Account) access.Holding {
	return slices.MaxFunc(account.Holdings, func(a, b access.Holding) int { return access.Breadth(a.Role.Rules) - access.Breadth(b.Role.Rules) })
}

// roleKinds returns the `kind` of each role and binding in a chart's templates, for install.Modes.
func roleKinds(chart *install.Install) []*yamldoc.Node {
	var kinds []*yamldoc.Node
	for _, doc := range chart.Docs() {
		if strings.Contains(doc.Kind(), "Role") {
			kinds = append(kinds, doc.Root().Get("kind"))
		}
	}
	return kinds
}

// inClusterMode serves a chart that is namespaced by default, where the refusal shows that it was
// installed for the whole cluster. It returns the account under such values, or nil.
func (p *planner) inClusterMode(account *access.Account) *access.Account {
	chart := account.Model.Install
	if chart.Kind != install.Chart || !chart.Rendered() || !leads(account) || p.Alone || p.Scope != Cluster && p.Scope != OtherNamespace ||
		broadest(account).ClusterWide || p.Serves(account) {
		return nil
	}
	if _, ok := p.choose(account); ok && p.ClusterScoped {
		return nil // every mode needs it, and this one has a place for it
	}
	for _, mode := range chart.Modes(roleKinds(chart)...) {
		if wide := access.Read(mode).Account(account.Name); mode.Rendered() && wide != nil && len(wide.Holdings) > 0 &&
			access.Likeness(wide.ClusterRules(), broadest(account).Role.Rules) >= branchLikeness {
			return wide
		}
	}
	return nil
}

// addBranches follows a chart's role into the lists of like rules that only other values render.
func (p *planner) addBranches(original target) {
	model := original.Account.Model
	hidden := slices.DeleteFunc(writtenLists(model.Install), func(list *yamldoc.Node) bool {
		return access.Likeness(access.ReadRules(list), original.Role.Rules) < branchLikeness ||
			slices.ContainsFunc(model.Roles, func(role *access.Role) bool { return writtenIn(role, list) })
	})
	var kinds []*yamldoc.Node // of the roles that may render them
	for _, list := range hidden {
		kinds = append(kinds, list.Parent().Get("kind"))
	}
	if slices.Contains(kinds, nil) {
		kinds = append(kinds, roleKinds(model.Install)...)
	}
	for _, mode := range model.Install.Modes(kinds...) {
		if len(hidden) == 0 {
			break
		}
		other := access.Read(mode)
		hidden = slices.DeleteFunc(hidden, func(list *yamldoc.Node) bool {
			shown := func(role *access.Role) bool { return mode.Rendered() && writtenIn(role, list) }
			if account := other.Account(original.Account.Name); account != nil {
				p.follow(account, shown)
			}
			return slices.ContainsFunc(other.Roles, shown)
		})
	}
	for _, list := range hidden {
		if list.Parent().Get("kind") != nil && len(p.lacking(p.Required(), access.ReadRules(list))) > 0 {
			p.proposal.Copies = append(p.proposal.Copies, p.manual(list.Doc().Path(), list.Line(), permissions(p.Needs),
				"No values were found that render this branch. If it serves the same account, add"))
		}
	}
}

// writtenIn reports whether the list is the likeliest source of the role.
func writtenIn(role *access.Role, list *yamldoc.Node) bool {
	lists := ruleLists(role)
	return len(lists) > 0 && lists[0].Is(list)
}
