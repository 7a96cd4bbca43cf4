package gocode

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

// deepestCall bounds how many calls a trace enters, one inside another.
const deepestCall = 16

// A Call is a call expression, with what it names.
type Call struct {
	Value
	// Callee is the function. For a method, Package is that of the type that declares it, and is
	// empty where that is opaque.
	Callee Name
	// Receiver exists for a method. It is the x of x.M(), also where an embedded field declares M.
	Receiver Value
}

// Call returns the call that the expression is.
func (v Value) Call() (Call, bool) {
	expr, ok := v.Expr.(*ast.CallExpr)
	if !ok {
		return Call{}, false
	}
	function := v.At(bare(expr.Fun, v.info()))
	call := Call{Value: v.At(expr), Callee: function.Name()}
	selector, selects := function.Expr.(*ast.SelectorExpr)
	if !selects || call.Callee.Name != "" {
		return call, true
	}
	switch object := function.Object().(type) {
	case nil:
		call.Callee, call.Receiver = Name{Name: selector.Sel.Name}, v.At(selector.X)
	case *types.Func:
		call.Callee, call.Receiver = nameOf(object), v.At(selector.X)
	}
	return call, true
}

func (c Call) syntax() *ast.CallExpr {
	expr, _ := c.Expr.(*ast.CallExpr)
	return expr
}

// Function returns the expression that is called.
func (c Call) Function() Value { return c.At(bare(c.syntax().Fun, c.info())) }

// NumArgs returns how many arguments are written.
func (c Call) NumArgs() int { return len(c.syntax().Args) }

// Arg returns an argument, or the zero Value where there are too few.
func (c Call) Arg(position int) Value {
	if position < 0 || position >= c.NumArgs() {
		return Value{}
	}
	return c.At(c.syntax().Args[position])
}

// Args returns the arguments from a position on. For xs... it has any element of xs.
func (c Call) Args(from int) []Value {
	var arguments []Value
	for position := from; position < c.NumArgs(); position++ {
		arguments = append(arguments, c.Arg(position))
	}
	if last := len(arguments) - 1; last >= 0 && c.syntax().Ellipsis.IsValid() {
		arguments[last] = arguments[last].Field(Element)
	}
	return arguments
}

// Holder returns the value that declares the method: the receiver, or a field that it embeds.
func (c Call) Holder() Value {
	selector, ok := c.Function().Expr.(*ast.SelectorExpr)
	if !ok {
		return Value{}
	}
	return c.Receiver.via(c.code().promotedSteps(selector, c.info()), nil)
}

// IsAbstract reports whether the call is of an interface's method, or of one that cannot be told.
func (c Call) IsAbstract() bool {
	if !c.Receiver.Exists() {
		return false
	}
	method, ok := c.Function().Object().(*types.Func)
	return !ok || method.Signature().Recv() == nil || !IsConcrete(method.Signature().Recv().Type())
}

// isDynamic reports whether the call is of a function value.
func (c Call) isDynamic() bool {
	function := c.Function()
	switch function.Object().(type) {
	case *types.Var:
		return true
	case nil:
		return c.Callee.Name == "" && !c.info().Types[function.Expr].IsType()
	}
	return false
}

// Callees lists the repository's functions that the call may run. Closures count as their function.
func (c Call) Callees() []*Func {
	var callees []*Func
	for _, entered := range c.frames() {
		callees = append(callees, entered.fn)
	}
	return callees
}

// frames enters each of the repository's functions and closures that the call may run.
func (c Call) frames() []*frame {
	scope := c.Scope()
	if callee := scope.code.FuncOf(c.Function().Object()); callee != nil && callee.Decl() != nil {
		return []*frame{scope.enter(callee, c.Value, c.Holder())}
	}
	if !c.IsAbstract() && !c.isDynamic() || scope.resolving[c.Expr] {
		return nil
	}
	if known, ok := scope.entered[c.Value]; ok {
		return known
	}
	scope.resolving[c.Expr] = true
	defer delete(scope.resolving, c.Expr)
	defer scope.afresh()()
	var frames []*frame
	if c.IsAbstract() {
		frames = c.dispatch()
	} else {
		frames = c.throughValue()
	}
	if scope.probe == nil || !scope.probe.touched {
		scope.entered[c.Value] = frames
	}
	return frames
}

func (c Call) throughValue() []*frame {
	var frames []*frame
	for _, source := range c.Function().Sources() {
		if closure, ok := source.Expr.(*ast.FuncLit); ok {
			frames = append(frames, c.Scope().intern(frame{fn: source.Func(), owner: closure, outer: source.frame, call: c.Value}))
		} else if callee := c.code().FuncOf(source.At(bare(source.Expr, source.info())).Object()); callee != nil && callee.Decl() != nil {
			var receiver Value
			if selector, ok := source.Expr.(*ast.SelectorExpr); ok && callee.Receiver() != nil {
				receiver = source.At(selector.X).via(c.code().promotedSteps(selector, source.info()), nil)
			}
			frames = append(frames, c.Scope().enter(callee, c.Value, receiver))
		}
	}
	return frames
}

// dispatch finds the methods behind an interface that the repository declares: those of the types
// that reach the receiver, or of all that implement it where some of those are not known.
func (c Call) dispatch() []*frame {
	abstract, ok := c.Function().Object().(*types.Func)
	if !ok || !c.code().isOwn(abstract) {
		return nil
	}
	var candidates []*types.Named
	for _, source := range c.Holder().SourcesUntil(func(v Value) bool { return IsConcrete(v.Type()) }) {
		if named := NamedOf(source.Type()); named != nil && IsConcrete(named) {
			candidates = append(candidates, named)
		} else if !source.IsUnset() {
			candidates = append(candidates, c.Scope().implementers(abstract)...)
			break
		}
	}
	var frames []*frame
	for _, candidate := range candidates {
		method, steps := c.code().methodOf(candidate, abstract.Pkg(), abstract.Name())
		if callee := c.code().FuncOf(method); callee != nil {
			if entered := c.Scope().enter(callee, c.Value, c.Holder().via(steps, nil)); !slices.Contains(frames, entered) {
				frames = append(frames, entered)
			}
		}
	}
	return frames
}

// methodOf returns a type's method, or nil, and the steps to the embedded field that declares it.
func (c *Code) methodOf(t *types.Named, from *types.Package, name string) (types.Object, []step) {
	selection, ok := types.LookupSelection(t, true, from, name)
	if !ok || selection.Kind() != types.MethodVal {
		return nil, nil
	}
	var steps []step
	for _, embedded := range PromotedThrough(&selection) {
		steps = append(steps, c.fieldSteps(embedded.Name(), embedded)...)
	}
	return selection.Obj(), steps
}

// implements reports whether a type has a method of each name in the interface that declares the
// method. Signatures are compared by length only, since they may hold opaque types.
func (c *Code) implements(t *types.Named, abstract *types.Func) bool {
	wanted := []*types.Func{abstract}
	if receiver := abstract.Signature().Recv(); receiver != nil {
		if declared, ok := receiver.Type().Underlying().(*types.Interface); ok {
			wanted = slices.AppendSeq(wanted, declared.ExplicitMethods())
		}
	}
	for _, want := range wanted {
		object, _ := c.methodOf(t, want.Pkg(), want.Name())
		method, found := object.(*types.Func)
		if found && method.Signature().Params().Len() != want.Signature().Params().Len() || !found && (want == abstract || !embedsOpaque(t)) {
			return false
		}
	}
	return true
}

func embedsOpaque(t *types.Named) bool {
	structure, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(structure.Fields()), func(f *types.Var) bool { return f.Embedded() && IsOpaque(f.Type()) })
}

// calledName returns the last name of what is called, or nothing.
func calledName(call *ast.CallExpr, info *types.Info) string { return gosrc.Name(bare(call.Fun, info)) }
