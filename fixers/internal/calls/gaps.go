package calls

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// A Gap is a need that some live copies of an account do not meet.
type Gap struct {
	needs.Need
	Lacking []*rbac.Account
}

// Gaps compares the needs of each live copy with what it holds in any scope and any mode. Where a
// rule applies is the installer's choice, so only a rule that is missing altogether counts.
func Gaps(account *copies.Account) []Gap {
	var gaps []Gap
	all := Programs(account)
	if len(all) == 0 {
		return nil
	}
	for _, member := range account.Copies {
		if !isWhole(member) {
			continue
		}
		programs := programsOf(account.Survey, member)
		if len(programs) == 0 && len(all) == 1 {
			programs = all
		}
		held := kube.Unnamed(member.RulesInAnyMode())
		index := kube.NewIndex(held)
		for _, need := range Needs(programs, needs.Request, needs.LeaderElection, needs.Delegation) {
			if index.Gives(need.Permission) || Meets(held, need) || isDoubtful(held, need) || isExcused(account, member, need) {
				continue
			}
			at := slices.IndexFunc(gaps, func(g Gap) bool { return g.Permission == need.Permission })
			if at < 0 {
				at, gaps = len(gaps), append(gaps, Gap{Need: need})
			}
			gaps[at].Lacking = append(gaps[at].Lacking, member)
		}
	}
	return gaps
}

// isWhole is true of a live copy that is meant to hold all that its program needs. One piece of an
// install is not, and nor is one that relies on a role from elsewhere.
func isWhole(a *rbac.Account) bool {
	general := slices.ContainsFunc(a.Holdings, func(h rbac.Holding) bool { return !h.Role.SinglePurpose() && !h.Role.Builtin() })
	aggregates := slices.ContainsFunc(a.Holdings, func(h rbac.Holding) bool { return h.Role.Aggregated && len(h.Role.Feeders) == 0 })
	if a.Install().Standing != install.Live || !a.Created() {
		return false
	}
	return copies.HoldsGenerated(a) || general && !aggregates && len(a.Unresolved) == 0
}

// Meets reports whether the rules may serve the need. A rule with resourceNames is taken to name
// the right objects, since a program's names are seldom constants.
func Meets(held []rbacv1.PolicyRule, need needs.Need) bool {
	return rbac.Gives(kube.Unnamed(held), need.Permission) != rbac.No
}

// isDoubtful is true of a further verb on a resource that the maintainers have thought about, where
// the call may never be made: a switch guards it, or it is the update of an object that may never differ.
func isDoubtful(held []rbacv1.PolicyRule, need needs.Need) bool {
	onlyOnChange := strings.Contains(need.Reason, "CreateOr") && (need.Verb == "update" || need.Verb == "patch")
	if onlyOnChange {
		need.Verb = "create"
		return Meets(held, need)
	}
	return need.Condition != nil && rbac.Names(held, need.Permission) && !slices.Contains([]string{"list", "watch"}, need.Verb)
}

// isExcused reports whether the copy does without the need on purpose, or has no use for it.
func isExcused(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	repo, source := account.Survey.Repo, account.GeneratedFrom(member)
	wide := slices.ContainsFunc(member.Holdings, func(h rbac.Holding) bool { return h.ClusterWide && !h.Role.SinglePurpose() })
	switch {
	case need.Cause == needs.LeaderElection:
		return need.Condition != nil && !elects(member)
	case need.Cause == needs.Delegation && mayEscalate(member):
		return true
	case !wide && repo.ScopeOf(need.Group, need.Resource) == kube.ClusterScoped:
		return true // a namespaced install stays so
	case source == member:
		return false // the markers speak for all of the code
	case source != nil:
		return Meets(source.Rules(), need) || isExcused(account, source, need) // the next build brings it, as the audit `drift` says
	}
	return isLeftOut(account, member, need) || isAnothers(account, need)
}

// isLeftOut is true where people keep the copy, another has the rule, and the rule is a feature's:
// a switch or a chart's value guards it, or it is of another platform's API. An example shows one use.
func isLeftOut(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	if !account.Any(func(other *rbac.Account) bool { return Meets(other.RulesInAnyMode(), need) }) {
		return member.Install().IsExample() && account.Any(func(other *rbac.Account) bool { return isWhole(other) && !other.Install().IsExample() })
	}
	optional := account.Any(func(other *rbac.Account) bool {
		return Meets(other.RulesInAnyMode(), need) && !Meets(other.Rules(), need)
	})
	inGroup := slices.ContainsFunc(rbac.Resources(member.RulesInAnyMode()), func(p kube.Permission) bool { return p.Group == need.Group })
	otherPlatform := !inGroup && kube.IsAddOnGroup(need.Group) && !slices.Contains(account.Survey.Repo.OwnGroups(), need.Group)
	return need.Condition != nil || optional || otherPlatform || member.Install().IsExample()
}

// isAnothers is true where another account runs the same call and holds its rule: one binary plays several parts.
func isAnothers(account *copies.Account, need needs.Need) bool {
	return slices.ContainsFunc(account.Survey.Accounts(), func(other *copies.Account) bool {
		return other != account && other.Holds(need.Permission) && slices.ContainsFunc(Programs(other), func(p *Program) bool {
			return slices.ContainsFunc(p.Needs, func(n needs.Need) bool { return n.Place == need.Place && n.Permission == need.Permission })
		})
	})
}

func mayEscalate(a *rbac.Account) bool {
	return slices.ContainsFunc([]string{"roles", "clusterroles"}, func(resource string) bool {
		return Meets(a.Rules(), needs.Need{Permission: kube.Permission{Verb: "escalate", Group: rbacv1.GroupName, Resource: resource}})
	})
}

// elects reports whether a container's flags turn leader election on.
func elects(a *rbac.Account) bool {
	for _, workload := range a.Workloads {
		for _, container := range install.Containers(workload.Template) {
			for _, word := range append(container.Get("command").Strings(), container.Get("args").Strings()...) {
				if flag := strings.TrimSuffix(word, "=true"); strings.HasSuffix(flag, "leader-elect") || strings.HasSuffix(flag, "leader-election") {
					return true
				}
			}
		}
	}
	return false
}

// Unused lists what the account holds and no call was seen to need. The analysis does not see
// what libraries or unresolved calls ask for, so it is no list of what may be removed.
func Unused(account *copies.Account) []kube.Permission {
	var needed []rbacv1.PolicyRule
	for _, need := range Needs(Programs(account), needs.Request, needs.LeaderElection, needs.Delegation, needs.OwnerReference) {
		need.Name = ""
		needed = append(needed, need.Rule())
	}
	var unused []kube.Permission
	seen := map[kube.Permission]bool{}
	for _, member := range account.Copies {
		if !copies.Live(member) {
			continue
		}
		for _, p := range rbac.Uncovered(needed, member.RulesOf(func(h rbac.Holding) bool { return !h.Role.Builtin() })) {
			inUse := strings.Contains(p.Verb+p.Group+p.Resource, "*") && slices.ContainsFunc(kube.Permissions(needed...), func(n kube.Permission) bool {
				return n.In([]rbacv1.PolicyRule{p.Rule()})
			})
			if !seen[p] && !inUse {
				seen[p], unused = true, append(unused, p)
			}
		}
	}
	return unused
}
