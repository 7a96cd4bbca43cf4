package ownerrefs

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// Unblock returns the edit that makes a claim template's references non-blocking. It needs no import
// and no helper, whatever the versions of the libraries.
func (s *Site) Unblock() (text.Edit, bool) {
	if len(s.at.Stack()) > 1 && len(s.at.Scope().Callers(s.at.Func())) > 1 {
		return text.Edit{}, false // the helper serves other objects too
	}
	if edit, ok := s.loopAfter(); ok {
		return edit, true
	}
	return s.turnOff()
}

// loopAfter clears the flag right after the references are set.
func (s *Site) loopAfter() (text.Edit, bool) {
	f := s.at.Func()
	statement, object := f.Statement(s.at.Expr), s.holder()
	if _, returns := statement.(*ast.ReturnStmt); returns || statement == nil || !s.dependent.Exists() || object.Root() == nil {
		return text.Edit{}, false
	}
	claim := strings.TrimPrefix(object.Written(), "&")
	loop := "for ref := range CLAIM.OwnerReferences {\n\tCLAIM.OwnerReferences[ref].BlockOwnerDeletion = new(bool) // false\n}"
	if list, nested := s.listOfClaims(statement, claim); nested {
		loop = "for _, claim := range " + list + " {\n\t" + strings.ReplaceAll(loop, "\n", "\n\t") + "\n}"
		claim = "claim"
	} else if assignment, ok := statement.(*ast.AssignStmt); s.dependent.Root() == nil && (!ok || gosrc.Literal(assignment.Rhs[0]) != s.dependent.Expr) {
		return text.Edit{}, false // the variable holds something around the claim
	}
	lines := "// The StatefulSet controller writes these claims, and may not block the deletion of their owner.\n" + strings.ReplaceAll(loop, "CLAIM", claim)
	indent := text.Indent(f.File.Text, f.File.Offset(statement.Pos()))
	return text.InsertLines(f.File.Path, f.File.Text, f.File.Offset(statement.End()), indent+strings.ReplaceAll(lines, "\n", "\n"+indent)), true
}

// listOfClaims returns the list that holds the site's claim, where the statement assigns that list
// or a whole StatefulSet to the variable.
func (s *Site) listOfClaims(statement ast.Stmt, variable string) (string, bool) {
	assignment, ok := statement.(*ast.AssignStmt)
	if !ok || s.dependent.Root() != nil {
		return "", false
	}
	if gosrc.Name(assignment.Lhs[0]) == templatesField {
		return variable, true
	}
	spec := gosrc.Literal(gosrc.Field(gosrc.Literal(assignment.Rhs[0]), "Spec"))
	return variable + ".Spec." + templatesField, gosrc.Field(spec, templatesField) != nil
}

// turnOff changes the flag in a reference's literal, which no variable holds for other objects.
func (s *Site) turnOff() (text.Edit, bool) {
	f, flag := s.at.Func(), s.at.At(gosrc.Field(s.at.Literal(), "BlockOwnerDeletion"))
	if f.Statement(s.at.Expr) == nil {
		return text.Edit{}, false
	}
	isArgument := slices.ContainsFunc(f.Around(s.at.Expr), func(outer ast.Node) bool {
		_, isCall := outer.(*ast.CallExpr)
		return isCall && outer.Pos() >= f.Statement(s.at.Expr).Pos()
	})
	_, returned := f.Statement(s.at.Expr).(*ast.ReturnStmt)
	sources := flag.Sources()
	if !isArgument && !returned || len(sources) != 1 {
		return text.Edit{}, false
	}
	replace := func(node ast.Node, with string) (text.Edit, bool) {
		return text.Edit{Path: f.File.Path, Start: f.File.Offset(node.Pos()), End: f.File.Offset(node.End()), Text: with}, true
	}
	uses, value := 0, sources[0]
	for _, object := range f.Info().Uses {
		if variable := flag.Variable(); variable != nil && object == variable {
			uses++
		}
	}
	switch {
	case uses > 1:
		return replace(flag.Expr, "new(bool)")
	case value.Func() == f && value.Written() == "true" && (uses == 1 || flag.Expr.Pos() <= value.Expr.Pos() && value.Expr.End() <= flag.Expr.End()):
		return replace(value.Expr, "false")
	}
	return text.Edit{}, false
}
