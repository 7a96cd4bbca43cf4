package gocode

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

const (
	// mostSteps bounds one trace with those that it starts, and mostStepsInAll those of a scope.
	mostSteps      = 20_000
	mostStepsInAll = 5_000_000
	deepestNesting = 12
)

// Sources lists the expressions that the value may come from: literals, constants, functions,
// operations and calls of libraries. It follows variables, fields, elements, parameters and
// results. Of a variable it takes the assignments that can reach the use; of a field whose struct
// cannot be followed, all that the scope makes.
func (v Value) Sources() []Value { return v.SourcesUntil(nil) }

// SourcesUntil is Sources, but also ends at each value on the way for which enough is true.
func (v Value) SourcesUntil(enough func(Value) bool) []Value {
	if !v.Exists() {
		return nil
	}
	defer v.Scope().nest()()
	t := tracer{Scope: v.Scope(), enough: enough, seen: map[visit]bool{}}
	t.trace(v)
	return t.sources
}

// nest begins a trace, whose steps count towards any that is under way. It returns the function that ends it.
func (s *Scope) nest() func() {
	if s.nesting++; s.nesting > 1 {
		return func() { s.nesting-- }
	}
	s.stepsAtTop = s.steps
	end := s.code.Timed()
	return func() { s.nesting--; end() }
}

// afresh gives work whose answer is kept a budget of its own. It returns the function that ends it.
func (s *Scope) afresh() func() {
	used, nearby := s.steps-s.stepsAtTop, s.nearby
	s.stepsAtTop, s.nearby = s.steps, false
	return func() { s.stepsAtTop, s.nearby = s.steps-used, nearby }
}

type tracer struct {
	*Scope
	enough  func(Value) bool
	seen    map[visit]bool
	sources []Value
	// written is set while the part is known to be assigned later, so that its zero value is no source.
	written bool
}

type visit struct {
	Value
	field   *types.Var
	written bool
}

func (t *tracer) isNew(v visit) bool {
	if t.seen[v] {
		return false
	}
	t.seen[v] = true
	return true
}

func (t *tracer) found(v Value) {
	if (!t.written || !v.IsUnset()) && !slices.Contains(t.sources, v) {
		t.sources = append(t.sources, v)
	}
}

func (t *tracer) lose(v Value) {
	v.lost = true
	t.found(v)
}

func (t *tracer) isSpent() bool {
	t.steps++
	if t.code.Err() != nil {
		t.steps = mostStepsInAll
	}
	return t.steps-t.stepsAtTop > mostSteps || t.steps >= mostStepsInAll || t.nesting > deepestNesting
}

// Spent reports whether the scope has done all the work that it may. Traces are lost from then on.
func (s *Scope) Spent() bool { return s.steps >= mostStepsInAll || s.code.Err() != nil }

// follow traces another expression of v's function for the same part.
func (t *tracer) follow(v Value, expr ast.Expr, steps ...step) {
	t.trace(v.At(expr).via(steps, v.path))
}

func (t *tracer) trace(v Value) {
	if !v.Exists() || !t.isNew(visit{Value: v, written: t.written}) {
		return
	}
	if t.isSpent() || v.path.length() > longestPath {
		t.lose(v)
		return
	}
	if v.Constant() != nil || t.enough != nil && v.path == nil && t.enough(v) {
		t.found(v)
		return
	}
	switch expr := v.Expr.(type) {
	case *ast.Ident:
		t.variable(v)
	case *ast.SelectorExpr:
		t.selector(v, expr)
	case *ast.CompositeLit:
		t.literal(v, expr)
	case *ast.CallExpr:
		t.call(v)
	case *ast.ParenExpr:
		t.follow(v, expr.X)
	case *ast.StarExpr:
		t.follow(v, expr.X)
	case *ast.SliceExpr:
		t.followUnless(v.path == nil && IsString(v.Type()), v, expr.X)
	case *ast.TypeAssertExpr:
		t.followUnless(v.result > 0, v, expr.X)
	case *ast.IndexExpr:
		t.followUnless(v.result > 0 || bare(expr, v.info()) != v.Expr, v, expr.X, indexStep(expr.Index, v.info()))
	case *ast.UnaryExpr:
		if expr.Op == token.ARROW {
			t.followUnless(v.result > 0, v, expr.X, step{name: Element})
		} else {
			t.followUnless(expr.Op != token.AND, v, expr.X)
		}
	default:
		t.found(v)
	}
}

func (t *tracer) followUnless(isSource bool, v Value, expr ast.Expr, steps ...step) {
	if isSource {
		t.found(v)
	} else {
		t.follow(v, expr, steps...)
	}
}

// IsString reports whether a type is known, and is a string of any name.
func IsString(t types.Type) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

func (t *tracer) selector(v Value, expr *ast.SelectorExpr) {
	if qualifier(expr, v.info()) != nil {
		t.variable(v)
		return
	}
	_, isMethod := v.Object().(*types.Func)
	t.followUnless(isMethod, v, expr.X, t.code.selectorSteps(expr, v.info())...)
}

func (t *tracer) literal(v Value, literal *ast.CompositeLit) {
	if v.path == nil {
		t.found(v)
		return
	}
	if v.path.isElement() || v.path.name == mapKey {
		t.elements(v, literal)
		return
	}
	if wanted := v.path.field; wanted != nil && !declares(v.Whole().Type(), wanted) {
		return // another type behind the same interface
	}
	var metadata []ast.Expr
	for given, value := range fieldsOf(literal, v.info()) {
		if given.name == v.path.name {
			t.trace(v.At(value).via(nil, v.path.rest))
			if v.path.rest != nil && v.path.rest.isElement() && !t.written {
				t.assignedToField(v, false) // a list may grow after it is made
			}
			return
		}
		if isMetadata(given.name) && isTypeField(v.path.name) == (given.name == "TypeMeta") && v.path.field == nil {
			metadata = append(metadata, value)
		}
	}
	if len(metadata) > 0 && isMetadataField(v.path.name) {
		t.follow(v, metadata[0])
	} else {
		t.unset(v)
	}
}

func isTypeField(name string) bool { return name == "Kind" || name == "APIVersion" }

func isMetadataField(name string) bool {
	return isTypeField(name) || slices.Contains(strings.Fields("Name GenerateName Namespace UID Labels Annotations OwnerReferences Finalizers ManagedFields"), name)
}

// declares reports whether a struct type has the field itself.
func declares(t types.Type, wanted *types.Var) bool {
	if IsOpaque(t) {
		return true
	}
	structure, ok := pointee(t).Underlying().(*types.Struct)
	return !ok || slices.ContainsFunc(slices.Collect(structure.Fields()), func(f *types.Var) bool { return f.Name() == wanted.Name() })
}

// unset ends at a zero value, unless the part lies in a field that is assigned elsewhere.
func (t *tracer) unset(v Value) {
	if !t.written && !t.assignedToField(v, false) {
		t.found(v)
	}
}

func (t *tracer) elements(v Value, literal *ast.CompositeLit) {
	given := false
	for _, element := range literal.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		switch {
		case v.path.name == mapKey && keyed:
			element = pair.Key
		case v.path.name == mapKey, keyed && !v.path.matches(indexStep(pair.Key, v.info())):
			continue
		case keyed:
			element = pair.Value
		}
		given = true
		t.trace(v.At(element).via(nil, v.path.rest))
	}
	if !given {
		t.found(v)
	}
}
