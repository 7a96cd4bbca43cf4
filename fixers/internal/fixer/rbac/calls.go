package rbac

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/calls"
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/rbac/cure"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A shortfall is what one account's code needs of one resource and its subresources, and lacks.
type shortfall struct {
	account  *copies.Account
	resource kube.Permission
	gaps     []calls.Gap
}

func shortfallsOf(account *copies.Account, gaps []calls.Gap) []*shortfall {
	var all []*shortfall
	for _, gap := range gaps {
		at := slices.IndexFunc(all, func(s *shortfall) bool { return s.resource == calls.ParentOf(gap.Permission) })
		if at < 0 {
			at, all = len(all), append(all, &shortfall{account: account, resource: calls.ParentOf(gap.Permission)})
		}
		all[at].gaps = append(all[at].gaps, gap)
	}
	return all
}

var callsAudit = fixer.Audit{
	Name:    "calls",
	Find:    func(env fixer.Env) []fixer.Failure { return fixer.Whole(findShortfalls(env, calls.SureGaps)) },
	Choices: func(env fixer.Env) []fixer.Failure { return findShortfalls(env, calls.Gaps) },
}

func findShortfalls(env fixer.Env, gapsOf func(*copies.Account) []calls.Gap) []fixer.Failure {
	if len(env.Repo.Code().Programs()) == 0 {
		return nil
	}
	defer calls.ReadAhead(env.Repo)()
	var failures []fixer.Failure
	for _, account := range copies.ReadOwn(env.Repo).Accounts() {
		if hint := env.Hints.Install; hint != "" && !account.Any(func(a *rbac.Account) bool { return a.Install().Within(hint) }) {
			continue
		}
		for _, s := range shortfallsOf(account, gapsOf(account)) {
			failures = append(failures, fixer.Failure{Key: s.cause(), Propose: s.propose})
		}
	}
	return failures
}

func (s *shortfall) cause() string { return "calls " + s.account.Key() + " " + s.resource.Target() }

const electionOnly = "The Role for leader election gives that only in the account's own namespace, and the controller works in all of them."

func whyNeeded(need needs.Need) string {
	return "The code needs " + text.Code(need.Verb) + " on " + text.Code(need.Resource) + " at " + text.Place(need.Path, need.Line) + ", for " + need.Reason + "."
}

func (s *shortfall) propose(env fixer.Env) fixer.Proposal {
	var p fixer.Proposal
	account := s.account.In(env.Repo)
	request := grant.Request{Scope: grant.Alongside, Exact: true, ClusterScoped: env.Repo.ScopeOf(s.resource.Group, s.resource.Resource) == kube.ClusterScoped}
	var wanted []kube.Permission
	var lacking []*rbac.Account
	var remark []string
	for _, gap := range s.gaps {
		wanted = append(wanted, gap.Permission)
		need := grant.Need{Permission: gap.Permission, Why: whyNeeded(gap.Need), Anywhere: true, Near: gap.Path}
		if slices.ContainsFunc(gap.Lacking, func(a *rbac.Account) bool { return calls.OnlyElectionGives(s.account, a, gap.Need) }) {
			need.Anywhere, remark = false, []string{electionOnly}
		}
		request.Add(need)
		for _, member := range gap.Lacking {
			lacking = append(lacking, member.In(env.Repo.Same(member.Install())))
		}
	}
	if !slices.ContainsFunc(s.gaps, func(g calls.Gap) bool { return g.Cause != needs.LeaderElection }) {
		request.Scope, request.LeaderElection = grant.OwnNamespace, true
	}
	request.Except = slices.DeleteFunc(slices.Clone(account.Copies), func(a *rbac.Account) bool { return slices.Contains(lacking, a) })
	name, first := text.Code(account.NameWithout(request.Except)), s.gaps[0]
	for _, gap := range s.gaps {
		if !slices.ContainsFunc(p.Places, func(place plan.Place) bool { return place.Path == gap.Path && place.Line == gap.Line }) {
			p.Places = append(p.Places, plan.Place{Path: gap.Path, Line: gap.Line, Note: s.lackedAt(gap.Need) + ", which " + name + " lacks."})
		}
	}
	p.Cause, p.Title = s.cause(), name+" lacks "+cure.Summary(wanted)
	p.Diagnosis = []string{"The code that runs as " + name + " needs " + kube.Describe(wanted) + ", first at " + text.Place(first.Path, first.Line) + ". It would be refused."}
	if !slices.ContainsFunc(s.gaps, func(g calls.Gap) bool { return g.Condition == nil }) {
		p.Diagnosis[0] = strings.TrimSuffix(p.Diagnosis[0], ".") + " where " + text.Code(first.Condition.Written) + " at " + text.Place(first.Condition.Path, first.Condition.Line) + " lets the call happen."
	}
	p.Diagnosis = append(p.Diagnosis, remark...)
	return cure.Propose(env, account, request, p)
}

// lackedAt words all that is lacking at one call.
func (s *shortfall) lackedAt(need needs.Need) string {
	var here []kube.Permission
	for _, gap := range s.gaps {
		if gap.Place == need.Place {
			here = append(here, gap.Permission)
		}
	}
	return text.Sentence(need.Reason) + " needs " + kube.Describe(here)
}

// goesWith reports whether a need is about the refused resource. A subresource is a power of its
// own, so it is listed for the maintainer and not granted.
func goesWith(need, refused kube.Permission) bool {
	return need.Group == refused.Group && need.Resource == refused.Resource
}

// addCodeVerbs adds the other verbs with which the account's code uses the refused resources, so
// that the fix does not lead to the next denial.
func addCodeVerbs(r *grant.Request, account *copies.Account) {
	required := r.Required()
	for _, need := range calls.Needs(calls.Programs(account), needs.Request) {
		if slices.ContainsFunc(required, func(p kube.Permission) bool { return goesWith(need.Permission, p) }) {
			r.Add(grant.Need{Permission: need.Permission, Why: whyNeeded(need), Extra: true, Anywhere: true, Near: need.Path})
		}
	}
}

// otherShortfalls words what else the account's code lacks, which this fix leaves alone.
func otherShortfalls(account *copies.Account, refused []kube.Permission) []string {
	const most = 6
	var phrases []string
	for _, s := range shortfallsOf(account, calls.Gaps(account)) {
		at := slices.IndexFunc(s.gaps, func(g calls.Gap) bool {
			return !slices.ContainsFunc(refused, func(p kube.Permission) bool { return goesWith(g.Permission, p) })
		})
		if at >= 0 {
			phrases = append(phrases, text.Code(s.gaps[at].Target())+" at "+text.Place(s.gaps[at].Path, s.gaps[at].Line))
		}
	}
	if len(phrases) == 0 {
		return nil
	}
	if len(phrases) > most {
		phrases = append(phrases[:most], "others")
	}
	return []string{"The code also has calls on resources that " + text.Code(account.Name()) + " lacks rules for: " + text.Join(phrases...) +
		". `/fix-perms audit calls`, or `fixperms audit calls --write`, adds them."}
}
