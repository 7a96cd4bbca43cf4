package rbac

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// builtinControllers run in kube-system, each as NAME-controller or under the very name.
var builtinControllers = strings.Fields(`attachdetach certificate clusterrole-aggregation cronjob daemon-set deployment disruption
	endpoint endpointslice endpointslicemirroring ephemeral-volume expand generic-garbage-collector horizontal-pod-autoscaler job
	namespace node persistent-volume-binder pod-garbage-collector pv-protection pvc-protection replicaset replication resourcequota
	root-ca-cert-publisher route service service-account statefulset ttl ttl-after-finished`)

// findAccount finds the account of a refusal, and adds to the proposal how that is known. Where it
// is not found, the proposal comes back declined, with the cause.
func findAccount(env fixer.Env, r copies.Refusal, p fixer.Proposal) (*copies.Account, fixer.Proposal) {
	name := text.Code(r.Subject.Name)
	if r.Namespace == "openshift-infra" || r.Namespace == "kube-system" && slices.Contains(builtinControllers, strings.TrimSuffix(r.Subject.Name, "-controller")) {
		p.Next = append(p.Next, "Ask the cluster's administrator whether its default roles were changed.")
		return nil, p.Decline(plan.NotOurs, name+" in "+text.Code(r.Namespace)+" is a controller built into the cluster. Its role is the cluster's, and no manifest here should change it.")
	}
	search := copies.Find(env.Repo, r)
	switch paths := slices.Compact(copies.Paths(search.Found)); {
	case len(search.Found) == 0:
		return nil, explainStranger(r, search, p)
	case len(search.Found) == 1:
		p.Diagnosis = append(p.Diagnosis, "The error names the service account "+name+", which "+basis(search.Match, r.Hint)+".")
		return search.Found[0], p
	case len(paths) == 1:
		return nil, p.Decline(plan.Unclear, text.Code(paths[0])+" has several accounts, and nothing tells which of them "+name+" is.")
	default:
		return nil, p.Ask("install", paths, "The service account "+name+" fits several different products in this repository equally well.")
	}
}

func basis(m copies.Match, hint string) string {
	in, label := m.Copy.Install().String(), text.Code(m.Copy.Label())
	switch m.Basis {
	case copies.ByRelease:
		return in + " gives to one of its Helm releases. It is called " + label + " here, as in a release named after the chart"
	case copies.ByPattern:
		return "is " + label + " in " + in + ", where part of the name is filled in later"
	case copies.ByPrefix:
		return "is " + label + " in " + in + ", with a prefix that the installer added"
	case copies.ByImage:
		return "is taken to be " + label + " of " + in + ", renamed through its values: that account alone runs an image of that name and works with the refused API group"
	case copies.ByHint:
		return "is taken to be the account of " + text.Code(hint) + ", as the command says"
	}
	return "has that name in " + in
}

func explainStranger(r copies.Refusal, search copies.Search, p fixer.Proposal) fixer.Proposal {
	var own []string
	for _, account := range search.Accounts() {
		if account.Created() && account.Bound() && !slices.Contains(own, account.Name()) {
			own = append(own, account.Name())
		}
	}
	name, owners := text.Code(r.Subject.Name), slices.Compact(copies.Paths(search.Owners(r)))
	for _, i := range search.Repo.Installs() {
		if i.Standing > install.Operand && len(names.Stem(r.Subject.Name)) > 0 && i.Names(r.Subject.Name) && i.Mentions("verbs") {
			p.Copies = append(p.Copies, plan.Copy{Path: i.Path, Status: plan.LeftAlone, Note: i.Why})
		}
	}
	bound := slices.IndexFunc(search.Accounts(), func(account *copies.Account) bool {
		return !account.Created() && account.Any(func(a *rbac.Account) bool { return a.Name == r.Subject.Name && len(a.Holdings) > 0 })
	})
	switch {
	case bound >= 0:
		p.Next = append(p.Next, "If the account is this project's, ship its ServiceAccount beside the binding and run the command again. Otherwise add the rule to that role by hand.")
		return p.Decline(plan.NotOurs, text.Code(search.Accounts()[bound].Path())+" binds a role to "+name+", but no install here creates that account or runs a pod as it.")
	case len(p.Copies) > 0:
		p.Next = append(p.Next, "If one of them should be kept up to date, have `.github/fixperms.yml` treat its path as live.")
		return p.Decline(plan.NotOurs, "No live install creates the service account "+name+". The name appears only in copies that are left alone.")
	case len(own) == 0 && len(search.Unread()) == 0:
		p.Next = append(p.Next, "Ship a ServiceAccount, a role and a binding with the workload, and set its `serviceAccountName`. Later denials can then be fixed.")
		return p.Decline(plan.NotOurs, "No install in this repository creates a service account and binds a role of its own to it, so there is no role of "+name+" to extend.")
	case search.Doubtful:
		p.Next = append(p.Next, "If it is this repository's pod, run the command again with `install` set to the install's path.")
		return p.Decline(plan.Unclear, "Any product's pod may run as the service account "+name+". An install here may too, "+
			"but neither the namespace nor the refused resource shows that it is the one that failed.")
	case r.Subject.Name == "default":
		p.Next = append(p.Next, "Check that the pod's `serviceAccountName` is set, and that it was deployed from this repository's manifests.")
		return p.Decline(plan.NotOurs, "The pod ran as the `default` service account, while this repository's installs use "+text.Codes(own...)+
			". A grant to `default` would reach every pod in the namespace that names no account.")
	case len(owners) > 0:
		return p.Ask("install", owners, "No account here is called "+name+", but whoever installs one may rename it. These installs work with "+text.Code(r.Target())+" or its API group.")
	}
	p.Next = append(p.Next, "If it is one of this repository's accounts under another name, run the command again with `install` set to that install's path. "+
		"Otherwise whoever created "+name+" must give it the rule.")
	if len(search.Unread()) > 0 {
		return p.Decline(plan.Unclear, "Nothing here is known to create the service account "+name+". Of the many charts, only those were rendered whose name or text holds it.")
	}
	return p.Decline(plan.NotOurs, "No install here gives a service account the name "+name+". Those that they bind a role to are "+text.Codes(own...)+".")
}
