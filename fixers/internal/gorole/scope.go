package gorole

import (
	"go/ast"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

const (
	mostSteps    = 12
	mostCallers  = 8
	callerLevels = 2
)

// A pkg indexes one Go package by name.
type pkg struct {
	tree    *tree.Tree
	files   []*gosrc.File
	values  map[string]located
	funcs   map[string]scope
	callers map[string][]call
	imports map[string]*pkg
}

// A scope is a function, or a file's top level, with what one caller passes for its parameters.
type scope struct {
	pkg       *pkg
	file      *gosrc.File
	function  *ast.FuncDecl
	arguments map[string]located
}

// A located is an expression with the scope that gives its names their meaning.
type located struct {
	scope
	expr ast.Expr
}

type call struct {
	scope
	arguments []ast.Expr
}

func loadPackage(files *tree.Tree, folder string) *pkg {
	p := &pkg{
		tree: files, files: gosrc.Load(files, gosrc.PackageFiles(files, folder)...),
		values: map[string]located{}, funcs: map[string]scope{}, callers: map[string][]call{}, imports: map[string]*pkg{},
	}
	p.eachDecl(func(s scope, decl ast.Decl) {
		if s.function != nil {
			p.funcs[s.function.Name.Name] = s
		}
		ast.Inspect(decl, func(node ast.Node) bool {
			if called, ok := node.(*ast.CallExpr); ok {
				p.callers[gosrc.Name(called.Fun)] = append(p.callers[gosrc.Name(called.Fun)], call{s, called.Args})
			}
			if spec, ok := node.(*ast.ValueSpec); ok && s.function == nil && len(spec.Values) == len(spec.Names) {
				for i, name := range spec.Names {
					p.values[name.Name] = located{s, spec.Values[i]}
				}
			}
			return true
		})
	})
	return p
}

func (p *pkg) eachDecl(visit func(scope, ast.Decl)) {
	for _, file := range p.files {
		for _, decl := range file.AST.Decls {
			function, _ := decl.(*ast.FuncDecl)
			visit(scope{pkg: p, file: file, function: function}, decl)
		}
	}
}

// asCalled returns the scope once for each way in which the package calls its function.
func (s scope) asCalled(levels int) []scope {
	if s.function == nil || levels == 0 || len(s.pkg.callers[s.function.Name.Name]) == 0 {
		return []scope{s}
	}
	var scopes []scope
	for _, c := range s.pkg.callers[s.function.Name.Name] {
		for _, caller := range c.asCalled(levels - 1) {
			if len(scopes) < mostCallers {
				scopes = append(scopes, s.given(caller, c.arguments))
			}
		}
	}
	return scopes
}

func (s scope) given(caller scope, arguments []ast.Expr) scope {
	s.arguments = map[string]located{}
	for _, parameter := range s.function.Type.Params.List {
		for _, name := range parameter.Names {
			if len(arguments) > 0 {
				s.arguments[name.Name], arguments = located{caller, arguments[0]}, arguments[1:]
			}
		}
	}
	return s
}

// resolve follows names and calls to the expression that gives them their value.
func (l located) resolve() located {
	for range mostSteps {
		next, ok := l.step()
		if !ok {
			break
		}
		l = next
	}
	return l
}

func (l located) step() (located, bool) {
	switch expr := l.expr.(type) {
	case *ast.Ident:
		if value, ok := l.arguments[expr.Name]; ok {
			return value, true
		}
		if value := l.local(expr.Name); value != nil {
			return located{l.scope, value}, true
		}
		value, ok := l.pkg.values[expr.Name]
		return value, ok
	case *ast.SelectorExpr:
		if other := l.imported(gosrc.Name(expr.X)); other != nil {
			value, ok := other.values[expr.Sel.Name]
			return value, ok
		}
	case *ast.CallExpr:
		if name := gosrc.Name(expr.Fun); (name == "append" || name == "string") && len(expr.Args) > 0 {
			return located{l.scope, expr.Args[0]}, true
		}
		if callee, ok := l.pkg.funcs[gosrc.Name(expr.Fun)]; ok && callee.function.Body != nil {
			for _, statement := range callee.function.Body.List {
				if returned, ok := statement.(*ast.ReturnStmt); ok && len(returned.Results) > 0 {
					return located{callee.given(l.scope, expr.Args), returned.Results[0]}, true
				}
			}
		}
	}
	return l, false
}

// local returns the first value that the function gives to a variable.
func (s scope) local(name string) (value ast.Expr) {
	if s.function == nil {
		return nil
	}
	ast.Inspect(s.function, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if _, plain := node.Lhs[0].(*ast.Ident); plain && value == nil && gosrc.Name(node.Lhs[0]) == name {
				value = node.Rhs[0]
			}
		case *ast.ValueSpec:
			if value == nil && node.Names[0].Name == name && len(node.Values) > 0 {
				value = node.Values[0]
			}
		}
		return value == nil
	})
	return value
}

// imported loads the repository's own package that the file knows by that name.
func (s scope) imported(name string) *pkg {
	importPath := s.file.Import(name)
	if loaded, known := s.pkg.imports[importPath]; known || strings.HasPrefix(importPath, "k8s.io/") {
		return loaded
	}
	s.pkg.imports[importPath] = nil
	for _, folder, more := strings.Cut(importPath, "/"); more; _, folder, more = strings.Cut(folder, "/") {
		if len(gosrc.PackageFiles(s.pkg.tree, folder)) > 0 {
			s.pkg.imports[importPath] = loadPackage(s.pkg.tree, folder)
			break
		}
	}
	return s.pkg.imports[importPath]
}
