package grant

import (
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// How much of their resources two roles must share to be copies: on their own, and as branches of one chart.
const (
	twinLikeness   = 0.7
	branchLikeness = 0.5
)

// addTwins finds the copies of the target roles that the failure does not speak of: a chart's
// other branches, namespaced variants, and roles quoted in Go, tests and manuals.
func (p *planner) addTwins() {
	originals := slices.DeleteFunc(slices.Clone(p.targets), func(t target) bool { return t.Role == nil })
	for _, original := range originals {
		if original.Account.Model.Install.Kind == install.Chart {
			p.addBranches(original)
		}
	}
	alike := func(role *access.Role) bool {
		return slices.ContainsFunc(originals, func(t target) bool { return access.Likeness(t.Role.Rules, role.Rules) >= twinLikeness })
	}
	p.bystanders = slices.DeleteFunc(p.bystanders, func(account *access.Account) bool { return p.follow(account, alike) })
	for _, model := range p.id.Models {
		for _, role := range model.Roles {
			named := slices.ContainsFunc(originals, func(t target) bool { return t.Role.Kind == role.Kind && t.Role.WrittenName == role.WrittenName })
			if !named || len(role.Holders) > 0 || role.Public || role.Aggregated || !alike(role) || p.targeted(role) {
				continue
			}
			if model.Install.Kind == install.Plain && p.env.Repo.Exists(path.Join(path.Dir(role.Path()), "kustomization.yaml")) {
				p.note(role, plan.LeftAlone, "No kustomization lists this file.")
			} else if len(p.lacking(p.Required(), role.Rules)) > 0 {
				p.targets = append(p.targets, target{Holding: access.Holding{Role: role}, missing: p.lacking(permissions(p.Needs), role.Rules)})
			}
		}
	}
}

func (p *planner) targeted(role *access.Role) bool {
	return slices.ContainsFunc(p.targets, func(t target) bool {
		return t.Role.SameSource(role)
	})
}

// follow makes a target of the account's role that passes the test, and keeps its scope as it is.
func (p *planner) follow(account *access.Account, alike func(*access.Role) bool) bool {
	chosen, ok := p.best(slices.DeleteFunc(p.candidates(account), func(h access.Holding) bool {
		return !alike(h.Role) || p.ClusterScoped && !h.ClusterWide
	}))
	if !ok {
		return false
	}
	held := rulesOf(account, func(h access.Holding) bool { return h.ClusterWide || !chosen.ClusterWide })
	if len(p.lacking(p.Required(), held)) > 0 {
		p.targets = append(p.targets, target{Holding: chosen, missing: p.lacking(permissions(p.Needs), held)})
	} else if account.Model.Install.Values == "" {
		p.note(chosen.Role, plan.Right, "This install is namespaced, and has the rule there.")
	}
	return true
}

// addBranches follows a chart's role into the branches that other values render.
func (p *planner) addBranches(original target) {
	chart, own := original.Account.Model.Install, ruleLists(original.Role)
	alike := func(rules []rbacv1.PolicyRule) bool {
		return access.Likeness(rules, original.Role.Rules) >= branchLikeness
	}
	lists := slices.DeleteFunc(writtenLists(chart), func(list *yamldoc.Node) bool {
		return !alike(access.ReadRules(list)) || !strings.Contains(list.Parent().Get("kind").Value(), "Role")
	})
	if len(lists) == 0 || len(own) == 0 || len(lists) == 1 && lists[0].Is(own[0]) {
		return
	}
	for _, list := range lists {
		if renders(original.Account.Model, list) {
			continue
		}
		shown := false
		for _, mode := range chart.Modes(list.Parent().Get("kind")) {
			model := access.Read(mode)
			if shown = mode.Rendered() && renders(model, list); !shown {
				continue
			}
			if account := model.Account(original.Account.Name); account != nil {
				p.follow(account, func(role *access.Role) bool { return alike(role.Rules) && writtenIn(role, list) })
			}
			break
		}
		if !shown && len(p.lacking(p.Required(), access.ReadRules(list))) > 0 {
			p.proposal.Copies = append(p.proposal.Copies, p.manual(list.Doc().Path(), list.Line(), permissions(p.Needs),
				"No values were found that render this branch. If it serves the same account, add"))
		}
	}
}

// renders reports whether the list gives one of the model's roles its rules.
func renders(model *access.Model, list *yamldoc.Node) bool {
	return slices.ContainsFunc(model.Roles, func(role *access.Role) bool { return writtenIn(role, list) })
}

// writtenIn reports whether the list is the likeliest source of the role.
func writtenIn(role *access.Role, list *yamldoc.Node) bool {
	lists := ruleLists(role)
	return len(lists) > 0 && slices.ContainsFunc(role.Sources(), list.Parent().Is) &&
		(lists[0].Is(list) || access.Likeness(access.ReadRules(list), role.Rules) > access.Likeness(access.ReadRules(lists[0]), role.Rules))
}
