package rbac

import (
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/build"
	"github.com/fixperms/fixperms/fixers/internal/calls"
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/denial"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/rbac/cure"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A drift is what one generated copy of an account lacks of its source, at one scope.
type drift struct {
	key, name string
	// source is the copy itself where its role is generated from markers.
	source, copy *rbac.Account
	clusterWide  bool
}

var driftAudit = fixer.Audit{
	Name: "drift",
	Find: func(env fixer.Env) []fixer.Failure { return findDrift(env, hurts) },
	Choices: func(env fixer.Env) []fixer.Failure {
		return findDrift(env, func(*copies.Account, *rbac.Account, []grant.Need) bool { return true })
	},
}

// hurts reports whether people install a copy whose code always makes one of the requests, and the
// edit would bring that copy in step. Markers that the code does not bear out are often misspelt, or
// left over from a scaffold, and a bundle may run an older image.
func hurts(account *copies.Account, member *rbac.Account, lacking []grant.Need) bool {
	in, made := member.Install(), calls.Needs(calls.Programs(account), needs.Request)
	isManual := func(name string) bool { return path.Ext(name) == ".md" }
	switch {
	case in.ByOLM, slices.ContainsFunc(lacking, func(need grant.Need) bool { return !grant.Ordinary(in.Repo, need.Permission, nil) }):
		return false
	case calls.CannotRun(account, member, append(calls.SureGrants(account, member), grant.Request{Needs: lacking}.Wanted()...)):
		return false
	case in.Uses(in.Path) && len(in.Repo.Containing(isManual, in.Path)) == 0: // no page offers the file
		return false
	case in.Uses(in.Path) && in.Mentions("image: controller:latest"): // the scaffold's image, which nobody can pull
		return false
	case len(in.Objects("CustomResourceDefinition")) < len(account.GeneratedFrom(member).Install().Objects("CustomResourceDefinition")): // it is an older release
		return false
	}
	return slices.ContainsFunc(made, func(need needs.Need) bool {
		return need.Condition == nil && slices.ContainsFunc(lacking, func(l grant.Need) bool { return l.Permission == need.Permission })
	})
}

// findDrift compares each copy that a build generates with what it is generated from. A copy that
// people keep may leave a rule out on purpose, so only the code can show that it needs one.
func findDrift(env fixer.Env, matters func(*copies.Account, *rbac.Account, []grant.Need) bool) []fixer.Failure {
	var failures []fixer.Failure
	for _, account := range copies.ReadOwn(env.Repo).Accounts() {
		for _, member := range account.Copies {
			source := account.GeneratedFrom(member)
			computed := slices.ContainsFunc(member.Holdings, func(h rbac.Holding) bool { return h.Role.Computed() })
			if source == nil || computed || member.Install().Standing != install.Live || source != member && lagsOnPurpose(source, member) {
				continue
			}
			for _, clusterWide := range []bool{true, false} {
				d := drift{account.Key(), account.Name(), source, member, clusterWide}
				if lacking := d.request(env, member).Needs; len(lacking) > 0 && matters(account, member, lacking) {
					failures = append(failures, fixer.Failure{Key: d.cause(), Propose: d.propose})
				}
			}
		}
	}
	return failures
}

// lagsOnPurpose reports whether a bundle or an all-in-one file is not meant to follow each change of
// its source: people keep rules of their own in it, or it is made again for each release.
func lagsOnPurpose(source, member *rbac.Account) bool {
	in, given := member.Install(), kube.Unnamed(source.RulesInAnyMode())
	for _, h := range source.Holdings {
		given = append(given, markedOnly(h.Role)...)
	}
	own := member.RulesOf(func(h rbac.Holding) bool { return !h.Role.Builtin() && !h.Role.SinglePurpose() })
	if slices.ContainsFunc(rbac.Resources(own), func(p kube.Permission) bool { return !rbac.Names(given, p) }) {
		return true
	}
	name := path.Base(in.Path)
	if in.ByOLM {
		name = "bundle"
	}
	releases := func(file string) bool { return strings.Contains(strings.ToLower(path.Base(file)), "release") }
	return len(in.Repo.Containing(releases, name)) > 0 || slices.ContainsFunc(build.Commands(in.Repo.Tree, name), func(c build.Command) bool {
		return strings.Contains(strings.ToLower(c.Written), "release") && !strings.Contains(c.Text, "://")
	})
}

// markedOnly returns what a role's markers give and its generated file lacks. A rule that the file
// has and the install does not was taken out by an overlay, on purpose.
func markedOnly(role *rbac.Role) []rbacv1.PolicyRule {
	markers, generated := copies.SourceOf(role)
	if !generated {
		return nil
	}
	marked := markers.Rules(role.Model.Install.Repo.Tree)
	if markers.List == nil {
		return marked
	}
	return kube.Rules(rbac.Uncovered(rbac.ReadRules(markers.List), marked))
}

func (d drift) cause() string {
	scope := grant.OwnNamespace
	if d.clusterWide {
		scope = grant.Cluster
	}
	return "drift " + d.key + " " + d.copy.Install().Path + " " + scope.String()
}

// request lists what the source gives and the copy holds in no scope and under no condition.
func (d drift) request(env fixer.Env, account *rbac.Account) grant.Request {
	request := grant.Request{Scope: grant.OwnNamespace, Only: account}
	if d.clusterWide && slices.ContainsFunc(account.Holdings, func(h rbac.Holding) bool { return h.ClusterWide && !h.Role.SinglePurpose() }) {
		request.Scope = grant.Cluster
	}
	held := kube.NewIndex(kube.Unnamed(account.RulesInAnyMode())) // objects' names differ from copy to copy
	for _, h := range d.source.Holdings {
		if h.ClusterWide != d.clusterWide || !h.ClusterWide && !h.AtHome() || h.Role.Builtin() || h.Role.SinglePurpose() {
			continue
		}
		for _, p := range kube.Permissions(slices.Concat(h.Role.Rules, markedOnly(h.Role))...) {
			from := "A marker"
			if p.In(h.Role.Rules) {
				from = text.Code(h.Role.Path())
			}
			verbs, why := []string{p.Verb}, from+" gives it."
			if p.Verb == "*" {
				verbs, why = []string{"get", "list", "watch"}, from+" gives `*`. Only reading is copied: add by hand the writes that it needs."
			}
			for _, p.Verb = range verbs {
				unreachable := request.Scope != grant.Cluster && env.Repo.ScopeOf(p.Group, p.Resource) == kube.ClusterScoped
				if !held.Gives(p) && !unreachable && grant.Permitted(env.Policy, p) && plausible(p) {
					request.Add(grant.Need{Permission: p, Why: why})
				}
			}
		}
	}
	return request
}

func (d drift) propose(env fixer.Env) fixer.Proposal {
	var p fixer.Proposal
	stale := env.Repo.Same(d.copy.Install())
	member := d.copy.In(stale)
	request := d.request(env, member)
	p.Cause, p.Title = d.cause(), "Bring "+text.Code(stale.Path)+" in step with its source"
	if len(request.Needs) == 0 {
		return p.Decline(plan.AlreadyRight)
	}
	source := d.source.Install().String()
	if d.source == d.copy {
		source = "its `+kubebuilder:rbac` markers"
	}
	var targets []string
	for _, need := range request.Needs {
		targets = append(targets, need.Target())
	}
	p.Diagnosis = []string{"The permissions of " + text.Code(d.name) + " come from " + source + ". In " + stale.String() + " it lacks rules on " + text.Codes(slices.Compact(targets)...) + "."}
	// Nobody was refused these yet.
	var sensitive []kube.Permission
	request.Needs = slices.DeleteFunc(request.Needs, func(need grant.Need) bool {
		if grant.Ordinary(env.Repo, need.Permission, nil) {
			return false
		}
		sensitive = append(sensitive, need.Permission)
		return true
	})
	if len(sensitive) > 0 {
		p.Next = []string{"Generate it again, or add by hand the sensitive grants that this audit never copies: " + kube.Describe(sensitive) + "."}
	}
	if len(request.Needs) == 0 {
		return p.Decline(plan.Disallowed)
	}
	return cure.Propose(env, copies.ReadOwn(env.Repo).Of(member), request, p)
}

// plausible rules out what no request can miss: misspelt names, a resource in the wrong group,
// and a list of subresources.
func plausible(p kube.Permission) bool {
	resource, sub, _ := strings.Cut(p.Resource, "/")
	_, valid := denial.Denial{Permissions: []kube.Permission{p}}.Validate()
	return valid && kube.MayExist(p.Group, resource) && (sub == "" || p.Verb != "list" && p.Verb != "watch")
}
