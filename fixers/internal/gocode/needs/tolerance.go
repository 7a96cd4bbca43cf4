package needs

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// expectsRefusal reports whether the code around a call tests for a refusal, or names the resource
// in a program that asks the API server what it may do.
func (a *analysis) expectsRefusal(stack []gocode.Value, resource string) bool {
	return slices.ContainsFunc(stack, func(v gocode.Value) bool {
		source := v.Func().File.Source(v.Func().Node)
		return strings.Contains(source, ".IsForbidden(") ||
			strings.Contains(source, strconv.Quote(resource)) && len(a.scope.Mentioning("SelfSubjectAccessReview")) > 0
	})
}

// isProbe reports whether the code only asks if a call succeeded, as in `if err == nil`, and else goes on.
func isProbe(call gocode.Value) bool {
	f := call.Func()
	around := f.Around(call.Expr)
	if len(around) == 0 {
		return false
	}
	assignment, assigned := around[0].(*ast.AssignStmt)
	if !assigned {
		return false
	}
	name, _ := assignment.Lhs[len(assignment.Lhs)-1].(*ast.Ident)
	failure, tested := f.Info().ObjectOf(name), false
	if failure == nil {
		return false
	}
	for node := range ast.Preorder(f.Node) {
		use, _ := node.(*ast.Ident)
		if use == nil || use.Pos() < assignment.End() || f.Info().Uses[use] != failure {
			continue
		}
		parent := f.Around(use)[0]
		if again, ok := parent.(*ast.AssignStmt); ok && use.Pos() < again.TokPos {
			break
		}
		if test, ok := parent.(*ast.BinaryExpr); !ok || test.Op != token.EQL {
			return false
		}
		tested = true
	}
	return tested
}
