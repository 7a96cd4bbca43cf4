package goedit

import (
	"errors"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A draft gathers the edits of all files. An edit that is made twice counts once.
type draft struct {
	tree  *tree.Tree
	code  *gocode.Code
	files map[string]*file
}

// A file gathers its edits unformatted.
type file struct {
	*gosrc.File
	draft    *draft
	pkg      *gocode.Package
	edits    []text.Edit
	elements map[*ast.CompositeLit][]string
	hoisted  map[ast.Expr]string
	cuts     []cut
	// newImports has the name of each path.
	newImports map[string]string
	err        error
}

func newDraft(files *tree.Tree, code *gocode.Code) *draft {
	return &draft{files, code, map[string]*file{}}
}

func (d *draft) file(site *operand.Site) *file {
	source := site.Func.File
	if d.files[source.Path] == nil {
		d.files[source.Path] = &file{
			File: source, draft: d, pkg: site.Func.Package,
			elements: map[*ast.CompositeLit][]string{}, hoisted: map[ast.Expr]string{}, newImports: map[string]string{},
		}
	}
	return d.files[source.Path]
}

func (f *file) insert(at token.Pos, code string) {
	f.edits = append(f.edits, text.Edit{Path: f.Path, Start: f.Offset(at), End: f.Offset(at), Text: code})
}

func (f *file) replace(node ast.Node, code string) {
	f.edits = append(f.edits, text.Edit{Path: f.Path, Start: f.Offset(node.Pos()), End: f.Offset(node.End()), Text: code})
}

func (f *file) wrap(node ast.Node, head, tail string) {
	f.insert(node.Pos(), head)
	f.insert(node.End(), tail)
}

// before adds statements above a statement and the comment on it.
func (f *file) before(statement ast.Stmt, statements ...string) {
	start := f.Offset(statement.Pos())
	for line := text.LineStart(f.Text, start); line > 0 && strings.TrimSpace(f.Text[line:start]) == ""; {
		above := text.LineStart(f.Text, line-1)
		if start = line; !strings.HasPrefix(strings.TrimSpace(f.Text[above:line]), "//") {
			break
		}
		line, start = above, above
	}
	for _, code := range statements {
		f.insert(f.AST.FileStart+token.Pos(start), code+"\n")
	}
}

func (f *file) after(statement ast.Stmt, statements ...string) {
	end := f.Offset(statement.End())
	if lineEnd := text.LineEnd(f.Text, end); strings.HasPrefix(strings.TrimSpace(f.Text[end:lineEnd]), "//") {
		end = lineEnd
	}
	for _, code := range statements {
		f.insert(f.AST.FileStart+token.Pos(end), "\n"+code)
	}
}

// chain adds a With call at the end of the chain that begins with a call.
func (f *file) chain(start *operand.Site, with string) {
	end := start.Node
	for _, node := range start.Func.Around(start.Node) {
		if call, ok := node.(*ast.CallExpr); ok {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.X == end && strings.HasPrefix(method.Sel.Name, "With") {
				end = call
			}
		}
	}
	f.insert(end.End(), ".\n"+with)
}

// hoist moves an expression into a variable above its statement, and returns the variable's name.
// That is made of the last of the words.
func (f *file) hoist(site *operand.Site, statement ast.Stmt, expr ast.Expr, words string, copied bool) string {
	if name := f.hoisted[expr]; name != "" {
		return name
	}
	stem := words[strings.LastIndexByte(words, ' ')+1:]
	if strings.HasPrefix(words, "PodSecurityContext") {
		stem = "PodSecurityContext"
	}
	stem = strings.ToLower(stem[:1]) + stem[1:]
	isTaken := func(name string) bool {
		return regexp.MustCompile(`\b`+name+`\b`).MatchString(f.Source(site.Func.Node)) || slices.Contains(slices.Collect(maps.Values(f.hoisted)), name)
	}
	name := stem
	for n := 2; isTaken(name); n++ {
		name = stem + strconv.Itoa(n)
	}
	value := f.Source(expr)
	if copied {
		value += ".DeepCopy()"
	}
	f.hoisted[expr] = name
	f.before(statement, name+" := "+value)
	f.replace(expr, name)
	return name
}

func (f *file) addElement(literal *ast.CompositeLit, code string) {
	if !slices.Contains(f.elements[literal], code) {
		f.elements[literal] = append(f.elements[literal], code)
	}
}

// writeElements adds to a literal in the layout that it has. One that is on one line gets a line for each element.
func (f *file) writeElements(literal *ast.CompositeLit) {
	added := f.elements[literal]
	last := literal.Lbrace + 1
	if len(literal.Elts) > 0 {
		last = literal.Elts[len(literal.Elts)-1].End()
	}
	comma := ","
	if len(literal.Elts) == 0 || strings.Contains(f.Text[f.Offset(last):f.Offset(literal.Rbrace)], ",") {
		comma = ""
	}
	switch lines := strings.Join(added, ",\n") + ",\n"; {
	case f.Line(last) < f.Line(literal.Rbrace):
		f.insert(f.AST.FileStart+token.Pos(text.LineStart(f.Text, f.Offset(literal.Rbrace))), lines)
	case f.Line(literal.Lbrace) < f.Line(literal.Rbrace) && strings.HasPrefix(lines, "{"):
		f.insert(literal.Rbrace, comma+strings.Join(added, ", "))
	default:
		for _, element := range literal.Elts {
			if f.Line(element.Pos()) == f.Line(literal.Lbrace) {
				f.insert(element.Pos(), "\n")
			}
		}
		f.insert(literal.Rbrace, comma+"\n"+lines)
	}
}

// constantFor returns a constant of the package that has the string's value, or else its literal.
func (f *file) constantFor(value string) string {
	scope, quoted := f.pkg.Types.Scope(), strconv.Quote(value)
	for _, name := range scope.Names() {
		constant, ok := scope.Lookup(name).(*types.Const)
		if ok && strings.HasPrefix(value, "/") && constant.Val().ExactString() == quoted && gocode.NamedOf(constant.Type()) == nil {
			return name
		}
	}
	return quoted
}

func (d *draft) finish() ([]text.Edit, error) {
	var all []text.Edit
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		edits, err := d.files[name].finish()
		if err != nil {
			return nil, err
		}
		all = append(all, edits...)
	}
	if len(all) == 0 {
		return nil, errors.New("no code was found that could take the change")
	}
	return all, nil
}

var generated = regexp.MustCompile(`(?m)^// Code generated .* DO NOT EDIT`)

// finish returns the file's edits as gofmt writes them. What gofmt would change anyway stays.
func (f *file) finish() ([]text.Edit, error) {
	if generated.MatchString(f.Text) {
		return nil, errors.New(text.Code(f.Path) + " is generated")
	}
	for _, literal := range slices.SortedFunc(maps.Keys(f.elements), func(a, b *ast.CompositeLit) int { return int(a.Rbrace - b.Rbrace) }) {
		f.writeElements(literal)
	}
	f.dropUnused()
	f.writeImports()
	edited, err := text.Apply(f.Text, f.edits)
	if err != nil {
		return nil, errors.New("its edits of " + text.Code(f.Path) + " would overlap")
	}
	after, err := f.formatted(edited)
	if err != nil {
		return nil, errors.New(text.Code(f.Path) + " would no longer be Go")
	}
	tidy, _ := f.formatted(f.Text) // it has been parsed
	anyway := text.Rewrite(f.Path, 0, f.Text, tidy)
	return slices.DeleteFunc(text.Rewrite(f.Path, 0, f.Text, after), func(edit text.Edit) bool { return slices.Contains(anyway, edit) }), f.err
}

func (f *file) formatted(source string) (string, error) {
	formatted, err := format.Source([]byte(strings.ReplaceAll(source, "\r\n", "\n")))
	return strings.ReplaceAll(string(formatted), "\n", text.EOL(f.Text, 0)), err
}
