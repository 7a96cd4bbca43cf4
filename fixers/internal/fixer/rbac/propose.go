package rbac

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/catalog"
	"github.com/fixperms/fixperms/fixers/internal/denial"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/identity"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

func (r refusal) propose(env fixer.Env) fixer.Proposal {
	namespace, name, isAccount := r.Account()
	if !isAccount {
		name = r.User
	}
	var p fixer.Proposal
	p.Cause, p.Title = name+" "+r.asked(), text.Code(name)+" was refused "+r.summary()
	if !isAccount {
		return r.declineUser(p)
	}
	if p, ok := r.complete(env, p); !ok {
		return p
	}
	id, p, ok := identity.Refused(env, identity.Refusal{Namespace: namespace, Name: name, Group: r.Permissions[0].Group, Resource: r.Permissions[0].Resource}, p)
	if !ok {
		return p
	}
	p.Cause = id.Name + " " + r.asked() + " " + r.scope().String()
	if r.Escalation {
		p.Diagnosis = append(p.Diagnosis, "It tried to write a role or binding with permissions that it does not hold itself, which Kubernetes refuses. "+
			"So its own role must grow, and not the one that it writes.")
	}
	if r.MissingRole != "" {
		p.Diagnosis = append(p.Diagnosis, "The error also says that one of its bindings names the role "+text.Code(r.MissingRole)+
			", which that cluster lacks. That may be the cause there, or unrelated.")
	}
	if p = grant.Propose(env, id, r.request(env), p); len(p.Steps) > 0 {
		p.Title = "Grant " + text.Code(id.Name) + " " + r.summary()
	}
	return p
}

// summary words the permissions shortly enough for a title.
func (r refusal) summary() string {
	rules := access.Rules(r.Permissions)
	switch {
	case len(rules) == 0:
		return "a request"
	case len(rules) == 1 && len(rules[0].Verbs) <= 3:
		return access.Describe(r.Permissions)
	case len(rules) == 1:
		return strconv.Itoa(len(rules[0].Verbs)) + " verbs on " + text.Code(r.Permissions[0].Target())
	}
	return "rules on " + text.Code(r.Permissions[0].Target()) + " and " + strconv.Itoa(len(rules)-1) + " more"
}

func (r refusal) declineUser(p fixer.Proposal) fixer.Proposal {
	who := "a person, or a user from outside the cluster,"
	p.Next = []string{"Ask the cluster's administrator for the permission, or run the step as a user who has it. Installing an operator usually needs an administrator."}
	switch {
	case r.User == "system:anonymous":
		who, p.Next = "a request with no credentials,", []string{"Check that the client sends its token or certificate."}
	case strings.HasPrefix(r.User, "system:") && r.User != "system:admin":
		who, p.Next = "a component built into the cluster,", []string{"Ask the cluster's administrator whether its default roles were changed."}
	}
	return p.Decline(plan.NotOurs, text.Code(r.User)+" is "+who+" and not a service account. No rule in this repository's manifests applies to it.")
}

// complete fills in what a cut-off message leaves out, and declines one that cannot be trusted.
func (r *refusal) complete(env fixer.Env, p fixer.Proposal) (fixer.Proposal, bool) {
	p.Next = []string{"Paste the whole error, exactly as it stands in the log."}
	if len(r.Permissions) == 0 {
		return p.Decline(plan.Unclear, "The error is cut off before it names the resource."), false
	}
	if invalid, ok := r.Validate(); !ok {
		return p.Decline(plan.Unclear, text.Code(invalid)+" is not a name that Kubernetes would print, so the error was changed or garbled."), false
	}
	if !denial.ValidName(r.Object) {
		r.Object = ""
	}
	if r.GroupUnknown {
		parent, _, _ := strings.Cut(r.Permissions[0].Resource, "/")
		resource, known := catalog.Lookup(env.Repo, parent)
		if !known {
			return p.Decline(plan.Unclear, "The error is cut off before it names the API group of "+text.Code(parent)+"."), false
		}
		r.Permissions = slices.Clone(r.Permissions)
		for i := range r.Permissions {
			r.Permissions[i].Group = resource.Group
		}
	}
	return p, true
}

func (r refusal) request(env fixer.Env) grant.Request {
	first := r.Permissions[0]
	request := grant.Request{
		Scope: r.scope(), Namespace: r.Namespace, Object: r.Object,
		LeaderElection: !r.Escalation && (first.Resource == "leases" || r.lock),
	}
	why := "The error asks for it."
	if r.Escalation {
		request.Anchor, why = grant.CreateRoles, "It grants this to another, and may grant only what it holds."
	}
	for _, p := range r.Permissions {
		request.Needs = append(request.Needs, grant.Need{Permission: p, Why: why})
		// Only a list or a watch can span namespaces, so any other call at cluster scope shows a resource that has none.
		single := !r.Escalation && p.Verb != "list" && p.Verb != "watch" && p.Verb != "deletecollection" && (r.Object != "" || p.Verb == "create")
		if request.Scope == grant.Cluster && (single && !catalog.Namespaced(env.Repo, p.Group, p.Resource) || catalog.ClusterScoped(env.Repo, p.Group, p.Resource)) {
			request.ClusterScoped = true
		}
	}
	if !r.Escalation && !r.ClusterScope && r.Namespace == "" && catalog.ClusterScoped(env.Repo, first.Group, first.Resource) {
		request.Scope, request.ClusterScoped = grant.Cluster, true
	}
	if !r.Escalation {
		request.AddNextCalls()
	}
	return request
}
