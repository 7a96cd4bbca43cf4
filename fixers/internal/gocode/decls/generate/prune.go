package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// machinery matches the files that only serialise, convert or document the types.
	machinery  = regexp.MustCompile(`\.pb\.go$|swagger|^zz_generated\.(prerelease|conversion|defaults|model_name|validations)|^conversion`)
	identifier = regexp.MustCompile(`\W`)
)

// declarations merges a package's files into one that holds what other packages can use.
func declarations(folder string) ([]byte, error) {
	platform := build.Default
	platform.GOOS, platform.GOARCH = "linux", "amd64"
	pkg, err := platform.ImportDir(folder, 0)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	imports := map[string]bool{}
	for _, name := range slices.DeleteFunc(pkg.GoFiles, machinery.MatchString) {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(folder, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			if !prune(decl) || copiesPart(decl, file) {
				continue
			}
			renameImports(file, decl, imports)
			// An empty file set has no lines, so the gaps that comments left are closed.
			if err := printer.Fprint(&body, token.NewFileSet(), decl); err != nil {
				return nil, err
			}
			body.WriteByte('\n')
		}
	}
	source := fmt.Appendf(nil, "package %s\n", pkg.Name)
	for _, imported := range slices.Sorted(maps.Keys(imports)) {
		source = fmt.Appendf(source, "import %s %q\n", alias(imported), imported)
	}
	return append(source, body.Bytes()...), nil
}

// prune strips a declaration, and reports whether anything of it is to be kept.
func prune(decl ast.Decl) bool {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		decl.Body = nil
		return decl.Name.IsExported() && decl.Name.Name != "DeepCopyInto" && (decl.Recv == nil || hasExportedReceiver(decl))
	case *ast.GenDecl:
		if decl.Tok == token.VAR {
			decl.Specs = slices.DeleteFunc(decl.Specs, func(spec ast.Spec) bool {
				value, ok := spec.(*ast.ValueSpec)
				return ok && !value.Names[0].IsExported()
			})
		}
		ast.Inspect(decl, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncLit:
				node.Body.List = nil
			case *ast.Field:
				node.Tag = nil
			case *ast.StructType:
				node.Fields.List = slices.DeleteFunc(node.Fields.List, func(field *ast.Field) bool {
					return len(field.Names) > 0 && !field.Names[0].IsExported()
				})
			}
			return true
		})
		return decl.Tok != token.IMPORT && len(decl.Specs) > 0
	}
	return false
}

// copiesPart reports whether a declaration is the DeepCopy of a type that is no whole object. They
// are many, and are seldom called.
func copiesPart(decl ast.Decl, file *ast.File) bool {
	method, ok := decl.(*ast.FuncDecl)
	if !ok || method.Name.Name != "DeepCopy" || method.Recv == nil {
		return false
	}
	receiver := types.ExprString(method.Recv.List[0].Type)
	return !slices.ContainsFunc(file.Decls, func(other ast.Decl) bool {
		sibling, ok := other.(*ast.FuncDecl)
		return ok && sibling.Name.Name == "DeepCopyObject" && types.ExprString(sibling.Recv.List[0].Type) == receiver
	}) && !strings.Contains(receiver, "Unstructured")
}

func hasExportedReceiver(method *ast.FuncDecl) bool {
	for node := range ast.Preorder(method.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.IsExported()
		}
	}
	return false
}

// renameImports gives each package one name, whatever its file called it, and notes those in use.
func renameImports(file *ast.File, decl ast.Decl, used map[string]bool) {
	for node := range ast.Preorder(decl) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		qualifier, ok := selector.X.(*ast.Ident)
		if !ok {
			continue
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			name := path.Base(imported)
			if spec.Name != nil {
				name = spec.Name.Name
			}
			if name == qualifier.Name {
				qualifier.Name, used[imported] = alias(imported), true
				break
			}
		}
	}
}

func alias(importPath string) string {
	parts := strings.Split(importPath, "/")
	return "_" + identifier.ReplaceAllString(strings.Join(parts[max(0, len(parts)-3):], "_"), "")
}
