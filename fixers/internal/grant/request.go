// Package grant decides whether an account may gain a permission, and in which role of each live
// copy. It returns data: the edits and the sentences are others' work.
package grant

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// A Scope is where a permission was missed.
type Scope int

// The scopes.
const (
	OwnNamespace   Scope = iota // the account's own; also taken where a report does not say
	OtherNamespace              // one that a user chose
	Cluster                     // all namespaces at once, or a resource that has none
	Alongside                   // wherever the account holds the request's Anchor, or with none, its main role
)

// String returns the scope's part in a cause, so it must never change.
func (s Scope) String() string {
	return [...]string{"own-namespace", "other-namespace", "cluster", "alongside"}[s]
}

// A Need is a permission to grant.
type Need struct {
	kube.Permission
	// Why is the caller's prose on it. It is empty where the verb is copied From another copy.
	Why  string
	From *rbac.Role
	// Extra is set where the failure did not ask for it. An install that lacks only extras is right.
	Extra bool
	// Anywhere is set where a copy that holds it in some scope, or for some names, is taken to be right.
	Anywhere bool
	// Near is the Go file whose code needs it, if that is known.
	Near string
}

// A Request is what an account must be able to do.
type Request struct {
	Needs []Need
	Scope Scope
	// Namespace is that of the refusal, if any.
	Namespace string
	// Objects names the refused objects. A rule that names them is enough.
	Objects []string
	// Anchor is a permission, such as `update` on the owner, that shows which role does this work.
	Anchor kube.Permission
	// ClusterScoped is set where the resource has no namespace.
	ClusterScoped bool
	// LeaderElection is set where the resource is the account's lock.
	LeaderElection bool
	// Exact is set where no verb may be copied from another copy.
	Exact bool
	// Only, if set, keeps the edits to this copy of the account.
	Only *rbac.Account
	// Except lists the copies that are to stay as they are.
	Except []*rbac.Account
}

// Required lists the permissions without which the failure stays.
func (r Request) Required() []kube.Permission {
	return permissions(slices.DeleteFunc(slices.Clone(r.Needs), func(n Need) bool { return n.Extra }))
}

// Wanted lists the permissions of all the needs.
func (r Request) Wanted() []kube.Permission { return permissions(r.Needs) }

func permissions(needs []Need) []kube.Permission {
	var all []kube.Permission
	for _, need := range needs {
		all = append(all, need.Permission)
	}
	return all
}

// Add appends a need, unless the request has that permission already.
func (r *Request) Add(need Need) {
	if !slices.Contains(permissions(r.Needs), need.Permission) {
		r.Needs = append(r.Needs, need)
	}
}

// place returns where the account must be allowed.
func (r Request) place(a *rbac.Account) rbac.Place {
	switch {
	case r.Scope == Cluster, r.Scope == Alongside && (r.ClusterScoped || r.anchoredClusterWide(a)):
		return rbac.Place{Cluster: true}
	case r.Scope == OtherNamespace:
		return rbac.Place{Namespace: r.Namespace}
	}
	return rbac.Place{}
}

func (r Request) anchoredClusterWide(a *rbac.Account) bool {
	if r.Anchor == (kube.Permission{}) {
		general := keep(a.Holdings, func(h rbac.Holding) bool { return !h.Role.SinglePurpose() })
		return len(general) > 0 && mainHolding(r.writers(general)).ClusterWide
	}
	return r.Anchor.In(a.RulesOf(clusterWide))
}

// lackedBy drops from the permissions those that need only be held Anywhere, and that the account holds.
func (r Request) lackedBy(a *rbac.Account, wanted []kube.Permission) []kube.Permission {
	return slices.DeleteFunc(slices.Clone(wanted), func(p kube.Permission) bool {
		anywhere := slices.ContainsFunc(r.Needs, func(n Need) bool { return n.Permission == p && n.Anywhere })
		return anywhere && p.In(kube.Unnamed(a.RulesInAnyMode()))
	})
}

func clusterWide(h rbac.Holding) bool { return h.ClusterWide }

// Reach reports whether a holding applies where the request was refused.
func (r Request) Reach(h rbac.Holding) rbac.Answer {
	at := r.place(h.Account)
	switch {
	case !h.ClusterWide && slices.ContainsFunc(r.Needs, func(n Need) bool { return n.IsURL() }):
		return rbac.No
	case r.Scope == Alongside && !at.Cluster:
		return rbac.Yes
	}
	return h.Reaches(at)
}

// asked returns the requests that stand for a permission: one for each refused object, if it takes a name.
func (r Request) asked(p kube.Permission) []kube.Permission {
	if p.Name != "" || !takesName(p) || len(r.Objects) == 0 {
		return []kube.Permission{p}
	}
	var named []kube.Permission
	for _, p.Name = range r.Objects {
		named = append(named, p)
	}
	return named
}

// takesName reports whether a rule with resourceNames can allow the request. A list or a watch
// names an object only where it selects by that name.
func takesName(p kube.Permission) bool {
	return p.Verb != "deletecollection" && !p.IsURL() && (p.Verb != "create" || strings.Contains(p.Resource, "/"))
}

// Lacking returns those of the permissions that the rules do not give, even for the refused objects alone.
func (r Request) Lacking(wanted []kube.Permission, rules []rbacv1.PolicyRule) []kube.Permission {
	return slices.DeleteFunc(slices.Clone(wanted), func(p kube.Permission) bool {
		return !slices.ContainsFunc(r.asked(p), func(one kube.Permission) bool { return !one.In(rules) })
	})
}

// GivenBy reports whether the rules give all that is required.
func (r Request) GivenBy(rules []rbacv1.PolicyRule) bool {
	return len(r.Lacking(r.Required(), rules)) == 0
}

// Answer replays the refused requests through the authorizer.
func (r Request) Answer(a *rbac.Account) rbac.Answer {
	if a == nil {
		return rbac.No
	}
	answer, at, lacked := rbac.Yes, r.place(a), r.lackedBy(a, r.Required())
	if r.Scope == Alongside && !at.Cluster && len(r.Lacking(lacked, a.Rules())) == 0 {
		return rbac.Yes
	}
	for _, required := range lacked {
		for _, p := range r.asked(required) {
			answer = min(answer, a.Can(p, at))
		}
	}
	return answer
}

// Serves reports whether the account holds all that is required, where it is needed.
func (r Request) Serves(a *rbac.Account) bool { return r.Answer(a) == rbac.Yes }
