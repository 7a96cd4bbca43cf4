package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

const module = "github.com/fixperms/fixperms/"

// loaded holds today's packages by path.
type loaded map[string]*types.Package

func (l loaded) Import(path string) (*types.Package, error) { return l[path], nil }

func TestTheReleasedGoAPIStillHolds(t *testing.T) {
	released, err := txtar.ParseFile("testdata/released-api.txtar")
	check(t, err)
	fset := token.NewFileSet()
	var sources []*ast.File
	var paths []string
	for _, file := range released.Files {
		source, err := parser.ParseFile(fset, file.Name, file.Data, 0)
		check(t, err)
		sources, paths = append(sources, source), append(paths, module+file.Name)
		for _, imported := range source.Imports {
			paths = append(paths, strings.Trim(imported.Path.Value, `"`))
		}
	}
	roots, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedTypes}, paths...)
	check(t, err)
	if packages.PrintErrors(roots) > 0 {
		t.Fatal("a released package does not load")
	}
	current := loaded{}
	for _, root := range roots {
		current[root.PkgPath] = root.Types
	}
	for i, file := range released.Files {
		checker := types.Config{Importer: current, IgnoreFuncBodies: true}
		old, err := checker.Check(module+file.Name, fset, sources[i:i+1], nil)
		check(t, err)
		for _, change := range apidiff.Changes(old, current[old.Path()]).Changes {
			if !change.Compatible {
				t.Errorf("%s: %s", file.Name, change.Message)
			}
		}
	}
}
