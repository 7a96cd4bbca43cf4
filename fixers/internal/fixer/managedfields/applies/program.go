package applies

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// longestFunction, in bytes, bounds the work on one: each step of a trace walks all of it.
const longestFunction = 64 << 10

// A program is a repository's Go code, parsed as far as a trace leads.
type program struct {
	files     *tree.Tree
	parsed    map[string][]*function
	declaring map[string][]string // a function's name → the files that declare one
	callSites map[*function][]site
}

type function struct {
	*ast.FuncDecl
	file  *gosrc.File
	added map[string]ast.Node // the variables that edits declare, and the use that each replaces
}

// A site is a node in a function.
type site struct {
	in   *function
	node ast.Node
}

func (s site) place() Place { return Place{s.in.file.Path, s.in.file.Line(s.node.Pos())} }

func (s site) call() *ast.CallExpr {
	call, _ := s.node.(*ast.CallExpr)
	return call
}

func (p *program) functionsIn(name string) []*function {
	if _, ok := p.parsed[name]; !ok {
		p.parsed[name] = nil
		for _, file := range gosrc.Load(p.files, name) {
			for _, decl := range file.AST.Decls {
				if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil && decl.End()-decl.Pos() <= longestFunction {
					p.parsed[name] = append(p.parsed[name], &function{decl, file, map[string]ast.Node{}})
				}
			}
		}
	}
	return p.parsed[name]
}

// calls lists the calls in the files that hold any of the needles.
func (p *program) calls(needles ...string) []site {
	var sites []site
	for _, name := range p.files.Containing(isHandWritten, needles...) {
		for _, in := range p.functionsIn(name) {
			for node := range ast.Preorder(in.Body) {
				if _, ok := node.(*ast.CallExpr); ok {
					sites = append(sites, site{in, node})
				}
			}
		}
	}
	return sites
}

func isHandWritten(name string) bool {
	return tree.IsGoProgram(name) && !strings.HasPrefix(path.Base(name), "zz_") && !strings.HasSuffix(name, ".pb.go") &&
		!tree.HasFolder(name, "clientset", "fake", "mocks", "generated")
}

var declaration = regexp.MustCompile(`^(?:\([^)]*\) )?(\w+)`)

func (p *program) filesDeclaring(name string) []string {
	if p.declaring == nil {
		p.declaring = map[string][]string{}
		for _, file := range p.files.Containing(isHandWritten, "\nfunc ") {
			for rest := range strings.SplitSeq(p.files.Text(file), "\nfunc ") {
				if found := declaration.FindStringSubmatch(rest[:min(len(rest), 200)]); found != nil && !slices.Contains(p.declaring[found[1]], file) {
					declared := strings.Clone(found[1]) // so that it does not keep the file in memory
					p.declaring[declared] = append(p.declaring[declared], file)
				}
			}
		}
	}
	return p.declaring[name]
}

// clientVerbs are methods of Kubernetes' clients, which a namesake in the repository must not stand for.
var clientVerbs = []string{"Get", "List", "Create", "Update", "Patch", "Delete"}

// callees returns the functions of the repository that a call can mean: those of its own package,
// which may be several behind an interface, else the only one of that name.
func (p *program) callees(s site) []*function {
	call, name := s.call(), gosrc.Name(s.call().Fun)
	_, bare := call.Fun.(*ast.Ident)
	imported := s.in.importOf(receiver(call))
	var near, all []*function
	for _, file := range p.filesDeclaring(name) {
		folder := path.Dir(file)
		local := folder == path.Dir(s.in.file.Path)
		if bare && !local || imported != "" && !strings.HasSuffix(imported, "/"+path.Base(folder)) {
			continue
		}
		for _, f := range p.functionsIn(file) {
			if f.Name.Name != name || (f.Recv == nil) != (bare || imported != "") || !f.takes(len(call.Args)) {
				continue
			}
			if all = append(all, f); local {
				near = append(near, f)
			}
		}
	}
	distinctive := !slices.Contains(clientVerbs, name)
	switch {
	case len(near) == 1 || len(near) > 1 && distinctive:
		return near
	case len(all) == 1 && (all[0].Recv == nil || distinctive):
		return all
	}
	return nil
}

func (p *program) callers(f *function) []site {
	if _, ok := p.callSites[f]; !ok {
		p.callSites[f] = slices.DeleteFunc(p.calls(f.Name.Name+"("), func(s site) bool {
			return gosrc.Name(s.call().Fun) != f.Name.Name || !slices.Contains(p.callees(s), f)
		})
	}
	return p.callSites[f]
}

// importOf returns the path of the package that the expression names, if it names one.
func (f *function) importOf(expr ast.Expr) string {
	name, ok := expr.(*ast.Ident)
	if !ok || f.declares(name.Name) {
		return ""
	}
	return f.file.Import(name.Name)
}

// declares reports whether the name is the function's receiver or one of its parameters.
func (f *function) declares(name string) bool {
	return slices.Contains(fieldNames(f.Recv), name) || slices.Contains(fieldNames(f.Type.Params), name)
}

func fieldNames(fields *ast.FieldList) []string {
	if fields == nil {
		return nil
	}
	var names []string
	for _, field := range fields.List {
		if len(field.Names) == 0 {
			names = append(names, "_")
		}
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

func (f *function) takes(arguments int) bool {
	params := f.Type.Params
	if len(params.List) > 0 {
		if _, variadic := params.List[len(params.List)-1].Type.(*ast.Ellipsis); variadic {
			return arguments >= params.NumFields()-1
		}
	}
	return arguments == params.NumFields()
}

func receiver(call *ast.CallExpr) ast.Expr {
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
		return selector.X
	}
	return nil
}

// variable returns the name in x, &x or *x, else nothing.
func variable(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.StarExpr:
		return variable(expr.X)
	case *ast.UnaryExpr:
		if expr.Op == token.AND {
			return variable(expr.X)
		}
	}
	return ""
}

// stripsInCache reports whether the file's module keeps managed fields out of controller-runtime's cache.
func (p *program) stripsInCache(file string) bool {
	module := path.Dir(file)
	for module != "." && !p.files.Exists(path.Join(module, "go.mod")) {
		module = path.Dir(module)
	}
	inModule := func(name string) bool { return tree.Inside(name, module) && tree.IsGoProgram(name) }
	return len(p.files.Containing(inModule, "TransformStripManagedFields")) > 0
}
