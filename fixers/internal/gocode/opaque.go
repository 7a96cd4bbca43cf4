package gocode

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

// A usage is what one file's syntax shows of names that it does not declare.
type usage struct {
	types      map[[2]string]bool // qualifier and name, of all that stands where a type must
	qualifiers map[string]bool    // the x of each x.Name
	locals     map[string]bool    // what any function declares
}

func usageOf(file *ast.File) usage {
	u := usage{types: map[[2]string]bool{}, qualifiers: map[string]bool{}, locals: map[string]bool{}}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			if qualifier, ok := node.X.(*ast.Ident); ok {
				u.qualifiers[qualifier.Name] = true
			}
		case *ast.AssignStmt:
			u.addLocals(node.Lhs...)
		case *ast.RangeStmt:
			u.addLocals(node.Key, node.Value)
		case *ast.Field:
			u.addType(node.Type)
			for _, name := range node.Names {
				u.addLocals(name)
			}
		case *ast.ValueSpec:
			u.addType(node.Type)
			for _, name := range node.Names {
				u.addLocals(name)
			}
		case *ast.TypeSpec:
			u.addLocals(node.Name)
			u.addType(node.Type)
		case *ast.CompositeLit:
			u.addType(node.Type)
		case *ast.TypeAssertExpr:
			u.addType(node.Type)
		case *ast.ArrayType:
			u.addType(node.Elt)
		case *ast.MapType:
			u.addType(node.Key)
			u.addType(node.Value)
		case *ast.ChanType:
			u.addType(node.Value)
		case *ast.CaseClause:
			for _, listed := range node.List {
				if pointer, ok := listed.(*ast.StarExpr); ok {
					u.addType(pointer)
				}
			}
		case *ast.CallExpr:
			u.addTypeArguments(node.Fun)
			if name, ok := node.Fun.(*ast.Ident); ok && name.Name == "new" && len(node.Args) == 1 {
				u.addType(node.Args[0])
			}
		}
		return true
	})
	return u
}

func (u usage) addLocals(targets ...ast.Expr) {
	for _, target := range targets {
		if name, ok := target.(*ast.Ident); ok {
			u.locals[name.Name] = true
		}
	}
}

func (u usage) addType(expr ast.Expr) {
	switch expr := expr.(type) {
	case *ast.Ident:
		u.types[[2]string{"", expr.Name}] = true
	case *ast.SelectorExpr:
		if qualifier, ok := expr.X.(*ast.Ident); ok {
			u.types[[2]string{qualifier.Name, expr.Sel.Name}] = true
		}
	case *ast.StarExpr:
		u.addType(expr.X)
	case *ast.Ellipsis:
		u.addType(expr.Elt)
	default:
		u.addTypeArguments(expr)
	}
}

func (u usage) addTypeArguments(expr ast.Expr) {
	switch expr := expr.(type) {
	case *ast.IndexExpr:
		u.addType(expr.Index)
	case *ast.IndexListExpr:
		for _, index := range expr.Indices {
			u.addType(index)
		}
	}
}

type importerFunc func(string) (*types.Package, error)

func (f importerFunc) Import(importPath string) (*types.Package, error) { return f(importPath) }

// opaquePackage returns an empty package in which go/types looks up any name without complaint.
// It treats a package so once importing it has failed, and has no other way to ask for that.
func opaquePackage(importPath string) *types.Package {
	pkg := types.NewPackage(importPath, "opaque")
	config := types.Config{
		Importer: importerFunc(func(string) (*types.Package, error) { return pkg, errors.ErrUnsupported }),
		Error:    func(error) {},
	}
	spec := &ast.ImportSpec{Path: &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote("opaque")}}
	file := &ast.File{Name: ast.NewIdent("p"), Decls: []ast.Decl{&ast.GenDecl{Tok: token.IMPORT, Specs: []ast.Spec{spec}}}}
	_, _ = config.Check("p", token.NewFileSet(), []*ast.File{file}, nil)
	return pkg
}

// declareOpaque adds the types that a file uses to the packages that lack them: opaque ones, and
// embedded ones of another version.
func (p *Package) declareOpaque(s *source) {
	named := map[string]*Package{}
	for _, spec := range s.AST.Imports {
		imported := p.imported(spec)
		if spec.Name == nil && imported.Opaque() {
			spec.Name = &ast.Ident{NamePos: spec.Path.Pos(), Name: likelyName(imported.Path, s)}
		}
		named[importName(spec, imported)] = imported
	}
	for use := range s.uses.types {
		if imported := named[use[0]]; imported != nil && !imported.checking {
			addOpaqueType(imported.Types, use[1])
		}
	}
}

func importName(spec *ast.ImportSpec, imported *Package) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	return imported.Types.Name()
}

// declareMissing adds the types that the package uses and does not declare, as when a generated
// file is not committed.
func (p *Package) declareMissing() {
	declared := map[string]bool{}
	for _, s := range p.sources {
		for _, spec := range s.AST.Imports {
			if spec.Name != nil && spec.Name.Name == "." {
				return // the names may be that package's
			}
			declared[importName(spec, p.imported(spec))] = true
		}
		for name := range declarations(s.AST) {
			declared[name.Name] = true
		}
		for _, decl := range s.AST.Decls { // go/types fails on a method of a type that has no syntax
			if method, ok := decl.(*ast.FuncDecl); ok && method.Recv.NumFields() > 0 {
				declared[gosrc.Name(method.Recv.List[0].Type)] = true
			}
		}
	}
	for _, s := range p.sources {
		for use := range s.uses.types {
			if use[0] == "" && len(use[1]) > 2 && ast.IsExported(use[1]) && !declared[use[1]] {
				addOpaqueType(p.Types, use[1])
			}
		}
	}
}

// addOpaqueType declares a type whose structure is invalid, which go/types lets pass everywhere.
func addOpaqueType(pkg *types.Package, name string) {
	if pkg.Scope().Lookup(name) == nil {
		object := types.NewTypeName(token.NoPos, pkg, name, nil)
		types.NewNamed(object, types.Typ[types.Invalid], nil)
		pkg.Scope().Insert(object)
	}
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// likelyName guesses an opaque package's name from its path and from the names that the file uses.
func likelyName(importPath string, s *source) string {
	base, unversioned := path.Base(importPath), path.Base(majorVersion.ReplaceAllString(importPath, ""))
	candidates := []string{base, unversioned, strings.ReplaceAll(unversioned, "-", "")}
	candidates = append(candidates, strings.FieldsFunc(unversioned, func(r rune) bool { return r == '-' || r == '.' })...)
	for _, name := range candidates {
		taken := false
		for _, spec := range s.AST.Imports {
			taken = taken || spec.Name != nil && spec.Name.Name == name
		}
		if s.uses.qualifiers[name] && !taken {
			return name
		}
	}
	return "_"
}
