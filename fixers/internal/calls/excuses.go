package calls

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// isMade reports whether a container with these words can make the request, and would suffer if
// it were refused. What a scaffold brings counts only where the install turns it on.
func isMade(need needs.Need, words []string) bool {
	switch need.Cause {
	case needs.OwnerReference:
		return false
	case needs.LeaderElection:
		return need.Condition == nil || slices.ContainsFunc(words, func(word string) bool {
			flag := strings.TrimSuffix(word, "=true")
			return strings.HasSuffix(flag, "leader-elect") || strings.HasSuffix(flag, "leader-election")
		})
	case needs.Metrics:
		return need.Condition == nil || isOn(need, words) && servesMetrics(words)
	case needs.Request, needs.Delegation:
	}
	return !need.Tolerated && !need.In(everyones)
}

func servesMetrics(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "--metrics") && !strings.HasSuffix(word, "=0") && !strings.Contains(word, "127.0.0.1")
	})
}

// everyones is what OpenShift's console-extensions-reader gives every account.
var everyones = []rbacv1.PolicyRule{{
	Verbs: []string{"get", "list", "watch"}, APIGroups: []string{"console.openshift.io"},
	Resources: []string{
		"consoleclidownloads", "consoleexternalloglinks", "consolelinks", "consolenotifications",
		"consoleplugins", "consolequickstarts", "consolesamples", "consoleyamlsamples",
	},
}}

// isOn reports whether a conditional need's switch is a flag that the words turn on, or leave on.
func isOn(need needs.Need, words []string) bool {
	return need.Condition.Flag.Name != "" && need.Condition.Flag.Allows(words)
}

// isDoubtful is true where the call may never be made, and the maintainers seem to have thought about it.
func isDoubtful(account *copies.Account, member *rbac.Account, held []rbacv1.PolicyRule, need needs.Need) bool {
	switch {
	case strings.Contains(need.Reason, "CreateOr") && (need.Verb == "update" || need.Verb == "patch"):
		need.Verb = "create" // the object may never differ
		return Meets(held, need)
	case need.Reason == needs.Apply && need.Verb == "create":
		need.Verb = "patch" // of objects that are named, and so are there already
		return Meets(held, need) && !need.In(member.Rules())
	case need.Resource == "serviceaccounts/token" && need.Object == "":
		return true // a token of any account is impersonation, which users grant by name
	case need.Condition == nil:
		return false
	}
	furtherVerb := rbac.Names(held, need.Permission) && need.Verb != "list" && need.Verb != "watch"
	return furtherVerb && !isOn(need, wordsOf(member)) || slices.ContainsFunc(otherParts(account, need), func(other *copies.Account) bool { return other.Any(isWhole) })
}

// isExcused reports whether the copy does without the need on purpose, or has no use for it.
func isExcused(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	source := account.GeneratedFrom(member)
	switch {
	case need.Cause == needs.LeaderElection:
		return false
	case need.Cause == needs.Delegation && mayEscalate(member):
		return true
	case isOutOfScope(account, member, need), mayComeFromCluster(account, member, need):
		return true
	case isOptional(account, member, need) || slices.ContainsFunc(otherParts(account, need), holding(need)):
		return true
	case source == member:
		return false // the markers speak for all of the code
	case source != nil:
		return serves(account, source, need) || isExcused(account, source, need) // the next build brings it, as the audit `drift` says
	}
	return isLeftOut(account, member, need) || slices.ContainsFunc(sharing(account, need), holding(need))
}

// isOutOfScope is true where the resource has no namespace. A namespaced install stays so.
func isOutOfScope(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	wide := slices.ContainsFunc(member.Holdings, func(h rbac.Holding) bool { return h.ClusterWide && !h.Role.SinglePurpose() })
	return !wide && account.Survey.Repo.ScopeOf(need.Group, need.Resource) == kube.ClusterScoped
}

// mayComeFromCluster is true where the copy is bound to one of Kubernetes' user-facing roles. Their
// rules differ between clusters, and cover most resources that have a namespace.
func mayComeFromCluster(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	reads := slices.Contains([]string{"get", "list", "watch"}, need.Verb) && need.Resource != "secrets"
	return kube.IsBuiltinGroup(need.Group) && account.Survey.Repo.ScopeOf(need.Group, need.Resource) == kube.Namespaced &&
		slices.ContainsFunc(member.Unresolved, func(b *rbac.Binding) bool {
			return b.RoleName == "admin" || b.RoleName == "edit" || b.RoleName == "view" && reads
		})
}

// isOptional is true where the installer chooses to grant the rule: a chart gives it only under a
// value, or a switch guards the call and only some installs give it. Markers speak for all of the
// code, so a copy that people keep is no excuse for them.
func isOptional(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	return account.Any(func(other *rbac.Account) bool {
		if !serves(account, other, need) {
			return false
		}
		return !Meets(other.Rules(), need) || need.Condition != nil && (copies.HoldsGenerated(other) || !copies.HoldsGenerated(member))
	})
}

// isLeftOut is true where people keep the copy, another has the rule, and the rule is of another
// platform's API. An example shows one use.
func isLeftOut(account *copies.Account, member *rbac.Account, need needs.Need) bool {
	if !account.Any(func(other *rbac.Account) bool { return Meets(other.RulesInAnyMode(), need) }) {
		return member.Install().IsExample() && account.Any(func(other *rbac.Account) bool { return isWhole(other) && !other.Install().IsExample() })
	}
	otherPlatform := !hasRuleOnGroup(member, need.Group) && kube.IsAddOnGroup(need.Group) && !slices.Contains(account.Survey.Repo.OwnGroups(), need.Group)
	return otherPlatform || member.Install().IsExample()
}

func hasRuleOnGroup(member *rbac.Account, group string) bool {
	return slices.ContainsFunc(rbac.Resources(member.RulesInAnyMode()), func(p kube.Permission) bool { return p.Group == group })
}

func holding(need needs.Need) func(*copies.Account) bool {
	return func(other *copies.Account) bool { return other.Holds(need.Permission) }
}

// otherParts lists the other accounts that run the same call in the same binary, which so plays several parts.
func otherParts(account *copies.Account, need needs.Need) []*copies.Account {
	return slices.DeleteFunc(sharing(account, need), func(other *copies.Account) bool {
		return !account.DistinctFrom(other) || !slices.ContainsFunc(Programs(other), func(p *Program) bool {
			return slices.ContainsFunc(Programs(account), func(own *Program) bool { return own.Folder == p.Folder })
		})
	})
}

// sharing lists the other accounts whose programs have the same call.
func sharing(account *copies.Account, need needs.Need) []*copies.Account {
	return slices.DeleteFunc(slices.Clone(account.Survey.Accounts()), func(other *copies.Account) bool {
		return other == account || !other.Bound() || !slices.ContainsFunc(Programs(other), func(p *Program) bool {
			return slices.ContainsFunc(p.Needs, func(n needs.Need) bool { return n.Place == need.Place && n.Permission == need.Permission })
		})
	})
}

func mayEscalate(a *rbac.Account) bool {
	return slices.ContainsFunc([]string{"roles", "clusterroles"}, func(resource string) bool {
		return Meets(a.Rules(), needs.Need{Permission: kube.Permission{Verb: "escalate", Group: rbacv1.GroupName, Resource: resource}})
	})
}
