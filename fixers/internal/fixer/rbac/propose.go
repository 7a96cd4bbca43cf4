package rbac

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/calls"
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/rbac/cure"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

func (r refusal) propose(env fixer.Env) fixer.Proposal {
	namespace, name, isAccount := r.Account()
	if !isAccount {
		name = r.User
	}
	var p fixer.Proposal
	p.Cause, p.Title = name+" "+r.asked(), text.Code(name)+" was refused "+cmp.Or(cure.Summary(r.Permissions), "a request")
	if !isAccount {
		return r.declineUser(p)
	}
	p, ok := r.complete(env, p)
	if !ok {
		return p
	}
	p.Next = nil
	defer calls.ReadAhead(env.Repo)()
	account, p := findAccount(env, copies.Refusal{Subject: rbac.Subject{Namespace: namespace, Name: name}, Permission: r.Permissions[0], Hint: env.Hints.Install}, p)
	if account == nil {
		return p
	}
	if p.Cause = account.Key() + " " + r.asked(); r.scope() == grant.Cluster { // which namespace is incidental
		p.Cause += " " + grant.Cluster.String()
	}
	if p, ok = r.incurable(env, p); ok {
		return p
	}
	if r.Escalation {
		p.Diagnosis = append(p.Diagnosis, "It tried to write a role or binding with permissions that it does not hold itself, which Kubernetes refuses. "+
			"So its own role must grow, and not the one that it writes.")
	}
	if r.MissingRole != "" {
		p.Diagnosis = append(p.Diagnosis, "The error also says that one of its bindings names the role "+text.Code(r.MissingRole)+
			", which that cluster lacks. That may be the cause there, or unrelated.")
	}
	request := r.request(env)
	if !r.Escalation && !request.LeaderElection {
		addCodeVerbs(&request, account)
	}
	if p = cure.Propose(env, account, request, p); len(p.Steps) > 0 {
		p.Next = append(p.Next, otherShortfalls(account, r.Permissions)...)
	}
	return p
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
	if r.CutOff {
		p.Checks = append(p.Checks, plan.Check{Status: plan.Unverified, What: "The error is cut off, so it may have listed more rules than these."})
	}
	if r.GroupUnknown {
		parent, _, _ := strings.Cut(r.Permissions[0].Resource, "/")
		resource, known := env.Repo.Resource(parent)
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

// forElection reports whether the refused object is the account's leader-election lock.
func (r refusal) forElection() bool {
	first := r.Permissions[0]
	if r.Escalation || first.Verb == "list" || first.Verb == "watch" {
		return false
	}
	if first.Resource == "leases" {
		return r.lock || r.scope() == grant.OwnNamespace || strings.Contains(r.Object, "leader") || strings.Contains(r.Object, "lock")
	}
	return r.lock && (first.Resource == "configmaps" || first.Resource == "endpoints")
}

func (r refusal) request(env fixer.Env) grant.Request {
	request := grant.Request{Scope: r.scope(), Namespace: r.Namespace, Objects: r.objects, LeaderElection: r.forElection()}
	why := "The error asks for it."
	if r.Escalation {
		request.Anchor, why = cure.CreateRoles, "It grants this to another, and may grant only what it holds."
	}
	for _, p := range r.Permissions {
		request.Needs = append(request.Needs, grant.Need{Permission: p, Why: why})
	}
	hasNamespace := func(p kube.Permission) bool {
		// Only a list or a watch can span namespaces, so any other call at cluster scope suggests a resource that has none.
		single := r.ClusterScope && !r.Escalation && (len(r.objects) > 0 || p.Verb == "create")
		return env.Repo.ScopeOf(p.Group, p.Resource) != kube.ClusterScoped && (!single || env.Repo.ScopeOf(p.Group, p.Resource) == kube.Namespaced)
	}
	unscoped := !r.Escalation && r.Namespace == ""
	if slices.ContainsFunc(r.Permissions, kube.Permission.IsURL) { // no Role can hold one
		request.Scope = grant.Cluster
	}
	if (request.Scope == grant.Cluster || unscoped) && !slices.ContainsFunc(r.Permissions, hasNamespace) {
		request.Scope, request.ClusterScoped = grant.Cluster, true
	}
	if !r.Escalation {
		for _, verb := range kube.SplitVerbs(env.Hints.Verbs) {
			named := r.Permissions[0]
			named.Verb = verb
			request.Add(grant.Need{Permission: named, Why: "The command asks for it."})
		}
		addNextCalls(&request)
	}
	return request
}

// addNextCalls adds the verbs that the same code must need right after those it was refused.
func addNextCalls(r *grant.Request) {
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
		case p.Verb == "get" && slices.Contains([]string{"pods/exec", "pods/attach", "pods/portforward"}, p.Resource):
			verbs, why = []string{"create"}, "From Kubernetes 1.35, a connection over WebSocket needs `create` as well as `get`."
		}
		for _, p.Verb = range verbs {
			r.Add(grant.Need{Permission: p, Why: why, Extra: true})
		}
	}
}
