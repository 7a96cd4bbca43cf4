package finalizers

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/identity"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// operators lists the accounts that the repository runs its own long-lived programs as.
func operators(env fixer.Env) []identity.Identity {
	hint, own := env.Hints.Install, env.Repo.OwnResources()
	models := identity.Survey(env.Repo, func(chart *install.Install) bool {
		return hint != "" && identity.Within(chart, hint) || slices.ContainsFunc(own, func(r kube.Resource) bool { return chart.Mentions(r.Group) })
	})
	accounts := slices.DeleteFunc(identity.Bound(models), func(a *access.Account) bool {
		onlyJobs := len(a.Workloads) > 0 && !slices.ContainsFunc(a.Workloads, func(w install.Workload) bool { return w.Kind != "Job" && w.Kind != "Pod" })
		return !a.Created() || onlyJobs || a.Model.Install.Kind == install.GoObjects || hint != "" && !identity.Within(a.Model.Install, hint)
	})
	return identity.Products(accounts, models)
}

func can(id identity.Identity, p kube.Permission) bool {
	return slices.ContainsFunc(id.Accounts, func(a *access.Account) bool { return p.In(a.Rules()) })
}

// writers returns the accounts likeliest to have made the refused write. Admission comes after
// authorisation, so the writer holds one of the verbs on the dependent, where that is known.
func writers(candidates []identity.Identity, dependent kube.Permission, verbs []string, owner kube.Resource) []identity.Identity {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(id identity.Identity) bool {
		return dependent.Resource != "" && !slices.ContainsFunc(verbs, func(verb string) bool {
			dependent.Verb = verb
			return can(id, dependent)
		})
	})
	onOwner := func(verb, sub string) func(identity.Identity) bool {
		return func(id identity.Identity) bool {
			return can(id, kube.Permission{Verb: verb, Group: owner.Group, Resource: owner.Plural + sub})
		}
	}
	for _, likelier := range []func(identity.Identity) bool{
		onOwner("get", ""),
		onOwner("update", "/status"),
		func(id identity.Identity) bool {
			return slices.ContainsFunc([]string{"operator", "controller", "manager"}, func(word string) bool { return strings.Contains(id.Name, word) })
		},
		func(id identity.Identity) bool {
			return slices.ContainsFunc(id.Accounts, func(a *access.Account) bool { return len(a.Workloads) > 0 })
		},
	} {
		if kept := slices.DeleteFunc(slices.Clone(candidates), func(id identity.Identity) bool { return !likelier(id) }); len(kept) > 0 {
			candidates = kept
		}
	}
	return candidates
}
