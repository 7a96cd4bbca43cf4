package finalizers

import (
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/finalizers/ownerrefs"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/plan"
)

// audit finds the blocking references in Go code that OpenShift would refuse.
func audit(env fixer.Env) []fixer.Failure {
	var failures []fixer.Failure
	seen := map[ownerrefs.Type]bool{}
	var candidates []*copies.Account
	for i, site := range ownerrefs.Find(env.Repo.Tree) {
		if i == 0 {
			candidates = operators(env)
		}
		if site.OnClaimTemplate() {
			failures = append(failures, fixer.Failure{Key: "claims", Propose: refusal{}.proposeForClaims})
			continue
		}
		if site.Owner.Name == "" || seen[site.Owner] {
			continue
		}
		owner, ok := resourceOf(env.Repo, site.Owner)
		q := inquiry{env: env, operators: candidates}
		if dependent, known := resourceOf(env.Repo, site.Dependent); site.Dependent.Name != "" && known {
			q.dependent = kube.Permission{Verb: "create", Group: dependent.Group, Resource: dependent.Plural}
		}
		// With no error to go by, the writer must be beyond doubt: the one account that reads the owner.
		writer := writers(candidates, q.dependent, writeVerbs, owner)
		if !ok || len(writer) != 1 || !reads(writer[0], owner) || !q.lacks(owner) {
			continue
		}
		seen[site.Owner] = true
		failures = append(failures, fixer.Failure{Key: finalizersOf(owner).Target(), Propose: func(env fixer.Env) fixer.Proposal {
			q.env, q.operators = env, operators(env)
			p := q.grantOn(suspect{owner, describe(site)}, fixer.Proposal{Finding: plan.Finding{Diagnosis: []string{blockingNeeds}}})
			if len(p.Steps) == 0 {
				p.Reason = plan.AlreadyRight // what cannot be granted here is no finding
			}
			return p
		}})
	}
	return failures
}

func reads(account *copies.Account, owner kube.Resource) bool {
	return account.Holds(kube.Permission{Verb: "get", Group: owner.Group, Resource: owner.Plural})
}
