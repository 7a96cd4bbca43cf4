package ownerrefs

import (
	"go/ast"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

// isNeverSent reports whether the reference stays in memory: an object is made its own owner, or
// gets the reference after it was created and is then dropped.
func (s *Site) isNeverSent() bool {
	call, isCall := s.at.Call()
	if !isCall || call.NumArgs() < 3 {
		return false
	}
	f, dependent := s.at.Func(), call.Arg(1)
	if call.Arg(0).Written() == dependent.Written() {
		return true
	}
	variable := dependent.Root()
	runsLater := slices.ContainsFunc(f.Around(s.at.Expr), func(outer ast.Node) bool { _, is := outer.(*ast.FuncLit); return is })
	if variable == nil || runsLater || f.Decl() == nil || variable.Pos() < f.Decl().Body.Pos() || variable.Pos() > f.Node.End() {
		return false
	}
	created := false
	for node := range ast.Preorder(f.Node) {
		switch node := node.(type) {
		case *ast.Ident:
			if node.Pos() > s.at.Expr.End() && f.Info().Uses[node] == variable {
				return false
			}
		case *ast.CallExpr:
			created = created || gosrc.Name(node.Fun) == "Create" && len(node.Args) > 1 && s.at.At(node.Args[1]).Root() == variable
		}
	}
	return created
}
