package ownerrefs

import (
	"cmp"
	"go/ast"
	"go/token"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Type is a named Go type. The zero value means that it could not be told.
type Type struct {
	Name string
	// Package is its import path. It is empty for a type of the repository's own package.
	Package string
}

// general names the types that stand for any object.
var general = map[string]bool{"Object": true, "Unstructured": true, "ObjectMeta": true, "any": true, "T": true}

// A function is a declaration with its file.
type function struct {
	file *gosrc.File
	decl *ast.FuncDecl
}

// An index parses Go files as questions about them arise.
type index struct {
	tree  *tree.Tree
	files map[string]*gosrc.File
	holds map[string][]*gosrc.File
}

func (x *index) containing(needles ...string) []*gosrc.File {
	key := strings.Join(needles, "\n")
	if found, ok := x.holds[key]; ok {
		return found
	}
	x.holds[key] = nil
	for _, name := range x.tree.Containing(tree.IsGoProgram, needles...) {
		if _, ok := x.files[name]; !ok {
			x.files[name] = nil
			for _, file := range gosrc.Load(x.tree, name) {
				x.files[name] = file
			}
		}
		if x.files[name] != nil {
			x.holds[key] = append(x.holds[key], x.files[name])
		}
	}
	return x.holds[key]
}

func functionsOf(files []*gosrc.File) []function {
	var functions []function
	for _, file := range files {
		for _, decl := range file.AST.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				functions = append(functions, function{file, decl})
			}
		}
	}
	return functions
}

// named reads a type expression, looking through pointers and slices.
func named(file *gosrc.File, expr ast.Expr) Type {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return named(file, expr.X)
	case *ast.ArrayType:
		return named(file, expr.Elt)
	case *ast.Ident:
		if !general[expr.Name] {
			return Type{Name: expr.Name}
		}
	case *ast.SelectorExpr:
		if !general[expr.Sel.Name] {
			return Type{Name: expr.Sel.Name, Package: cmp.Or(file.Import(gosrc.Name(expr.X)), gosrc.Name(expr.X))}
		}
	}
	return Type{}
}

// parameter returns the position and type of the function's parameter or receiver of that name.
func (f function) parameter(name string) (position int, declared ast.Expr) {
	for _, field := range f.decl.Type.Params.List {
		for _, ident := range field.Names {
			if ident.Name == name {
				return position, field.Type
			}
			position++
		}
	}
	if receiver := f.decl.Recv; receiver != nil && len(receiver.List) == 1 && len(receiver.List[0].Names) == 1 && receiver.List[0].Names[0].Name == name {
		return -1, receiver.List[0].Type
	}
	return -1, nil
}

// mostSteps bounds how many names are followed for one type.
const mostSteps = 8

// typeOf tells an expression's type from declarations alone. A slice has that of its elements.
func (x *index) typeOf(f function, expr ast.Expr, steps int) Type {
	if steps == mostSteps {
		return Type{}
	}
	switch expr := expr.(type) {
	case *ast.UnaryExpr:
		return x.typeOf(f, expr.X, steps+1)
	case *ast.StarExpr:
		return x.typeOf(f, expr.X, steps+1)
	case *ast.IndexExpr:
		return x.typeOf(f, expr.X, steps+1)
	case *ast.CompositeLit:
		return named(f.file, expr.Type)
	case *ast.TypeAssertExpr:
		return named(f.file, expr.Type)
	case *ast.Ident:
		return x.typeOfVariable(f, expr, steps+1)
	case *ast.SelectorExpr:
		holder := x.typeOf(f, expr.X, steps+1)
		if expr.Sel.Name == "ObjectMeta" || expr.Sel.Name == "Items" {
			return Type{Name: strings.TrimSuffix(holder.Name, "List"), Package: holder.Package}
		}
		return x.typeOfField(holder, expr.Sel.Name)
	case *ast.CallExpr:
		return x.typeOfResult(f, expr, steps+1)
	}
	return Type{}
}

// typeOfVariable takes the last declaration above the use.
func (x *index) typeOfVariable(f function, use *ast.Ident, steps int) Type {
	var declared, value ast.Expr
	_, declared = f.parameter(use.Name)
	ast.Inspect(f.decl.Body, func(node ast.Node) bool {
		if node == nil || node.Pos() >= use.Pos() {
			return false
		}
		switch node := node.(type) {
		case *ast.AssignStmt:
			if ident, ok := node.Lhs[0].(*ast.Ident); ok && ident.Name == use.Name && node.End() <= use.Pos() && node.Tok == token.DEFINE {
				declared, value = nil, node.Rhs[0]
			}
		case *ast.ValueSpec:
			if node.Names[0].Name == use.Name {
				if declared, value = node.Type, nil; len(node.Values) > 0 {
					value = node.Values[0]
				}
			}
		case *ast.RangeStmt:
			if node.Value != nil && gosrc.Name(node.Value) == use.Name && node.Body.Pos() < use.Pos() {
				declared, value = nil, node.X
			}
		}
		return true
	})
	if declared != nil {
		return named(f.file, declared)
	}
	return x.typeOf(f, value, steps)
}

func (x *index) typeOfField(holder Type, name string) (found Type) {
	if holder.Name == "" {
		return found
	}
	for _, file := range x.containing(holder.Name + " struct") {
		ast.Inspect(file.AST, func(node ast.Node) bool {
			spec, ok := node.(*ast.TypeSpec)
			if !ok {
				return found.Name == ""
			}
			if fields, ok := spec.Type.(*ast.StructType); ok && spec.Name.Name == holder.Name {
				for _, field := range fields.Fields.List {
					if len(field.Names) > 0 && field.Names[0].Name == name || len(field.Names) == 0 && gosrc.Name(field.Type) == name {
						found = named(file, field.Type)
					}
				}
			}
			return false
		})
	}
	return found
}

// typeOfResult looks the function up by name, and answers only where all of that name agree.
func (x *index) typeOfResult(f function, call *ast.CallExpr, steps int) (found Type) {
	name := gosrc.Name(call.Fun)
	if (name == "new" || name == "make") && len(call.Args) > 0 {
		return named(f.file, call.Args[0])
	}
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && (name == "DeepCopy" || name == "GetObjectMeta") {
		return x.typeOf(f, method.X, steps)
	}
	if name == "" {
		return found
	}
	for _, callee := range functionsOf(x.containing("func "+name+"(", ") "+name+"(")) {
		if results := callee.decl.Type.Results; callee.decl.Name.Name == name && results != nil && len(results.List) > 0 {
			result := named(callee.file, results.List[0].Type)
			if found.Name != "" && found.Name != result.Name {
				return Type{}
			}
			found = result
		}
	}
	return found
}
