package labels

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

var (
	manyBudgets = report.Wrapped(`has more than one PodDisruptionBudget|matches multiple PodDisruptionBudgets`)
	// The eviction's client and the disruption controller each name a pod or a budget in their own way.
	involved = report.Wrapped(`(?:[Pp]ods?/?|Chose)(?:"[a-z0-9-]+"/)?"(?P<name>[a-z0-9.-]+)"`)
)

func overlappingBudgets(r *report.Report) []fixer.Failure {
	matches := r.Find(manyBudgets)
	if len(matches) == 0 {
		return nil
	}
	var names []string
	for _, match := range r.Find(involved) {
		names = append(names, match.Words("name"))
	}
	return []fixer.Failure{{
		Key: "budgets", Evidence: r.Evidence(matches[0].Span),
		Propose: func(env fixer.Env) fixer.Proposal { return proposeForBudgets(env, strings.Join(names, "-")) },
	}}
}

func overlap(s selection) string {
	return s.String() + " (" + s.place() + ") selects by " + s.written() + ", which the pods of " + s.rivals[0].String() + " carry too."
}

// meant splits what a budget catches into what it was written for, and what another budget covers.
func meant(s selection, budgets []selection) selection {
	namesake := func(target labelSet) bool { return strings.TrimSuffix(s.name, "-pdb") == target.name }
	return s.exclude(func(target labelSet) bool {
		return !namesake(target) && slices.ContainsFunc(budgets, func(other selection) bool {
			closer := len(other.targets) < len(s.targets) || slices.ContainsFunc(s.targets, namesake)
			return !other.is(s.labelSet) && other.catches(target) && closer
		})
	})
}

// proposeForBudgets cannot count on the names: the pod may be the other operator's.
func proposeForBudgets(env fixer.Env, names string) fixer.Proposal {
	p := fixer.Proposal{Finding: plan.Finding{
		Cause: "budgets", Title: "A pod has more than one disruption budget",
		Diagnosis: []string{"The API server evicts no pod that two PodDisruptionBudgets select, so its node cannot be drained."},
	}}
	var all []selection
	for _, in := range candidates(env, names, budget) {
		for _, mode := range withModes(in, budget) {
			budgets := selections(mode, budget)
			for _, s := range budgets {
				all = append(all, meant(s, budgets))
			}
		}
	}
	if named := ofProduct(env, all, names); len(named) > 0 || env.Hints.Install != "" {
		all = slices.DeleteFunc(all, func(s selection) bool {
			return !slices.ContainsFunc(named, func(n selection) bool { return n.in.Path == s.in.Path })
		})
	} else if choice := products(all); len(choice) > 1 && slices.ContainsFunc(all, selection.isFaulty) {
		return p.Ask("install", choice, "Several products here have budgets, and the report does not say which one is installed.")
	}
	faulty := slices.DeleteFunc(slices.Clone(all), func(s selection) bool { return !s.isFaulty() })
	if len(faulty) == 0 {
		return declineBudgets(p, distinct(all))
	}
	p.Title = "Narrow the selector of " + faulty[0].String()
	if len(faulty[0].rivals) > 0 {
		p.Diagnosis = append(p.Diagnosis, overlap(faulty[0])+" Those have a budget of their own.")
	} else {
		p.Diagnosis = append(p.Diagnosis, tooBroad(faulty[0]))
		p.Next = []string{"If the other budget is as broad, it still selects these pods, and its project must narrow it too."}
	}
	return narrow(p, faulty)
}

func (s selection) isFaulty() bool { return len(s.rivals) > 0 || s.isBroad() }

// products returns the path of one install for each product.
func products(all []selection) []string {
	var seen, paths []string
	for _, s := range all {
		if !slices.Contains(seen, s.product()) && !slices.Contains(paths, s.in.Path) {
			paths = append(paths, s.in.Path)
		}
		seen = append(seen, s.product())
	}
	return paths
}

func declineBudgets(p fixer.Proposal, budgets []selection) fixer.Proposal {
	p.Next = []string{"List the budgets with " + text.Code("kubectl get pdb -n NAMESPACE -o yaml") + ", and narrow or remove the one that was not written for this pod."}
	if len(budgets) == 0 {
		return p.Decline(plan.NotOurs, "No live manifest here holds a budget for this repository's pods. One that a program builds is not looked at.")
	}
	for i, s := range budgets {
		for _, other := range budgets[:i] {
			if other.in == s.in && slices.ContainsFunc(s.targets, other.catches) {
				p.Copies = nil
				return p.Decline(plan.Unclear, other.String()+" ("+other.place()+") and "+s.String()+" ("+s.place()+") select the same pods, and nothing says which is meant for which.")
			}
		}
		p.Copies = append(p.Copies, s.right())
	}
	return p.Decline(plan.AlreadyRight, "Each budget here selects only its own pods, so the second one comes from somewhere else.")
}
