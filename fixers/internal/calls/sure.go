package calls

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// mostLacking is how many resources a copy that is in use may lack. One that seems to lack more
// seldom runs all the code that it is taken to.
const mostLacking = 4

func tooMany(unmet []needs.Need) bool {
	resources := map[kube.Permission]bool{}
	for _, need := range unmet {
		resources[ParentOf(need.Permission)] = true
	}
	return len(resources) > mostLacking
}

// LacksMost reports whether the copy lacks so much of what its code always needs that nobody can be running it.
func LacksMost(account *copies.Account, member *rbac.Account) bool {
	held := member.RulesInAnyMode()
	return tooMany(needsWhere(LikelyRunBy(account, member), func(need needs.Need) bool {
		return need.Cause == needs.Request && need.Condition == nil && !Meets(held, need)
	}))
}

// SureGaps is Gaps, less those that may well come from a misreading or from a feature that is off.
func SureGaps(account *copies.Account) []Gap {
	doubted := map[*rbac.Account]bool{}
	gaps := gapsOf(account, func(member *rbac.Account, unmet []needs.Need) []needs.Need {
		sure := slices.DeleteFunc(slices.Clone(unmet), func(need needs.Need) bool { return !isSure(account, member, need) })
		doubted[member] = tooMany(unmet) || slices.ContainsFunc(unmet, func(need needs.Need) bool {
			return stopsTheManager(need) && !slices.Contains(sure, need) // it would stay as broken
		})
		return slices.DeleteFunc(slices.Clone(sure), func(need needs.Need) bool { return isTooLittle(account, member, need, sure) })
	})
	return slices.DeleteFunc(gaps, func(gap Gap) bool {
		// A doubted copy raises no gap, and gets the rule along with the others.
		gap.Lacking = slices.DeleteFunc(slices.Clone(gap.Lacking), func(member *rbac.Account) bool { return doubted[member] })
		return len(gap.Lacking) == 0 || wouldBeUndone(account, gap)
	})
}

// stopsTheManager is true of a controller's watch, without which its cache never syncs.
func stopsTheManager(need needs.Need) bool {
	return need.Reason == needs.Watch && need.Verb == "list" && need.Condition == nil
}

// isTooLittle is true where the copy has no rule on the resource, and the sure needs are only some
// of those that it has. The code would be refused as before.
func isTooLittle(account *copies.Account, member *rbac.Account, need needs.Need, sure []needs.Need) bool {
	return !rbac.Names(member.Rules(), need.Permission) && slices.ContainsFunc(Needs(LikelyRunBy(account, member), needs.Request), func(other needs.Need) bool {
		return other.Target() == need.Target() && !Meets(member.Rules(), other) &&
			!slices.ContainsFunc(sure, func(n needs.Need) bool { return n.Permission == other.Permission })
	})
}

// wouldBeUndone is true where a build writes every role that lacks the rule, from a copy that would not gain it.
func wouldBeUndone(account *copies.Account, gap Gap) bool {
	follows := func(member *rbac.Account) bool {
		return !copies.HoldsGenerated(member) && !slices.ContainsFunc(member.Holdings, func(h rbac.Holding) bool {
			return !h.Role.SinglePurpose() && !h.Role.Builtin() && !member.Install().Generated(h.Role.Path())
		})
	}
	return !slices.ContainsFunc(gap.Lacking, func(member *rbac.Account) bool { return !follows(member) }) &&
		account.Any(func(member *rbac.Account) bool { return !follows(member) })
}

func isSure(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	reading := kube.Permission{Verb: "get", Group: need.Group, Resource: need.Resource}
	switch {
	case need.Cause == needs.Delegation: // the rule is not seen to reach a role
		return false
	case need.Cause == needs.LeaderElection: // a copy that elects with no lock never starts, so nobody uses it
		return false
	case need.Cause == needs.Metrics && !servesMetrics(wordsOf(member)): // scaffolds leave them off
		return false
	case !member.Install().HasValues && !names.Parse(member.Name).Literal(): // a program fills the template in, for any account
		return false
	case !kube.IsBuiltinGroup(need.Group) && holdsInOtherGroup(member, need): // the type's group may be misread
		return false
	case (need.Group == "apps" || need.Group == "batch") && strings.HasSuffix(need.Resource, "/status"): // Kubernetes' controllers write it, and tests' stand-ins for them
		return false
	case member.Install().AppliedByOperator(): // an operand's image is a hole, so its program is a guess
		return false
	case member.Install().IsExample() || len(account.Survey.Repo.Containing(isJsonnet, "verbs", "Verbs")) > 0: // its source may not be read
		return false
	case isNewPower(account, member, need):
		return false
	case need.InTable, need.MayBeForeign, need.Condition != nil && !isOn(need, wordsOf(member)):
		return false
	case !grant.Ordinary(account.Survey.Repo, reading, nil): // projects withhold credentials and streams on purpose
		return false
	case (need.Reason == needs.Apply || strings.Contains(need.Reason, "CreateOr")) && need.Verb == "create" && rbac.Names(member.Rules(), need.Permission): // the object may always exist
		return false
	case (need.InHelper || need.MayBeUncached) && rbac.Names(member.Rules(), need.Permission): // the verbs that it has may be the right ones
		return false
	}
	return !isKnown(account, need) || member.Install().HasValues && account.Any(func(other *rbac.Account) bool {
		return copies.HoldsGenerated(other) && Meets(other.Rules(), need) // a chart is made to be installed, and has fallen behind
	})
}

// isNewPower is true of a write to a built-in resource that no copy may change, where the account
// was given only reading, the resource has no namespace, or it deletes. A project may leave that to each installer.
func isNewPower(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	writes, parent := []string{"create", "update", "patch", "delete", "deletecollection"}, ParentOf(need.Permission)
	isRecord := need.Resource == "events" || strings.HasSuffix(need.Resource, "reviews")
	if isRecord || !kube.IsBuiltinGroup(need.Group) || !slices.Contains(writes, need.Verb) {
		return false
	}
	mayWrite := func(a *rbac.Account) bool {
		held := a.RulesOf(func(h rbac.Holding) bool { return !h.Role.SinglePurpose() })
		return slices.ContainsFunc(writes, func(verb string) bool {
			return Meets(held, needs.Need{Permission: kube.Permission{Verb: verb, Group: parent.Group, Resource: parent.Resource}})
		})
	}
	unscoped := account.Survey.Repo.ScopeOf(parent.Group, parent.Resource) == kube.ClusterScoped
	return !account.Any(mayWrite) && (rbac.Names(member.Rules(), parent) || unscoped || strings.HasPrefix(need.Verb, "delete"))
}

func holdsInOtherGroup(member *rbac.Account, need needs.Need) bool {
	return !rbac.Names(member.Rules(), need.Permission) && slices.ContainsFunc(rbac.Resources(member.Rules()), func(p kube.Permission) bool {
		return p.Resource == need.Resource && !kube.IsBuiltinGroup(p.Group)
	})
}

func isJsonnet(name string) bool {
	return path.Ext(name) == ".jsonnet" || path.Ext(name) == ".libsonnet"
}

// isKnown reports whether any role in the repository gives the need. It may then be an add-on, or
// the copy that lacks it one that nobody installs.
func isKnown(account *copies.Account, need needs.Need) bool {
	return slices.ContainsFunc(account.Survey.Models, func(model *rbac.Model) bool {
		return slices.ContainsFunc(model.Roles, func(role *rbac.Role) bool { return Meets(role.Rules, need) })
	})
}
