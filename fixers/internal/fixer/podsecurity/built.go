package podsecurity

import (
	"go/ast"
	"iter"
	"maps"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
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
		why = "The workload relies on that ID: " + text.Place(file.Path, text.Line(file.Text, at[0])) + " runs " + text.Code(file.Text[at[0]:at[1]]) + ", which would fail for the user that OpenShift assigns."
	}
	return (&obstacle{why: why, next: f.relianceOptions()}).decline(p)
}

// inGo finds the code that most likely gives the refused pod its IDs.
func (f refusal) inGo(env fixer.Env) *assignment {
	setting := gosrc.Containing(env.Repo.Tree, "RunAsUser", "FSGroup")
	if len(setting) == 0 {
		return nil
	}
	constants := map[string]bool{} // which other files may use
	for _, file := range gosrc.Containing(env.Repo.Tree, f.definitions()...) {
		for name, value := range assignments(file) {
			if ast.IsExported(name) && name != "RunAsUser" && name != "FSGroup" && f.holdsID(value, nil) {
				constants[name] = true
			}
		}
	}
	var found []*assignment
	for _, file := range setting {
		names := maps.Clone(constants)
		for name, value := range assignments(file) {
			if _, isLiteral := value.(*ast.CompositeLit); !isLiteral && f.holdsID(value, constants) {
				names[name] = true
			}
		}
		for field, value := range assignments(file) {
			if (field == "RunAsUser" || field == "FSGroup") && f.holdsID(value, names) {
				found = append(found, &assignment{file, field, file.Line(value.Pos())})
				break
			}
		}
	}
	found = append(pods.Likeliest(found, func(a *assignment) *gosrc.File { return a.file }, f.pod), found...)
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// definitions returns the ways in which Go source gives a name one of the refused IDs.
func (f refusal) definitions() []string {
	var needles []string
	for _, id := range f.ids {
		needles = append(needles, "= "+id, "int64("+id+")")
	}
	return needles
}

// holdsID reports whether the expression holds a refused ID, or one of the names that stand for one.
func (f refusal) holdsID(value ast.Expr, names map[string]bool) bool {
	for node := range ast.Preorder(value) {
		if literal, ok := node.(*ast.BasicLit); ok && slices.Contains(f.ids, literal.Value) {
			return true
		}
		if name, ok := node.(*ast.Ident); ok && names[name.Name] {
			return true
		}
	}
	return false
}

// assignments yields each name that the file gives a value: variables, constants and fields.
func assignments(file *gosrc.File) iter.Seq2[string, ast.Expr] {
	return func(yield func(string, ast.Expr) bool) {
		for node := range ast.Preorder(file.AST) {
			var names, values []ast.Expr
			switch node := node.(type) {
			case *ast.KeyValueExpr:
				names, values = []ast.Expr{node.Key}, []ast.Expr{node.Value}
			case *ast.AssignStmt:
				names, values = node.Lhs, node.Rhs
			case *ast.ValueSpec:
				for _, name := range node.Names {
					names = append(names, name)
				}
				values = node.Values
			}
			for i := range min(len(names), len(values)) {
				if !yield(gosrc.Name(names[i]), values[i]) {
					return
				}
			}
		}
	}
}
