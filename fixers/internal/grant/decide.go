package grant

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A Status says what is to become of one copy.
type Status int

// The statuses. Those from Extend on need an edit.
const (
	Held       Status = iota // it has the rule where it is needed
	Optional                 // the chart has it in the Verdict's Mode
	Narrower                 // it has the rule in a narrower scope, which is the installer's choice
	Namespaced               // it is a namespaced variant, and the resource has no namespace
	AddOn                    // it only adds a role to an account that another install creates
	Bystander                // it is a test's or a manual's, and no longer a copy of the live role
	Unlisted                 // no kustomization lists its file
	CutDown                  // it is an alternative to a role, for less work
	LeftOut                  // the request makes an exception of it
	NoRole                   // none of its roles may gain the rule
	Undecided                // a template that was not rendered may give it

	Extend         // its Role gains the rule
	Rebind         // a binding is mended, so that it gives the Role
	NewClusterRole // it gains its first cluster-wide role
	NewRole        // it gains its first role
	BindBuiltin    // it is bound to the Role that Kubernetes ships for this
)

// A Verdict is the decision on one copy of the account, or on one copy of a role that nobody holds.
type Verdict struct {
	Status Status
	// Holding has no Account for a role that is decided on its own, and no Role where there is none yet.
	rbac.Holding
	Missing []kube.Permission
	// Mode is the chart's mode that has the rule, where the Verdict's own does not.
	Mode *install.Install
	// Stray is the account that a binding names in place of the right one.
	Stray *rbac.Account
}

// Edits reports whether the verdict calls for an edit.
func (v Verdict) Edits() bool { return v.Status >= Extend }

// Wide reports whether the verdict is about a cluster-wide binding.
func (v Verdict) Wide() bool { return v.Binding != nil && v.ClusterWide }

// A Decision is what each live copy of an account needs for one request.
type Decision struct {
	Request
	Account  *copies.Account
	Verdicts []Verdict
	Markers  []Marking
	// Removals are the modes of charts that take the rule away.
	Removals []*install.Install

	repo     *install.Repo
	policy   plan.Policy
	families []family
	// widens is set where the repository's config allows a cluster-wide binding for the request.
	widens bool
}

// Decide works out a request for every copy of the account.
func Decide(policy plan.Policy, account *copies.Account, request Request) *Decision {
	d := &Decision{Request: request, Account: account, repo: account.Survey.Repo, policy: policy}
	d.settleVerbs()
	d.widens = !slices.ContainsFunc(d.Required(), func(p kube.Permission) bool { return !allows(policy, p, true) })
	var addOns []*rbac.Account
	for _, a := range account.Copies {
		switch {
		case !copies.Live(a) || d.Only != nil && d.Only != a:
		case slices.Contains(d.Except, a):
			d.leaveOut(a)
		case a.Created() || !account.Any(func(o *rbac.Account) bool { return o.Created() && len(o.Holdings) > 0 }) || len(copies.Controlled(d.repo, a.Rules())) > 0:
			d.families = append(d.families, d.familyOf(a))
		case len(a.Holdings) > 0:
			addOns = append(addOns, a)
		}
	}
	for _, bundles := range []bool{false, true} { // a bundle follows its source
		for _, f := range d.families {
			if f.Install().ByOLM == bundles {
				d.decideFamily(f)
			}
		}
	}
	d.decideAddOns(addOns)
	d.keepScope()
	d.addAlternatives()
	if d.Edits() && d.Only == nil {
		d.addFollowers()
	}
	d.addMarkings()
	return d
}

// Edits reports whether any copy needs an edit.
func (d *Decision) Edits() bool { return slices.ContainsFunc(d.Verdicts, Verdict.Edits) }

// With returns the verdicts of the given statuses.
func (d *Decision) With(statuses ...Status) []Verdict {
	return slices.DeleteFunc(slices.Clone(d.Verdicts), func(v Verdict) bool { return !slices.Contains(statuses, v.Status) })
}

// Cures reports whether an edit allows the request where it was refused.
func (d *Decision) Cures() bool {
	return slices.ContainsFunc(d.Verdicts, func(v Verdict) bool {
		return v.Edits() && v.Account != nil && (v.Status != Extend || d.Reach(v.Holding) != rbac.No)
	})
}

// Modes lists the charts' other modes in which the edits must be right too.
func (d *Decision) Modes() []*install.Install {
	var modes []*install.Install
	for _, f := range d.families {
		for _, a := range append([]*rbac.Account{f.Account}, f.alternatives...) {
			if a.Install() != a.Install().Default() {
				modes = append(modes, a.Install())
			}
		}
	}
	return modes
}

// OtherRoles lists the roles that the account holds in its charts' other modes.
func (d *Decision) OtherRoles() []*rbac.Role {
	var roles []*rbac.Role
	for _, f := range d.families {
		for _, a := range slices.Concat(f.alternatives, f.features) {
			for _, h := range a.Holdings {
				roles = append(roles, h.Role)
			}
		}
	}
	return roles
}

func (d *Decision) leaveOut(a *rbac.Account) {
	v := Verdict{Status: LeftOut, Holding: d.giver(a)}
	if len(a.Holdings) > 0 && d.GivenBy(a.Rules()) && d.Serves(a) {
		v.Status = Held
	}
	if len(a.Holdings) > 0 {
		d.Verdicts = append(d.Verdicts, v)
	}
}

func (d *Decision) decideFamily(f family) {
	own, found := d.mend(f.Account)
	if !found {
		own = d.decideDefault(f)
	}
	d.Verdicts = append(d.Verdicts, own...)
	for _, other := range f.alternatives {
		if v := d.decide(other, unmatched(other, f.Account), f); v.Status != NoRole && v.Status != NewClusterRole {
			d.Verdicts = append(d.Verdicts, v)
		}
	}
	if d.Serves(f.Account) {
		d.Removals = append(d.Removals, slices.DeleteFunc(slices.Clone(f.removals), func(mode *install.Install) bool { return d.Serves(f.In(mode)) })...)
	}
}

// decideDefault cures a chart's default mode where that can serve the request. Else it turns to the
// modes that add a role, as it does for a lock where only such a mode has a Role.
func (d *Decision) decideDefault(f family) []Verdict {
	v := d.decide(f.Account, f.Holdings, f)
	if v.Status == Held {
		return []Verdict{v}
	}
	if at := slices.IndexFunc(f.features, d.Serves); at >= 0 {
		holding := d.giver(f.features[at])
		return []Verdict{{Status: Optional, Holding: holding, Mode: f.features[at].Install()}}
	}
	reaches := v.Status == Extend && d.Reach(v.Holding) != rbac.No
	if reaches && (!d.LeaderElection || !v.ClusterWide) || v.Status == Narrower {
		return []Verdict{v}
	}
	for _, feature := range f.features {
		added := keep(unmatched(feature, f.Account), func(h rbac.Holding) bool { return !reaches || namespaced(h) })
		if other := d.decide(feature, added, f); other.Status == Extend && d.Reach(other.Holding) != rbac.No {
			if v.Status == Extend && !reaches {
				return []Verdict{other, v}
			}
			return []Verdict{other}
		}
	}
	if len(f.Holdings) > 0 {
		return []Verdict{v}
	}
	return d.firstRole(f.Account)
}

// decide weighs one account in one mode. Only a role among the holdings may gain the rule.
func (d *Decision) decide(a *rbac.Account, holdings []rbac.Holding, f family) Verdict {
	v := Verdict{Status: Held, Holding: d.giver(a)}
	if d.Serves(a) {
		return v
	}
	if d.readsAuthentication() && len(a.Holdings) > 0 && !a.Install().ByOLM {
		return Verdict{Status: BindBuiltin, Holding: rbac.Holding{Account: a}, Missing: kube.Permissions(rbac.AuthenticationRule)}
	}
	if slices.ContainsFunc(a.Holdings, func(h rbac.Holding) bool {
		return d.Reach(h) == rbac.Yes && rbac.Gives(h.Role.Rules, d.Required()[0]) == rbac.Unknown
	}) {
		v.Status = Undecided
		return v
	}
	if d.missesItsRole(a) {
		v.Status = NoRole
		return v
	}
	candidates, variant := d.candidates(holdings), d.isVariant(a)
	if variant && !d.ClusterScoped {
		candidates = keep(candidates, namespaced)
	}
	chosen, reaches := d.choose(candidates)
	if at := slices.IndexFunc(slices.Concat(f.alternatives, f.features), d.Serves); at >= 0 {
		v.Mode = slices.Concat(f.alternatives, f.features)[at].Install()
	}
	switch {
	case d.holdsNarrower(a) && !d.widens && (!reaches || d.GivenBy(chosen.Role.Rules) || chosen.ClusterWide && !d.heldWidelyBeside(a)):
		v.Status = Narrower
	case d.wantsClusterEntry(a, chosen, reaches):
		v = Verdict{Status: NewClusterRole, Holding: rbac.Holding{Account: a, Binding: &rbac.Binding{ClusterWide: true}}, Missing: d.Wanted()}
	case reaches:
		v = d.extend(chosen)
	case len(a.Holdings) == 0, !hasOwnRole(a) && d.Account.Any(hasOwnRole):
		v.Status = NoRole
	case d.ClusterScoped && variant && !slices.ContainsFunc(a.Holdings, clusterWide) && !slices.ContainsFunc(a.Unresolved, ownClusterBinding):
		v.Status = Namespaced
	case d.ClusterScoped || d.widens:
		v = Verdict{Status: NewClusterRole, Holding: rbac.Holding{Account: a, Binding: &rbac.Binding{ClusterWide: true}}, Missing: d.Wanted()}
	default:
		v.Status = NoRole
		if local, ok := d.best(d.forNamespacedInstall(a, candidates)); ok {
			v = d.extend(local)
		}
	}
	return v
}

func hasOwnRole(a *rbac.Account) bool {
	return slices.ContainsFunc(a.Holdings, func(h rbac.Holding) bool { return !h.Role.Builtin() })
}

// forNamespacedInstall returns the roles in which a namespaced install gains a rule that it lacks
// altogether. A Role cannot hold a URL, and an account whose work is cluster-wide is no such install.
func (d *Decision) forNamespacedInstall(a *rbac.Account, candidates []rbac.Holding) []rbac.Holding {
	hasNoNamespace := func(p kube.Permission) bool { return d.repo.ScopeOf(p.Group, p.Resource) == kube.ClusterScoped }
	if d.worksClusterWide(a) || slices.ContainsFunc(d.Required(), hasNoNamespace) {
		return nil
	}
	return keep(candidates, namespaced)
}

func (d *Decision) extend(h rbac.Holding) Verdict {
	held := h.Account.RulesOf(h.Within)
	if d.GivenBy(held) {
		return Verdict{Status: Narrower, Holding: h}
	}
	return Verdict{Status: Extend, Holding: h, Missing: d.Lacking(d.lackedBy(h.Account, d.Wanted()), held)}
}

// isVariant reports whether the account is a namespaced one, beside a copy or a mode that works cluster-wide.
func (d *Decision) isVariant(a *rbac.Account) bool {
	holdsItsLike := rbac.Names(a.RulesOf(clusterWide), d.Required()[0])
	if d.widens || a.Install().ByOLM || holdsItsLike || d.worksClusterWide(a) || len(keep(d.candidates(a.Holdings), namespaced)) == 0 {
		return false
	}
	return slices.ContainsFunc(d.families, func(f family) bool {
		return d.worksClusterWide(f.Account) || slices.ContainsFunc(f.alternatives, d.worksClusterWide)
	})
}

// holdsNarrower reports whether the account has the rule, and only its binding is too narrow. A
// Role's rule on a resource with no namespace gives nothing, and a lock's says nothing of other work.
func (d *Decision) holdsNarrower(a *rbac.Account) bool {
	return d.GivenBy(a.RulesOf(func(h rbac.Holding) bool {
		elsewhere := d.Scope == Cluster || d.Scope == OtherNamespace || d.Reach(h) == rbac.Unknown
		return d.Reach(h) == rbac.Yes || elsewhere && !h.Role.ForElection() && (!d.ClusterScoped || h.Role.Kind == rbac.KindClusterRole)
	}))
}

func (d *Decision) heldWidelyBeside(a *rbac.Account) bool {
	return d.Account.Any(func(other *rbac.Account) bool {
		return other.Install().Default() != a.Install().Default() && d.Serves(other)
	})
}

// wantsClusterEntry reports whether a CSV lacks the `clusterPermissions` that `make bundle` would give it.
func (d *Decision) wantsClusterEntry(a *rbac.Account, chosen rbac.Holding, reaches bool) bool {
	wide := rbac.Holding{Account: a, Binding: &rbac.Binding{ClusterWide: true}}
	return (!reaches || chosen.Role.ForElection() && !d.LeaderElection) && a.Model.Supports("AllNamespaces") && d.asInSource(wide)
}

// decideAddOns turns to the installs that only add a role, such as one for watching all
// namespaces, where no complete install has a role that could cure the failure.
func (d *Decision) decideAddOns(addOns []*rbac.Account) {
	settled := d.Cures() || len(d.With(Held, Optional)) > 0
	for _, a := range addOns {
		v := d.decide(a, a.Holdings, family{Account: a})
		if v.Status != Held && (settled || v.Status != Extend || d.Reach(v.Holding) == rbac.No) {
			v = Verdict{Status: AddOn, Holding: d.giver(a)}
		}
		d.Verdicts = append(d.Verdicts, v)
	}
}

// keepScope drops every cluster-wide edit where a copy that could hold the rule so has it in a
// namespace by choice, and none has it more widely.
func (d *Decision) keepScope() {
	byChoice := slices.ContainsFunc(d.With(Narrower), func(v Verdict) bool {
		chosen, ok := d.choose(d.candidates(v.Account.Holdings))
		return ok && chosen.ClusterWide && !d.isVariant(v.Account) && v.Account.Install() == v.Account.Install().Default()
	})
	if byChoice && len(d.With(Held)) == 0 {
		d.Verdicts = slices.DeleteFunc(d.Verdicts, Verdict.Edits)
	}
}
