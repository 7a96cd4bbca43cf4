package operand

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

func (f *frame) constant(value constant.Value, at ast.Node) *Value {
	return &Value{Form: Constant, Constant: value, Origin: f.site(at)}
}

func boolean(holds bool) *Value { return &Value{Form: Constant, Constant: constant.MakeBool(holds)} }

func several(values ...*Value) *Value { return &Value{Form: tuple, options: values} }

// evalAll returns so many values, from as many expressions or from one that gives several.
func (f *frame) evalAll(exprs []ast.Expr, count int) []*Value {
	var values []*Value
	if len(exprs) == 1 {
		values = spread(f.evalMany(exprs[0]))
	} else {
		for _, expr := range exprs {
			values = append(values, f.eval(expr))
		}
	}
	for len(values) < count {
		values = append(values, unknown)
	}
	return values[:count]
}

func spread(v *Value) []*Value {
	if v.Form == tuple {
		return slices.Clone(v.options)
	}
	return []*Value{v}
}

func (f *frame) eval(expr ast.Expr) *Value {
	v := f.evalMany(expr)
	if v.Form == tuple {
		return v.options[0]
	}
	return v
}

// evalMany returns a tuple for an expression that can give several values.
func (f *frame) evalMany(expr ast.Expr) *Value {
	if f.steps++; f.isSpent() {
		return unknown
	}
	if value := f.at(expr).Constant(); value != nil {
		return f.constant(value, expr)
	}
	switch e := expr.(type) {
	case *ast.BasicLit:
		return f.constant(constant.MakeFromLiteral(e.Value, e.Kind, 0), e)
	case *ast.ParenExpr:
		return f.evalMany(e.X)
	case *ast.Ident:
		return f.name(e)
	case *ast.SelectorExpr:
		return f.selector(e)
	case *ast.CompositeLit:
		return f.literal(e)
	case *ast.FuncLit:
		return f.newClosure(e)
	case *ast.CallExpr:
		return f.call(e)
	case *ast.StarExpr:
		return deref(withoutNil(f.eval(e.X)))
	case *ast.UnaryExpr:
		return f.unary(e)
	case *ast.BinaryExpr:
		return f.binary(e)
	case *ast.IndexExpr:
		return f.index(e)
	case *ast.SliceExpr:
		return f.slice(e)
	case *ast.TypeAssertExpr:
		v, t := f.eval(e.X), f.info.TypeOf(e.Type)
		return several(asType(v, t), hasType(v, t))
	}
	return unknown
}

// withoutNil drops the option on which the program would crash.
func withoutNil(v *Value) *Value {
	return v.each(func(option *Value) *Value {
		if option.Form == Unset {
			return nil
		}
		return option
	})
}

func (f *frame) name(expr ast.Expr) *Value {
	switch object := f.at(expr).Object().(type) {
	case *types.Nil:
		return unset
	case *types.Func:
		return &Value{Form: function, closure: &closure{fn: f.code.FuncOf(object)}}
	case *types.Var:
		if c := f.lookup(object); c != nil {
			return cmp.Or(c.value, unknown)
		}
		return f.global(object, expr)
	}
	return unknown
}

func (f *frame) selector(e *ast.SelectorExpr) *Value {
	if f.at(e).Name().Name != "" {
		return f.name(e)
	}
	if method, ok := f.info.Uses[e.Sel].(*types.Func); ok {
		return f.method(e, method)
	}
	holder := f.eval(e.X)
	if _, isPointer := f.info.TypeOf(e.X).(*types.Pointer); isPointer {
		holder = withoutNil(holder)
	}
	v := holder.Get(append(f.embedded(e), e.Sel.Name)...)
	if !v.May(Unknown) || !f.isResourceField(e) {
		return v
	}
	return v.each(func(option *Value) *Value {
		if option.Form == Unknown {
			return input
		}
		return option
	})
}

// isResourceField reports whether the field is a part of a custom resource.
func (f *frame) isResourceField(e *ast.SelectorExpr) bool {
	owner := gocode.NameOf(f.info.TypeOf(e.X))
	return owner.Name != "" && !owner.In("k8s.io") && (e.Sel.Name == "Spec" || gocode.APIVersion.MatchString(owner.Package))
}

func (f *frame) unary(e *ast.UnaryExpr) *Value {
	if e.Op == token.AND {
		return f.address(e.X)
	}
	if v := f.eval(e.X); e.Op == token.NOT {
		return not(v)
	}
	return unknown
}

func not(v *Value) *Value {
	if holds, known := truth(v); known {
		return boolean(!holds)
	}
	return unknown
}

func (f *frame) address(expr ast.Expr) *Value {
	if places := f.places(expr); len(places) > 0 {
		return pointersTo(places)
	}
	return f.pointerTo(f.eval(expr))
}

func pointersTo(places []place) *Value {
	var all *Value
	for _, p := range places {
		p.cell.shared = true
		all = join(all, &Value{Form: pointer, target: p})
	}
	return cmp.Or(all, unknown)
}

func (f *frame) binary(e *ast.BinaryExpr) *Value {
	left := f.eval(e.X)
	if e.Op == token.LAND || e.Op == token.LOR {
		decisive := e.Op == token.LOR
		holds, known := truth(left)
		if known && holds == decisive {
			return boolean(decisive)
		}
		right := f.eval(e.Y)
		if holds, sure := truth(right); known || sure && holds == decisive {
			return right
		}
		return unknown
	}
	right := f.eval(e.Y)
	switch e.Op {
	case token.ADD:
		return f.sum(left, right, e)
	case token.EQL:
		return equal(left, right)
	case token.NEQ:
		return not(equal(left, right))
	case token.LSS, token.GTR, token.LEQ, token.GEQ:
		return left.each(func(a *Value) *Value {
			if a.Form != Constant || right.Form != Constant || a.Constant.Kind() != constant.Int || right.Constant.Kind() != constant.Int {
				return unknown
			}
			return boolean(constant.Compare(a.Constant, e.Op, right.Constant))
		})
	}
	return unknown
}

func equal(left, right *Value) *Value {
	return left.each(func(a *Value) *Value {
		return right.each(func(b *Value) *Value { return same(a, b) })
	})
}

func same(a, b *Value) *Value {
	if a.Form == Unset {
		a, b = b, a
	}
	switch {
	case a.Form == Unset:
		return boolean(true)
	case b.Form == Unset && (a.Form == pointer || a.Form == function || slices.ContainsFunc(a.Items, func(i Item) bool { return !i.Optional })):
		return boolean(false)
	case a.Form != Constant || b.Form != Constant && b.Form != Unset:
		return unknown
	case hasHole(a.text()) || hasHole(b.text()):
		return sameText(a.text(), b.text())
	case b.Form == Unset:
		return boolean(slices.Contains([]string{"", "0", "false"}, a.text()))
	}
	return boolean(a.text() == b.text())
}

func (f *frame) index(e *ast.IndexExpr) *Value {
	list := f.eval(e.X)
	if list.Form == function { // it is given a type argument
		return list
	}
	var v *Value
	places := f.elements(list, e.Index)
	for _, p := range places {
		v = join(v, p.read())
	}
	if v == nil {
		return several(cmp.Or(restOf(deref(list)), unknown), unknown)
	}
	return several(v, unknown)
}

// slice keeps a list's items, any of which may now be gone.
func (f *frame) slice(e *ast.SliceExpr) *Value {
	list := f.eval(e.X)
	if e.Low == nil && e.High == nil {
		return list
	}
	return thinned(list)
}

func thinned(list *Value) *Value {
	return list.each(func(option *Value) *Value {
		if option.Form == Constant {
			return unknown
		}
		return join(option, unset)
	})
}
