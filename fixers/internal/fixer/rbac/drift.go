package rbac

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/denial"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/identity"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

// fewResources is how many resources a copy may lack, however small its source, and still be taken
// for one that has fallen behind. One that lacks more, and over a quarter, was cut down on purpose.
const fewResources = 3

// A drift is what one live copy of an account lacks, at one scope.
type drift struct {
	name        string
	truth, copy *access.Account
	clusterWide bool
}

func findDrift(env fixer.Env) []fixer.Failure {
	// Charts can drift only from another kind of install.
	hasSource := slices.ContainsFunc(env.Repo.Live(), func(i *install.Install) bool { return i.Kind != install.Chart && i.Mentions("RoleBinding") })
	if !hasSource {
		return nil
	}
	models := identity.Survey(env.Repo, func(chart *install.Install) bool {
		return !tree.HasFolder(chart.Path, "charts") || len(env.Repo.Generators()) > 0
	})
	var failures []fixer.Failure
	for _, id := range identity.Products(identity.Bound(models), models) {
		live := slices.DeleteFunc(slices.Clone(id.Accounts), func(a *access.Account) bool { return a.Model.Install.Standing != install.Live || !a.Created() })
		truth := sourceOfTruth(live)
		for _, account := range live {
			if truth == nil || account != truth && authority(account) >= authority(truth) {
				continue
			}
			for _, clusterWide := range []bool{true, false} {
				d := drift{id.Name, truth, account, clusterWide}
				lacking := len(targetsOf(d.request(env, account)))
				if lacking > 0 && lacking <= max(fewResources, access.Breadth(truth.Rules())/4) {
					failures = append(failures, fixer.Failure{Key: d.key(), Propose: d.propose})
				}
			}
		}
	}
	return failures
}

// authority ranks an install by how early it comes in a build: markers, then manifests that people
// edit, then what is generated from those or kept in step by hand.
func authority(account *access.Account) int {
	i := account.Model.Install
	switch {
	case slices.ContainsFunc(account.Holdings, func(h access.Holding) bool { return len(grant.MarkerRules(h.Role)) > 0 }):
		return 3
	case tree.HasFolder(i.Path+"/", "examples", "example", "samples", "docs", "hack"):
		return 0
	case i.Kind == install.Kustomize:
		return 2
	case i.Kind == install.Plain && !i.Uses(i.Path): // a folder, where an all-in-one file is a build
		return 1
	}
	return 0
}

// sourceOfTruth returns the account of the highest authority, and of those the one that holds the least.
func sourceOfTruth(accounts []*access.Account) *access.Account {
	var truth *access.Account
	for _, account := range accounts {
		higher := truth == nil || authority(account) > authority(truth)
		if authority(account) > 0 && (higher || authority(account) == authority(truth) && len(account.Rules()) < len(truth.Rules())) {
			truth = account
		}
	}
	return truth
}

func (d drift) key() string {
	scope := grant.OwnNamespace
	if d.clusterWide {
		scope = grant.Cluster
	}
	return "drift " + d.name + " " + d.copy.Model.Install.Path + " " + scope.String()
}

// request lists what the truth gives and the copy holds in no scope and under no condition.
func (d drift) request(env fixer.Env, account *access.Account) grant.Request {
	request := grant.Request{Scope: grant.OwnNamespace, Alone: true}
	wide := slices.ContainsFunc(account.Holdings, func(h access.Holding) bool { return h.ClusterWide && !grant.SinglePurpose(h.Role) })
	if d.clusterWide && wide {
		request.Scope = grant.Cluster
	}
	held := append(account.Rules(), grant.WrittenRules(account)...)
	for i := range held {
		held[i].ResourceNames = nil // objects' names differ from copy to copy
	}
	for _, h := range d.truth.Holdings {
		if h.ClusterWide != d.clusterWide || h.Elsewhere != "" || h.Role.Builtin() || grant.SinglePurpose(h.Role) {
			continue
		}
		source, rules := text.Code(h.Role.Path()), h.Role.Rules
		if marked := grant.MarkerRules(h.Role); account.Model.Install.Uses(h.Role.Path()) {
			source, rules = "A marker", marked
		}
		for _, p := range kube.Permissions(rules...) {
			verbs, why := []string{p.Verb}, source+" gives it."
			if p.Verb == "*" {
				verbs, why = []string{"get", "list", "watch"}, source+" gives `*`. Only reading is copied: add by hand the writes that it needs."
			}
			for _, p.Verb = range verbs {
				unreachable := request.Scope != grant.Cluster && env.Repo.ScopeOf(p.Group, p.Resource) == kube.ClusterScoped
				if !p.In(held) && !unreachable && grant.Permitted(env.Policy, p) && plausible(p) {
					request.Add(grant.Need{Permission: p, Why: why})
				}
			}
		}
	}
	return request
}

func targetsOf(request grant.Request) []string {
	var targets []string
	for _, need := range request.Needs {
		if !slices.Contains(targets, need.Target()) {
			targets = append(targets, need.Target())
		}
	}
	return targets
}

func (d drift) propose(env fixer.Env) fixer.Proposal {
	var p fixer.Proposal
	stale := env.Repo.Same(d.copy.Model.Install)
	model := access.Read(stale)
	account := model.Account(d.copy.Name)
	request := d.request(env, account)
	p.Cause, p.Title = d.key(), "Bring "+text.Code(stale.Path)+" in step with its source"
	if len(request.Needs) == 0 {
		return p.Decline(plan.AlreadyRight)
	}
	source := d.truth.Model.Install.String()
	if d.truth == d.copy {
		source = "its `+kubebuilder:rbac` markers"
	}
	p.Diagnosis = []string{"The permissions of " + text.Code(d.name) + " come from " + source + ". In " + stale.String() + " it lacks rules on " + text.Codes(targetsOf(request)...) + "."}
	// Nobody was refused these yet, and a copy may leave one out on purpose.
	var sensitive []kube.Permission
	request.Needs = slices.DeleteFunc(request.Needs, func(need grant.Need) bool {
		if grant.Ordinary(env.Repo, need.Permission, nil) {
			return false
		}
		sensitive = append(sensitive, need.Permission)
		return true
	})
	if len(sensitive) > 0 {
		p.Next = []string{"Add by hand, if this copy needs them, the sensitive grants that an audit never copies: " + kube.Describe(sensitive) + "."}
	}
	if len(request.Needs) == 0 {
		return p.Decline(plan.Disallowed)
	}
	return grant.Propose(env, identity.Identity{Name: d.name, Accounts: []*access.Account{account}, Models: sharing(model)}, request, p)
}

// plausible rules out what no request can miss: misspelt names, a resource in the wrong group,
// and a list of subresources.
func plausible(p kube.Permission) bool {
	resource, sub, _ := strings.Cut(p.Resource, "/")
	_, valid := denial.Denial{Permissions: []kube.Permission{p}}.Validate()
	return valid && kube.MayExist(p.Group, resource) && (sub == "" || p.Verb != "list" && p.Verb != "watch")
}

// sharing returns the model with those of the other installs that use one of its roles' files.
func sharing(model *access.Model) []*access.Model {
	models := []*access.Model{model}
	for _, other := range model.Install.Repo.Live() {
		if other.Path != model.Install.Path && slices.ContainsFunc(model.Roles, func(role *access.Role) bool { return other.Uses(role.Path()) }) {
			models = append(models, access.Read(other))
		}
	}
	return models
}
