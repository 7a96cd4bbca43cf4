package gocode

import (
	"go/ast"
	"go/types"
	"strings"
)

// usesOf lists what a body does to make more code run.
func usesOf(f *Func) []use {
	code, info := f.Package.code, f.Info()
	var uses []use
	makes := func(at ast.Node, t types.Type) {
		if named := NamedOf(t); named != nil && code.isOwn(named.Obj()) {
			uses = append(uses, use{at: at, made: named})
		}
	}
	hands := func(values ...ast.Expr) {
		for _, value := range values {
			uses = append(uses, escaping(code, value, info.TypeOf(value))...)
		}
	}
	ast.Inspect(f.Node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			if function := code.FuncOf(info.Uses[node]); function != nil {
				uses = append(uses, use{at: node, function: function})
			} else if method, ok := info.Uses[node].(*types.Func); ok && code.isOwn(method) {
				uses = append(uses, use{at: node, abstract: method.Origin()})
			}
			switch object := info.ObjectOf(node).(type) {
			case *types.Const:
				makes(node, object.Type())
			case *types.Var:
				if _, isPointer := object.Type().(*types.Pointer); !isPointer && (object.Pos() == node.Pos() || isPackageLevel(object)) {
					makes(node, object.Type())
				}
			}
			if instance, ok := info.Instances[node]; ok {
				for argument := range instance.TypeArgs.Types() {
					makes(node, argument)
				}
			}
		case *ast.CompositeLit:
			makes(node, info.TypeOf(node))
			if callsBack(NameOf(info.TypeOf(node))) && IsOpaque(info.TypeOf(node)) {
				for _, value := range fieldsOf(node, info) {
					hands(value)
				}
			}
		case *ast.CallExpr:
			function := bare(node.Fun, info)
			if info.Types[function].IsType() || calledName(node, info) == "new" {
				makes(node, info.TypeOf(node))
			}
			if isOpaqueMember(function, info) && callsBack(Name{Package: qualifier(function, info).Path()}) {
				hands(node.Args...)
			}
			if selector, ok := function.(*ast.SelectorExpr); ok && info.Uses[selector.Sel] == nil && qualifier(selector, info) == nil && isUnknown(info.TypeOf(selector.X)) {
				uses = append(uses, use{at: node, method: selector.Sel.Name})
			}
		}
		return true
	})
	if decl := f.Decl(); decl != nil && decl.Type.Results.NumFields() > 0 {
		uses = append(uses, returnedAsOpaque(f)...)
	}
	return uses
}

// callsBack reports whether a library may call any method of what it is given. Those that are left
// out call only the usual callbacks.
func callsBack(library Name) bool {
	return library.Package != "" && !isStandard(library.Package) && !library.In(ControllerRuntime) && !library.In("k8s.io/apimachinery") &&
		!library.In("k8s.io/client-go") && !strings.Contains(library.Package, "log") && !strings.Contains(library.Package, "errors")
}

// escaping returns the uses by which a library may run the methods of a value that it is given.
func escaping(code *Code, at ast.Node, t types.Type) []use {
	named := NamedOf(t)
	if named == nil || !code.isOwn(named.Obj()) {
		return nil
	}
	declared, ok := named.Underlying().(*types.Interface)
	if !ok {
		return []use{{at: at, escapes: named}}
	}
	var uses []use
	for method := range declared.Methods() {
		uses = append(uses, use{at: at, abstract: method})
	}
	return uses
}

// returnedAsOpaque finds the repository's types that a function returns as a library's interface.
func returnedAsOpaque(f *Func) []use {
	result := f.Info().TypeOf(f.Decl().Type.Results.List[0].Type)
	if !IsOpaque(result) || !callsBack(NameOf(result)) {
		return nil
	}
	var uses []use
	for node := range ast.Preorder(f.Decl().Body) {
		if exit, ok := node.(*ast.ReturnStmt); ok && len(exit.Results) > 0 {
			uses = append(uses, escaping(f.Package.code, exit, f.Info().TypeOf(exit.Results[0]))...)
		}
	}
	return uses
}

// isUnknown reports whether a type error hides a type, which may then be one of the repository's.
func isUnknown(t types.Type) bool { return t == nil || t == types.Typ[types.Invalid] }
