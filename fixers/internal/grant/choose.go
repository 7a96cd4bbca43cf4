package grant

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

const allNamespaces = "AllNamespaces"

// reaches reports whether a holding applies where the request was refused. OLM promotes a CSV's
// `permissions` in AllNamespaces mode, but the CSV must serve its other modes too.
func (r Request) reaches(h access.Holding) bool {
	modes := h.Role.Model.Modes
	switch {
	case h.ClusterWide:
		return true
	case h.Role.Kind == access.KindCSVPermissions && len(modes) == 1 && modes[0] == allNamespaces:
		return true
	case r.Scope == Cluster || r.Scope == Alongside && (r.ClusterScoped || r.Anchor.In(h.Account.ClusterRules())):
		return false
	case r.Scope == OtherNamespace:
		chosenByValues := h.Role.Model.Install.Kind == install.Chart && h.Elsewhere != "" && !strings.HasPrefix(h.Elsewhere, "kube-")
		return h.Elsewhere == r.Namespace || chosenByValues
	}
	return h.Elsewhere == "" || h.Elsewhere == r.Namespace || r.Scope == Alongside
}

// in reports whether the rules give the permission, at least for the refused object.
func (r Request) in(p kube.Permission, rules []rbacv1.PolicyRule) bool {
	if p.Name != "" || !takesName(p.Verb) || len(r.Objects) == 0 {
		return p.In(rules)
	}
	return !slices.ContainsFunc(r.Objects, func(name string) bool {
		p.Name = name
		return !p.In(rules)
	})
}

// takesName reports whether a rule with resourceNames can allow the verb.
func takesName(verb string) bool {
	return !slices.Contains([]string{"create", "list", "watch", "deletecollection"}, verb)
}

// lacking returns those of the permissions that the rules do not give.
func (r Request) lacking(wanted []kube.Permission, rules []rbacv1.PolicyRule) []kube.Permission {
	return slices.DeleteFunc(slices.Clone(wanted), func(p kube.Permission) bool { return r.in(p, rules) })
}

// rulesOf returns the rules of those of the account's holdings that pass the filter.
func rulesOf(account *access.Account, keep func(access.Holding) bool) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, h := range account.Holdings {
		if keep(h) {
			rules = append(rules, h.Role.Rules...)
		}
	}
	return rules
}

// Serves reports whether the account holds all that is required, where it is needed.
func (r Request) Serves(account *access.Account) bool {
	return account != nil && len(r.lacking(r.Required(), rulesOf(account, r.reaches))) == 0
}

// scopedByInstaller reports whether the account holds the rule, and only its binding is too narrow.
func (r Request) scopedByInstaller(account *access.Account) bool {
	held := rulesOf(account, func(h access.Holding) bool {
		return r.reaches(h) || r.Scope == OtherNamespace || r.Scope == Cluster && h.Role.Kind == access.KindClusterRole
	})
	return len(r.lacking(r.Required(), held)) == 0
}

var (
	electionResources = []string{"leases", "configmaps", "configmaps/status", "endpoints", "events"}
	sideResources     = []string{"tokenreviews", "subjectaccessreviews", "securitycontextconstraints", "podsecuritypolicies"}
)

func onlyAbout(role *access.Role, resources []string) bool {
	return len(role.Rules) > 0 && !slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.ContainsFunc(rule.Resources, func(resource string) bool { return !slices.Contains(resources, resource) })
	})
}

func forElection(role *access.Role) bool {
	creates := func(resource string) bool { return names(role, kube.Permission{Resource: resource}) }
	return strings.Contains(strings.ReplaceAll(role.Name, "_", "-"), "leader-elect") ||
		role.Kind != access.KindClusterRole && onlyAbout(role, electionResources) &&
			(creates("configmaps") && creates("events") || names(role, kube.Permission{Group: "coordination.k8s.io", Resource: "leases"}))
}

// SinglePurpose reports whether a role is for leader election, a metrics proxy or a pod policy alone.
func SinglePurpose(role *access.Role) bool {
	return forElection(role) || onlyAbout(role, sideResources)
}

// names reports whether a rule of the role lists the permission's resource, or its parent, by name.
func names(role *access.Role, p kube.Permission) bool {
	parent, _, _ := strings.Cut(p.Resource, "/")
	return slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.APIGroups, p.Group) && (slices.Contains(rule.Resources, p.Resource) || slices.Contains(rule.Resources, parent))
	})
}

// editable rules out the cluster's own roles, and those that users hold too. A `system:` role is
// the repository's own only where it is defined here and named after the account.
func editable(role *access.Role, account *access.Account) bool {
	own, system := strings.CutPrefix(role.Name, "system:")
	return !role.Builtin() && !role.Public && !role.Aggregated && (!system || strings.HasPrefix(own+":", account.WrittenName+":")) &&
		(role.Object == nil || role.Object.Node().Get("metadata", "labels", "kubernetes.io/bootstrapping") == nil)
}

// candidates lists the account's holdings that may be extended, an aggregated role as its feeders.
func (r Request) candidates(account *access.Account) []access.Holding {
	isHook := func(h access.Holding) bool {
		return h.Role.Object != nil && h.Role.Object.Node().Get("metadata", "annotations", "helm.sh/hook") != nil
	}
	lasting := slices.ContainsFunc(account.Holdings, func(h access.Holding) bool { return !isHook(h) })
	var found []access.Holding
	for _, h := range account.Holdings {
		for _, h.Role = range append([]*access.Role{h.Role}, h.Role.Feeders...) {
			if editable(h.Role, account) && r.fits(h) && (!lasting || !isHook(h)) {
				found = append(found, h)
			}
		}
	}
	return found
}

// fits reports whether the request is within the purpose of the holding's role.
func (r Request) fits(h access.Holding) bool {
	switch {
	case strings.HasSuffix(h.Role.Name, clusterScopedSuffix):
		return r.ClusterScoped || r.widens
	case forElection(h.Role):
		return r.LeaderElection || len(h.Account.Holdings) == 1 && !strings.Contains(h.Role.Name, "elect")
	case onlyAbout(h.Role, sideResources):
		return names(h.Role, r.Needs[0].Permission)
	}
	return true
}

// generalBreadth is how many resources make a Role the place for an operator's ordinary work.
const generalBreadth = 4

// best picks the narrowest of the holdings whose purpose fits.
func (r Request) best(holdings []access.Holding) (access.Holding, bool) {
	if len(holdings) == 0 {
		return access.Holding{}, false
	}
	wanted := r.Required()[0]
	merits := func(h access.Holding) []bool {
		anchored := r.Scope == Alongside && r.Anchor.In(h.Role.Rules)
		general := access.Breadth(h.Role.Rules) >= generalBreadth || names(h.Role, wanted)
		return []bool{
			r.LeaderElection && forElection(h.Role),
			anchored && h.ClusterWide, anchored,
			r.Scope == Cluster && h.ClusterWide,
			r.Scope != Alongside && !h.ClusterWide && general,
			len(h.Role.Holders) == 1,
			isGenerated(h.Role),
			names(h.Role, wanted),
		}
	}
	return slices.MaxFunc(holdings, func(a, b access.Holding) int {
		order := slices.CompareFunc(merits(a), merits(b), func(x, y bool) int { return rank(x) - rank(y) })
		return cmp.Or(order, access.Breadth(a.Role.Rules)-access.Breadth(b.Role.Rules))
	}), true
}

func rank(merit bool) int {
	if merit {
		return 1
	}
	return 0
}

// choose picks the role that should gain the rule, among those that cure the failure.
func (r Request) choose(account *access.Account) (access.Holding, bool) {
	all, model := r.candidates(account), account.Model
	reaching, ok := r.best(slices.DeleteFunc(slices.Clone(all), func(h access.Holding) bool { return !r.reaches(h) }))
	// OLM copies `permissions` into the namespaces that an operator watches.
	watchesOthers := model.Supports(allNamespaces) || r.Scope == OtherNamespace && (model.Supports("SingleNamespace") || model.Supports("MultiNamespace"))
	copied, isCopied := r.best(slices.DeleteFunc(all, func(h access.Holding) bool { return h.Role.Kind != access.KindCSVPermissions }))
	if !isCopied || r.ClusterScoped || !watchesOthers {
		return reaching, ok
	}
	if !ok || r.Scope == OtherNamespace && access.Breadth(copied.Role.Rules) > access.Breadth(reaching.Role.Rules) {
		return copied, true
	}
	return reaching, true
}
