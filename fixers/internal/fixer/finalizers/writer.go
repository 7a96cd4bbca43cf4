package finalizers

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/calls"
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// operators lists the accounts that the repository runs its own long-lived programs as.
func operators(env fixer.Env) []*copies.Account {
	hint, own := env.Hints.Install, env.Repo.OwnResources()
	survey := copies.Read(env.Repo, func(chart *install.Install) bool {
		return hint != "" && chart.Within(hint) || slices.ContainsFunc(own, func(r kube.Resource) bool { return chart.Mentions(r.Group) })
	})
	return slices.DeleteFunc(slices.Clone(survey.Accounts()), func(account *copies.Account) bool {
		return !account.Any(func(a *rbac.Account) bool {
			lasting := len(a.Workloads) == 0 || slices.ContainsFunc(a.Workloads, install.Workload.Lasting)
			in := a.Install()
			return a.Created() && len(a.Holdings) > 0 && lasting && in.Standing == install.Live && !in.BuiltByCode && (hint == "" || in.Within(hint))
		})
	})
}

// writers returns the accounts likeliest to have made the refused write. Admission comes after
// authorisation, so the writer holds one of the verbs on the dependent, where that is known.
func writers(candidates []*copies.Account, dependent kube.Permission, verbs []string, owner kube.Resource) []*copies.Account {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(account *copies.Account) bool {
		return dependent.Resource != "" && !slices.ContainsFunc(verbs, func(verb string) bool {
			dependent.Verb = verb
			return account.Holds(dependent)
		})
	})
	onOwner := func(verb, sub string) func(*copies.Account) bool {
		return func(account *copies.Account) bool {
			return account.Holds(kube.Permission{Verb: verb, Group: owner.Group, Resource: owner.Plural + sub})
		}
	}
	for _, likelier := range []func(*copies.Account) bool{
		func(account *copies.Account) bool {
			return owner.Plural != "" && slices.ContainsFunc(calls.Needs(calls.Programs(account), needs.OwnerReference), func(n needs.Need) bool { return n.Permission == finalizersOf(owner) })
		},
		onOwner("get", ""),
		onOwner("update", "/status"),
		func(account *copies.Account) bool {
			return slices.ContainsFunc(account.Copies, func(a *rbac.Account) bool { return len(a.Workloads) > 0 })
		},
	} {
		if len(candidates) < 2 {
			break
		}
		if kept := slices.DeleteFunc(slices.Clone(candidates), func(account *copies.Account) bool { return !likelier(account) }); len(kept) > 0 {
			candidates = kept
		}
	}
	return candidates
}
