package podsecurity

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// An assignment is Go code that gives a pod one of the refused IDs.
type assignment struct {
	file  *gosrc.File
	field string
	line  int
}

// notInManifests explains a refused pod that is built in Go, or is not this repository's.
func (f refusal) notInManifests(env fixer.Env, p fixer.Proposal) fixer.Proposal {
	if len(f.privileges) > 0 {
		place := ""
		if built := pods.Likeliest(pods.Builders(env.Repo.Tree), pods.Builder.Source, f.pod); len(built) > 0 {
			place = built[0].Place() + ", which may build this pod"
		}
		p.Diagnosis = []string{"No live manifest of this repository fits the refused pod."}
		return f.needsPrivilege(place).decline(p)
	}
	if assigned := f.inGo(env); assigned != nil {
		return f.declineGo(p, assigned)
	}
	p.Next = []string{"If a workload here has another name on the cluster, point at it with `install=`.", f.sccOption()}
	return p.Decline(plan.NotOurs, "No live manifest or Go code of this repository gives the ID "+text.Codes(f.ids...)+" to a pod of that name.")
}

func (f refusal) declineGo(p fixer.Proposal, assigned *assignment) fixer.Proposal {
	file := assigned.file
	p.Cause, p.Title = "scc "+file.Path, "No security context constraint admits the pod that "+text.Code(file.Path)+" builds"
	p.Diagnosis = []string{"The refused pod is built at run time, and " + text.Place(file.Path, assigned.line) + " sets its " +
		text.Code(assigned.field) + " to " + text.Codes(f.ids...) + ", while OpenShift gives each namespace a range of its own."}
	why := "On other clusters its image and volumes may need that ID, so the code must leave it out on OpenShift only, which is more than a safe edit."
	if at := actsAs(f.ids).FindStringIndex(file.Text); at != nil {
		why = reliesOn(file, at)
	}
	return (&obstacle{why: why, next: f.relianceOptions()}).decline(p)
}

// reliesOn says in prose that the command at a span of the file needs the ID.
func reliesOn(file *gosrc.File, at []int) string {
	return "The workload relies on that ID: " + text.Place(file.Path, text.Line(file.Text, at[0])) + " runs " + text.Code(file.Text[at[0]:at[1]]) + ", which would fail for the user that OpenShift assigns."
}

// inGo finds the code that most likely gives the refused pod its IDs.
func (f refusal) inGo(env fixer.Env) *assignment {
	scope := gocode.Of(env.Repo.Tree).Everywhere()
	var found []*assignment
	for _, given := range scope.FieldValues(scope.Mentioning("RunAsUser", "FSGroup"), "RunAsUser", "FSGroup") {
		file := given.Func().File
		if isKnown := len(found) > 0 && found[len(found)-1].file == file; !isKnown && f.mayBeID(given.Value, true) {
			found = append(found, &assignment{file, given.FieldName, given.Place().Line})
		}
	}
	found = append(pods.Likeliest(found, func(a *assignment) *gosrc.File { return a.file }, f.pod), found...)
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// mayBeID reports whether a value may be a refused ID. A library's call of one argument is taken for
// a helper that makes a pointer.
func (f refusal) mayBeID(value gocode.Value, throughCall bool) bool {
	return slices.ContainsFunc(value.Sources(), func(source gocode.Value) bool {
		if call, ok := source.Call(); ok && throughCall && call.NumArgs() == 1 {
			return f.mayBeID(call.Arg(0), false)
		}
		return source.Constant() != nil && slices.Contains(f.ids, source.Constant().String())
	})
}
