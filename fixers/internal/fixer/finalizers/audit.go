package finalizers

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/calls"
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/finalizers/ownerrefs"
	"github.com/fixperms/fixperms/fixers/internal/fixer/rbac/cure"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// audit finds the blocking references in Go code that OpenShift would refuse. It gives an owner's
// finalizers only to an account whose own program sets that reference.
func audit(env fixer.Env) []fixer.Failure {
	sites := ownerrefs.Find(env.Repo.Tree)
	if len(sites) == 0 {
		return nil
	}
	var failures []fixer.Failure
	if slices.ContainsFunc(sites, func(s ownerrefs.Site) bool { return s.OnClaimTemplate() }) {
		failures = append(failures, fixer.Failure{Key: "claims", Propose: refusal{}.proposeForClaims})
	}
	for _, account := range operators(env) {
		for _, need := range calls.Needs(calls.Programs(account), needs.OwnerReference) {
			plural, blocks := strings.CutSuffix(need.Resource, "/finalizers")
			owner := kube.Resource{Group: need.Group, Plural: plural, Kind: plural}
			if known, ok := env.Repo.Resource(plural); ok && known.Group == need.Group {
				owner = known
			}
			if blocks && account.Any(func(a *rbac.Account) bool { return cannotBlock(a, owner) }) {
				failures = append(failures, fixer.Failure{Key: need.Target(), Propose: proposeUnasked(account, owner, need)})
			}
		}
	}
	return failures
}

// cannotBlock is true of a copy that holds the owner, and in none of its modes the owner's finalizers.
func cannotBlock(a *rbac.Account, owner kube.Resource) bool {
	reads := slices.ContainsFunc([]string{"get", "list"}, func(verb string) bool {
		return kube.Permission{Verb: verb, Group: owner.Group, Resource: owner.Plural}.In(a.Rules())
	})
	return a.Created() && reads && !calls.Meets(a.RulesInAnyMode(), needs.Need{Permission: finalizersOf(owner)})
}

func proposeUnasked(found *copies.Account, owner kube.Resource, need needs.Need) func(fixer.Env) fixer.Proposal {
	return func(env fixer.Env) fixer.Proposal {
		var p fixer.Proposal
		account := found.In(env.Repo)
		sets := "sets a blocking reference to a " + text.Code(owner.Kind)
		p.Cause, p.Places = need.Target(), []plan.Place{{Path: need.Path, Line: need.Line, Note: "This " + sets + ", which needs " + kube.Describe([]kube.Permission{need.Permission}) + "."}}
		p.Diagnosis = []string{blockingNeeds, "The code that runs as " + text.Code(account.Name()) + " " + sets + " at " + text.Place(need.Path, need.Line) + "."}
		request := inquiry{env: env}.request(account, owner)
		request.Needs[0].Near = need.Path
		request.Except = slices.DeleteFunc(slices.Clone(account.Copies), func(a *rbac.Account) bool { return cannotBlock(a, owner) })
		if p = cure.Propose(env, account, request, p); len(p.Steps) == 0 {
			p.Reason = plan.AlreadyRight // what cannot be granted here is no finding
		}
		return p
	}
}
