// Package gosrc parses a repository's Go files for the positions that edits need. It checks no types.
package gosrc

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strconv"

	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A File is one parsed Go file.
type File struct {
	Path, Text string
	AST        *ast.File
}

// Parse parses Go source, with its comments.
func Parse(name, content string) (*File, error) {
	parsed, err := parser.ParseFile(token.NewFileSet(), name, content, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return &File{Path: name, Text: content, AST: parsed}, nil
}

// Load parses the files. One that does not parse is named in the plan and left out.
func Load(files *tree.Tree, names ...string) []*File {
	var parsed []*File
	for _, name := range names {
		file, err := Parse(name, files.Text(name))
		if err != nil {
			files.SkipUnparsed(name, err)
			continue
		}
		parsed = append(parsed, file)
	}
	return parsed
}

// Containing parses the Go files, tests aside, that hold any of the needles.
func Containing(files *tree.Tree, needles ...string) []*File {
	return Load(files, files.Containing(tree.IsGoProgram, needles...)...)
}

// PackageFiles lists the Go files of one folder, tests aside.
func PackageFiles(files *tree.Tree, folder string) []string {
	var names []string
	for _, name := range files.Under(folder) {
		if path.Dir(name) == folder && tree.IsGoProgram(name) {
			names = append(names, name)
		}
	}
	return names
}

// Offset returns a position's offset in the file.
func (f *File) Offset(pos token.Pos) int { return int(pos - f.AST.FileStart) }

// Line returns a position's line, from 1.
func (f *File) Line(pos token.Pos) int { return text.Line(f.Text, f.Offset(pos)) }

// Source returns the node as it is written.
func (f *File) Source(node ast.Node) string { return f.Text[f.Offset(node.Pos()):f.Offset(node.End())] }

// Name returns the last identifier of a name such as pkg.Type, *T or x.Method, else nothing.
func Name(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.SelectorExpr:
		return expr.Sel.Name
	case *ast.StarExpr:
		return Name(expr.X)
	}
	return ""
}

// Literal returns the composite literal that the expression is or takes the address of, else nil.
func Literal(expr ast.Expr) *ast.CompositeLit {
	if address, ok := expr.(*ast.UnaryExpr); ok {
		expr = address.X
	}
	literal, _ := expr.(*ast.CompositeLit)
	return literal
}

// Field returns the value of a keyed field in a composite literal, which may be nil.
func Field(literal *ast.CompositeLit, key string) ast.Expr {
	if literal == nil {
		return nil
	}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && Name(pair.Key) == key {
			return pair.Value
		}
	}
	return nil
}

// String returns the value of a string literal.
func String(expr ast.Expr) (string, bool) {
	literal, ok := expr.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return "", false
	}
	value, err := strconv.Unquote(literal.Value)
	return value, err == nil
}
