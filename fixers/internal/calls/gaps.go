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
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Gap is a need that some live copies of an account do not meet.
type Gap struct {
	needs.Need
	Lacking []*rbac.Account
}

// Gaps compares the needs of each live copy with what it holds in any scope and any mode. Where a
// rule applies is the installer's choice, unless only a leader-election Role has it.
func Gaps(account *copies.Account) []Gap {
	return gapsOf(account, func(_ *rbac.Account, unmet []needs.Need) []needs.Need { return unmet })
}

func gapsOf(account *copies.Account, keep func(*rbac.Account, []needs.Need) []needs.Need) []Gap {
	var gaps []Gap
	for _, member := range account.Copies {
		for _, need := range keep(member, unmet(account, member)) {
			gaps = withLacking(gaps, need, member)
		}
	}
	return gaps
}

func withLacking(gaps []Gap, need needs.Need, member *rbac.Account) []Gap {
	at := slices.IndexFunc(gaps, func(g Gap) bool { return g.Permission == need.Permission })
	if at < 0 {
		at, gaps = len(gaps), append(gaps, Gap{Need: need})
	}
	if !slices.Contains(gaps[at].Lacking, member) {
		gaps[at].Lacking = append(gaps[at].Lacking, member)
	}
	return gaps
}

// unmet lists the needs that one copy lacks with no excuse.
func unmet(account *copies.Account, member *rbac.Account) []needs.Need {
	isCurrent := func(a *rbac.Account) bool { return isWhole(a) && !a.Install().Pinned }
	if len(Programs(account)) == 0 {
		return nil
	}
	source := account.GeneratedFrom(member)
	follows := source != nil && isCurrent(source) && member.Install().Standing == install.Live && !member.Install().Pinned
	if !follows && (!isWhole(member) || !isCurrent(member) && account.Any(isCurrent)) {
		return nil
	}
	held := kube.Unnamed(ownInAnyMode(account, member))
	return slices.DeleteFunc(refused(account, member, func(needs.Need) bool { return true }), func(need needs.Need) bool {
		return isDoubtful(account, member, held, need) || isExcused(account, member, need)
	})
}

// refused lists the needs that count, that the copy's containers can make, and that it meets in no mode.
func refused(account *copies.Account, member *rbac.Account, counts func(needs.Need) bool) []needs.Need {
	index, words := kube.NewIndex(kube.Unnamed(ownInAnyMode(account, member))), wordsOf(member)
	lacked := needsWhere(LikelyRunBy(account, member), func(need needs.Need) bool {
		return counts(need) && (!index.Gives(need.Permission) || OnlyElectionGives(account, member, need)) && isMade(need, words)
	})
	return slices.DeleteFunc(lacked, func(need needs.Need) bool { return serves(account, member, need) })
}

// ParentOf returns a permission's resource, with no verb, name or subresource.
func ParentOf(p kube.Permission) kube.Permission {
	if p.IsURL() {
		return kube.Permission{Resource: p.Resource}
	}
	parent, _, _ := strings.Cut(p.Resource, "/")
	return kube.Permission{Group: p.Group, Resource: parent}
}

// isWhole is true of a live copy that is meant to hold all that its program needs. One piece of an
// install is not, and nor is one that relies on a role from elsewhere.
func isWhole(a *rbac.Account) bool {
	general := slices.ContainsFunc(a.Holdings, func(h rbac.Holding) bool { return !h.Role.SinglePurpose() && !h.Role.Builtin() })
	unread := slices.ContainsFunc(a.Holdings, func(h rbac.Holding) bool { return h.Role.Aggregated && len(h.Role.Feeders) == 0 || h.Role.Computed() })
	if a.Install().Standing != install.Live || !a.Created() {
		return false
	}
	return copies.HoldsGenerated(a) || general && !unread && len(a.Unresolved) == 0
}

// ownInAnyMode returns what a copy holds, and in a chart every other rule but those in other accounts' roles.
func ownInAnyMode(account *copies.Account, member *rbac.Account) []rbacv1.PolicyRule {
	return ownRules(account, member, func(*rbac.Role) bool { return true })
}

func ownRules(account *copies.Account, member *rbac.Account, counts func(*rbac.Role) bool) []rbacv1.PolicyRule {
	rules, chart := member.RulesOf(func(h rbac.Holding) bool { return counts(h.Role) }), member.Install().Default()
	if !chart.HasValues {
		return rules
	}
	ours := map[*yamldoc.Doc]bool{}
	for _, model := range account.Survey.Models {
		for _, role := range model.Roles {
			if model.Install.Default() != chart || len(role.Holders) == 0 {
				continue
			}
			for _, source := range role.Sources() {
				ours[source.Doc()] = ours[source.Doc()] || counts(role) && slices.ContainsFunc(role.Holders, func(a *rbac.Account) bool { return a.Subject == member.Subject })
			}
		}
	}
	for _, list := range member.Model.BindableLists() {
		if own, held := ours[list.Doc()]; own || !held {
			rules = append(rules, rbac.ReadRules(list)...)
		}
	}
	return rules
}

// serves reports whether the copy meets the need in some mode.
func serves(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	return Meets(ownInAnyMode(account, member), need) && !OnlyElectionGives(account, member, need)
}

// OnlyElectionGives is true where the copy works in all namespaces, and has the need only in its
// own, by the Role that a scaffold writes for leader election.
func OnlyElectionGives(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	return need.InAnyNamespace && Meets(member.RulesOf(func(h rbac.Holding) bool { return isElection(h.Role) }), need) &&
		len(copies.Controlled(account.Survey.Repo, member.RulesOf(func(h rbac.Holding) bool { return h.ClusterWide }))) > 0 &&
		!Meets(ownRules(account, member, func(role *rbac.Role) bool { return !isElection(role) }), need)
}

func isElection(role *rbac.Role) bool { return role.Kind == rbac.KindRole && role.ForElection() }

// Meets reports whether the rules may serve the need. A rule with resourceNames is taken to name
// the right objects, since a program's names are seldom constants.
func Meets(held []rbacv1.PolicyRule, need needs.Need) bool {
	return rbac.Gives(kube.Unnamed(held), need.Permission) != rbac.No
}

// Unused lists what the account holds and no call was seen to need. The analysis does not see
// what libraries or unresolved calls ask for, so it is no list of what may be removed.
func Unused(account *copies.Account) []kube.Permission {
	var needed []rbacv1.PolicyRule
	for _, need := range Needs(Programs(account), needs.Request, needs.LeaderElection, needs.Delegation, needs.Metrics, needs.OwnerReference) {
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
