package grant

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// A Gain is a permission that an edit gives.
type Gain struct {
	kube.Permission
	// Holder is nil where the role is bound to nobody.
	Holder *rbac.Account
	// Shares is set where the Holder is another account, which holds that role too.
	Shares      *rbac.Role
	ClusterWide bool
	Sensitive   bool
}

// Gains lists all that the edits give to any account, in any install that has been read.
func (d *Decision) Gains() []Gain {
	var gains []Gain
	for _, v := range d.Verdicts {
		if !v.Edits() {
			continue
		}
		holdings := []rbac.Holding{v.Holding}
		if v.Status == Extend {
			holdings = append(holdings, d.holdingsOf(v.Role)...)
		}
		for _, a := range d.Account.Copies {
			if v.Status > Extend && a != v.Account && v.Binding != nil && v.Object != nil && a.Install().Uses(v.Object.Path) {
				holdings = append(holdings, rbac.Holding{Account: a, Binding: v.Binding})
			}
		}
		for _, h := range holdings {
			gain := Gain{Holder: h.Account, ClusterWide: h.Binding != nil && h.ClusterWide}
			if h.Account != nil && d.Account.Survey.Of(h.Account) != d.Account && !slices.ContainsFunc(d.With(Rebind), func(r Verdict) bool { return r.Stray == h.Account }) {
				gain.Shares = v.Role
			}
			before := d.heldBefore(h)
			for _, gain.Permission = range v.Missing {
				gain.Sensitive = !Ordinary(d.repo, gain.Permission, before)
				gains = append(gains, gain)
			}
		}
	}
	for _, m := range d.Markers { // the role may not be committed
		for _, p := range m.Missing {
			if !m.Undecided && !slices.ContainsFunc(gains, func(g Gain) bool { return g.Permission == p }) {
				gains = append(gains, Gain{Permission: p, ClusterWide: m.Namespace == "", Sensitive: !Ordinary(d.repo, p, nil)})
			}
		}
	}
	return gains
}

// holdingsOf lists the holdings of a role's rules, in its own install and in others that share its file.
// A chart's namespaced mode is left out of what its ClusterRole gains.
func (d *Decision) holdingsOf(role *rbac.Role) []rbac.Holding {
	models := slices.Clone(d.Account.Survey.Models)
	for _, mode := range append(d.Modes(), role.Model.Install) {
		if !slices.Contains(models, rbac.Read(mode)) {
			models = append(models, rbac.Read(mode))
		}
	}
	var holdings []rbac.Holding
	for _, model := range models {
		if !model.Install.Uses(role.Path()) && model != role.Model {
			continue
		}
		for _, a := range model.Accounts {
			holdings = append(holdings, keep(a.Holdings, func(h rbac.Holding) bool {
				return (h.Role.SameSource(role) || slices.ContainsFunc(h.Role.Feeders, role.SameSource)) && !d.staysNamespaced(h)
			})...)
		}
	}
	return holdings
}

func (d *Decision) staysNamespaced(h rbac.Holding) bool {
	return h.ClusterWide && h.Account.Install().HasValues && slices.ContainsFunc(d.Verdicts, func(v Verdict) bool {
		return v.Account == h.Account && v.Role != nil && !v.Wide() && !v.Role.SameSource(h.Role)
	})
}

// heldBefore returns what an account held in the scope of a holding before any edit of the plan.
func (d *Decision) heldBefore(h rbac.Holding) []rbacv1.PolicyRule {
	if h.Account == nil || h.Binding == nil {
		return nil
	}
	return h.Account.In(d.repo.Original().Same(h.Account.Install())).RulesOf(h.Within)
}
