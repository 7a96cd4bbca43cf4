package gocode

import (
	"go/ast"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/fixperms/fixperms/fixers/internal/gocode/decls"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

func (c *Code) resolveImports(p *Package, fresh *[]*Package) {
	p.imports = map[string]*Package{}
	if p.Folder != "" {
		c.addMissingImports(p)
	}
	for _, s := range p.sources {
		for _, spec := range s.AST.Imports {
			importPath, _ := gosrc.String(spec.Path)
			if p.imports[importPath] != nil {
				continue
			}
			if folder, own := c.FolderOf(importPath, p.Folder); own && p.Folder != "" {
				p.imports[importPath] = c.inFolder(folder, fresh)
			} else {
				p.imports[importPath] = c.library(importPath, fresh)
			}
		}
	}
}

// addMissingImports imports what a file that is being worked on uses and has yet to import.
func (c *Code) addMissingImports(p *Package) {
	declared := map[string]bool{}
	for _, s := range p.sources {
		for name := range declarations(s.AST) {
			declared[name.Name] = true
		}
	}
	for _, s := range p.sources {
		missing := maps.Clone(s.uses.qualifiers)
		maps.DeleteFunc(missing, func(name string, _ bool) bool { return declared[name] || s.uses.locals[name] })
		if !dropImported(missing, s) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(missing)) {
			at := s.AST.Name.End()
			spec := &ast.ImportSpec{
				Name: &ast.Ident{NamePos: at, Name: name},
				Path: &ast.BasicLit{ValuePos: at, Kind: token.STRING, Value: strconv.Quote(c.usualImport(name))},
			}
			s.AST.Imports = append(s.AST.Imports, spec)
			s.AST.Decls = append(s.AST.Decls, &ast.GenDecl{TokPos: at, Tok: token.IMPORT, Specs: []ast.Spec{spec}})
		}
	}
}

// dropImported removes the names that the file's imports give. It is false where an import gives
// names that its path does not show.
func dropImported(names map[string]bool, s *source) bool {
	for _, spec := range s.AST.Imports {
		importPath, _ := gosrc.String(spec.Path)
		var name string
		if spec.Name != nil {
			name = spec.Name.Name
		} else if name = likelyName(importPath, s); name == "_" {
			return false
		}
		if name == "." {
			return false
		}
		delete(names, name)
	}
	return true
}

var (
	apiAlias     = regexp.MustCompile(`^([a-z]+?)(v\d\w*)$`)
	usualImports = map[string]string{
		"metav1": "k8s.io/apimachinery/pkg/apis/meta/v1", "ptr": "k8s.io/utils/ptr", "ctrl": ControllerRuntime,
		"controllerutil": ControllerRuntime + "/pkg/controller/controllerutil",
	}
)

// usualImport returns the package that a name stands for by custom, or else the name itself.
func (c *Code) usualImport(name string) string {
	if importPath := usualImports[name]; importPath != "" {
		return importPath
	}
	if parts := apiAlias.FindStringSubmatch(name); parts != nil {
		if importPath := path.Join("k8s.io/api", parts[1], parts[2]); decls.Has(importPath) {
			return importPath
		}
	}
	return name
}
