package gocode

import (
	"go/ast"
	"go/types"
	"slices"
)

// typeArguments lists the types that a type parameter stands for, or points to, in the calls that
// lead to the frame. Any other type is returned as it is.
func (f *frame) typeArguments(t types.Type, depth int) []types.Type {
	generic, ok := pointee(t).(*types.TypeParam)
	if !ok {
		return []types.Type{t}
	}
	for f.outer != nil {
		f = f.outer
	}
	if depth > mostCallerLevels || f.fn.Decl() == nil || f.scope.probe.stopsAt(f, parameter{owner: f.owner}) {
		return nil
	}
	var found []types.Type
	add := func(in *frame, arguments *types.TypeList) {
		if generic.Index() < arguments.Len() {
			found = append(found, in.typeArguments(arguments.At(generic.Index()), depth+1)...)
		}
	}
	switch receiver := f.fn.Receiver(); {
	case f.call.Exists() && f.instance() != nil:
		add(f.call.frame, f.instance())
	case receiver == nil:
		for _, user := range f.scope.using(f.fn.Object) {
			for _, name := range instancesIn(user, f.fn.Object) {
				add(f.scope.root(user), user.Info().Instances[name].TypeArgs)
			}
		}
	default:
		for _, user := range f.scope.Mentioning(receiver.Obj().Name() + "[") {
			for _, name := range instancesIn(user, receiver.Obj()) {
				if decl := user.Decl(); decl == nil || decl.Recv == nil || !holds(decl.Recv, name) {
					add(f.scope.root(user), user.Info().Instances[name].TypeArgs)
				}
			}
		}
	}
	return found
}

// instance returns the type arguments of the frame's call, or nil.
func (f *frame) instance() *types.TypeList {
	call, _ := f.call.Call()
	if method, ok := call.Function().Object().(*types.Func); ok && method.Signature().Recv() != nil {
		if receiver := NamedOf(method.Signature().Recv().Type()); receiver != nil && !call.IsAbstract() {
			return receiver.TypeArgs()
		}
		return nil
	}
	name, _ := call.Function().Expr.(*ast.Ident)
	if selector, ok := call.Function().Expr.(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	return call.info().Instances[name].TypeArgs
}

// instancesIn lists, in order, where a function instantiates a generic function or type.
func instancesIn(f *Func, generic types.Object) []*ast.Ident {
	var names []*ast.Ident
	for name := range f.Info().Instances {
		if f.Info().Uses[name] == generic {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b *ast.Ident) int { return int(a.Pos() - b.Pos()) })
	return names
}
