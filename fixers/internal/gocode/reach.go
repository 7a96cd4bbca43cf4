package gocode

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// callbacks names the methods that the Kubernetes libraries and net/http call on what they are given.
var callbacks = strings.Fields(`Reconcile Start Handle ServeHTTP Default ValidateCreate ValidateUpdate ValidateDelete
	OnAdd OnUpdate OnDelete ConvertTo ConvertFrom InjectClient InjectAPIReader InjectCache Collect`)

// A reach is the code that a program can run, by rapid type analysis: a function counts once it is
// named, and a method once its type is made and an interface's method of its name is used.
type reach struct {
	code    *Code
	whole   bool
	funcs   []*Func
	skipped map[*Func][]ast.Node
	// conditions has every function that was reached, with the switch that guards it, or nil.
	conditions map[*Func]*Condition
	users      map[types.Object][]*Func
	calling    map[string][]*Func        // by the name that is called
	having     map[string][]*types.Named // the types that are made, by their methods' names
	dynamic    []Call

	made     map[*types.Named]bool
	invoked  map[string][]*types.Func // a nil one stands for any interface
	queue    []*Func
	current  *Condition // that guards what is being reached
	deferred []guardedUse
}

// A use is one thing that a body does to make more code run. One field is set, besides at.
type use struct {
	at       ast.Node
	function *Func
	made     *types.Named
	escapes  *types.Named // to a library that may call any of its exported methods
	abstract *types.Func
	method   string // of an opaque type
}

type guardedUse struct {
	use
	condition *Condition
}

func newReach(c *Code) *reach {
	r := &reach{
		code: c, conditions: map[*Func]*Condition{}, users: map[types.Object][]*Func{}, calling: map[string][]*Func{},
		having: map[string][]*types.Named{}, made: map[*types.Named]bool{}, invoked: map[string][]*types.Func{},
	}
	for _, name := range callbacks {
		r.invoked[name] = []*types.Func{nil}
	}
	return r
}

// from reaches all that no switch guards first, so that what is left is known to be conditional.
func (r *reach) from(roots []*Func) {
	for _, f := range roots {
		r.add(f)
	}
	r.drain()
	for len(r.deferred) > 0 && r.code.Err() == nil {
		guarded := r.deferred
		r.deferred = nil
		for _, g := range guarded {
			r.current = g.condition
			r.apply(g.use)
		}
		r.drain()
	}
}

func (r *reach) add(f *Func) {
	if _, known := r.conditions[f]; f != nil && !known && f.Package.Own() && (r.whole || f.Package.kubernetes) && !strings.HasPrefix(f.Name(), "DeepCopy") {
		r.conditions[f], r.queue = r.current, append(r.queue, f)
	}
}

func (r *reach) drain() {
	type visit struct {
		*Func
		uses []use
	}
	for len(r.queue) > 0 && r.code.Err() == nil {
		var wave []*visit
		for _, f := range r.queue {
			wave = append(wave, &visit{Func: f})
		}
		r.queue = nil
		inParallel(r.code.ctx, wave, func(v *visit) {
			v.uses = usesOf(v.Func)
			v.switches()
		})
		for _, v := range wave {
			r.index(v.Func)
			for _, u := range v.uses {
				if r.skips(v.Func, u.at) {
					continue
				}
				if r.current = r.conditions[v.Func]; r.current == nil {
					if condition := v.conditionAt(u.at); condition != nil {
						r.deferred = append(r.deferred, guardedUse{u, condition})
						continue
					}
				}
				r.apply(u)
			}
		}
	}
}

// index notes whom the function calls, and what it writes and names.
func (r *reach) index(f *Func) {
	r.funcs = append(r.funcs, f)
	b := f.checked()
	for _, call := range b.calls {
		name := calledName(call, b.info)
		r.calling[name] = appendNew(r.calling[name], f)
	}
	for variable := range b.writes {
		if variable.IsField() {
			r.users[variable] = appendNew(r.users[variable], f)
		}
	}
	for _, object := range b.info.Uses {
		if callee := r.code.FuncOf(object); callee != nil && callee.Decl() != nil {
			r.users[callee.Object] = appendNew(r.users[callee.Object], f)
		} else if _, isVariable := object.(*types.Var); isVariable && isPackageLevel(object) {
			r.users[object] = appendNew(r.users[object], f)
		}
	}
}

func appendNew(funcs []*Func, f *Func) []*Func {
	if len(funcs) > 0 && funcs[len(funcs)-1] == f {
		return funcs
	}
	return append(funcs, f)
}

func (r *reach) apply(u use) {
	switch {
	case u.function != nil:
		r.add(u.function)
	case u.made != nil:
		r.make(u.made)
	case u.escapes != nil:
		for _, method := range methodsOf(u.escapes) {
			if method.Exported() {
				r.add(r.code.FuncOf(method))
			}
		}
	case u.abstract != nil:
		r.invoke(u.abstract.Name(), u.abstract)
	default:
		r.invoke(u.method, nil)
	}
}

func methodsOf(t *types.Named) []types.Object {
	var methods []types.Object
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		methods = append(methods, selection.Obj())
	}
	return methods
}

func (r *reach) make(t *types.Named) {
	if t = t.Origin(); r.made[t] || !r.code.isOwn(t.Obj()) || !IsConcrete(t) {
		return
	}
	r.made[t] = true
	for _, method := range methodsOf(t) {
		if r.code.FuncOf(method) == nil {
			continue
		}
		r.having[method.Name()] = append(r.having[method.Name()], t)
		if slices.ContainsFunc(r.invoked[method.Name()], func(abstract *types.Func) bool { return r.mayRun(t, abstract) }) || handlesEvents(method) {
			r.add(r.code.FuncOf(method))
		}
	}
	if structure, ok := t.Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			if held, ok := types.Unalias(field.Type()).(*types.Named); ok {
				r.make(held)
			}
		}
	}
}

// handlesEvents recognises the methods of controller-runtime's event handlers and predicates.
func handlesEvents(method types.Object) bool {
	if !slices.Contains([]string{"Create", "Update", "Delete", "Generic"}, method.Name()) {
		return false
	}
	signature, ok := method.Type().(*types.Signature)
	return ok && slices.ContainsFunc(slices.Collect(signature.Params().Variables()), func(p *types.Var) bool {
		return NameOf(p.Type()).In(ControllerRuntime + "/pkg/event")
	})
}

func (r *reach) mayRun(t *types.Named, abstract *types.Func) bool {
	return abstract == nil || r.code.implements(t, abstract)
}

func (r *reach) invoke(name string, abstract *types.Func) {
	if slices.Contains(r.invoked[name], abstract) {
		return
	}
	r.invoked[name] = append(r.invoked[name], abstract)
	for _, t := range r.having[name] {
		if r.mayRun(t, abstract) {
			method, _ := r.code.methodOf(t, t.Obj().Pkg(), name)
			r.add(r.code.FuncOf(method))
		}
	}
}
