package labels

import (
	"maps"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

var auditedKinds = []string{service, budget, podMonitor, serviceMonitor}

// scaffolded returns the selectors that still are what a scaffold wrote, by product.
func scaffolded(env fixer.Env, find func(*install.Install) []selection) map[string][]selection {
	products := map[string][]selection{}
	for _, in := range env.Repo.Live() {
		if !in.Mentions(scaffoldLabels...) || env.Hints.Install != "" && !isHinted(env, in) {
			continue
		}
		for _, mode := range withModes(in, auditedKinds...) {
			for _, s := range find(mode) {
				if s.isScaffolded() && !s.looksElsewhere() && !pods.IsIncidental(s.object.Path) && !pods.CommentedOut(env.Repo, s.object.Path) {
					products[s.product()] = append(products[s.product()], s)
				}
			}
		}
	}
	return products
}

// withSource drops the generated selectors whose fault no file that people keep has too. The next
// build would mend those, or undo the edit.
func withSource(all []selection) []selection {
	kept := slices.DeleteFunc(slices.Clone(all), func(s selection) bool { return pods.Generated(s.in, s.object.Path) })
	return slices.DeleteFunc(all, func(s selection) bool {
		return !slices.ContainsFunc(kept, func(source selection) bool { return source.kind == s.kind })
	})
}

// Audit finds the selectors that would catch any scaffolded operator in the same namespace.
func Audit(env fixer.Env) []fixer.Failure {
	mutable := func(in *install.Install) []selection { return selections(in, auditedKinds...) }
	return append(audit(env, "labels ", mutable, narrowBroad), audit(env, "olm-service ", olmServices, declineImmutable)...)
}

func audit(env fixer.Env, cause string, find func(*install.Install) []selection, answer func(fixer.Proposal, []selection) fixer.Proposal) []fixer.Failure {
	var failures []fixer.Failure
	for _, product := range slices.Sorted(maps.Keys(scaffolded(env, find))) {
		failures = append(failures, fixer.Failure{Key: cause + product, Propose: func(env fixer.Env) fixer.Proposal {
			p := fixer.Proposal{Finding: plan.Finding{Cause: cause + product}}
			faulty := scaffolded(env, find)[product]
			if len(faulty) > 0 && faulty[0].kind != deployment {
				faulty = withSource(faulty)
			}
			if len(faulty) == 0 {
				return p.Decline(plan.AlreadyRight)
			}
			return answer(p, faulty)
		}})
	}
	return failures
}

func narrowBroad(p fixer.Proposal, faulty []selection) fixer.Proposal {
	p.Title = "Narrow the selectors that match other operators' pods"
	p.Diagnosis = []string{
		tooBroad(faulty[0]),
		"In a shared namespace such as `openshift-operators`, a Service then sends requests to their pods, a monitor scrapes them, and a budget blocks their eviction. " +
			"The workload's own selector is immutable, and stays as it is.",
	}
	return narrow(p, faulty)
}

func declineImmutable(p fixer.Proposal, faulty []selection) fixer.Proposal {
	p.Title = "OLM's webhook Service for " + text.Code(faulty[0].in.Label(faulty[0].name)) + " would match other operators' pods"
	for _, s := range faulty {
		p.Copies = append(p.Copies, plan.Copy{Path: s.object.Path, Line: s.line(), Status: plan.Manual, Note: "Add a label that only this product has to the selector of " + s.String() + ", and to its pods."})
	}
	p.Next = []string{upgradeNeeds(faulty[0])}
	return p.Decline(plan.Unsafe, tooBroad(faulty[0]),
		"OLM copies that selector into the Service for the bundle's webhooks. It is immutable, so changing it breaks upgrades, and an audit leaves that choice to you.")
}
