package gocode

import (
	"go/ast"
	"go/types"
	"slices"
)

// deepestLoan bounds how many calls deep a write to an argument is looked for.
const deepestLoan = 3

// variable traces a name.
func (t *tracer) variable(v Value) {
	variable, ok := v.Object().(*types.Var)
	switch {
	case !ok:
		t.found(v)
	case isPackageLevel(variable):
		t.packageVariable(v, variable)
	default:
		t.localVariable(v, variable)
	}
}

// matching keeps the writes to the part, or to something that holds it.
func matching(writes []write, path *step) []write {
	var kept []write
	for _, w := range writes {
		if _, ok := path.after(w.steps); ok {
			kept = append(kept, w)
		}
	}
	return kept
}

// traceWrite traces what a write in a frame puts into the part.
func (t *tracer) traceWrite(v Value, w write, in *frame) {
	rest, _ := v.path.after(w.steps)
	if w.value != nil {
		if value := (Value{Expr: w.value, frame: in, result: w.result}); !value.isRuledOut() {
			t.trace(value.via(w.from, rest))
		}
		return
	}
	spec, declared := w.at.(*ast.ValueSpec)
	if !declared {
		t.lose(v)
		return
	}
	at := slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return v.Object() != nil && name.Name == v.Object().Name() })
	t.unset(Value{Expr: spec.Names[max(at, 0)], frame: in, path: v.path})
}

func (t *tracer) localVariable(v Value, variable *types.Var) {
	f := v.Func()
	given, isParameter := f.body.parameters[variable]
	writes, initial := f.reaching(matching(f.body.writes[variable], v.path), variable, v.Expr, isParameter)
	defer func(before bool) { t.written = before }(t.written)
	partial := t.lent(v, variable, 0)
	for _, w := range writes {
		if len(w.steps) > 0 {
			partial = true
			t.traceWrite(v, w, v.frame)
		}
	}
	t.written = t.written || partial
	for _, w := range writes {
		if len(w.steps) == 0 {
			t.traceWrite(v, w, v.frame)
		}
	}
	if isParameter && initial {
		t.parameter(v, given)
	} else if len(writes) == 0 && !partial {
		t.unset(v) // a named result
	}
}

// lent traces what the functions that are handed the variable write to the part. It reports
// whether any does.
func (t *tracer) lent(v Value, variable *types.Var, depth int) (wrote bool) {
	for _, l := range v.Func().body.loans[variable] {
		rest, ok := v.path.after(l.steps)
		if !ok || rest == nil && !l.address || holds(l.call, v.Expr) && depth == 0 {
			continue
		}
		call, _ := v.At(l.call).Call()
		callee := t.code.FuncOf(call.Function().Object())
		if callee == nil || callee.Decl() == nil {
			if rest == nil && isPlain(call.Arg(l.position).Type()) { // as flag.BoolVar sets it
				t.lose(call.Value)
				wrote = true
			}
			continue
		}
		name := fieldName(callee.Decl().Type.Params, l.position)
		if l.position < 0 {
			name = fieldName(callee.Decl().Recv, 0)
		}
		if name != nil && rest != nil && depth < deepestLoan && v.frame.depth < deepestCall && !t.isSpent() {
			wrote = t.writtenBy(Value{Expr: name, frame: call.frames()[0], path: rest}, depth+1) || wrote
		}
	}
	return wrote
}

// isPlain reports whether a type is, or points to, a number, a string or a boolean.
func isPlain(t types.Type) bool {
	if IsOpaque(t) {
		return false
	}
	_, basic := pointee(t).Underlying().(*types.Basic)
	return basic
}

// writtenBy traces what a function writes to a part of its parameter.
func (t *tracer) writtenBy(parameter Value, depth int) (wrote bool) {
	variable, ok := parameter.Object().(*types.Var)
	if !ok {
		return false
	}
	for _, w := range matching(parameter.Func().body.writes[variable], parameter.path) {
		if len(w.steps) > 0 {
			wrote = true
			t.traceWrite(parameter, w, parameter.frame)
		}
	}
	return t.lent(parameter, variable, depth) || wrote
}

func (t *tracer) packageVariable(v Value, variable *types.Var) {
	defer func(before bool) { t.written = before }(t.written)
	if t.code.isOwn(variable) && t.assigned(v, variable, v.path, true) {
		t.written = true
	}
	initialiser := t.code.funcs[variable]
	if initialiser == nil {
		if !t.written && !t.assignedToField(v, true) {
			t.lose(v)
		}
		return
	}
	spec, _ := initialiser.Node.(*ast.ValueSpec)
	at := slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return name.Name == variable.Name() })
	if len(spec.Values) == len(spec.Names) {
		t.trace(t.At(initialiser, spec.Values[at]).via(nil, v.path))
	} else {
		t.trace(Value{Expr: spec.Values[0], frame: t.root(initialiser), result: at, path: v.path})
	}
}

// assignedToField traces all that the scope puts into the last of the repository's fields on the
// path. It reports whether there is any.
func (t *tracer) assignedToField(v Value, literals bool) bool {
	var last *step
	for s := v.path; s != nil; s = s.rest {
		if s.field != nil && (literals || s == v.path) {
			last = s
		}
	}
	return last != nil && !t.nearby && t.assigned(v, last.field, last.rest, literals)
}

// assigned traces all that the scope puts into a part of a package variable or a field.
func (t *tracer) assigned(v Value, target *types.Var, path *step, literals bool) (found bool) {
	v.path = path
	fresh := t.isNew(visit{Value: Value{path: path, lost: literals}, field: target})
	defer t.suspendProbe()()
	for _, f := range t.using(target) {
		for _, w := range matching(f.checked().writes[target], path) {
			if w.literal && !literals {
				continue
			}
			if found = true; fresh {
				t.traceWrite(v, w, t.root(f))
			}
		}
		for _, l := range f.body.loans[target] {
			if rest, ok := path.after(l.steps); ok && rest == nil && l.address {
				t.lose(t.At(f, l.call))
			}
		}
	}
	return found
}

// parameter traces what callers pass.
func (t *tracer) parameter(v Value, given parameter) {
	bound := v.frame
	for bound.owner != given.owner && bound.outer != nil {
		bound = bound.outer
	}
	if bound.owner == given.owner && bound.call.Exists() {
		t.argument(v, given, bound)
		return
	}
	if t.nearby {
		t.lose(v)
		return
	}
	if t.probe.stopsAt(bound, given) || t.assignedToField(v, true) {
		return
	}
	entries := t.entries(v.Func(), given.owner)
	if len(entries) == 0 {
		t.lose(v)
	}
	for _, entered := range entries {
		if entered.outer != nil && entered.call.frame == t.root(v.Func()) { // the closure's own function calls it
			entered = t.intern(frame{fn: entered.fn, owner: entered.owner, outer: v.frame, call: v.At(entered.call.Expr)})
		}
		t.argument(v, given, entered)
	}
}

func (t *tracer) argument(v Value, given parameter, entered *frame) {
	call, _ := entered.call.Call()
	switch {
	case given.position < 0:
		t.trace(entered.receiver.via(nil, v.path))
	case given.variadic && !call.syntax().Ellipsis.IsValid():
		if v.path == nil || !v.path.isElement() {
			t.found(v)
			return
		}
		for _, element := range call.Args(given.position) {
			t.trace(element.via(nil, v.path.rest))
		}
	case call.NumArgs() == 1 && given.position > 0: // f(g())
		t.trace(Value{Expr: call.Arg(0).Expr, frame: call.frame, result: given.position, path: v.path})
	default:
		t.trace(call.Arg(given.position).via(nil, v.path))
	}
}
