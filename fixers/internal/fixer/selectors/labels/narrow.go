package labels

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// narrow adds the steps that give each selector one more label, and its targets too where they lack it.
func narrow(p fixer.Proposal, faulty []selection) fixer.Proposal {
	labelsPods := false
	for _, s := range distinct(faulty) {
		l, carried, ok := s.distinguishing()
		if !ok || s.varies() {
			p.Steps = append(p.Steps, fixer.Step{Manual: s.copy("Add a label that only this product has to the selector of " + s.String() + ", and to what it selects.")})
			continue
		}
		for _, target := range s.targets {
			if !carried {
				p.Steps = append(p.Steps, labelStep(s, target, l))
				labelsPods = labelsPods || target.kind != service
			}
			if warning := target.mayBeOverridden(l); !carried && target.varies() && !slices.Contains(p.Warnings, warning) {
				p.Warnings = append(p.Warnings, warning)
			}
		}
		p.Steps = append(p.Steps, selectorStep(s, l))
	}
	if labelsPods {
		p.Warnings = append(p.Warnings, "The pods gain a label, so an upgrade replaces them. Until the new ones are ready, a narrowed selector matches none.")
	}
	p.Copies = append(p.Copies, retired(faulty)...)
	return p
}

func (s labelSet) mayBeOverridden(l label) string {
	return "Values can add labels at " + s.place() + ". Where they set `" + l.key + "`, the narrowed selector no longer matches."
}

// distinct drops the repeats that a chart's modes give.
func distinct(all []selection) []selection {
	var kept []selection
	for _, s := range all {
		if !slices.ContainsFunc(kept, func(k selection) bool { return k.is(s.labelSet) && k.in.Path == s.in.Path }) {
			kept = append(kept, s)
		}
	}
	return kept
}

func (s labelSet) copy(note string) plan.Copy {
	return plan.Copy{Path: s.object.Path, Line: s.line(), Note: note}
}

func (s labelSet) right() plan.Copy {
	right := s.copy(s.String() + " selects by " + s.written() + ".")
	right.Status = plan.Right
	return right
}

func (s labelSet) step(l label, done, todo string, expected fixer.Expectation) fixer.Step {
	step := fixer.Step{Note: done, Fields: []string{l.key}, Expect: &expected, Manual: s.copy(todo)}
	for _, source := range s.sources {
		step.Offer(source.Add(yamldoc.Field{Key: l.key, Value: yamldoc.String(l.value)}))
	}
	return step
}

// labelStep expects any value, since installs that share the file may each propose their own.
func labelStep(s selection, target labelSet, l label) fixer.Step {
	what := "the pods of " + target.String()
	if target.kind == service {
		what = target.String()
	}
	return target.step(l, "Labels "+what+" with "+l.String()+".", "Label "+what+" with "+l.String()+".", fixer.Expectation{
		Install: target.in, What: "the label `" + l.key + "` is on " + what,
		Holds: func(in *install.Install) bool {
			return slices.ContainsFunc(carriers(in, s.kind), func(now labelSet) bool { return now.is(target) && now.labels[l.key] != "" })
		},
	})
}

func selectorStep(s selection, l label) fixer.Step {
	what := " " + l.String() + " to the selector of " + s.String() + "."
	return s.step(l, "Adds"+what, "Add"+what, fixer.Expectation{
		Install: s.in, What: "the selector of " + s.String() + " is narrower and still matches " + s.targets[0].String(),
		Holds: func(in *install.Install) bool {
			return slices.ContainsFunc(selections(in, s.kind), func(now selection) bool {
				lost := func(target labelSet) bool { return !now.catches(target) }
				return now.is(s.labelSet) && now.labels[l.key] != "" && !slices.ContainsFunc(s.targets, lost) && !slices.ContainsFunc(s.rivals, now.catches)
			})
		},
	})
}

// retired lists the released and dead installs that hold the same workloads.
func retired(faulty []selection) []plan.Copy {
	if len(faulty) == 0 {
		return nil
	}
	var names []string
	for _, s := range faulty {
		if name := s.targets[0].name; stem(name) != "" && !slices.Contains(names, "name: "+name) {
			names = append(names, "name: "+name)
		}
	}
	var copies []plan.Copy
	for _, in := range faulty[0].in.Repo.Installs() {
		if in.Standing != install.Live && in.Mentions("selector") && in.Mentions(names...) {
			copies = append(copies, plan.Copy{Path: in.Path, Status: plan.LeftAlone, Note: in.Why})
		}
	}
	return copies
}
