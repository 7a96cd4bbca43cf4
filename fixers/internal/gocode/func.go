package gocode

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

// A Func is code that runs as one: a function or method with its closures, or the initialiser of
// package variables.
type Func struct {
	Package *Package
	File    *gosrc.File
	// Node is an *ast.FuncDecl with a body, or an *ast.ValueSpec with values.
	Node ast.Node
	// Object is the function, or the first variable.
	Object types.Object

	body   *body
	errors []string
}

// Decl returns the function's declaration, or nil for an initialiser.
func (f *Func) Decl() *ast.FuncDecl {
	decl, _ := f.Node.(*ast.FuncDecl)
	return decl
}

// Name returns the function's or the variable's name.
func (f *Func) Name() string { return f.Object.Name() }

// Receiver returns the type that the function is a method of, or nil.
func (f *Func) Receiver() *types.Named {
	if method, ok := f.Object.(*types.Func); ok && method.Signature().Recv() != nil {
		return NamedOf(method.Signature().Recv().Type())
	}
	return nil
}

// Info returns the types in the body, which it checks when first asked.
func (f *Func) Info() *types.Info { return f.checked().info }

// Errors lists the type checker's complaints about the body. Opaque types cause some in any code.
func (f *Func) Errors() []string {
	f.checked()
	return f.errors
}

// Place returns the file and line of a node in the function.
func (f *Func) Place(node ast.Node) Place {
	return Place{f.File.Path, f.Package.code.fset.PositionFor(node.Pos(), false).Line}
}

func (p *Package) listFuncs(info *types.Info) {
	add := func(file *gosrc.File, node ast.Node, names ...*ast.Ident) {
		f := &Func{Package: p, File: file, Node: node, Object: info.Defs[names[0]]}
		if f.Object == nil || f.Object.Type() == nil {
			return
		}
		p.Funcs = append(p.Funcs, f)
		for _, name := range names {
			p.code.funcs[info.Defs[name]] = f
		}
	}
	for _, file := range p.Files {
		for _, decl := range file.AST.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Body != nil {
					add(file, decl, decl.Name)
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if value, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR && len(value.Values) > 0 {
						add(file, value, value.Names...)
					}
				}
			}
		}
	}
	delete(p.code.funcs, nil)
}

// FuncOf returns the code of a function or of a package variable, or nil where there is none.
func (c *Code) FuncOf(object types.Object) *Func {
	if function, ok := object.(*types.Func); ok {
		object = function.Origin()
	}
	return c.funcs[object]
}

// checked checks the body in a package of its own, which holds the names that it mentions. That
// changes nothing that is shared, so bodies can be checked at once, and only those that matter.
func (f *Func) checked() *body {
	if f.body != nil {
		return f.body
	}
	p := f.Package
	defer p.code.Timed()()
	alone := types.NewPackage(p.Path, f.File.AST.Name.Name)
	mentioned := map[string]bool{".": true}
	var local []*ast.GenDecl
	names := 0
	ast.Inspect(f.Node, func(node ast.Node) bool {
		if _, ok := node.(*ast.Ident); ok {
			names++
		}
		if decl, ok := node.(*ast.GenDecl); ok {
			local = append(local, decl)
		}
		if name, ok := node.(*ast.Ident); ok && !mentioned[name.Name] {
			mentioned[name.Name] = true
			if object := p.Types.Scope().Lookup(name.Name); object != nil {
				alone.Scope().Insert(object)
			}
		}
		return true
	})
	imports := &ast.GenDecl{Tok: token.IMPORT}
	for _, spec := range f.File.AST.Imports {
		if mentioned[importName(spec, p.imported(spec))] {
			imports.Specs = append(imports.Specs, spec)
		}
	}
	info := &types.Info{ // sized, since growing them took a sixth of the time
		Types: make(map[ast.Expr]types.TypeAndValue, names*3/2), Uses: make(map[*ast.Ident]types.Object, names*3/4),
		Selections: make(map[*ast.SelectorExpr]*types.Selection, names/6), Defs: make(map[*ast.Ident]types.Object, names/8),
		Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{},
	}
	file := *f.File.AST
	file.Decls = []ast.Decl{imports, f.unnamed()}
	if p.code.explodesLocally(local) {
		p.code.files.Skip(f.File.Path, "Its Go types or constants nest too deeply to be checked.")
	} else {
		f.errors = p.runChecker(alone, []*ast.File{&file}, info, false)
	}
	f.body = indexBody(f, info)
	return f.body
}

// unnamed returns the declaration with blank names, so that it declares nothing a second time.
func (f *Func) unnamed() ast.Decl {
	blank := func(name *ast.Ident) *ast.Ident { return &ast.Ident{NamePos: name.Pos(), Name: "_"} }
	if spec, ok := f.Node.(*ast.ValueSpec); ok {
		copied := &ast.ValueSpec{Type: spec.Type, Values: spec.Values}
		for _, name := range spec.Names {
			copied.Names = append(copied.Names, blank(name))
		}
		return &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{copied}}
	}
	copied := *f.Decl()
	copied.Name = blank(copied.Name)
	return &copied
}
