package grant

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// mend finds the faults that are a binding's: it names another account, or a role that is not there.
func (d *Decision) mend(a *rbac.Account) ([]Verdict, bool) {
	general := func(h rbac.Holding) bool { return !h.Role.SinglePurpose() }
	if d.Only != nil || d.Serves(a) || a.Name == "default" || len(a.Workloads) == 0 && !a.Declared {
		return nil, false
	}
	var verdicts []Verdict
	var holdings []rbac.Holding
	if stray := d.strayOf(a); stray != nil && !slices.ContainsFunc(a.Holdings, general) {
		for _, h := range keep(stray.Holdings, func(h rbac.Holding) bool { return h.Object != nil }) {
			h.Account = a
			holdings, verdicts = append(holdings, h), append(verdicts, Verdict{Status: Rebind, Holding: h, Stray: stray})
		}
	} else if h, ok := d.danglingOf(a); ok {
		holdings, verdicts = []rbac.Holding{h}, []Verdict{{Status: Rebind, Holding: h}}
	}
	for n, v := range verdicts {
		verdicts[n].Missing = rbac.Uncovered(a.RulesOf(func(o rbac.Holding) bool { return o.ClusterWide || !v.ClusterWide }), v.Role.Rules)
	}
	reaching := keep(holdings, func(h rbac.Holding) bool { return d.Reach(h) == rbac.Yes })
	if slices.ContainsFunc(reaching, func(h rbac.Holding) bool { return d.GivenBy(h.Role.Rules) }) {
		return verdicts, true
	}
	if _, curable := d.choose(d.candidates(a.Holdings)); curable {
		return nil, false
	}
	// The role lacks the rule too. Only one that is just what its markers give is sure to be the account's.
	chosen, ok := d.best(keep(d.candidates(reaching), general))
	if !ok || verdicts[0].Stray != nil || !d.isCurrent(chosen.Role) {
		return nil, false
	}
	return append(verdicts, Verdict{Status: Extend, Holding: chosen, Missing: d.Lacking(d.Wanted(), chosen.Role.Rules)}), true
}

func (d *Decision) isCurrent(role *rbac.Role) bool {
	source, generated := copies.SourceOf(role)
	return generated && len(rbac.Uncovered(source.Rules(d.repo.Tree), role.Rules)) == 0
}

// strayOf returns the one account that bindings name, that nothing creates or runs as, and that
// can only have been meant for this one: its own name in another namespace, or in its own
// `default` or a name that no install creates.
func (d *Decision) strayOf(a *rbac.Account) *rbac.Account {
	if len(a.Workloads) == 0 {
		return nil
	}
	strays := slices.DeleteFunc(slices.Clone(a.Model.Accounts), func(other *rbac.Account) bool {
		beside := other.Namespace == a.Namespace || other.Namespace == rbac.Chosen || a.Namespace == rbac.Chosen
		unknown := other.Name == "default" || !slices.ContainsFunc(d.Account.Survey.Accounts(), func(known *copies.Account) bool {
			return known.Any(func(o *rbac.Account) bool {
				return o.Created() && (o.Label() == other.Label() || o.WrittenName == other.WrittenName)
			})
		})
		return other.Created() || len(other.Holdings) == 0 || other.Name != a.Name && (!beside || !unknown)
	})
	unbound := slices.DeleteFunc(slices.Clone(a.Model.Accounts), func(other *rbac.Account) bool { return len(other.Workloads) == 0 || len(other.Holdings) > 0 })
	if len(strays) != 1 || len(unbound) > 1 {
		return nil
	}
	return strays[0]
}

// danglingOf pairs the account's one binding of a missing role with the install's one role that
// nobody holds, where that has the rule or is generated from the markers.
func (d *Decision) danglingOf(a *rbac.Account) (rbac.Holding, bool) {
	var pairs []rbac.Holding
	for _, b := range d.Dangling(a) {
		for _, role := range a.Model.Roles {
			if role.Kind != b.RoleKind || len(role.Holders) > 0 || role.Public || role.Aggregated {
				continue
			}
			_, generated := copies.SourceOf(role)
			renamed := strings.HasSuffix(role.Name, b.RoleName) || strings.HasSuffix(b.RoleName, role.WrittenName)
			if generated || d.GivenBy(role.Rules) && (renamed || len(copies.Controlled(d.repo, role.Rules)) > 0 || len(a.Model.Roles) == 1) {
				pairs = append(pairs, rbac.Holding{Account: a, Role: role, Binding: b})
			}
		}
	}
	if len(pairs) != 1 {
		return rbac.Holding{}, false
	}
	return pairs[0], true
}

// Dangling lists the account's bindings to roles that neither its install nor a cluster has.
func (d *Decision) Dangling(a *rbac.Account) []*rbac.Binding {
	return slices.DeleteFunc(slices.Clone(a.Unresolved), func(b *rbac.Binding) bool {
		builtin := strings.HasPrefix(b.RoleName, "system:") || slices.Contains([]string{"view", "edit", "admin"}, b.RoleName)
		inAnotherFolder := a.Install().Loose && slices.ContainsFunc(d.Account.Survey.Models, func(m *rbac.Model) bool {
			return m.Install.Loose && slices.ContainsFunc(m.Roles, func(role *rbac.Role) bool { return role.Name == b.RoleName })
		})
		return builtin || inAnotherFolder || b.Object == nil
	})
}

// missesItsRole reports whether a binding dangles that in another copy gives the rule. No other role should then gain it.
func (d *Decision) missesItsRole(a *rbac.Account) bool {
	return slices.ContainsFunc(d.Dangling(a), func(b *rbac.Binding) bool {
		return d.Account.Any(func(other *rbac.Account) bool {
			return d.GivenBy(other.RulesOf(func(h rbac.Holding) bool { return h.Role.WrittenName == b.RoleName || h.Role.Name == b.RoleName }))
		})
	})
}

// ownClusterBinding reports whether a binding names a ClusterRole that only its own release could define.
func ownClusterBinding(b *rbac.Binding) bool {
	return b.ClusterWide && strings.Contains(b.RoleName, names.Release)
}

// OwedRole returns the account's binding of a ClusterRole that its chart forgot to define, or nil.
func OwedRole(a *rbac.Account) *rbac.Binding {
	if at := slices.IndexFunc(a.Unresolved, ownClusterBinding); at >= 0 {
		return a.Unresolved[at]
	}
	return nil
}

// firstRole deals with an account that has no role. Where no copy has one, it may gain a Role in its own namespace.
func (d *Decision) firstRole(a *rbac.Account) []Verdict {
	v := Verdict{Status: NoRole, Holding: rbac.Holding{Account: a}}
	switch {
	case d.Account.Bound() && (len(a.Workloads) == 0 || a.Install().Loose || len(a.Model.Bindings) == 0):
		return nil // it is one piece of an install
	case d.Account.Bound() || a.Object == nil || len(a.Unresolved) > 0 || a.Name == "default":
	case d.ClusterScoped || d.widens:
		v.Status, v.Binding, v.Missing = NewClusterRole, &rbac.Binding{ClusterWide: true}, d.Wanted()
	case d.Scope == OwnNamespace:
		v.Status, v.Missing = NewRole, d.Wanted()
	}
	return []Verdict{v}
}

// readsAuthentication reports whether the request is the one for which Kubernetes ships a Role.
func (d *Decision) readsAuthentication() bool {
	return d.Namespace == "kube-system" && slices.Equal(d.Objects, rbac.AuthenticationRule.ResourceNames) &&
		!slices.ContainsFunc(d.Required(), func(p kube.Permission) bool { return p.Target() != "configmaps" || !slices.Contains(readVerbs, p.Verb) })
}
