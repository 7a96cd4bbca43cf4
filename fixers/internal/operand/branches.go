package operand

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// branch runs the sides that the condition allows.
func (f *frame) branch(condition ast.Expr, then, otherwise func() bool) bool {
	side := func(holds bool, run func() bool) func() bool {
		return func() bool {
			defer func(before []string) { f.failed = before }(f.failed)
			f.assume(condition, holds)
			return run()
		}
	}
	return f.decide(f.eval(condition), side(true, then), side(false, otherwise))
}

func (f *frame) decide(condition *Value, then, otherwise func() bool) bool {
	switch holds, known := truth(condition); {
	case !known:
		return f.either(then, otherwise)
	case holds:
		return then()
	}
	return otherwise()
}

func truth(v *Value) (holds, known bool) {
	if v.Form == Constant && v.Constant.Kind() == constant.Bool {
		return constant.BoolVal(v.Constant), true
	}
	return false, v.Form == Unset
}

// assume narrows what a condition compares with nil. That tells a custom resource's override from
// a field that it may leave out.
func (f *frame) assume(condition ast.Expr, holds bool) {
	switch c := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		f.assume(c.X, !holds)
	case *ast.BinaryExpr:
		if c.Op == token.LAND && holds || c.Op == token.LOR && !holds {
			f.assume(c.X, holds)
			f.assume(c.Y, holds)
		} else if (c.Op == token.EQL || c.Op == token.NEQ) && f.at(c.Y).IsNil() {
			f.narrow(c.X, holds == (c.Op == token.EQL))
		}
	}
}

func (f *frame) narrow(expr ast.Expr, isNil bool) {
	t := f.info.TypeOf(expr)
	if name, ok := expr.(*ast.Ident); ok && !isNil && (t == types.Universe.Lookup("error").Type() || name.Name == "err") {
		f.failed = append(slices.Clip(f.failed), name.Name)
	}
	if _, isPointer := t.(*types.Pointer); !isPointer || hasCall(expr) {
		return
	}
	before := f.eval(expr)
	if !before.May(Input, Unset) {
		return
	}
	narrowed := before.each(func(option *Value) *Value {
		switch {
		case isNil:
			return unset
		case option.Form == Unset:
			return nil
		case option.Form == Input && gocode.NameOf(t).In("k8s.io/api"), option.Form == Input && gocode.NamedOf(t) == nil:
			return override
		}
		return option
	})
	if places := f.places(expr); len(places) == 1 {
		f.write(places[0], narrowed, nil)
	}
}

func hasCall(expr ast.Expr) bool {
	for node := range ast.Preorder(expr) {
		if _, ok := node.(*ast.CallExpr); ok {
			return true
		}
	}
	return false
}

func (f *frame) cases(s *ast.SwitchStmt) bool {
	tag := boolean(true)
	if s.Tag != nil {
		tag = f.eval(s.Tag)
	}
	return f.clauses(s.Body.List, func(listed ast.Expr) *Value { return equal(tag, f.eval(listed)) }, func(*ast.CaseClause) {})
}

func (f *frame) typeCases(s *ast.TypeSwitchStmt) bool {
	subject := unknown
	for node := range ast.Preorder(s.Assign) {
		if assertion, ok := node.(*ast.TypeAssertExpr); ok && assertion.Type == nil {
			subject = f.eval(assertion.X)
		}
	}
	return f.clauses(s.Body.List, func(listed ast.Expr) *Value { return hasType(subject, f.info.TypeOf(listed)) }, func(clause *ast.CaseClause) {
		narrowed := subject
		if len(clause.List) == 1 {
			narrowed = asType(subject, f.info.TypeOf(clause.List[0]))
		}
		f.declare(f.info.Implicits[clause], narrowed, clause)
	})
}

// clauses runs each clause of a switch that can be the first to match.
func (f *frame) clauses(list []ast.Stmt, matches func(ast.Expr) *Value, enter func(*ast.CaseClause)) bool {
	var branches []func() bool
	fallback := skip
	for i, statement := range list {
		clause, _ := statement.(*ast.CaseClause)
		run := func() bool {
			enter(clause)
			return f.fallThrough(list[i:])
		}
		if clause.List == nil {
			fallback = run
		}
		possible := false
		for _, listed := range clause.List {
			holds, known := truth(matches(listed))
			if known && holds {
				return f.either(append(branches, run)...)
			}
			possible = possible || !known
		}
		if possible {
			branches = append(branches, run)
		}
	}
	return f.either(append(branches, fallback)...)
}

func (f *frame) fallThrough(clauses []ast.Stmt) bool {
	for _, statement := range clauses {
		clause, _ := statement.(*ast.CaseClause)
		if !f.block(clause.Body) {
			return false
		}
		if len(clause.Body) == 0 {
			break
		}
		if last, ok := clause.Body[len(clause.Body)-1].(*ast.BranchStmt); !ok || last.Tok != token.FALLTHROUGH {
			break
		}
	}
	return true
}

// hasType tells whether the value behind an interface is of the type.
func hasType(v *Value, t types.Type) *Value {
	return deref(v).each(func(option *Value) *Value {
		if option.named == nil || !gocode.IsConcrete(t) {
			return unknown
		}
		return boolean(gocode.NameOf(option.named) == gocode.NameOf(t))
	})
}

// asType keeps the options that can be of the type.
func asType(v *Value, t types.Type) *Value {
	return v.each(func(option *Value) *Value {
		if holds, known := truth(hasType(option, t)); known && !holds {
			return nil
		}
		return option
	})
}
