package gocode

import (
	"go/ast"
	"maps"
	"path"
	"regexp"
	"slices"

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
// Kubernetes. The subcommands that the arguments do not name are left out.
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
	c.readFlags(linked)
	scope.reach = r
	scope.reach.leaveOutCommands(c.commandsOf(folder), arguments)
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

// Links reports whether a program imports, at any remove, a package in one of the folders.
func (c *Code) Links(program string, folders []string) bool {
	return slices.ContainsFunc(c.Load(program)[0].linked(), func(p *Package) bool { return slices.Contains(folders, p.Folder) })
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
