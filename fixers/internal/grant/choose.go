package grant

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// ClusterScopedSuffix ends the name of a role that was added for resources with no namespace.
// It never gains others, so the install stays namespaced.
const ClusterScopedSuffix = "-cluster-scoped"

// editable rules out the cluster's own roles, and those that users hold too. A `system:` role is
// the repository's own only where it is defined here and named after the account.
func (d *Decision) editable(role *rbac.Role, a *rbac.Account) bool {
	own, system := strings.CutPrefix(role.Name, "system:")
	named := strings.HasPrefix(own+":", a.WrittenName+":") || strings.HasPrefix(own+":", a.Name+":") || strings.Contains(own, names.Release)
	return !role.Builtin() && !role.Public && !role.Aggregated && (!system || named) && !d.Account.Survey.Lent(role) &&
		(role.Object == nil || role.Object.Node().Get("metadata", "labels", "kubernetes.io/bootstrapping") == nil)
}

// candidates lists those of the holdings that may be extended, an aggregated role as its feeders.
func (d *Decision) candidates(holdings []rbac.Holding) []rbac.Holding {
	lasting := slices.ContainsFunc(holdings, func(h rbac.Holding) bool { return !h.Role.IsHook() })
	var fitting, lastResorts []rbac.Holding
	for _, h := range holdings {
		for _, h.Role = range append([]*rbac.Role{h.Role}, h.Role.Feeders...) {
			switch {
			case !d.editable(h.Role, h.Account) || lasting && h.Role.IsHook():
			case d.fits(h):
				fitting = append(fitting, h)
			case d.Scope == OwnNamespace && rbac.Names(h.Role.Rules, d.Required()[0]):
				lastResorts = append(lastResorts, h)
			}
		}
	}
	if len(fitting) == 0 {
		return lastResorts
	}
	return fitting
}

// fits reports whether the request is within the purpose of the holding's role.
func (d *Decision) fits(h rbac.Holding) bool {
	switch {
	case strings.HasSuffix(h.Role.Name, ClusterScopedSuffix):
		return d.ClusterScoped || d.widens
	case h.Role.ForElection():
		return d.LeaderElection || len(h.Account.Holdings) == 1 && !h.Role.NamedForElection()
	case h.Role.SinglePurpose():
		return rbac.Names(h.Role.Rules, d.Required()[0])
	}
	return true
}

func keep(holdings []rbac.Holding, test func(rbac.Holding) bool) []rbac.Holding {
	return slices.DeleteFunc(slices.Clone(holdings), func(h rbac.Holding) bool { return !test(h) })
}

func namespaced(h rbac.Holding) bool { return !h.ClusterWide }

// mainHolding returns the one with the most resources.
func mainHolding(holdings []rbac.Holding) rbac.Holding {
	return slices.MaxFunc(holdings, func(a, b rbac.Holding) int { return breadth(a.Role) - breadth(b.Role) })
}

func breadth(role *rbac.Role) int { return len(rbac.Resources(role.Rules)) }

// coversResources reports whether a role names every resource that the other does.
func coversResources(role, other *rbac.Role) bool {
	own := rbac.Resources(role.Rules)
	return breadth(other) > 0 && !slices.ContainsFunc(rbac.Resources(other.Rules), func(p kube.Permission) bool { return !slices.Contains(own, p) })
}

// choose picks the candidate that should gain the rule, among those that cure the failure. A role
// whose reach is the installer's choice serves where it is the main one, or the only one.
func (d *Decision) choose(candidates []rbac.Holding) (rbac.Holding, bool) {
	candidates = d.writers(candidates)
	sure := keep(candidates, func(h rbac.Holding) bool { return d.Reach(h) == rbac.Yes })
	open := keep(candidates, func(h rbac.Holding) bool { return d.Reach(h) == rbac.Unknown && !d.ClusterScoped })
	if len(sure) == 0 || d.Scope == OtherNamespace && slices.Contains(open, mainHolding(candidates)) && !slices.ContainsFunc(sure, d.asInSource) {
		return d.best(open)
	}
	return d.best(sure)
}

// writers narrows the holdings for a write that nothing else places: the project has chosen in which
// roles that resource is written. Where none writes it, all are kept.
func (r Request) writers(holdings []rbac.Holding) []rbac.Holding {
	wanted := r.Required()
	isPlaced := r.Scope != Alongside || r.ClusterScoped || r.Anchor != kube.Permission{}
	if isPlaced || slices.ContainsFunc(wanted, func(p kube.Permission) bool { return slices.Contains(readVerbs, p.Verb) }) {
		return holdings
	}
	writing := keep(holdings, func(h rbac.Holding) bool {
		return slices.ContainsFunc(writeVerbs, func(verb string) bool {
			return kube.Permission{Verb: verb, Group: wanted[0].Group, Resource: wanted[0].Resource}.In(h.Role.Rules)
		})
	})
	if len(writing) == 0 {
		return holdings
	}
	return writing
}

// asInSource reports whether a CSV's entry is the one in which `make bundle` would put the rule.
func (d *Decision) asInSource(h rbac.Holding) bool {
	fromSource := slices.DeleteFunc(slices.Clone(d.Verdicts), func(v Verdict) bool {
		return v.Role == nil || v.Account == nil || !v.Account.Install().Overlays || v.Status != Extend && v.Status != Held
	})
	return h.Account.Install().ByOLM && len(fromSource) > 0 && h.ClusterWide == slices.ContainsFunc(fromSource, func(v Verdict) bool { return v.ClusterWide })
}

// best picks the narrowest of the holdings whose purpose fits: it holds the permission's like or
// the repository's own kinds, or the markers generate it.
func (d *Decision) best(holdings []rbac.Holding) (rbac.Holding, bool) {
	if len(holdings) == 0 {
		return rbac.Holding{}, false
	}
	wanted := d.Required()[0]
	holdings = slices.Clone(holdings)
	slices.SortStableFunc(holdings, func(a, b rbac.Holding) int { return breadth(b.Role) - breadth(a.Role) })
	return copies.Best(holdings, func(h rbac.Holding) []bool {
		rules := h.Role.Rules
		_, generated := copies.SourceOf(h.Role)
		anchored := d.Scope == Alongside && d.Anchor.Verb != "" && d.Anchor.In(rules)
		inGroup := slices.ContainsFunc(rbac.Resources(rules), func(p kube.Permission) bool { return p.Group == wanted.Group })
		return []bool{
			d.LeaderElection && namespaced(h), d.LeaderElection && h.Role.ForElection(),
			anchored && h.ClusterWide, anchored,
			d.Scope == Cluster && h.ClusterWide,
			d.asInSource(h),
			inGroup || generated || len(copies.Controlled(d.repo, rules)) > 0,
			d.Scope != Alongside && namespaced(h),
			len(h.Role.Holders) == 1,
			generated,
			rbac.Names(rules, wanted),
			inGroup && wanted.Group != "",
		}
	}), true
}

// giver returns the holding that shows best that the account has the rule, or else its main one.
func (d *Decision) giver(a *rbac.Account) rbac.Holding {
	if len(a.Holdings) == 0 {
		return rbac.Holding{Account: a}
	}
	var all []rbac.Holding
	for _, h := range a.Holdings {
		for _, h.Role = range append(slices.Clone(h.Role.Feeders), h.Role) {
			all = append(all, h)
		}
	}
	main := mainHolding(a.Holdings)
	return copies.Best(all, func(h rbac.Holding) []bool {
		gives := len(d.Lacking(d.Required()[:1], h.Role.Rules)) == 0
		return []bool{gives, gives && d.Reach(h) == rbac.Yes, gives && !h.Role.ForElection(), !gives && h == main}
	})
}

// worksClusterWide reports whether the account does its ordinary work in every namespace, where a
// namespaced install binds cluster-wide only what has no namespace.
func (d *Decision) worksClusterWide(a *rbac.Account) bool {
	wide := a.RulesOf(func(h rbac.Holding) bool { return h.ClusterWide && !h.Role.SinglePurpose() })
	if len(copies.Controlled(d.repo, a.RulesOf(namespaced))) > 0 && len(copies.Controlled(d.repo, wide)) == 0 {
		return false
	}
	return slices.ContainsFunc(rbac.Resources(wide), func(p kube.Permission) bool { return d.repo.ScopeOf(p.Group, p.Resource) != kube.ClusterScoped })
}
