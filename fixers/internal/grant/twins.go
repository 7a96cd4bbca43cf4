package grant

import (
	"path"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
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
		if chart := original.Account.Model.Install; chart.Kind == install.Chart && chart.Values == "" {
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
