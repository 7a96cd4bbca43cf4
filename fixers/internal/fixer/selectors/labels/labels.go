// Package labels narrows label selectors so broad that they catch other pods than their own.
package labels

import (
	"maps"
	"path"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Recognize finds the errors that such a selector causes.
func Recognize(r *report.Report) []fixer.Failure {
	return append(wrongCertificates(r), overlappingBudgets(r)...)
}

// scaffoldLabels are how a manifest spells the labels that kubebuilder and operator-sdk write.
var scaffoldLabels = []string{" control-plane: ", `"control-plane":`, "{control-plane: ", ": controller-manager"}

// mostInstalls is how many installs are rendered with no evidence from their path.
const mostInstalls = 8

// candidates returns the live installs that hold any of the needles. Of many, as in a collection
// of charts, it keeps the charts that the name or the hint points to.
func candidates(env fixer.Env, name string, needles ...string) []*install.Install {
	installs := slices.DeleteFunc(env.Repo.Live(), func(in *install.Install) bool { return !in.Mentions(needles...) })
	if len(installs) <= mostInstalls {
		return installs
	}
	return slices.DeleteFunc(installs, func(in *install.Install) bool {
		return in.HasValues && !mentions(name, stem(path.Base(in.Path))) && !isHinted(env, in) && !in.Mentions(scaffoldLabels...)
	})
}

func isHinted(env fixer.Env, in *install.Install) bool {
	return env.Hints.Install != "" && in.Within(env.Hints.Install)
}

// ofProduct keeps the selections of the hinted product, else of the one that a name in the cluster
// holds. Where one product's name holds another's, the longer wins.
func ofProduct(env fixer.Env, all []selection, name string) []selection {
	var products []string
	for _, s := range all {
		switch product := s.product(); {
		case env.Hints.Install != "":
			if isHinted(env, s.in) {
				products = append(products, product)
			}
		case s.name == name:
			products = append(products, product)
		case mentions(name, product) && !slices.ContainsFunc(all, func(other selection) bool {
			return other.name == name || len(other.product()) > len(product) && mentions(name, other.product())
		}):
			products = append(products, product)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s selection) bool { return !slices.Contains(products, s.product()) })
}

func tooBroad(s selection) string {
	return s.String() + " (" + s.place() + ") selects by " + s.written() + " alone, which other operators use too."
}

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
				if s.isBroad() && (s.labels["control-plane"] != "" || slices.Contains(slices.Collect(maps.Values(s.labels)), "controller-manager")) {
					products[s.product()] = append(products[s.product()], s)
				}
			}
		}
	}
	return products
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
	p.Title = "OLM's webhook Service for " + text.Code(faulty[0].name) + " would match other operators' pods"
	for _, s := range faulty {
		p.Copies = append(p.Copies, plan.Copy{Path: s.object.Path, Line: s.line(), Status: plan.Manual, Note: "Add a label that only this product has to the selector of " + s.String() + ", and to its pods."})
	}
	p.Next = []string{upgradeNeeds(faulty[0])}
	return p.Decline(plan.Unsafe, tooBroad(faulty[0]),
		"OLM copies that selector into the Service for the bundle's webhooks. It is immutable, so changing it breaks upgrades, and an audit leaves that choice to you.")
}
