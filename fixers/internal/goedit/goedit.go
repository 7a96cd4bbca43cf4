// Package goedit changes the Go code that builds a pod, as the file's own authors would write it.
//
// It edits the literal or the helper that gives a field its value. Where another workload shares
// that code, it edits at the call. A value from a custom resource keeps its precedence. An edit is
// offered only if its functions type-check as before, the pod then differs as was meant, and no
// other pod differs at all.
package goedit

import (
	"errors"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A Change is made to a pod's spec, or to one of its containers.
type Change struct {
	Pod *pods.Pod
	// Container is nil for the spec.
	Container *pods.Container
	// Fields is written as in a manifest. Lists gain its items, a field that is set stays as it is,
	// and Remove takes one out.
	Fields yamldoc.Map
}

// Remove stands for taking a field out.
const Remove = yamldoc.Raw("null")

// A Request is changes that are made together or not at all.
type Request struct {
	Changes []Change
	// Holds is given each changed pod as it was, and as the edited code builds it.
	Holds func(before, after *pods.Pod) bool
	// What is prose on what Holds tests, Note on what the edit does, and Manual on how to make it by hand.
	What, Note, Manual string
}

// Propose adds the request to a proposal, or says there why the code must be changed by hand.
func Propose(repo *install.Repo, p fixer.Proposal, r Request) fixer.Proposal {
	pod := r.Changes[0].Pod
	step := fixer.Step{
		Program: true, Note: r.Note, Manual: pod.Copy(plan.Manual, r.Manual),
		Confirms:   "The changed functions gain no type error. In the pod that they then build, as far as the code shows it, " + r.What + ". No other pod differs.",
		Unverified: "The Go code was not compiled or tested.",
	}
	edits, err := r.firstThatHolds(repo)
	if err != nil {
		step.Manual.Note += " It was not edited, because " + err.Error() + "."
	} else {
		step.Options = []fixer.Option{edits}
		if stale := r.staleTests(repo, edits); len(stale) > 0 {
			p.Next = append(p.Next, "Run the tests. These spell out the pod, and may need the change too: "+text.Codes(stale...)+".")
		}
	}
	p.Steps = append(p.Steps, step)
	return p
}

func (r Request) firstThatHolds(repo *install.Repo) ([]text.Edit, error) {
	for _, change := range r.Changes {
		if built := change.Pod.Built; built.Doubt != "" {
			return nil, errors.New(built.Doubt)
		} else if built.Kind == "Container" {
			return nil, errors.New("the code that puts the container into a pod could not be followed")
		}
	}
	var first error
	var tried [][]text.Edit
	for _, way := range []approach{besideItems, atWrites, atCalls} {
		edits, err := r.edits(repo, way)
		if err == nil && slices.ContainsFunc(tried, func(other []text.Edit) bool { return slices.Equal(other, edits) }) {
			continue
		}
		if err == nil {
			tried = append(tried, edits)
			if err = r.verify(repo, edits); err == nil {
				return edits, nil
			}
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

func (r Request) changes(pod *operand.Pod) bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Pod.Built.Pod == pod })
}
