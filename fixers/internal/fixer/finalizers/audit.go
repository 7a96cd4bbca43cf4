package finalizers

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/calls"
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/rbac/cure"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/gocode/ownerrefs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

func auditAll(env fixer.Env) []fixer.Failure {
	return append(auditClaims(env), audit(env, func(_ *copies.Account, refused []reference) []reference { return refused })...)
}

// audit finds the blocking references in Go code that OpenShift would refuse. It gives an owner's
// finalizers only to an account whose own program sets that reference.
func audit(env fixer.Env, keep func(*copies.Account, []reference) []reference) []fixer.Failure {
	sites := ownerrefs.Find(env.Repo.Tree)
	if len(sites) == 0 {
		return nil
	}
	var failures []fixer.Failure
	accounts := operators(env)
	for _, account := range accounts {
		var refused []reference
		for _, need := range calls.Needs(calls.Programs(account), needs.OwnerReference) {
			if r, ok := referenceOf(env.Repo, need, sites); ok && !r.isAnothers(account, accounts) && len(r.lacking(account)) > 0 {
				refused = append(refused, r)
			}
		}
		for _, r := range keep(account, refused) {
			failures = append(failures, fixer.Failure{Key: r.Target(), Propose: r.proposeFor(account)})
		}
	}
	return failures
}

// auditClaims finds the blocking references on claim templates. Those are immutable, so the cure
// has a price for every StatefulSet that exists, and a project may choose not to pay it.
func auditClaims(env fixer.Env) []fixer.Failure {
	if !slices.ContainsFunc(ownerrefs.Find(env.Repo.Tree), func(s ownerrefs.Site) bool { return s.OnClaimTemplate() }) {
		return nil
	}
	return []fixer.Failure{{Key: "claims", Propose: proposeForClaimsUnasked}}
}

func proposeForClaimsUnasked(env fixer.Env) fixer.Proposal {
	p := refusal{}.proposeForClaims(env)
	p.AllOrNothing = true
	p.Diagnosis[0] = "Kubernetes' own StatefulSet controller copies owner references from `volumeClaimTemplates` to the claims that it creates. " +
		"On OpenShift it may not block the deletion of a custom resource, so the claims are refused. No grant to the operator cures that."
	return p
}

// A reference is a line of a program that makes one kind the blocking owner of others.
type reference struct {
	needs.Need
	owner kube.Resource
	// dependents are the plurals of the owned kinds. There are none where one could not be told.
	dependents []string
	// mayBeSkipped is set where only a helper for several kinds sets it, if there is a dependent.
	mayBeSkipped bool
}

// referenceOf is false where the owner is another project's kind that is one of several at that
// line. A helper for any workload is handed kinds that never get as far as its reference.
func referenceOf(repo *install.Repo, need needs.Need, sites []ownerrefs.Site) (reference, bool) {
	plural, blocks := strings.CutSuffix(need.Resource, "/finalizers")
	r := reference{Need: need, owner: kube.Resource{Group: need.Group, Plural: plural}}
	own := slices.IndexFunc(repo.OwnResources(), func(known kube.Resource) bool { return known.Group == need.Group && known.Plural == plural })
	if own >= 0 {
		r.owner = repo.OwnResources()[own]
	}
	here := slices.DeleteFunc(slices.Clone(sites), func(site ownerrefs.Site) bool { return !site.Passes(need.Place) })
	alone := true
	r.mayBeSkipped = !slices.ContainsFunc(here, func(site ownerrefs.Site) bool { return !site.MayBeSkipped(sites) })
	for _, site := range here {
		switch {
		case site.Owner.Name == r.owner.Kind || kube.Plural(site.Owner.Name) == plural:
			r.owner.Kind, r.dependents = site.Owner.Name, append(r.dependents, pluralOf(repo, site.Dependent))
			alone = alone && site.IsDirect()
		default:
			alone = false
		}
	}
	if slices.Contains(r.dependents, "") {
		r.dependents = nil
	}
	return r, blocks && len(here) > 0 && r.owner.Kind != "" && (own >= 0 || alone)
}

// pluralOf is empty for a type that is no built-in kind, and none of the repository's.
func pluralOf(repo *install.Repo, t ownerrefs.Type) string {
	if t.Name == "" {
		return ""
	}
	resource, _ := resourceOf(repo, t)
	return resource.Plural
}

// isAnothers is true where another account runs the same line and may block the owner: one binary plays several parts.
func (r reference) isAnothers(account *copies.Account, all []*copies.Account) bool {
	return slices.ContainsFunc(all, func(other *copies.Account) bool {
		return other != account && other.Holds(r.Permission) && r.isIn(calls.Programs(other))
	})
}

func (r reference) isIn(programs []*calls.Program) bool {
	return slices.ContainsFunc(calls.Needs(programs, needs.OwnerReference), func(n needs.Need) bool { return n.Permission == r.Permission })
}

// lacking lists the copies that would be refused. It lists none unless one of them is seen to run
// the line, and is more than a bundle, which only follows the manifests beside it.
func (r reference) lacking(account *copies.Account) []*rbac.Account {
	lacking := slices.DeleteFunc(slices.Clone(account.Copies), func(a *rbac.Account) bool {
		return !copies.Live(a) || !r.refuses(a) || a.Install().IsExample() || r.marksOtherCode(account, a) ||
			len(a.Workloads) > 0 && !r.isIn(calls.LikelyRunBy(account, a))
	})
	onlyBundles := !account.Any(func(a *rbac.Account) bool { return copies.Live(a) && !a.Install().ByOLM })
	if !slices.ContainsFunc(lacking, func(a *rbac.Account) bool {
		programs := calls.RunBy(account, a)
		runs := r.isIn(programs) || len(programs) == 0 && (len(a.Workloads) > 0 && len(calls.Programs(account)) == 1 || copies.HoldsGenerated(a))
		return runs && (onlyBundles || !a.Install().ByOLM)
	}) {
		return nil
	}
	return lacking
}

// refuses is true of a copy that may read the owner and write what it owns, and in none of its modes
// update the owner's finalizers. Admission comes after authorisation.
func (r reference) refuses(a *rbac.Account) bool {
	reads := slices.ContainsFunc([]string{"get", "list"}, func(verb string) bool {
		return kube.Permission{Verb: verb, Group: r.owner.Group, Resource: r.owner.Plural}.In(a.Rules())
	})
	writes := slices.ContainsFunc(kube.Permissions(a.RulesInAnyMode()...), func(p kube.Permission) bool {
		if len(r.dependents) == 0 {
			housekeeping := p.Resource == "events" || p.Resource == "leases" || strings.HasSuffix(p.Resource, "reviews")
			return (p.Verb == "create" || p.Verb == "*") && !housekeeping
		}
		return (p.Verb == "*" || slices.Contains(writeVerbs, p.Verb)) && (p.Resource == "*" || slices.Contains(r.dependents, p.Resource))
	})
	return a.Created() && reads && writes && !calls.Meets(a.RulesInAnyMode(), r.Need)
}

// marksOtherCode is true of a copy whose role is generated from other packages than the line's,
// where another copy's is generated from that one: each enables its own controllers.
func (r reference) marksOtherCode(account *copies.Account, a *rbac.Account) bool {
	marksHere := func(member *rbac.Account) bool {
		return slices.ContainsFunc(member.Holdings, func(h rbac.Holding) bool {
			source, _ := copies.SourceOf(h.Role)
			return slices.ContainsFunc(source.Sources, func(name string) bool { return path.Dir(name) == path.Dir(r.Path) })
		})
	}
	return copies.HoldsGenerated(a) && !marksHere(a) && account.Any(marksHere)
}

func (r reference) proposeFor(found *copies.Account) func(fixer.Env) fixer.Proposal {
	return func(env fixer.Env) fixer.Proposal {
		p := fixer.Proposal{AllOrNothing: true}
		account := found.In(env.Repo)
		sets := "sets a blocking reference to a " + text.Code(r.owner.Kind)
		p.Cause, p.Places = r.Target(), []plan.Place{{Path: r.Path, Line: r.Line, Note: "This " + sets + ", which needs " + kube.Describe([]kube.Permission{r.Permission}) + "."}}
		request, lacking := inquiry{env: env}.request(account, r.owner), r.lacking(account)
		request.Needs[0].Near = r.Path
		request.Except = slices.DeleteFunc(slices.Clone(account.Copies), func(a *rbac.Account) bool { return slices.Contains(lacking, a) })
		p.Diagnosis = []string{blockingNeeds, "The code that runs as " + text.Code(account.NameWithout(request.Except)) + " " + sets + " at " + text.Place(r.Path, r.Line) + "."}
		if p = cure.Propose(env, account, request, p); len(p.Steps) == 0 {
			p.Reason = plan.AlreadyRight // what cannot be granted here is no finding
		}
		return p
	}
}
