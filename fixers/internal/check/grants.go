package check

import (
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// onlyClaimedGrants computes the whole difference in permissions, and refuses any that the
// proposal does not list.
func onlyClaimedGrants(before, after *install.Install, proposal fixer.Proposal) error {
	old, now := rbac.Read(before), rbac.Read(after)
	for _, loss := range rbac.Gains(now, old) {
		if !slices.Contains(proposal.Unbinds, loss.Account.Subject) {
			return fmt.Errorf("%s would lose %s", text.Code(loss.Account.Label()), describe(loss.Permission))
		}
	}
	for _, gain := range rbac.Gains(old, now) {
		intended := slices.ContainsFunc(proposal.Grantees, func(g fixer.Grantee) bool {
			return g.Account.Subject == gain.Account.Subject && after.Repo.Same(g.Account.Install()) == after && (g.ClusterWide || !gain.ClusterWide)
		})
		if !intended || !listed(proposal.Grants, gain.Permission, gain.ClusterWide) {
			scope := ""
			if gain.ClusterWide {
				scope = " cluster-wide"
			}
			return fmt.Errorf("%s would gain %s%s", text.Code(gain.Account.Label()), describe(gain.Permission), scope)
		}
	}
	return unboundRolesOnlyGain(old, now, proposal.Grants)
}

func describe(p kube.Permission) string { return kube.Describe([]kube.Permission{p}) }

// unboundRolesOnlyGain covers the roles that no account of the install holds, or that others hold too.
func unboundRolesOnlyGain(old, now *rbac.Model, grants []plan.Grant) error {
	for _, role := range now.Roles {
		if !role.Public && len(role.Holders) > 0 {
			continue
		}
		var was []rbacv1.PolicyRule
		for _, earlier := range old.Roles {
			if earlier.Kind == role.Kind && earlier.Name == role.Name {
				was = append(was, earlier.Rules...)
			}
		}
		for _, p := range rbac.Uncovered(was, role.Rules) {
			if role.Public {
				return errors.New(role.String() + " would grow, and users or groups hold it")
			}
			if !listed(grants, p, false) {
				return fmt.Errorf("%s would gain %s", role, describe(p))
			}
		}
	}
	return nil
}

func listed(grants []plan.Grant, p kube.Permission, clusterWide bool) bool {
	return slices.ContainsFunc(grants, func(g plan.Grant) bool {
		return g.Verb == p.Verb && g.Group == p.Group && g.Resource == p.Resource &&
			(len(g.Names) == 0 || slices.Contains(g.Names, p.Name)) && (g.ClusterWide || !clusterWide)
	})
}
