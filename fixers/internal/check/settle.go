// Package check tries a fixer's edits in memory, and keeps those that do what they claim and no more.
package check

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A Result is what became of a proposal.
type Result struct {
	Finding plan.Finding
	// Repo has the edits that were kept.
	Repo *install.Repo
	// Programs lists the files in which they change program code.
	Programs []string
}

type settlement struct {
	Result
	base     *install.Repo
	proposal fixer.Proposal
	kept     []text.Edit
	changed  []plan.Copy
}

// Settle tries each step of a proposal in turn.
func Settle(base *install.Repo, proposal fixer.Proposal) Result {
	s := &settlement{Result: Result{Finding: proposal.Finding, Repo: base}, base: base, proposal: proposal}
	for _, step := range proposal.Steps {
		s.take(step)
	}
	s.conclude()
	return s.Result
}

var errIgnored = errors.New("the repository's config ignores the file")

func (s *settlement) take(step fixer.Step) {
	if len(s.kept) > 0 && step.Expect != nil && step.Expect.Holds(s.Repo.Same(step.Expect.Install)) {
		s.recordExpectation(step.Expect, step.Manual.Path)
		return
	}
	var failure error
	for _, option := range step.Options {
		next, err := s.try(step, option)
		if err == nil {
			s.keep(step, option, next)
			return
		}
		if failure == nil {
			failure = err
		}
	}
	manual := step.Manual
	manual.Status = plan.Manual
	if errors.Is(failure, errIgnored) || s.base.Ignored(manual.Path) {
		manual.Status, manual.Note = plan.LeftAlone, "The repository's config ignores it."
	} else if failure != nil {
		s.record(plan.Failed, "The edit for "+text.Code(manual.Path)+" was dropped: "+failure.Error()+".")
	}
	s.Finding.Copies = append(s.Finding.Copies, manual)
}

func (s *settlement) try(step fixer.Step, option fixer.Option) (*install.Repo, error) {
	files := s.files(option)
	if slices.ContainsFunc(files, s.base.Ignored) {
		return nil, errIgnored
	}
	next, err := s.base.With(slices.Concat(s.kept, option))
	if err != nil {
		return nil, err
	}
	for _, name := range files {
		if err := stillParses(s.Repo, next, name); err != nil {
			return nil, err
		}
	}
	if step.Expect != nil && !step.Expect.Holds(next.Same(step.Expect.Install)) {
		return nil, errors.New("it did not bring about that " + step.Expect.What)
	}
	affected := slices.DeleteFunc(s.Repo.Installs(), func(i *install.Install) bool {
		return i.Standing == install.Dead || !slices.ContainsFunc(files, i.Uses)
	})
	others := slices.DeleteFunc(slices.Clone(s.proposal.Modes), func(mode *install.Install) bool { return !slices.ContainsFunc(files, mode.Uses) })
	if step.Expect != nil {
		others = append(others, step.Expect.Install)
	}
	for _, other := range others {
		if !slices.Contains(affected, s.Repo.Same(other)) {
			affected = append(affected, s.Repo.Same(other))
		}
	}
	for _, before := range affected {
		after := next.Same(before)
		if err := errors.Join(onlyClaimedFields(before, after, step), onlyClaimedGrants(before, after, s.proposal)); err != nil {
			return nil, errors.New("in " + before.String() + ", " + strings.ReplaceAll(err.Error(), "\n", ", and "))
		}
	}
	return next, nil
}

func (s *settlement) files(option fixer.Option) []string {
	files := map[string]bool{}
	for _, edit := range option {
		files[s.base.Real(edit.Path)] = true
	}
	return slices.Sorted(maps.Keys(files))
}

func (s *settlement) keep(step fixer.Step, option fixer.Option, next *install.Repo) {
	s.Repo, s.kept = next, append(s.kept, option...)
	for _, name := range s.files(option) {
		first := option[slices.IndexFunc(option, func(e text.Edit) bool { return s.base.Real(e.Path) == name })]
		changed := plan.Copy{Path: name, Line: text.Line(s.base.Text(name), first.Start), Status: plan.Changed, Note: step.Note}
		if !slices.Contains(s.changed, changed) {
			s.changed = append(s.changed, changed)
		}
		if step.Program {
			s.Programs = append(s.Programs, name)
		}
	}
	if step.Confirms != "" {
		s.record(plan.Passed, step.Confirms)
	}
	if step.Expect != nil {
		s.recordExpectation(step.Expect, s.base.Real(option[0].Path))
	}
	if step.Unverified != "" {
		s.record(plan.Unverified, step.Unverified)
	}
}

func (s *settlement) recordExpectation(expected *fixer.Expectation, file string) {
	checked := s.Repo.Same(expected.Install)
	switch unsure := checked.Unsure(file); {
	case unsure != "":
		s.record(plan.Unverified, "In "+checked.String()+", "+expected.What+" by its structure alone: "+unsure+".")
	case checked.Rendered():
		s.record(plan.Passed, "In "+checked.String()+", rendered again, "+expected.What+".")
	default:
		s.record(plan.Passed, "In "+checked.String()+", "+expected.What+".")
	}
}

func (s *settlement) record(status plan.CheckStatus, what string) {
	if check := (plan.Check{Status: status, What: what}); !slices.Contains(s.Finding.Checks, check) {
		s.Finding.Checks = append(s.Finding.Checks, check)
	}
}

func (s *settlement) conclude() {
	f := &s.Finding
	if len(s.kept) > 0 && slices.ContainsFunc(f.Checks, func(c plan.Check) bool { return c.Status == plan.Passed }) {
		s.record(plan.Passed, "No account gains a permission that is not listed or loses one, and no other field of any object differs.")
	}
	for _, doubt := range s.proposal.Doubts {
		if !s.reached(doubt) {
			f.Copies = append(f.Copies, doubt.Copy)
		}
	}
	var copies []plan.Copy
	for _, found := range slices.Concat(s.changed, f.Copies) {
		found.Line = s.base.OriginalLine(found.Path, found.Line)
		if !slices.Contains(copies, found) {
			copies = append(copies, found)
		}
	}
	f.Copies = copies
	manual := slices.ContainsFunc(copies, func(c plan.Copy) bool { return c.Status == plan.Manual })
	switch {
	case len(s.kept) == 0:
		f.Outcome, f.Grants = plan.Declined, nil
		if len(s.proposal.Steps) > 0 {
			s.explainNoEdit(manual)
		}
	case manual || slices.ContainsFunc(f.Checks, func(c plan.Check) bool { return c.Status != plan.Passed }):
		f.Outcome = plan.Partial
	default:
		f.Outcome = plan.Fixed
	}
}

// reached reports whether an edit that was kept lies in the doubtful place.
func (s *settlement) reached(doubt fixer.Doubt) bool {
	return doubt.Node != nil && slices.ContainsFunc(s.kept, func(e text.Edit) bool {
		file := doubt.Node.Doc().File()
		return s.base.Real(e.Path) == doubt.Path && e.Start >= text.LineStart(file, doubt.Node.Start()) && e.Start <= text.NextLine(file, doubt.Node.End())
	})
}

// explainNoEdit rewords a finding whose every edit was dropped.
func (s *settlement) explainNoEdit(manual bool) {
	f := &s.Finding
	f.Warnings, f.Next = nil, nil // they were about the edits
	if manual {
		f.Reason = plan.NotEditable
		f.Diagnosis = append(f.Diagnosis, "No edit could be made and checked, so each copy below says what to do by hand.")
	} else {
		f.Reason = plan.Disallowed
		f.Diagnosis = append(f.Diagnosis, "The repository's config ignores every file that would change.")
	}
}
