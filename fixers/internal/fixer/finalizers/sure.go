package finalizers

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/calls"
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// auditSure leaves out what a project may have chosen to live with. One refused reference stops an
// operator, so an account's findings stand or fall together.
func auditSure(env fixer.Env) []fixer.Failure {
	return audit(env, func(account *copies.Account, refused []reference) []reference {
		if !meetsEnforcement(account) || slices.ContainsFunc(refused, func(r reference) bool { return !r.isSure(account) }) {
			return nil
		}
		return refused
	})
}

// meetsEnforcement reports whether the account has a bundle, a rule on finalizers or one on
// OpenShift's API. Most other clusters do not ask for the rule.
func meetsEnforcement(account *copies.Account) bool {
	return account.Any(func(a *rbac.Account) bool {
		return a.Install().ByOLM || slices.ContainsFunc(kube.Permissions(a.Rules()...), func(p kube.Permission) bool {
			return strings.HasSuffix(p.Resource, "/finalizers") || strings.HasSuffix(p.Group, ".openshift.io")
		})
	})
}

// isSure is true where the owner is the repository's own kind, a copy that can run lacks the rule, and
// no chart is left without it. A reference to another project's kind is mostly a fallback.
func (r reference) isSure(account *copies.Account) bool {
	lacking := r.lacking(account)
	runs := func(a *rbac.Account) bool { return !calls.CannotRun(account, a, calls.SureGrants(account, a)) }
	isLeft := func(a *rbac.Account) bool {
		return a.Install().HasValues && !a.Install().IsExample() && r.refuses(a) && !slices.Contains(lacking, a)
	}
	return !r.mayBeSkipped && account.Survey.Repo.Owns(r.Group, r.owner.Plural) && slices.ContainsFunc(lacking, runs) && !account.Any(isLeft)
}
