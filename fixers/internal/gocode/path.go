package gocode

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
)

// A step leads from a value to a part of it, and on through rest. Paths are interned, so that they
// compare by pointer. Pointers are looked through, and are no step.
type step struct {
	name  string     // a field, or else Element, mapKey, or a constant key in brackets
	field *types.Var // set for a field that the repository declares
	rest  *step
}

const (
	// Element stands in a path for any element of a slice, array, map or channel.
	Element = "[]"
	mapKey  = "key[]"
	// longestPath ends the trace of a recursive structure.
	longestPath = 12
)

func (s step) isElement() bool { return s.name[0] == '[' }

func (s step) matches(other step) bool {
	if s.isElement() && other.isElement() && (s.name == Element || other.name == Element) {
		return true
	}
	return s.name == other.name
}

func (s *step) length() int {
	n := 0
	for ; s != nil; s = s.rest {
		n++
	}
	return n
}

func (s *step) steps() []step {
	var steps []step
	for ; s != nil; s = s.rest {
		steps = append(steps, step{name: s.name, field: s.field})
	}
	return steps
}

// after returns what is left of the path once the steps are taken, or false where it goes elsewhere.
func (s *step) after(steps []step) (*step, bool) {
	for _, taken := range steps {
		if s == nil || !s.matches(taken) {
			return nil, false
		}
		s = s.rest
	}
	return s, true
}

// join returns the path that takes the steps, and then the rest.
func (c *Code) join(steps []step, rest *step) *step {
	for _, s := range slices.Backward(steps) {
		key := step{s.name, s.field, rest}
		if rest = c.paths[key]; rest == nil {
			rest = new(key)
			c.paths[key] = rest
		}
	}
	return rest
}

// isMetadata names the fields that every object embeds. They are no step, so that x.Name and
// x.ObjectMeta.Name are one path, also for an opaque type.
func isMetadata(name string) bool { return name == "ObjectMeta" || name == "TypeMeta" }

// fieldSteps returns the step to a field, whose object may be nil.
func (c *Code) fieldSteps(name string, object types.Object) []step {
	if isMetadata(name) {
		return nil
	}
	field, ok := object.(*types.Var)
	if !ok || field.Pkg() == nil {
		return []step{{name: name}}
	}
	if p := c.packages[field.Pkg().Path()]; p == nil || !p.Own() {
		return []step{{name: name}}
	}
	return []step{{name: name, field: field.Origin()}}
}

// promotedSteps returns the steps to the embedded field that declares the y of x.y.
func (c *Code) promotedSteps(selector *ast.SelectorExpr, info *types.Info) []step {
	var steps []step
	for _, field := range PromotedThrough(info.Selections[selector]) {
		steps = append(steps, c.fieldSteps(field.Name(), field)...)
	}
	return steps
}

func (c *Code) selectorSteps(selector *ast.SelectorExpr, info *types.Info) []step {
	return append(c.promotedSteps(selector, info), c.fieldSteps(selector.Sel.Name, info.Uses[selector.Sel])...)
}

func indexStep(index ast.Expr, info *types.Info) step {
	if key := info.Types[index].Value; key != nil && key.Kind() == constant.String {
		return step{name: Key(constant.StringVal(key))}
	}
	return step{name: Element}
}

// Key stands in a path for a map's element of that key.
func Key(key string) string { return "[=" + key + "]" }

// rooted splits an expression such as &x.a[i].b into the variable and the steps from it. The
// variable is nil where it starts from something else, such as a call.
func (c *Code) rooted(expr ast.Expr, info *types.Info) (*types.Var, []step) {
	switch expr := expr.(type) {
	case *ast.Ident:
		variable, _ := info.ObjectOf(expr).(*types.Var)
		return variable, nil
	case *ast.ParenExpr:
		return c.rooted(expr.X, info)
	case *ast.StarExpr:
		return c.rooted(expr.X, info)
	case *ast.UnaryExpr:
		return c.rooted(expr.X, info)
	case *ast.TypeAssertExpr:
		return c.rooted(expr.X, info)
	case *ast.IndexExpr:
		variable, steps := c.rooted(expr.X, info)
		return variable, append(steps, indexStep(expr.Index, info))
	case *ast.SelectorExpr:
		if qualifier(expr, info) != nil {
			return c.rooted(expr.Sel, info)
		}
		variable, steps := c.rooted(expr.X, info)
		return variable, append(steps, c.selectorSteps(expr, info)...)
	}
	return nil, nil
}
