package gocode

import (
	"go/ast"
	"go/types"
	"strings"
)

// A Name is a package's type, function or variable.
type Name struct{ Package, Name string }

// In reports whether the name's package is the given one, or lies below it.
func (n Name) In(importPath string) bool {
	return n.Package == importPath || strings.HasPrefix(n.Package, importPath+"/")
}

func nameOf(object types.Object) Name {
	if object.Pkg() == nil {
		return Name{Name: object.Name()}
	}
	return Name{object.Pkg().Path(), object.Name()}
}

// NamedOf returns the named type that a type is or points to, or nil.
func NamedOf(t types.Type) *types.Named {
	named, _ := pointee(t).(*types.Named)
	return named
}

// NameOf returns the name of the type that a type is or points to. It is zero where there is none.
func NameOf(t types.Type) Name {
	if named := NamedOf(t); named != nil {
		return nameOf(named.Obj())
	}
	return Name{}
}

// pointee looks through pointers and aliases.
func pointee(t types.Type) types.Type {
	for {
		pointer, ok := types.Unalias(t).(*types.Pointer)
		if !ok {
			return types.Unalias(t)
		}
		t = pointer.Elem()
	}
}

// IsOpaque reports whether nothing is known of a type's structure.
func IsOpaque(t types.Type) bool {
	return t == nil || pointee(t).Underlying() == types.Typ[types.Invalid]
}

// IsConcrete reports whether a type is known, and is no interface or type parameter.
func IsConcrete(t types.Type) bool { return !IsOpaque(t) && !types.IsInterface(pointee(t)) }

func isPackageLevel(object types.Object) bool {
	return object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
}

// bare strips parentheses, and the type arguments of a generic function.
func bare(expr ast.Expr, info *types.Info) ast.Expr {
	var generic ast.Expr
	switch indexed := ast.Unparen(expr).(type) {
	case *ast.IndexListExpr:
		return indexed.X
	case *ast.IndexExpr:
		generic = indexed.X
	default:
		return indexed
	}
	if _, isFunction := objectOf(generic, info).(*types.Func); isFunction || isOpaqueMember(generic, info) {
		return generic
	}
	return ast.Unparen(expr)
}

// objectOf returns what x or x.y stands for, or nil.
func objectOf(expr ast.Expr, info *types.Info) types.Object {
	switch expr := expr.(type) {
	case *ast.Ident:
		return info.ObjectOf(expr)
	case *ast.SelectorExpr:
		return info.Uses[expr.Sel]
	}
	return nil
}

// qualifier returns the package in pkg.Name, or nil.
func qualifier(expr ast.Expr, info *types.Info) *types.Package {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		if name, ok := objectOf(selector.X, info).(*types.PkgName); ok {
			return name.Imported()
		}
	}
	return nil
}

func isOpaqueMember(expr ast.Expr, info *types.Info) bool {
	return qualifier(expr, info) != nil && objectOf(expr, info) == nil
}

// PromotedThrough lists the embedded fields that x.y passes without naming them.
func PromotedThrough(selection *types.Selection) []*types.Var {
	if selection == nil {
		return nil
	}
	var fields []*types.Var
	holder, indexes := selection.Recv(), selection.Index()
	for _, index := range indexes[:len(indexes)-1] {
		structure, ok := pointee(holder).Underlying().(*types.Struct)
		if !ok {
			break
		}
		fields = append(fields, structure.Field(index))
		holder = structure.Field(index).Type()
	}
	return fields
}
