package goedit

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// besideLastItems adds to each list that the field may be, after the last item that it always has.
// It returns nil where there is no such place.
func (p planner) besideLastItems(f field) []action {
	var actions []action
	for _, list := range f.current().Options() {
		if f.yields(list) {
			continue
		}
		var act action
		for _, item := range slices.Backward(list.Items) {
			if act == nil && !item.Optional && item.Added != nil && p.refuse(item.Added) == nil && !inLoop(item.Added) {
				act = beside(item.Added, f)
			}
		}
		if act == nil {
			return nil
		}
		actions = append(actions, act)
	}
	return actions
}

func inLoop(site *operand.Site) bool {
	return slices.ContainsFunc(site.Func.Around(site.Node), func(node ast.Node) bool {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		}
		return false
	})
}

// beside adds items to a list's literal, or repeats a statement that appends. It returns nil for other code.
func beside(added *operand.Site, f field) action {
	items, _ := f.wanted.(yamldoc.List)
	if literal, ok := added.Node.(*ast.CompositeLit); ok {
		return func(d *draft) {
			for _, item := range items {
				d.file(added).addElement(literal, d.file(added).element(item, f.Type.Elem()))
			}
		}
	}
	statement, ok := added.Func.Statement(added.Node).(*ast.AssignStmt)
	if !ok || len(statement.Lhs) != 1 || statement.Rhs[0] != added.Node {
		return nil
	}
	list := added.Func.File.Source(statement.Lhs[0])
	if !strings.HasPrefix(added.Func.File.Source(added.Node), "append(") {
		return nil
	}
	return func(d *draft) {
		file := d.file(added)
		file.after(statement, list+" = append("+list+", "+file.items(items, f.Type)+")")
	}
}

// appendAt adds items to what one write gives a list.
func (p planner) appendAt(f field, write operand.Write) (action, error) {
	if write.Site == nil {
		return p.add(f)
	}
	given := writtenValue(write.Site)
	if given == nil {
		return nil, f.unfollowed()
	}
	if f.yields(write.Value) {
		return func(*draft) {}, nil
	}
	items, _ := f.wanted.(yamldoc.List)
	return func(d *draft) {
		file := d.file(write.Site)
		literal, isLiteral := given.(*ast.CompositeLit)
		switch {
		case isLiteral:
			beside(&operand.Site{Func: write.Site.Func, Node: literal}, f)(d)
		case file.Source(given) == "nil":
			file.replace(given, file.value(items, f.Type))
		case write.Value.May(operand.Input, operand.Override, operand.Unknown): // appending to it could write into another's array
			file.wrap(given, "append("+file.value(items, f.Type)+", ", "...)")
		default:
			file.wrap(given, "append(", ", "+file.items(items, f.Type)+")")
		}
	}, p.refuse(write.Site)
}

// writtenValue returns the expression that a write gives its field, or nil.
func writtenValue(site *operand.Site) ast.Expr {
	switch node := site.Node.(type) {
	case *ast.KeyValueExpr:
		return node.Value
	case *ast.AssignStmt:
		if len(node.Lhs) == 1 {
			return node.Rhs[0]
		}
	}
	return nil
}
