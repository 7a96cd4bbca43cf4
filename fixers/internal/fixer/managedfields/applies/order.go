package applies

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

func holds(outer, inner ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// around lists the nodes that hold the node, the innermost first.
func (f *function) around(node ast.Node) []ast.Node {
	var outer []ast.Node
	ast.Inspect(f.Body, func(n ast.Node) bool {
		if n == nil || n == node || !holds(n, node) {
			return false
		}
		outer = append(outer, n)
		return true
	})
	slices.Reverse(outer)
	return outer
}

// statements returns the list of a block or a case.
func statements(node ast.Node) (list []ast.Stmt, ok bool) {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.List, true
	case *ast.CaseClause:
		return node.Body, true
	case *ast.CommClause:
		return node.Body, true
	}
	return nil, false
}

// statementOf returns the statement that holds the node and stands in a list.
func (f *function) statementOf(node ast.Node) ast.Stmt {
	for _, outer := range f.around(node) {
		list, _ := statements(outer)
		if at := slices.IndexFunc(list, func(s ast.Stmt) bool { return holds(s, node) }); at >= 0 {
			return list[at]
		}
	}
	return nil
}

func leaves(list []ast.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	switch last := list[len(list)-1].(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return last.Tok == token.CONTINUE
	}
	return false
}

// reaches reports whether a run can pass the first node and then the second. It never loops back.
func (f *function) reaches(first, second ast.Node) bool {
	if first.End() > second.Pos() {
		return false
	}
	var inner ast.Node
	for _, outer := range f.around(first) {
		if holds(outer, second) {
			branch, isIf := outer.(*ast.IfStmt)
			_, otherCase := inner.(*ast.CaseClause)
			return !otherCase && (!isIf || inner != branch.Body)
		}
		if list, _ := statements(outer); leaves(list) && !f.isClosure(outer) {
			return false
		}
		inner = outer
	}
	return false
}

func (f *function) isClosure(block ast.Node) bool {
	outer := f.around(block)
	if len(outer) == 0 {
		return false
	}
	_, ok := outer[0].(*ast.FuncLit)
	return ok
}

// always reports whether every run that gets to the second node has passed the first.
func (f *function) always(first, second ast.Node) bool {
	for _, outer := range f.around(first) {
		if _, isList := statements(outer); isList {
			return holds(outer, second)
		}
	}
	return false
}

var (
	failed    = regexp.MustCompile(`^(?:\w*[eE]rr\w* != nil|[\w.]*Is(?:NotFound|AlreadyExists)\(\w+\))(?:$| &&)`)
	succeeded = regexp.MustCompile(`^\w*[eE]rr\w* == nil$`)
)

// onlyAfterFailure reports whether the use lies on a path where the call failed, and so left its
// object as it was.
func (f *function) onlyAfterFailure(call, use ast.Node) bool {
	for node := range ast.Preorder(f.Body) {
		var condition ast.Expr
		var body []ast.Stmt
		inElse := false
		switch node := node.(type) {
		case *ast.IfStmt:
			condition, body, inElse = node.Cond, node.Body.List, node.Else != nil && holds(node.Else, use)
		case *ast.CaseClause:
			if len(node.List) == 1 {
				condition, body = node.List[0], node.Body
			}
		}
		if condition == nil || condition.Pos() < call.End() || condition.Pos() > use.Pos() || f.errorSetBetween(call, condition) {
			continue
		}
		inside := slices.ContainsFunc(body, func(s ast.Stmt) bool { return holds(s, use) })
		written := f.file.Source(condition)
		if inside && failed.MatchString(written) || !inside && succeeded.MatchString(written) && (inElse || leaves(body)) {
			return true
		}
	}
	return false
}

func (f *function) errorSetBetween(call, test ast.Node) bool {
	for node := range ast.Preorder(f.Body) {
		assign, ok := node.(*ast.AssignStmt)
		if ok && gosrc.Name(assign.Lhs[len(assign.Lhs)-1]) == "err" && f.reaches(call, assign) && f.reaches(assign, test) {
			return true
		}
	}
	return false
}
