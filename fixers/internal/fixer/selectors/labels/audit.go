package labels

import (
	"maps"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

var auditedKinds = []string{service, budget, podMonitor, serviceMonitor}

// Audit is AuditAll, for a product whose budget is sure to stand beside other operators' pods.
func Audit(env fixer.Env) []fixer.Failure { return audit(env, selection.blocksEvictions) }

// AuditAll finds the selectors that would catch any scaffolded operator in the same namespace.
func AuditAll(env fixer.Env) []fixer.Failure { return audit(env, func(selection) bool { return true }) }

func audit(env fixer.Env, matters func(selection) bool) []fixer.Failure {
	var failures []fixer.Failure
	products := scaffolded(env)
	for _, product := range slices.Sorted(maps.Keys(products)) {
		if !slices.ContainsFunc(products[product], matters) || slices.ContainsFunc(products[product], selection.varies) {
			continue
		}
		cause := "labels " + product
		failures = append(failures, fixer.Failure{Key: cause, Propose: func(env fixer.Env) fixer.Proposal {
			return narrowBroad(fixer.Proposal{Finding: plan.Finding{Cause: cause}, AllOrNothing: true}, withSource(scaffolded(env)[product]))
		}})
	}
	return failures
}

// scaffolded returns the selectors that still are what a scaffold wrote, by product.
func scaffolded(env fixer.Env) map[string][]selection {
	var broad, narrowed []selection
	for _, in := range env.Repo.Live() {
		if !in.Mentions(scaffoldLabels...) || env.Hints.Install != "" && !isHinted(env, in) {
			continue
		}
		for _, mode := range withModes(in, auditedKinds...) {
			for _, s := range selections(mode, auditedKinds...) {
				switch {
				case pods.IsIncidental(s.object.Path) || pods.IsIncidental(in.Path+"/"):
				case mode.HasValues && mode.Unsure(s.object.Path) != "": // a named template may add labels
				case !s.isScaffolded():
					narrowed = append(narrowed, s)
				case !s.looksElsewhere() && !s.mayBeAnothers() && !pods.CommentedOut(env.Repo, s.object.Path):
					broad = append(broad, s)
				}
			}
		}
	}
	products := map[string][]selection{}
	for _, s := range broad {
		// An overlay that narrows it is the project's own cure, and would get the edit too.
		overlaid := func(other selection) bool {
			return other.in.Overlays && s.sharesFile(other)
		}
		if !slices.ContainsFunc(narrowed, overlaid) {
			products[s.product()] = append(products[s.product()], s)
		}
	}
	for _, s := range broad {
		// Where two products are built on one file, a label there would name the one as the other.
		if slices.ContainsFunc(broad, func(other selection) bool { return s.sharesFile(other) && other.product() != s.product() }) {
			delete(products, s.product())
		}
	}
	return products
}

// sharesFile reports whether both selectors are made from the same written object.
func (s selection) sharesFile(other selection) bool {
	return other.kind == s.kind && other.object.Path == s.object.Path && other.object.WrittenName() == s.object.WrittenName()
}

// withSource drops the generated selectors whose fault no file that people keep has too. The next
// build would mend those, or undo the edit.
func withSource(all []selection) []selection {
	kept := slices.DeleteFunc(slices.Clone(all), func(s selection) bool { return s.in.Generated(s.object.Path) })
	return slices.DeleteFunc(all, func(s selection) bool {
		return !slices.ContainsFunc(kept, func(source selection) bool { return source.kind == s.kind })
	})
}

// sharing says in prose why other operators may run beside the selection's pods. It is empty where
// the install makes a namespace, or goes into one that is named after it.
func (s selection) sharing() string {
	in := s.targets[0].in
	switch {
	case in.ByOLM:
		return "OLM installs the bundle beside other operators, as in `openshift-operators`."
	case in.HasValues:
		return "The chart goes into any namespace that its user picks, which other operators may share."
	case in.Overlays && bundledAtRelease(in.Repo):
		return "A bundle is built from these manifests, and OLM installs it beside other operators, as in `openshift-operators`."
	case len(in.Objects("Namespace")) == 0 && !mentions(s.targets[0].object.Namespace(), s.product()):
		return text.Sentence(in.String()) + " has no namespace of its own, so other operators may run beside it."
	}
	return ""
}

// blocksEvictions is true of a budget in a bundle for all namespaces that suggests none of its own.
// OLM makes its own Services for webhooks, and most charts go into a namespace of their own.
func (s selection) blocksEvictions() bool {
	return s.kind == budget && s.in.ByOLM && rbac.Read(s.in).Supports("AllNamespaces") && !s.in.Mentions("operatorframework.io/suggested-namespace")
}

// bundledAtRelease reports whether the repository keeps the base of a bundle, and not the bundle.
func bundledAtRelease(repo *install.Repo) bool {
	bundles := slices.DeleteFunc(repo.Installs(), func(in *install.Install) bool { return !in.ByOLM || tree.IsTest(in.Path) })
	return len(bundles) > 0 && !slices.ContainsFunc(bundles, func(in *install.Install) bool { return !tree.HasFolder(in.Path, "bases") })
}

// disagree reports whether a generated copy would get another label than its source, which the next
// build would overwrite.
func disagree(faulty []selection) bool {
	return slices.ContainsFunc(faulty, func(s selection) bool {
		want, _, _ := s.distinguishing()
		return s.in.Generated(s.object.Path) && !slices.ContainsFunc(faulty, func(source selection) bool {
			got, _, _ := source.distinguishing()
			return source.kind == s.kind && got == want && !source.in.HasValues && !source.in.Generated(source.object.Path)
		})
	})
}

var consequences = map[string]string{
	service:        "The Service then sends requests to their pods too.",
	budget:         "The budget then counts their pods too, and can block their eviction.",
	podMonitor:     "The monitor then scrapes their pods too.",
	serviceMonitor: "The monitor then scrapes their Services too.",
}

func narrowBroad(p fixer.Proposal, faulty []selection) fixer.Proposal {
	at := slices.IndexFunc(faulty, func(s selection) bool { return s.sharing() != "" })
	if at < 0 || disagree(faulty) {
		return p.Decline(plan.AlreadyRight)
	}
	p.Title = "Narrow the selectors that match other operators' pods"
	p.Diagnosis = []string{
		tooBroad(faulty[at]),
		faulty[at].sharing() + " " + consequences[faulty[at].kind] + " The workload's own selector is immutable, and stays as it is.",
	}
	p.Warnings = staysBroad(faulty[at])
	return narrow(p, faulty)
}

// staysBroad warns of each Service that OLM makes from a scaffolded selector of the same product.
func staysBroad(mended selection) []string {
	var warnings []string
	for _, in := range mended.in.Repo.Live() {
		for _, s := range olmServices(in) {
			if s.isScaffolded() && s.product() == mended.product() {
				warnings = append(warnings, "OLM makes the Service for the bundle's webhooks from the selector of "+s.String()+" at "+s.place()+
					". That one stays broad, because changing the selector breaks upgrades.")
			}
		}
	}
	return warnings
}
