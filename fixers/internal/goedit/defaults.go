package goedit

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"regexp"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

var errDefaulted = errors.New("has a default of its own")

// defaulted finds where a custom resource's field gets a default already. It is then never nil, and
// a second default would cure nothing.
func (p planner) defaulted(write *operand.Site, given ast.Expr) error {
	selector, ok := given.(*ast.SelectorExpr)
	if !ok {
		return nil
	}
	field, ok := write.Func.Info().Uses[selector.Sel].(*types.Var)
	if !ok || field.Pkg() == nil || !gocode.APIVersion.MatchString(field.Pkg().Path()) {
		return nil
	}
	owner := p.code.Package(field.Pkg().Path())
	if owner == nil || !owner.Own() {
		return nil
	}
	place := markedDefault(owner, field)
	if place == "" {
		place = p.assignedDefault(field)
	}
	if place == "" {
		return nil
	}
	return fmt.Errorf("%s %w, at %s, which must gain the fields", text.Code(write.Func.File.Source(given)), errDefaulted, place)
}

var defaultMarker = regexp.MustCompile(`//\s*\+(kubebuilder:)?default\b.*\n(\s*//.*\n)*\s*$`)

func markedDefault(owner *gocode.Package, field *types.Var) string {
	const longestComment = 2000
	for _, file := range owner.Files {
		if file.AST.FileStart <= field.Pos() && field.Pos() < file.AST.FileEnd {
			if at := file.Offset(field.Pos()); defaultMarker.MatchString(file.Text[max(at-longestComment, 0):at]) {
				return text.Place(file.Path, file.Line(field.Pos()))
			}
		}
	}
	return ""
}

// assignedDefault finds a struct's literal that is assigned to the field.
func (p planner) assignedDefault(field *types.Var) string {
	for _, fn := range p.code.Everywhere().Mentioning("." + field.Name() + " = &") {
		for node := range ast.Preorder(fn.Node) {
			if assignment, ok := node.(*ast.AssignStmt); ok {
				target, _ := assignment.Lhs[0].(*ast.SelectorExpr)
				if _, made := assignment.Rhs[0].(*ast.UnaryExpr); made && target != nil && fn.Info().Uses[target.Sel] == field {
					return fn.Place(assignment).String()
				}
			}
		}
	}
	return ""
}
