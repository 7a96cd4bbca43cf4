package operand

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// A closure is a function that can be called. Its fn is nil for a library's.
type closure struct {
	fn       *gocode.Func
	literal  *ast.FuncLit
	outer    *frame
	receiver *Value
}

func (f *frame) newClosure(e *ast.FuncLit) *Value {
	for node := range ast.Preorder(e) {
		if name, ok := node.(*ast.Ident); ok {
			if c := f.lookup(f.info.Uses[name]); c != nil {
				c.shared = true
			}
		}
	}
	return &Value{Form: function, closure: &closure{fn: f.fn, literal: e, outer: f}}
}

// method binds a method to its receiver. Behind an interface, the receiver's own type decides.
func (f *frame) method(e *ast.SelectorExpr, method *types.Func) *Value {
	holders := descend(f.placesOrCopy(e.X), f.embedded(e))
	if fn := f.code.FuncOf(method); fn != nil {
		return bind(fn, holders)
	}
	var receiver *Value
	for _, holder := range holders {
		receiver = join(receiver, holder.read())
	}
	return withoutNil(cmp.Or(receiver, unknown)).each(func(option *Value) *Value { return f.dispatch(option, method, 0) })
}

func (f *frame) dispatch(receiver *Value, method *types.Func, depth int) *Value {
	if named := deref(receiver).named; named != nil && depth < deepest {
		if selection, ok := types.LookupSelection(named, true, method.Pkg(), method.Name()); ok {
			embedded := namesOf(gocode.PromotedThrough(&selection))
			if fn := f.code.FuncOf(selection.Obj()); fn != nil {
				return bind(fn, descend([]place{{cell: f.newCell(receiver)}}, embedded))
			} else if len(embedded) > 0 && f.code.Package(selection.Obj().Pkg().Path()).Own() {
				return f.dispatch(receiver.Get(embedded...), method, depth+1)
			}
		}
	}
	return &Value{Form: function, closure: &closure{receiver: receiver}}
}

func bind(fn *gocode.Func, holders []place) *Value {
	var byPointer bool
	if decl := fn.Decl(); decl.Recv.NumFields() > 0 {
		_, byPointer = decl.Recv.List[0].Type.(*ast.StarExpr)
	}
	var receiver *Value
	for _, holder := range holders {
		switch held := holder.read(); {
		case !byPointer:
			receiver = join(receiver, deref(held))
		case held.May(pointer) || held.isOpen():
			receiver = join(receiver, held)
		default:
			receiver = join(receiver, pointersTo([]place{holder}))
		}
	}
	return &Value{Form: function, closure: &closure{fn: fn, receiver: cmp.Or(receiver, unknown)}}
}

func (f *frame) call(e *ast.CallExpr) *Value {
	call, _ := f.at(e).Call()
	if f.info.Types[e.Fun].IsType() && len(e.Args) == 1 {
		return f.eval(e.Args[0])
	}
	if _, builtin := call.Function().Object().(*types.Builtin); builtin && len(e.Args) > 0 {
		return f.builtin(call.Callee.Name, e)
	}
	if call.Receiver.Exists() && f.code.FuncOf(call.Function().Object()) == nil && !f.isOwn(call.Function().Object()) {
		return f.libraryMethod(call, e)
	}
	callee := f.eval(call.Function().Expr)
	if call.Callee.Name == "DeepCopy" && callee.closure != nil && callee.closure.receiver != nil {
		return f.duplicate(callee.closure.receiver, 0, false)
	}
	args := f.arguments(e)
	var results []*Value
	var branches []func() bool
	for _, option := range withoutNil(callee).Options() {
		branches = append(branches, func() bool {
			for i, result := range spread(f.invoke(option.closure, args, e)) {
				if i == len(results) {
					results = append(results, nil)
				}
				results[i] = join(results[i], result)
			}
			return true
		})
	}
	f.either(branches...)
	return several(results...)
}

func (m *machine) isOwn(object types.Object) bool {
	if object == nil || object.Pkg() == nil {
		return false
	}
	p := m.code.Package(object.Pkg().Path())
	return p != nil && p.Own()
}

func (f *frame) arguments(e *ast.CallExpr) []*Value {
	if len(e.Args) == 1 {
		if results, ok := f.info.TypeOf(e.Args[0]).(*types.Tuple); ok {
			return f.evalAll(e.Args, results.Len())
		}
	}
	return f.evalAll(e.Args, len(e.Args))
}

// invoke calls one function. One that has nothing to do with pods is entered only while that is cheap.
func (f *frame) invoke(c *closure, args []*Value, e *ast.CallExpr) *Value {
	call, _ := f.at(e).Call()
	if c == nil || c.fn == nil {
		if call.Callee.Package == "" || f.isOwn(call.Function().Object()) {
			f.doubtIfChanged(args, e)
		}
		return f.library(call, args, e)
	}
	given := append(slices.Clip(args), cmp.Or(c.receiver, unset))
	matters := c.literal != nil || f.builders[c.fn] || returnsPodPart(c.fn) || slices.ContainsFunc(given, holdsPodPart)
	switch {
	case f.depth >= deepestCall || f.isRunning(c):
		f.doubtIfChanged(args, e)
	case matters:
		return f.enter(c, args, e, 0)
	case f.aside < deepestAside && !takesContext(c.fn):
		return f.enter(c, args, e, f.aside+1)
	}
	f.lend(given)
	return unknown
}

// doubtIfChanged notes a call that is not followed, and that can change a pod.
func (f *frame) doubtIfChanged(args []*Value, e *ast.CallExpr) {
	for _, arg := range args {
		if held := deref(arg); arg.Form == pointer && specPaths[held.Type] != nil && apiType(f.parameterType(e, slices.Index(args, arg))) != "" {
			f.doubts[held.Origin] = f.site(e).Place().String() + " hands it to a function that could not be followed"
		}
	}
}

func (f *frame) parameterType(e *ast.CallExpr, position int) types.Type {
	if t := f.info.TypeOf(e.Fun); t != nil {
		if signature, ok := t.Underlying().(*types.Signature); ok && position < signature.Params().Len() {
			return signature.Params().At(position).Type()
		}
	}
	return nil
}

func (f *frame) isRunning(c *closure) bool {
	const mostRounds = 2
	rounds := 0
	for site := f.caller; site != nil && c.literal == nil; site = site.Caller {
		if site.Func == c.fn {
			rounds++
		}
	}
	return rounds >= mostRounds
}

// enter runs a function. Missing arguments are unknown.
func (f *frame) enter(c *closure, args []*Value, e *ast.CallExpr, aside int) *Value {
	var site *Site
	if e != nil {
		site = f.site(e)
	}
	inner := f.newFrame(c.fn, site)
	inner.outer, inner.aside = c.outer, aside
	var body *ast.BlockStmt
	if c.literal != nil {
		inner.signature, body = c.literal.Type, c.literal.Body
	} else {
		decl := c.fn.Decl()
		inner.signature, body, f.entered[c.fn] = decl.Type, decl.Body, true
		inner.parameters(decl.Recv, []*Value{cmp.Or(c.receiver, unknown)}, nil)
	}
	inner.parameters(inner.signature.Params, args, e)
	inner.declareResults()
	returned := f.until(func(end *junction) bool {
		inner.end = end
		return inner.run(body)
	})
	return inner.finish(returned)
}

func (f *frame) parameters(list *ast.FieldList, args []*Value, e *ast.CallExpr) {
	if list == nil {
		return
	}
	position := 0
	for _, field := range list.List {
		for i, name := range field.Names {
			v := unknown
			if _, variadic := field.Type.(*ast.Ellipsis); variadic && e != nil && !e.Ellipsis.IsValid() {
				v = extend(unset, f.newItems(args[min(position, len(args)):], f.caller), nil)
			} else if position+i < len(args) {
				v = args[position+i]
			}
			f.declare(f.info.Defs[name], v, name)
		}
		position += max(1, len(field.Names))
	}
}

func (f *frame) declareResults() {
	if f.signature.Results == nil {
		return
	}
	for _, field := range f.signature.Results.List {
		for _, name := range field.Names {
			f.results = append(f.results, f.declare(f.info.Defs[name], f.zero(f.info.TypeOf(field.Type), name), name))
		}
		if len(field.Names) == 0 {
			f.results = append(f.results, f.newCell(unknown))
		}
	}
}

// finish notes the pods that the function leaves behind, and returns its results.
func (f *frame) finish(returned bool) *Value {
	var results []*Value
	for _, c := range slices.Concat(f.cells, f.results) {
		if c.value != nil && f.aside == 0 {
			f.observe(c.value, false)
		}
		c.gone = !c.shared
	}
	for _, c := range f.results {
		results = append(results, cmp.Or(c.value, unknown))
	}
	if !returned || len(results) == 0 {
		return unknown
	}
	return several(results...)
}
