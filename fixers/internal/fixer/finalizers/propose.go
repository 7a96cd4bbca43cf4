package finalizers

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/calls"
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/denial"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/rbac/cure"
	"github.com/fixperms/fixperms/fixers/internal/gocode/ownerrefs"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

const blockingNeeds = "A reference that blocks its owner's deletion needs `update` on the owner's `finalizers`. " +
	"OpenShift enforces this, and most other clusters do not."

var writeVerbs = []string{"create", "update", "patch"}

// An inquiry looks for the owner and the writer of one refusal.
type inquiry struct {
	env       fixer.Env
	dependent kube.Permission // its Resource is empty where the message does not name one
	operators []*copies.Account
}

func (f refusal) inquire(env fixer.Env) inquiry {
	q := inquiry{env: env, operators: operators(env), dependent: kube.Permission{Verb: "create", Group: f.group, Resource: f.resource}}
	if _, valid := (denial.Denial{Permissions: []kube.Permission{q.dependent}}).Validate(); !valid {
		q.dependent = kube.Permission{}
	} else if _, known := kube.Builtin(f.resource); f.group == "" && !known { // the word before the name was no resource
		q.dependent = kube.Permission{}
	}
	return q
}

func (f refusal) propose(env fixer.Env) fixer.Proposal {
	var p fixer.Proposal
	p.Cause, p.Title, p.Diagnosis = "owner of "+f.resource, "An owner reference may not block its owner's deletion", []string{blockingNeeds}
	defer calls.ReadAhead(env.Repo)()
	q, sites := f.inquire(env), ownerrefs.Find(env.Repo.Tree)
	f.resource = q.dependent.Resource
	if f.resource == "persistentvolumeclaims" && slices.ContainsFunc(sites, func(s ownerrefs.Site) bool { return s.OnClaimTemplate() }) {
		return f.proposeForClaims(env)
	}
	if env.Hints.Owner != "" {
		owner, ok := fromHint(env.Repo, env.Hints.Owner)
		if _, valid := (denial.Denial{Permissions: []kube.Permission{finalizersOf(owner.Resource)}}).Validate(); !ok || !valid {
			p.Next = []string{"Give the owner as `KIND.GROUP`."}
			return p.Decline(plan.Unclear, "The API group of the owner "+text.Code(env.Hints.Owner)+" is not known.")
		}
		return q.grantOn(owner, p)
	}
	if builtinEvent.MatchString(f.record) && !strings.Contains(f.record, "econcil") {
		p.Next = []string{"Find what puts a blocking reference into that workload's template, and make it non-blocking."}
		return p.Decline(plan.NotOurs, "The error is an event of one of Kubernetes' own controllers, so no grant to the operator cures it.")
	}
	inCode, own := f.fromCode(env.Repo, sites), env.Repo.OwnResources()
	known := slices.Clone(own)
	for _, owner := range inCode {
		known = append(known, owner.Resource)
	}
	// The best evidence decides alone. Going on to the next where its kind is granted already would
	// grant one more kind with every run.
	suspects := fromLog(f.record, known)
	if logged, ok := loggedKind(f.record); ok && !slices.ContainsFunc(known, func(r kube.Resource) bool { return r.Group == logged.Group && r.Kind == logged.Kind }) {
		watch := kube.Permission{Verb: "watch", Group: logged.Group, Resource: logged.Plural}
		_, valid := denial.Denial{Permissions: []kube.Permission{watch}}.Validate()
		if !valid || !slices.ContainsFunc(q.operators, func(account *copies.Account) bool { return account.Holds(watch) }) {
			p.Next = []string{"Report it to the project whose controller that is."}
			return p.Decline(plan.NotOurs, "The log entry comes from a controller of "+text.Code(watch.Target())+", which no account of this repository may watch.")
		}
		suspects = []suspect{{logged, "the log entry comes from its controller"}}
	}
	// A controller may give some objects to another owner than its own kind.
	if len(suspects) == 0 || len(inCode) > 0 && !slices.ContainsFunc(sites, func(s ownerrefs.Site) bool {
		mayBeDependent := f.resource == "" || s.Dependent.Name == "" || kube.Plural(s.Dependent.Name) == f.resource
		return mayBeDependent && (s.Owner.Name == "" || s.Owner.Name == suspects[0].Kind)
	}) {
		suspects = inCode
	}
	guessed := len(suspects) == 0
	if guessed {
		suspects = q.fromCRDs(own)
	}
	suspects = namedIn(f.record, suspects)
	lacking := slices.DeleteFunc(slices.Clone(suspects), func(owner suspect) bool { return !q.lacks(owner.Resource) })
	if len(lacking) > 1 {
		var kinds []string
		for _, owner := range lacking {
			kinds = append(kinds, owner.Kind)
		}
		return p.Ask("owner", kinds, "Several kinds may own the refused object, and neither the log nor the code tells which.")
	}
	if len(lacking) > 0 || len(suspects) > 0 && !guessed {
		return q.grantOn(slices.Concat(lacking, suspects)[0], p)
	}
	p.Next = []string{"Look at the refused object's `ownerReferences`, and run the command again with `owner` set to that kind."}
	if len(suspects) > 0 {
		return p.Decline(plan.Unclear, "Neither the log nor the code shows what owns the refused object. The repository's own kinds may all be blocked already, so it may be another.")
	}
	return p.Decline(plan.Unclear, "Neither the log, the code nor a CRD of this repository shows what owns the refused object.")
}

// fromCRDs returns the repository's own kinds that an operator of it reconciles.
func (q inquiry) fromCRDs(own []kube.Resource) []suspect {
	var suspects []suspect
	for _, resource := range own {
		watch := kube.Permission{Verb: "watch", Group: resource.Group, Resource: resource.Plural}
		if slices.ContainsFunc(writers(q.operators, q.dependent, writeVerbs, resource), func(account *copies.Account) bool { return account.Holds(watch) }) {
			suspects = append(suspects, suspect{resource, "of the repository's custom resources it alone lacks that permission"})
		}
	}
	return suspects
}

func finalizersOf(owner kube.Resource) kube.Permission {
	return kube.Permission{Verb: "update", Group: owner.Group, Resource: owner.Plural + "/finalizers"}
}

func (q inquiry) request(account *copies.Account, owner kube.Resource) grant.Request {
	request := grant.Request{
		Needs:         []grant.Need{{Permission: finalizersOf(owner), Why: "It sets references that block the deletion of a " + text.Code(owner.Kind) + "."}},
		Scope:         grant.Alongside,
		Exact:         true,
		Anchor:        kube.Permission{Verb: "list", Group: owner.Group, Resource: owner.Plural},
		ClusterScoped: q.env.Repo.ScopeOf(owner.Group, owner.Plural) == kube.ClusterScoped,
	}
	if !account.Holds(request.Anchor) && q.dependent.Resource != "" {
		request.Anchor = q.dependent
	}
	return request
}

// lacks reports whether some live install keeps a likely writer from blocking the owner.
func (q inquiry) lacks(owner kube.Resource) bool {
	return slices.ContainsFunc(writers(q.operators, q.dependent, writeVerbs, owner), func(account *copies.Account) bool {
		return slices.ContainsFunc(account.Copies, func(a *rbac.Account) bool {
			return a.Created() && len(a.Holdings) > 0 && a.Install().Standing == install.Live && !q.request(account, owner).Serves(a)
		})
	})
}

func (q inquiry) grantOn(owner suspect, p fixer.Proposal) fixer.Proposal {
	p.Cause = finalizersOf(owner.Resource).Target()
	p.Diagnosis = append(p.Diagnosis, "The owner is a "+text.Code(owner.Kind)+": "+owner.how+".")
	account, p, ok := q.soleWriter(writers(q.operators, q.dependent, writeVerbs, owner.Resource), p)
	if !ok {
		return p
	}
	request := q.request(account, owner.Resource)
	return cure.Propose(q.env, account, request, p)
}

// soleWriter picks the one candidate, or declines.
func (q inquiry) soleWriter(candidates []*copies.Account, p fixer.Proposal) (*copies.Account, fixer.Proposal, bool) {
	what := "the refused object"
	if q.dependent.Resource != "" {
		what = text.Code(q.dependent.Target())
	}
	switch paths := copies.Paths(candidates); {
	case len(candidates) == 0:
		p.Next = append(p.Next, "Find the writer in the API server's audit log, or in the object's `managedFields`.")
		return nil, p.Decline(plan.NotOurs, "No account of this repository may write "+what+", so the writer was another product's or a built-in controller."), false
	case len(candidates) > 1 && len(slices.Compact(slices.Clone(paths))) > 1:
		return nil, p.Ask("install", paths, "The accounts of several products here may have written "+what+"."), false
	case len(candidates) > 1:
		p.Next = append(p.Next, "Paste the log with the name of the pod that wrote it, or add the rule to that pod's role by hand.")
		return nil, p.Decline(plan.Unclear, "Several accounts of one install may have written "+what+", and nothing tells which."), false
	}
	p.Diagnosis = append(p.Diagnosis, "The writer is "+text.Code(candidates[0].Name())+", the operator's account that may write "+what+".")
	return candidates[0], p, true
}

func (f refusal) proposeDelete(env fixer.Env) fixer.Proposal {
	var p fixer.Proposal
	q := f.inquire(env)
	need := q.dependent
	need.Verb = "delete"
	p.Cause, p.Title = "delete "+need.Target(), "An owner reference may not be changed"
	p.Diagnosis = []string{"Changing an object's owner references needs `delete` on that object, since its new owner's deletion removes it. OpenShift enforces this."}
	if need.Resource == "" {
		p.Next = []string{"Paste the whole error, from the name of the resource on."}
		return p.Decline(plan.Unclear, "The error is cut off before it names the refused kind.")
	}
	account, p, ok := q.soleWriter(writers(q.operators, q.dependent, writeVerbs[1:], kube.Resource{}), p)
	if !ok {
		return p
	}
	request := grant.Request{
		Needs: []grant.Need{{Permission: need, Why: "It changes the owner references of these objects."}},
		Scope: grant.Alongside, Exact: true, Anchor: need, ClusterScoped: env.Repo.ScopeOf(need.Group, need.Resource) == kube.ClusterScoped,
	}
	if request.Anchor.Verb = "update"; !account.Holds(request.Anchor) {
		request.Anchor.Verb = "patch"
	}
	return cure.Propose(env, account, request, p)
}
