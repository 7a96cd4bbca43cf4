package identity

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A Refusal is what a report says of the account that failed.
type Refusal struct {
	Namespace, Name string
	// Group and Resource are what it asked for. Where its name proves nothing, the repository must use that.
	Group, Resource string
}

// Refused finds the account of a refusal, and adds to the proposal how that is known. Where it
// is not found, the proposal comes back declined, with the cause.
func Refused(env fixer.Env, refusal Refusal, p fixer.Proposal) (Identity, fixer.Proposal, bool) {
	name, hint := text.Code(refusal.Name), env.Hints.Install
	if IsBuiltinController(refusal.Namespace, refusal.Name) {
		p.Next = append(p.Next, "Ask the cluster's administrator whether its default roles were changed.")
		return Identity{}, p.Decline(plan.NotOurs, name+" in "+text.Code(refusal.Namespace)+
			" is a controller built into the cluster. Its role is the cluster's, and no manifest here should change it."), false
	}
	models := Survey(env.Repo, func(chart *install.Install) bool {
		return strings.Contains(refusal.Name, chart.ChartName()) || hint != "" && Within(chart, hint) ||
			len(stem(refusal.Name)) > 0 && chart.Mentions(refusal.Name)
	})
	candidates := slices.DeleteFunc(Bound(models), func(a *access.Account) bool { return hint != "" && !Within(a.Model.Install, hint) })
	best, how := bestFits(env, candidates, refusal)
	if len(best) == 0 && hint != "" && refusal.Name != "default" {
		best, how = mainAccounts(candidates), "is taken to be the account of "+text.Code(hint)+", as the command says"
	}
	products := slices.DeleteFunc(Products(best, models), func(id Identity) bool { return !id.created() })
	switch {
	case len(products) > 1 && hint != "" && len(slices.Compact(Paths(products))) == 1:
		return Identity{}, p.Decline(plan.Unclear, text.Code(hint)+" has several accounts, and "+name+" is the name of none of them."), false
	case len(products) > 1:
		return Identity{}, p.Ask("install", Paths(products), "The service account "+name+" fits several different products in this repository equally well."), false
	case len(products) == 0:
		return Identity{}, explainStranger(env.Repo, refusal, models, p), false
	}
	p.Diagnosis = append(p.Diagnosis, "The error names the service account "+name+", which "+how+".")
	return products[0], p, true
}

func bestFits(env fixer.Env, accounts []*access.Account, refusal Refusal) (best []*access.Account, how string) {
	strongest := -1
	for _, account := range accounts {
		found, ok := fitOf(account, refusal.Name)
		if !ok || found.strength < strongest || found.strength == 0 && len(account.Workloads) == 0 && !account.Declared {
			continue
		}
		if found.strength > strongest {
			best, how, strongest = nil, found.how, found.strength
		}
		best = append(best, account)
	}
	if strongest != 0 || env.Hints.Install != "" {
		return best, how
	}
	// Any product's pod may run as `default`, or under a release's name: ask for more evidence.
	atHome := slices.DeleteFunc(slices.Clone(best), func(a *access.Account) bool { return pinnedNamespace(a) != refusal.Namespace })
	if len(atHome) > 0 {
		best = atHome
	} else if !slices.ContainsFunc(env.Repo.OwnResources(), func(own kube.Resource) bool { return own.Group == refusal.Group }) {
		best = slices.DeleteFunc(best, func(a *access.Account) bool { return a.Name == "default" && pinnedNamespace(a) != "" })
	}
	namedSo := slices.ContainsFunc(best, func(a *access.Account) bool { return a.Name == refusal.Name })
	if namedSo && !kube.IsCustomGroup(refusal.Group) && (refusal.Name != "default" || len(atHome) > 0 && refusal.Namespace != "default") {
		return best, how
	}
	if !usesResource(env.Repo, refusal.Resource) {
		return nil, ""
	}
	return best, how + ". The name alone proves little, but this repository does use " + text.Code(refusal.Resource)
}

// pinnedNamespace returns the namespace in which the install always runs the account's pods, if any.
func pinnedNamespace(a *access.Account) string {
	for _, workload := range a.Workloads {
		if namespace := workload.Object.Namespace(); len(parts(namespace)) == 1 && !access.IsPlaceholder(namespace) {
			return namespace
		}
	}
	return ""
}

// usesResource reports whether the repository's code or manifests name the resource or its kind.
func usesResource(repo *install.Repo, resource string) bool {
	parent, _, _ := strings.Cut(resource, "/")
	singular := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(parent, "s"), "e"), "i")
	for _, name := range repo.Paths() {
		source := slices.Contains([]string{".go", ".yaml", ".yml", ".py", ".java", ".rs", ".ts", ".j2"}, path.Ext(name))
		if source && !tree.IsTest(name) && strings.Contains(strings.ToLower(repo.Text(name)), singular) {
			return true
		}
	}
	return false
}

// mainAccounts picks the accounts that run a lasting workload, where an install has more than one.
func mainAccounts(accounts []*access.Account) []*access.Account {
	running := slices.DeleteFunc(slices.Clone(accounts), func(a *access.Account) bool {
		return !slices.ContainsFunc(a.Workloads, func(w install.Workload) bool { return w.Kind != "Job" && w.Kind != "Pod" })
	})
	if len(running) > 0 {
		return running
	}
	return accounts
}

// created reports whether the repository makes the account, and does not only bind a role to it.
func (id Identity) created() bool {
	return slices.ContainsFunc(id.Accounts, func(a *access.Account) bool {
		repo := a.Model.Install.Repo
		return a.Created() || slices.ContainsFunc(repo.Live(), func(i *install.Install) bool {
			return i.Kind != install.Chart && i.Kind != install.GoObjects && i.Mentions(a.WrittenName) &&
				slices.ContainsFunc(access.Read(i).Accounts, func(b *access.Account) bool { return b.Created() && b.WrittenName == a.WrittenName })
		})
	})
}

func explainStranger(repo *install.Repo, refusal Refusal, models []*access.Model, p fixer.Proposal) fixer.Proposal {
	var own []string
	for _, account := range Bound(models) {
		if name := access.Display(account.Name); account.Created() && !slices.Contains(own, name) {
			own = append(own, name)
		}
	}
	name := text.Code(refusal.Name)
	for _, i := range repo.Installs() {
		if i.Standing != install.Live && len(stem(refusal.Name)) > 0 && i.Mentions(refusal.Name) && i.Mentions("verbs") {
			p.Copies = append(p.Copies, plan.Copy{Path: i.Path, Status: plan.LeftAlone, Note: i.Why})
		}
	}
	switch {
	case len(p.Copies) > 0:
		p.Next = append(p.Next, "If one of them should be kept up to date, have `.github/fixperms.yml` treat its path as live.")
		return p.Decline(plan.NotOurs, "No live install creates the service account "+name+". The name appears only in copies that are left alone.")
	case len(own) == 0:
		p.Next = append(p.Next, "Ship a ServiceAccount, a role and a binding with the workload, and set its `serviceAccountName`. Later denials can then be fixed.")
		return p.Decline(plan.NotOurs, "No install in this repository creates a service account and binds a role of its own to it, so there is no role of "+name+" to extend.")
	case slices.ContainsFunc(Bound(models), func(a *access.Account) bool { _, fits := fitOf(a, refusal.Name); return fits && a.Created() }):
		p.Next = append(p.Next, "If it is this repository's pod, run the command again with `install` set to the install's path.")
		return p.Decline(plan.Unclear, "Any product's pod may run as the service account "+name+". An install here may too, "+
			"but neither the namespace nor the refused resource shows that it is the one that failed.")
	case refusal.Name == "default":
		p.Next = append(p.Next, "Check that the pod's `serviceAccountName` is set, and that it was deployed from this repository's manifests.")
		return p.Decline(plan.NotOurs, "The pod ran as the `default` service account, while this repository's installs use "+text.Codes(own...)+
			". A grant to `default` would reach every pod in the namespace that names no account.")
	}
	p.Next = append(p.Next, "Report it to the project that creates "+name+". If it is one of this repository's accounts under another name, "+
		"run the command again with `install` set to that install's path.")
	return p.Decline(plan.NotOurs, "The service account "+name+" is not one that this repository creates and binds a role to: those are "+text.Codes(own...)+".")
}
