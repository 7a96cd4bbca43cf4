package rbac

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// A Gain is a permission that an account has in one state and not in another.
type Gain struct {
	kube.Permission
	Holding
}

// Gains lists what the accounts of after may do, and may not in before. For losses, swap the two.
func Gains(before, after *Model) []Gain {
	var gains []Gain
	for _, account := range after.Accounts {
		gains = append(gains, account.Beyond(before.Account(account.Subject))...)
	}
	return gains
}

// Beyond lists what the account holds that the other, which may be nil, does not in the same scope.
func (a *Account) Beyond(other *Account) []Gain {
	var gains []Gain
	for _, h := range a.Holdings {
		if other != nil && slices.ContainsFunc(other.Holdings, func(o Holding) bool {
			return h.Within(o) && slices.EqualFunc(h.Role.Rules, o.Role.Rules, kube.SameRule)
		}) {
			continue
		}
		for _, p := range Uncovered(other.RulesOf(h.Within), h.Role.Rules) {
			gains = append(gains, Gain{p, h})
		}
	}
	return gains
}

// Uncovered returns what the rules give that the held ones do not.
func Uncovered(held, rules []rbacv1.PolicyRule) []kube.Permission {
	index := kube.NewIndex(held)
	return slices.DeleteFunc(kube.Permissions(slices.DeleteFunc(slices.Clone(rules), index.Holds)...), index.Gives)
}

// Shared counts the rules that stand, word for word, among the others too.
func Shared(rules, others []rbacv1.PolicyRule) int {
	return len(rules) - len(slices.DeleteFunc(slices.Clone(rules), kube.NewIndex(others).Holds))
}
