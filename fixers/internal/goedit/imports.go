package goedit

import (
	"go/ast"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	importPath, _ := gosrc.String(spec.Path)
	return path.Base(importPath)
}

// qualifier returns what goes before the names of a package, which it imports where the file does not.
func (f *file) qualifier(importPath, usual string) string {
	if importPath == f.pkg.Path {
		return ""
	}
	for _, spec := range f.AST.Imports {
		if imported, _ := gosrc.String(spec.Path); imported == importPath && importName(spec) != "_" {
			return strings.TrimLeft(importName(spec)+".", ".")
		}
	}
	f.newImports[importPath] = usual
	return usual + "."
}

// writeImports puts each new import beside the one that is most like it. Formatting sorts them.
func (f *file) writeImports() {
	for _, importPath := range slices.Sorted(maps.Keys(f.newImports)) {
		line := strconv.Quote(importPath)
		if name := f.newImports[importPath]; name != path.Base(importPath) || name == "v1" {
			line = name + " " + line
		}
		switch neighbour := f.likestImport(importPath); {
		case neighbour == nil:
			f.insert(f.AST.Name.End(), "\n\nimport "+line)
		case f.importNode(neighbour) != neighbour:
			f.insert(neighbour.Pos(), "(\n")
			f.insert(neighbour.End(), "\n"+line+"\n)")
		default:
			f.insert(f.AST.FileStart+token.Pos(text.LineEnd(f.Text, f.Offset(neighbour.End()))), "\n"+line)
		}
	}
}

func (f *file) likestImport(importPath string) *ast.ImportSpec {
	var best *ast.ImportSpec
	longest := 0
	for _, spec := range f.AST.Imports {
		other, _ := gosrc.String(spec.Path)
		common := 0
		for common < min(len(other), len(importPath)) && other[common] == importPath[common] {
			common++
		}
		if common >= longest && spec.Pos() > f.AST.Name.End() { // else the loader made it up
			best, longest = spec, common
		}
	}
	return best
}

// importNode returns the import's declaration where that has no brackets, or else the import.
func (f *file) importNode(spec *ast.ImportSpec) ast.Node {
	for _, decl := range f.AST.Decls {
		if imports, ok := decl.(*ast.GenDecl); ok && !imports.Lparen.IsValid() && len(imports.Specs) == 1 && imports.Specs[0] == spec {
			return imports
		}
	}
	return spec
}
