package needs

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// readRoles records the rules of the roles that the program writes, since it must hold what it grants.
func (a *analysis) readRoles() {
	writes := func(plural string) bool {
		return slices.ContainsFunc(a.needs, func(n Need) bool {
			return n.Group == rbacv1.GroupName && n.Resource == plural && slices.Contains([]string{"create", "update", "patch"}, n.Verb)
		})
	}
	clusterWide := writes("clusterroles")
	if !clusterWide && !writes("roles") {
		return
	}
	for literal := range a.scope.Literals(a.scope.Funcs()...) {
		if name := gocode.NameOf(literal.Type()); name.Name != "PolicyRule" || !name.In("k8s.io/api/rbac") {
			continue
		}
		type granting struct {
			at   gocode.Value
			rule rbacv1.PolicyRule
		}
		for _, g := range gocode.PerCall(literal, func(v gocode.Value) granting { return granting{v, v.Holder().PolicyRule()} }) {
			a.addRule(g.at, g.rule, !clusterWide)
		}
	}
}

func (a *analysis) addRule(at gocode.Value, rule rbacv1.PolicyRule, inNamespace bool) {
	a.calls[at.Place()] = true
	for _, p := range kube.Permissions(rule) {
		if hasHole(p.Verb + p.Group + p.Resource) {
			a.unresolved = append(a.unresolved, Unresolved{Place: at.Place(), Verbs: slices.DeleteFunc(slices.Clone(rule.Verbs), hasHole)})
			continue
		}
		need := Need{Place: at.Place(), Reason: "a rule of a role that it writes", Cause: Delegation, InNamespace: inNamespace, Condition: at.Condition()}
		if need.OneObject = p.Name != ""; hasHole(p.Name) {
			p.Name = ""
		}
		need.Permission, need.Object = p, p.Name
		a.needs = append(a.needs, need)
	}
}
