package calls

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// SureGaps is Gaps, less those that may well come from a misreading or from a feature that is off.
func SureGaps(account *copies.Account) []Gap {
	doubted := map[*rbac.Account]bool{}
	var futile []kube.Permission
	gaps := gapsOf(account, func(member *rbac.Account, unmet []needs.Need) []needs.Need {
		if len(unmet) == 0 {
			return nil
		}
		sure, tooLittle := sureOf(account, member, unmet)
		doubted[member] = tooMany(unmet) || CannotRun(account, member, permissionsOf(sure))
		if !doubted[member] {
			futile = append(futile, tooLittle...) // the fix would leave out a copy that is in use
		}
		return sure
	})
	gaps = slices.DeleteFunc(gaps, func(gap Gap) bool {
		// A doubted copy raises no gap, and gets the rule along with the others.
		raised := slices.ContainsFunc(gap.Lacking, func(member *rbac.Account) bool { return !doubted[member] })
		return !raised || slices.Contains(futile, gap.Permission) || wouldBeUndone(account, gap)
	})
	for _, gap := range slices.Clone(gaps) {
		for _, member := range account.Copies {
			for _, need := range lackedOfMarked(account, member, gap) {
				gaps = withLacking(gaps, need, member)
			}
		}
	}
	return gaps
}

// lackedOfMarked lists what a copy lacks of a gap's resource, where the markers give all of that.
// It raises no gap itself, since nobody may install it.
func lackedOfMarked(account *copies.Account, member *rbac.Account, gap Gap) []needs.Need {
	lacked := slices.DeleteFunc(unmet(account, member), func(need needs.Need) bool { return need.Target() != gap.Target() })
	if slices.ContainsFunc(lacked, func(need needs.Need) bool { return !markersGive(account, need) || !isCredible(account, member, need) }) {
		return nil
	}
	return lacked
}

// SureGrants lists what the audit would surely give one copy.
func SureGrants(account *copies.Account, member *rbac.Account) []kube.Permission {
	sure, _ := sureOf(account, member, unmet(account, member))
	return permissionsOf(sure)
}

func sureOf(account *copies.Account, member *rbac.Account, unmet []needs.Need) (sure []needs.Need, tooLittle []kube.Permission) {
	likely := slices.DeleteFunc(slices.Clone(unmet), func(need needs.Need) bool { return !isSure(account, member, need) })
	granted := permissionsOf(likely)
	if len(likely) == 0 {
		return nil, nil
	}
	left := without(alwaysRefused(account, member), granted)
	for _, need := range likely {
		if isTooLittle(account, member, need, granted, left) {
			tooLittle = append(tooLittle, need.Permission)
		} else {
			sure = append(sure, need)
		}
	}
	return sure, tooLittle
}

func permissionsOf(all []needs.Need) []kube.Permission {
	var permissions []kube.Permission
	for _, need := range all {
		permissions = append(permissions, need.Permission)
	}
	return permissions
}

// isTooLittle is true where the code would be refused as before, at the same call or another on the resource.
// A first rule is also too little beside a refusal in the same file, or a read of an unknown kind.
func isTooLittle(account *copies.Account, member *rbac.Account, need needs.Need, granted []kube.Permission, left []needs.Need) bool {
	if slices.ContainsFunc(left, func(other needs.Need) bool {
		return other.Place == need.Place || ParentOf(other.Permission) == ParentOf(need.Permission)
	}) {
		return true
	}
	if rbac.Names(member.Rules(), need.Permission) || need.Resource == "events" {
		return false
	}
	programs := LikelyRunBy(account, member)
	same := needsWhere(programs, func(other needs.Need) bool {
		return other.Cause == needs.Request && ParentOf(other.Permission) == ParentOf(need.Permission)
	})
	reads := func(verb string) bool { return verb == "get" || verb == "list" }
	readsUnknown := slices.ContainsFunc(programs, func(p *Program) bool {
		return slices.ContainsFunc(p.Unresolved, func(call needs.Unresolved) bool { return slices.ContainsFunc(call.Verbs, reads) })
	})
	return slices.ContainsFunc(without(same, granted), func(other needs.Need) bool { return !Meets(member.Rules(), other) }) ||
		slices.ContainsFunc(left, func(other needs.Need) bool { return other.Path == need.Path }) ||
		need.InHelper && readsUnknown && !slices.ContainsFunc(same, func(other needs.Need) bool { return reads(other.Verb) })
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
	return isCredible(account, member, need) && (!isKnown(account, need) || hasFallenBehind(account, member, need))
}

// isCredible is true where the copy would make the request if it ran, and nothing shows that it is refused on purpose.
func isCredible(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	reading := kube.Permission{Verb: "get", Group: need.Group, Resource: need.Resource}
	switch {
	case isMarked(account, member, need): // the next build brings it, as the audit `drift` says
		return false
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
	case isUnservedStatus(account.Survey.Repo, need): // the call would fail as not found
		return false
	case member.Install().AppliedByOperator(): // an operand's image is a hole, so its program is a guess
		return false
	case member.Install().IsExample() || len(account.Survey.Repo.Containing(isJsonnet, "verbs", "Verbs")) > 0: // its source may not be read
		return false
	case isNewPower(account, member, need), isCommentedOut(member, need), holdsOnlyByName(member, need), hasSibling(account, member):
		return false
	case need.Verb == "deletecollection" && !hasFallenBehind(account, member, need): // it has never run, and deletes all that its selector matches
		return false
	case need.Probe, need.Unregistered, need.InTable, need.MayBeForeign, need.Condition != nil && !isOn(need, wordsOf(member)):
		return false
	case !grant.Ordinary(account.Survey.Repo, reading, nil): // projects withhold credentials and streams on purpose
		return false
	case (need.Reason == needs.Apply || strings.Contains(need.Reason, "CreateOr")) && need.Verb == "create" && rbac.Names(member.Rules(), need.Permission): // the object may always exist
		return false
	case (need.InHelper || need.MayBeUncached) && rbac.Names(member.Rules(), need.Permission): // the verbs that it has may be the right ones
		return false
	}
	return true
}

// hasFallenBehind is true of the only chart of an account, where the markers give the need. A chart is made to be installed.
func hasFallenBehind(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	return member.Install().HasValues && markersGive(account, need) &&
		!account.Any(func(other *rbac.Account) bool { return other.Install().HasValues && serves(account, other, need) })
}

func markersGive(account *copies.Account, need needs.Need) bool {
	return account.Any(func(other *rbac.Account) bool { return copies.HoldsGenerated(other) && serves(account, other, need) })
}

// isNewPower is true of a sensitive write, which a project may leave to each installer. The markers
// bear it out, and so does a controller's watch of a kind that was forgotten altogether.
func isNewPower(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	held := member.RulesOf(func(h rbac.Holding) bool { return !h.Role.SinglePurpose() })
	if need.Cause == needs.Metrics || grant.Ordinary(account.Survey.Repo, need.Permission, held) || hasFallenBehind(account, member, need) {
		return false
	}
	watched, _ := usesOf(account, member, need)
	return !watched || rbac.Names(held, need.Permission) || account.Survey.Repo.ScopeOf(need.Group, need.Resource) == kube.ClusterScoped
}

// hasSibling is true where a copy of another name runs another program. The two may only share a role.
func hasSibling(account *copies.Account, member *rbac.Account) bool {
	own := RunBy(account, member)
	return len(own) > 0 && account.Any(func(other *rbac.Account) bool {
		theirs := RunBy(account, other)
		return other.Label() != member.Label() && len(theirs) > 0 && !slices.ContainsFunc(theirs, func(p *Program) bool {
			return slices.ContainsFunc(own, func(o *Program) bool { return o.Folder == p.Folder })
		})
	})
}

// isCommentedOut is true where a role's file has the resource in a comment, for users to turn on.
func isCommentedOut(member *rbac.Account, need needs.Need) bool {
	item := regexp.MustCompile(`(?m)^\s*#[\s#]*(- |resources:)[^#\n]*\b` + regexp.QuoteMeta(need.Resource) + `["',\]\s]`)
	return slices.ContainsFunc(member.Holdings, func(h rbac.Holding) bool { return item.MatchString(member.Install().Repo.Text(h.Role.Path())) })
}

// holdsOnlyByName is true where the copy keeps to named objects of the resource, and the rule would be for all.
func holdsOnlyByName(member *rbac.Account, need needs.Need) bool {
	held := slices.DeleteFunc(kube.Permissions(member.Rules()...), func(p kube.Permission) bool { return p.Target() != need.Target() })
	return len(held) > 0 && !slices.ContainsFunc(held, func(p kube.Permission) bool { return p.Name == "" })
}

func isMarked(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	return slices.ContainsFunc(copies.SourcesOf(member), func(source copies.Source) bool { return Meets(source.Rules(account.Survey.Repo.Tree), need) })
}

func holdsInOtherGroup(member *rbac.Account, need needs.Need) bool {
	return !rbac.Names(member.Rules(), need.Permission) && slices.ContainsFunc(rbac.Resources(member.Rules()), func(p kube.Permission) bool {
		return p.Resource == need.Resource && !kube.IsBuiltinGroup(p.Group)
	})
}

func isUnservedStatus(repo *install.Repo, need needs.Need) bool {
	crds := slices.DeleteFunc(slices.Clone(repo.CRDs()), func(crd install.CRD) bool { return crd.Group != need.Group || crd.Plural+"/status" != need.Resource })
	return len(crds) > 0 && !slices.ContainsFunc(crds, func(crd install.CRD) bool { return crd.HasStatus })
}

func isJsonnet(name string) bool {
	return path.Ext(name) == ".jsonnet" || path.Ext(name) == ".libsonnet"
}

// isKnown reports whether any role in the repository gives the need. It may then be an add-on, or
// the copy that lacks it one that nobody installs.
func isKnown(account *copies.Account, need needs.Need) bool {
	return slices.ContainsFunc(account.Survey.Models, func(model *rbac.Model) bool {
		return slices.ContainsFunc(model.Roles, func(role *rbac.Role) bool { return !isElection(role) && Meets(role.Rules, need) })
	})
}
