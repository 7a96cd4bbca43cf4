package gocode

import (
	"go/ast"
	"go/constant"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

var mainClause = regexp.MustCompile(`(?m)^\x{FEFF}?package main\b`)

// Programs lists the folders of the main packages outside tests. It parses nothing.
func (c *Code) Programs() []string {
	var folders []string
	for _, name := range c.files.Containing(tree.IsGoProgram, "func main()") {
		if mainClause.MatchString(c.files.Text(name)) && slices.Contains(c.builtFiles(path.Dir(name)), name) {
			folders = append(folders, path.Dir(name))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// Program returns the code that the main package in a folder reaches, in the packages that can use
// Kubernetes. Where the arguments name one of its cobra commands, the other commands are left out.
func (c *Code) Program(folder string, arguments ...string) *Scope {
	return c.program(newReach(c), folder, arguments)
}

// WholeProgram is Program, but also enters the packages that use no Kubernetes library.
func (c *Code) WholeProgram(folder string, arguments ...string) *Scope {
	r := newReach(c)
	r.whole = true
	return c.program(r, folder, arguments)
}

func (c *Code) program(r *reach, folder string, arguments []string) *Scope {
	defer c.Timed()()
	scope := c.newScope()
	linked := c.Load(folder)[0].linked()
	scope.reach = r
	scope.reach.leaveOutCommands(linked, arguments)
	var roots []*Func
	for _, p := range linked {
		for _, f := range p.Funcs {
			if f.startsByItself(p.Folder == folder) {
				roots = append(roots, f)
			}
		}
	}
	scope.reach.from(roots)
	return scope
}

// Funcs lists the functions that a program reaches.
func (s *Scope) Funcs() []*Func { return s.reach.funcs }

// linked lists the package, and the repository's packages that it imports at any remove.
func (p *Package) linked() []*Package {
	linked, seen := []*Package{p}, map[*Package]bool{p: true}
	for next := 0; next < len(linked); next++ {
		imports := linked[next].imports
		for _, importPath := range slices.Sorted(maps.Keys(imports)) {
			if imported := imports[importPath]; imported.Own() && !seen[imported] {
				linked, seen[imported] = append(linked, imported), true
			}
		}
	}
	return linked
}

// startsByItself reports whether the code runs with no one naming it.
func (f *Func) startsByItself(isMain bool) bool {
	if spec, ok := f.Node.(*ast.ValueSpec); ok { // as in: var _ = register(…)
		call, calls := spec.Values[0].(*ast.CallExpr)
		if calls {
			_, converts := call.Fun.(*ast.ParenExpr)
			return f.Name() == "_" && spec.Type == nil && !converts
		}
		return false
	}
	return f.Decl().Recv == nil && (f.Name() == "init" || f.Name() == "main" && isMain)
}

// leaveOutCommands skips what the cobra commands run that the arguments do not name.
func (r *reach) leaveOutCommands(linked []*Package, arguments []string) {
	if len(arguments) == 0 {
		return
	}
	others, named := map[*Func][]ast.Node{}, false
	for _, p := range linked {
		for _, f := range p.Funcs {
			if !strings.Contains(f.File.Source(f.Node), "cobra.Command{") {
				continue
			}
			for _, literal := range f.checked().literals {
				use, runs := commandOf(f, literal)
				if slices.Contains(arguments, use) {
					named = true
				} else if use != "" {
					others[f] = append(others[f], runs...)
				}
			}
		}
	}
	if named {
		r.skipped = others
	}
}

// commandOf returns the name of a cobra command, and the code that runs only for it.
func commandOf(f *Func, literal *ast.CompositeLit) (name string, runs []ast.Node) {
	if NameOf(f.Info().TypeOf(literal)) != (Name{"github.com/spf13/cobra", "Command"}) {
		return "", nil
	}
	for given, value := range fieldsOf(literal, f.Info()) {
		if use := f.Info().Types[value].Value; given.name == "Use" && use != nil && use.Kind() == constant.String {
			name, _, _ = strings.Cut(constant.StringVal(use), " ")
		}
		if given.name == "Run" || given.name == "RunE" {
			runs = append(runs, value)
		}
	}
	return name, runs
}

// skips reports whether the node belongs to a command that is not run.
func (r *reach) skips(f *Func, node ast.Node) bool {
	return r != nil && slices.ContainsFunc(r.skipped[f], func(run ast.Node) bool { return holds(run, node) })
}
