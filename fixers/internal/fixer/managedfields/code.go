package managedfields

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/managedfields/applies"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

func isDangerous(f applies.Flow) bool { return f.DangerCall != "" }

func describe(f applies.Flow) string {
	return "The apply at " + f.Apply.String() + " sends an object that came from the cluster at " + f.Read.String() + "."
}

func clearInGo(p *fixer.Proposal, flows []applies.Flow) {
	for _, flow := range flows {
		if !slices.Contains(p.Diagnosis, describe(flow)) {
			p.Diagnosis = append(p.Diagnosis, describe(flow))
		}
		step := fixer.Step{
			Note: flow.Note, Program: true, Unverified: "The Go change was not compiled or tested.",
			Manual: plan.Copy{Path: flow.Read.Path, Line: flow.Read.Line, Note: flow.Note},
		}
		step.Offer(flow.Edits, nil)
		p.Steps = append(p.Steps, step)
	}
	if len(flows) > 0 {
		p.Warnings = append(p.Warnings, "An apply of a whole object that was read makes its sender a manager of every field in it, "+
			"and its `resourceVersion` turns a concurrent write into a conflict. A body that holds only the fields that the code means to own avoids both.")
	}
}

func declineDanger(p fixer.Proposal, flows []applies.Flow) fixer.Proposal {
	p.Title = "Clearing `managedFields` would let a deletion run"
	for _, flow := range flows {
		note := "It has the same fault, and nothing destructive follows it: `audit managed-fields` mends it alone."
		if isDangerous(flow) {
			note = "Its failure is all that stops the " + text.Code(flow.DangerCall) + " at " + flow.Danger.String() + "."
			p.Diagnosis = append(p.Diagnosis, describe(flow)+" While it fails, the "+text.Code(flow.DangerCall)+" at "+flow.Danger.String()+
				" after it may never have run. With the field cleared it would, and could remove objects that users made or still need.")
		}
		p.Copies = append(p.Copies, plan.Copy{Path: flow.Apply.Path, Line: flow.Apply.Line, Status: plan.Manual, Note: note})
	}
	p.Next = []string{"Decide first whether the deletion is meant for every object that gets there, and guard or remove it if not. Then call `SetManagedFields(nil)` on a copy of the object before the apply."}
	return p.Decline(plan.Unsafe)
}
