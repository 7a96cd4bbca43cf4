package rbac

import (
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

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
		for _, p := range Uncovered(other.RulesOf(h.Within), h.Role.Rules) {
			gains = append(gains, Gain{p, h})
		}
	}
	return gains
}

// Uncovered returns what the rules give that the held ones do not.
func Uncovered(held, rules []rbacv1.PolicyRule) []kube.Permission {
	known := map[string]bool{}
	for _, rule := range held {
		known[rule.String()] = true
	}
	_, uncovered := validation.Covers(held, slices.DeleteFunc(slices.Clone(rules), func(r rbacv1.PolicyRule) bool { return known[r.String()] }))
	return kube.Permissions(uncovered...)
}

// Shared counts the rules that stand, word for word, among the others too.
func Shared(rules, others []rbacv1.PolicyRule) int {
	count := 0
	for _, rule := range rules {
		if slices.ContainsFunc(others, func(other rbacv1.PolicyRule) bool { return reflect.DeepEqual(rule, other) }) {
			count++
		}
	}
	return count
}
