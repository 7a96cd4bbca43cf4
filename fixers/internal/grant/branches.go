package grant

import (
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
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
	if chosen, ok := p.choose(account); ok && (p.ClusterScoped || !chosen.ClusterWide) {
		return nil // this mode has a place for it
	}
	for _, mode := range chart.Modes(roleKinds(chart)...) {
		if wide := access.Read(mode).Account(account.Name); mode.Rendered() && wide != nil && len(wide.Holdings) > 0 &&
			access.Likeness(rulesOf(wide, p.reaches), broadest(account).Role.Rules) >= branchLikeness {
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

var mayBeRole = regexp.MustCompile(`(?m)^kind:.*\bRole\b`)

// servesOthers reports whether a chart's list also feeds a role, rendered or not, that must not
// gain the rule: one that users hold through aggregation, or a Role where the rule is for a URL.
func (p *planner) servesOthers(role *access.Role, list *yamldoc.Node) bool {
	if role.Model.Install.Kind != install.Chart {
		return false
	}
	forURL := slices.ContainsFunc(p.Required(), kube.Permission.IsURL)
	return slices.ContainsFunc(role.Model.Install.Docs(), func(doc *yamldoc.Doc) bool {
		unfit := forURL && mayBeRole.MatchString(doc.Text()) && !strings.Contains(doc.Kind(), "Binding") ||
			strings.Contains(doc.Text(), rbacv1.GroupName+"/aggregate-to-")
		return unfit && feeds(list, doc)
	})
}

// behindCondition reports whether a chart has the rule already, for users who turn on some value.
func (p *planner) behindCondition(account *access.Account, role *access.Role) bool {
	chart := account.Model.Install
	if chart.Kind != install.Chart || !chart.Rendered() {
		return false
	}
	wanted := p.lacking(p.Required(), rulesOf(account, p.reaches))[0]
	for _, list := range writtenLists(chart) {
		for _, item := range list.Items() {
			rule := access.ReadRule(item)
			if !slices.Contains(rule.Resources, wanted.Resource) || !p.in(wanted, []rbacv1.PolicyRule{rule}) {
				continue
			}
			guarded := item // or the word in it that has a condition of its own
			for word := range item.All() {
				if (word.Value() == wanted.Verb || word.Value() == wanted.Resource) && word.Block() != item.Block() {
					guarded = word
				}
			}
			if guarded.Block() != nil && (writtenIn(role, list) && guarded.Block() != list.Block() || p.turnsOn(account, guarded)) {
				p.conditional = append(p.conditional, account)
				p.proposal.Copies = append(p.proposal.Copies, plan.Copy{
					Path: item.Doc().Path(), Line: guarded.Line(), Status: plan.Right,
					Note: "The chart gives it under " + text.Code(guarded.Block().Condition) + ", which its default values leave off.",
				})
				return true
			}
		}
	}
	return false
}

// turnsOn reports whether values that render the node give the account the rule, and take nothing
// away. Values that do take something away choose another branch, which is a copy and no option.
func (p *planner) turnsOn(account *access.Account, node *yamldoc.Node) bool {
	return slices.ContainsFunc(account.Model.Install.Modes(node), func(mode *install.Install) bool {
		with := access.Read(mode).Account(account.Name)
		return mode.Rendered() && p.Serves(with) && len(with.Holdings) >= len(account.Holdings) &&
			len(p.lacking(kube.Permissions(account.ClusterRules()...), with.ClusterRules())) == 0 &&
			!slices.ContainsFunc(account.Holdings, func(h access.Holding) bool {
				return !slices.ContainsFunc(with.Holdings, func(other access.Holding) bool { return other.Role.SameSource(h.Role) })
			})
	})
}
