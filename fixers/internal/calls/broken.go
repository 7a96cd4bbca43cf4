package calls

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// mostLacking is how many resources a copy that is in use may lack. One that seems to lack more
// seldom runs all the code that it is taken to.
const mostLacking = 4

// CannotRun reports whether the copy would fail even with what is granted: it does not build or
// start, it never leads, its cache never syncs, or it lacks so much that nobody can be running it.
func CannotRun(account *copies.Account, member *rbac.Account, granted []kube.Permission) bool {
	always := alwaysRefused(account, member)
	left := without(always, granted)
	if !member.Install().Builds() || neverStarts(account, member) || neverLeads(account, member) || tooMany(always) ||
		watchesUngranted(account, member) || cannotDelegate(account, member) {
		return true
	}
	return slices.ContainsFunc(always, func(need needs.Need) bool {
		if !need.FillsCache {
			return false
		}
		// A copy whose manager does not start has never run this code, so nothing else in it may be amiss.
		// A watch of another project's kind with no call on it is a leftover, or its calls are hidden.
		watched, called := usesOf(account, member, need)
		unexplained := !called && !account.Survey.Repo.Owns(need.Group, need.Resource) && !hasFallenBehind(account, member, need)
		return !slices.Contains(granted, need.Permission) || lacksCRD(member, need) || createsOnlyAtHome(account, member, need) ||
			watched && (len(left) > 0 || unexplained)
	})
}

// neverStarts is true where a container's image cannot be built, or its program would reject a flag.
func neverStarts(account *copies.Account, member *rbac.Account) bool {
	a := analyse(account.Survey)
	return slices.ContainsFunc(a.runsOf(member), func(r run) bool {
		return a.index.CopiesMissingFolder(r.image, r.command) || a.code.RejectsFlag(r.folder, r.words)
	})
}

// watchesUngranted is true where a controller watches a kind whose group is not certain, and no group has a rule on it.
func watchesUngranted(account *copies.Account, member *rbac.Account) bool {
	held := ownInAnyMode(account, member)
	return slices.ContainsFunc(LikelyRunBy(account, member), func(program *Program) bool {
		return slices.ContainsFunc(program.Unresolved, func(call needs.Unresolved) bool {
			return call.AlwaysWatched && call.Kind != "" && !slices.ContainsFunc(held, func(rule rbacv1.PolicyRule) bool {
				return slices.Contains(rule.Resources, kube.Plural(call.Kind)) || slices.Contains(rule.Resources, rbacv1.ResourceAll)
			})
		})
	})
}

// cannotDelegate is true where the program writes a role that the markers let it write, and this copy does not.
func cannotDelegate(account *copies.Account, member *rbac.Account) bool {
	markersEscalate := account.Any(func(other *rbac.Account) bool { return copies.HoldsGenerated(other) && mayEscalate(other) })
	return !mayEscalate(member) && len(refused(account, member, func(need needs.Need) bool {
		return need.Cause == needs.Delegation && need.Condition == nil && (markersEscalate || markersGive(account, need))
	})) > 0
}

// neverLeads is true where the copy elects a leader, and may not take the lock.
func neverLeads(account *copies.Account, member *rbac.Account) bool {
	return len(refused(account, member, func(need needs.Need) bool {
		return need.Cause == needs.LeaderElection && need.Resource != "events" && !mayComeFromCluster(account, member, need)
	})) > 0
}

// createsOnlyAtHome is true where the program creates what it caches, and only the Role for leader
// election lets it do either. Nothing shows in which namespaces it must create them.
func createsOnlyAtHome(account *copies.Account, member *rbac.Account, cached needs.Need) bool {
	create := cached
	create.Verb = "create"
	return OnlyElectionGives(account, member, cached) && OnlyElectionGives(account, member, create) &&
		len(needsWhere(LikelyRunBy(account, member), func(need needs.Need) bool { return need.Cause == needs.Request && need.Permission == create.Permission })) > 0
}

// usesOf reports whether a controller watches the need's resource, and whether any other call is on it.
func usesOf(account *copies.Account, member *rbac.Account, need needs.Need) (watched, called bool) {
	for _, program := range LikelyRunBy(account, member) {
		for _, other := range program.Needs {
			if other.Target() == need.Target() {
				watched, called = watched || other.Reason == needs.Watch, called || other.Reason != needs.Watch
			}
		}
	}
	return watched, called
}

// lacksCRD is true where the install has CRDs of the need's group, and none of its resource. One with
// none may leave them to another, unless it has no rule on the group either.
func lacksCRD(member *rbac.Account, need needs.Need) bool {
	in := member.Install()
	shipped := slices.DeleteFunc(slices.Clone(in.Repo.CRDs()), func(crd install.CRD) bool {
		return crd.Group != need.Group || !in.Uses(crd.Path) && !tree.Inside(crd.Path, in.Path)
	})
	if len(shipped) == 0 {
		return in.Repo.Owns(need.Group, need.Resource) && !hasRuleOnGroup(member, need.Group)
	}
	return !slices.ContainsFunc(shipped, func(crd install.CRD) bool { return crd.Plural == need.Resource })
}

// alwaysRefused lists the requests that the copy's program makes with no switch in the way, and may not.
func alwaysRefused(account *copies.Account, member *rbac.Account) []needs.Need {
	words := wordsOf(member)
	always := refused(account, member, func(need needs.Need) bool {
		return need.Cause == needs.Request && (need.Condition == nil || isOn(need, words)) && !need.Probe && !need.InTable && !need.MayBeForeign
	})
	return slices.DeleteFunc(always, func(need needs.Need) bool {
		return isOutOfScope(account, member, need) || mayComeFromCluster(account, member, need)
	})
}

func without(all []needs.Need, granted []kube.Permission) []needs.Need {
	return slices.DeleteFunc(slices.Clone(all), func(need needs.Need) bool { return slices.Contains(granted, need.Permission) })
}

func tooMany(unmet []needs.Need) bool {
	resources := map[kube.Permission]bool{}
	for _, need := range unmet {
		resources[ParentOf(need.Permission)] = true
	}
	return len(resources) > mostLacking
}
