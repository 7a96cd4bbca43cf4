package check

import (
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// onlyClaimedGrants computes the whole difference in permissions, and refuses any that the
// proposal does not list.
func onlyClaimedGrants(before, after *install.Install, proposal fixer.Proposal) error {
	old, now := access.Read(before), access.Read(after)
	for _, account := range old.Accounts {
		same := now.Account(account.Name)
		lost := append(beyond(same.Rules(), account.Rules()), beyond(same.ClusterRules(), account.ClusterRules())...)
		if len(lost) > 0 {
			return fmt.Errorf("%s would lose %s", text.Code(account.Name), kube.Describe(lost[:1]))
		}
	}
	for _, account := range now.Accounts {
		same := old.Account(account.Name)
		gained, everywhere := beyond(same.Rules(), account.Rules()), beyond(same.ClusterRules(), account.ClusterRules())
		for _, p := range append(gained, everywhere...) {
			if !slices.Contains(proposal.Accounts, account.WrittenName) || !listed(proposal.Grants, p, slices.Contains(everywhere, p)) {
				return fmt.Errorf("%s would gain %s", text.Code(account.Name), kube.Describe([]kube.Permission{p}))
			}
		}
	}
	return unboundRolesOnlyGain(old, now, proposal.Grants)
}

// unboundRolesOnlyGain covers the roles that no account of the install holds, or that others hold too.
func unboundRolesOnlyGain(old, now *access.Model, grants []plan.Grant) error {
	for _, role := range now.Roles {
		var was []rbacv1.PolicyRule
		for _, earlier := range old.Roles {
			if earlier.Kind == role.Kind && earlier.Name == role.Name {
				was = append(was, earlier.Rules...)
			}
		}
		for _, p := range beyond(was, role.Rules) {
			if role.Public {
				return errors.New(role.String() + " would grow, and users or groups hold it")
			}
			if len(role.Holders) == 0 && !listed(grants, p, false) {
				return fmt.Errorf("%s would gain %s", role, kube.Describe([]kube.Permission{p}))
			}
		}
	}
	return nil
}

// beyond returns what the rules give that the held ones do not.
func beyond(held, rules []rbacv1.PolicyRule) []kube.Permission {
	known := map[string]bool{}
	for _, rule := range held {
		known[rule.String()] = true
	}
	_, uncovered := validation.Covers(held, slices.DeleteFunc(slices.Clone(rules), func(r rbacv1.PolicyRule) bool { return known[r.String()] }))
	return kube.Permissions(uncovered...)
}

func listed(grants []plan.Grant, p kube.Permission, clusterWide bool) bool {
	return slices.ContainsFunc(grants, func(g plan.Grant) bool {
		return g.Verb == p.Verb && g.Group == p.Group && g.Resource == p.Resource &&
			(len(g.Names) == 0 || slices.Contains(g.Names, p.Name)) && (g.ClusterWide || !clusterWide)
	})
}
