// Package grant gives an account permissions in every live copy of its roles, within the grant policy.
package grant

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// A Scope is where a permission was missed.
type Scope int

// The scopes.
const (
	OwnNamespace   Scope = iota // the account's own; also taken where a report does not say
	OtherNamespace              // one that a user chose
	Cluster                     // all namespaces at once, or a resource that has none
	Alongside                   // wherever the account holds the request's Anchor
)

// String returns the scope's part in a cause, so it must never change.
func (s Scope) String() string {
	return [...]string{"own-namespace", "other-namespace", "cluster", "alongside"}[s]
}

// A Need is a permission to grant, and the reason.
type Need struct {
	kube.Permission
	Why string // prose
	// Extra is set where the failure did not ask for it. An install that lacks only extras is right.
	Extra bool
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
	// Alone keeps the edits to the given accounts: no test's copy or other branch follows.
	Alone bool

	widens     bool // set where the repository's config allows a cluster-wide binding for it
	forOperand bool // set where the account is an operator that must hold what it grants
}

// Required lists the permissions without which the failure stays.
func (r Request) Required() []kube.Permission {
	return permissions(slices.DeleteFunc(slices.Clone(r.Needs), func(n Need) bool { return n.Extra }))
}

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

// AddNextCalls adds the verbs that the same code must need right after those it was refused.
func (r *Request) AddNextCalls() {
	for _, p := range r.Required() {
		var verbs []string
		var why string
		switch {
		case p.Verb == "list" || p.Verb == "watch":
			verbs, why = []string{"get", "list", "watch"}, "A client's cache lists and watches, and reads go with them."
		case r.LeaderElection && slices.Contains([]string{"get", "create", "update"}, p.Verb):
			verbs, why = []string{"get", "create", "update"}, "Leader election reads, creates and renews its lock."
		case p.Resource == "events" && (p.Verb == "create" || p.Verb == "patch"):
			verbs, why = []string{"create", "patch"}, "An event recorder creates an event, and patches it when it repeats."
		}
		for _, p.Verb = range verbs {
			r.Add(Need{Permission: p, Why: why, Extra: true})
		}
	}
}

// verbOrder is the order in which people write verbs.
var verbOrder = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// sortVerbs orders the verbs of each resource, and keeps the order of the resources.
func (r *Request) sortVerbs() {
	given := slices.Clone(r.Needs)
	rank := func(n Need) int {
		first := slices.IndexFunc(given, func(o Need) bool { return o.Group == n.Group && o.Resource == n.Resource })
		return first*(len(verbOrder)+1) + slices.Index(verbOrder, n.Verb) + 1
	}
	slices.SortStableFunc(r.Needs, func(a, b Need) int { return rank(a) - rank(b) })
}
