package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A row is one permission, or one role with unknown rules, that one copy of an account gains or loses.
type row struct {
	kube.Permission
	account, install, role string
	scope                  plan.Scope
	namespace              string
	lost, sensitive        bool
}

// rowsOf lists what a copy holds beyond another, which may be nil.
func rowsOf(member, other *rbac.Account) []row {
	repo := member.Install().Repo
	var rows []row
	for _, gain := range member.Beyond(other) {
		if !gain.ClusterWide && gain.In(member.RulesOf(func(h rbac.Holding) bool { return h.ClusterWide })) {
			continue // it has that everywhere
		}
		r := rowAt(gain.Holding)
		r.Permission, r.sensitive = gain.Permission, !grant.Ordinary(repo, gain.Permission, other.RulesOf(gain.Within))
		rows = append(rows, r)
	}
	for _, binding := range member.Unresolved {
		holding := rbac.Holding{Account: member, Binding: binding}
		if other == nil || !slices.ContainsFunc(other.Unresolved, func(b *rbac.Binding) bool {
			return b.RoleName == binding.RoleName && holding.Within(rbac.Holding{Account: other, Binding: b})
		}) {
			r := rowAt(holding)
			r.role, r.sensitive = member.Install().Label(binding.RoleName), true
			rows = append(rows, r)
		}
	}
	for _, p := range optional(member, other) {
		rows = append(rows, row{Permission: p, install: member.Install().Path, scope: plan.Optional, sensitive: !grant.Ordinary(repo, p, nil)})
	}
	return rows
}

func rowAt(h rbac.Holding) row {
	r := row{install: h.Account.Install().Path, scope: plan.InNamespace}
	if h.ClusterWide {
		r.scope = plan.ClusterWide
	} else if !h.AtHome() {
		r.namespace = h.Account.Install().Label(h.Namespace)
	}
	return r
}

// optional lists the rules that a chart has newly written into the files of an account's roles,
// and that no role has with the default values.
func optional(member, other *rbac.Account) []kube.Permission {
	if !member.Install().HasValues {
		return nil
	}
	known := member.Rules()
	if other != nil {
		known = other.RulesInAnyMode()
	}
	for _, role := range member.Model.Roles {
		known = append(known, role.Rules...)
	}
	// The rules of a file that no account's role comes from are put down to the chart's first account.
	var found []kube.Permission
	for _, list := range rbac.WrittenLists(member.Install()) {
		holders := slices.DeleteFunc(slices.Clone(member.Model.Accounts), func(a *rbac.Account) bool {
			return !slices.ContainsFunc(a.Holdings, func(h rbac.Holding) bool { return h.Role.Path() == list.Doc().Path() })
		})
		if slices.Contains(holders, member) || len(holders) == 0 && member == member.Model.Accounts[0] {
			found = append(found, rbac.Uncovered(known, rbac.ReadRules(list))...)
		}
	}
	return slices.DeleteFunc(found, func(p kube.Permission) bool { return strings.Contains(p.Verb+p.Group+p.Resource+p.Name, "{{") })
}

// tabulate joins the copies that agree on a permission, and then the verbs that agree on their copies.
func tabulate(rows []row) []plan.Difference {
	var distinct []row
	installs, sensitive := map[row][]string{}, map[row]bool{}
	for _, r := range rows {
		key := r
		key.install, key.sensitive = "", false
		if installs[key] == nil {
			distinct = append(distinct, key)
		}
		installs[key] = append(installs[key], r.install)
		sensitive[key] = sensitive[key] || r.sensitive
	}
	var table []plan.Difference
	places := map[string]int{}
	for _, r := range distinct {
		d := plan.Difference{
			Account: r.account, Lost: r.lost, Group: r.Group, Resource: r.Resource, Role: r.role, Scope: r.scope, Namespace: r.namespace,
			Sensitive: sensitive[r] && !r.lost, Wildcard: strings.Contains(r.Verb+r.Group+r.Resource, "*") && !r.lost,
			Installs: slices.Compact(slices.Sorted(slices.Values(installs[r]))),
		}
		if r.Name != "" {
			d.Names = []string{r.Name}
		}
		key := fmt.Sprintf("%#v", d)
		if _, seen := places[key]; !seen {
			places[key], table = len(table), append(table, d)
		}
		if r.Verb != "" {
			table[places[key]].Verbs = append(table[places[key]].Verbs, r.Verb)
		}
	}
	for _, d := range table {
		slices.SortStableFunc(d.Verbs, func(a, b string) int { return slices.Index(kube.Verbs, a) - slices.Index(kube.Verbs, b) })
	}
	slices.SortStableFunc(table, func(a, b plan.Difference) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Account, b.Account), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	return table
}

func rank(d plan.Difference) int {
	return slices.Index([]bool{d.Wildcard, d.Sensitive, !d.Lost, true}, true)
}
