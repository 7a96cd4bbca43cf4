package category

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

var groupMarker = regexp.MustCompile(`\+groupName=([\w.-]+)`)

// apiGroups lists the groups for which the files, or else all the Go files, declare types.
func apiGroups(repo *install.Repo, files ...string) []string {
	if files == nil {
		files = repo.Containing(tree.IsGoProgram, "+groupName=")
	}
	var groups []string
	for _, name := range files {
		if found := groupMarker.FindStringSubmatch(repo.Text(name)); found != nil {
			groups = append(groups, found[1])
		}
	}
	return groups
}

// categoriesArgument matches a resource marker whose categories are a list in braces, or joined by semicolons.
var categoriesArgument = regexp.MustCompile(`^//\s*\+kubebuilder:resource:(?:.*,)?(categories=(?:\{([^}]*)\}|([^,\s]*)))`)

// markerSteps edits the markers from which controller-gen would put `all` back.
func markerSteps(repo *install.Repo, crds []definition) []fixer.Step {
	var steps []fixer.Step
	for _, file := range gosrc.Containing(repo.Tree, "categories=") {
		for _, comments := range file.AST.Comments {
			for _, comment := range comments.List {
				edit, ok := withoutAll(file, comment)
				if !ok {
					continue
				}
				kind, groups := typeBelow(file, comment), apiGroups(repo, gosrc.PackageFiles(repo.Tree, path.Dir(file.Path))...)
				if slices.ContainsFunc(crds, func(crd definition) bool { return crd.kind == kind && (len(groups) == 0 || groups[0] == crd.Group) }) {
					steps = append(steps, fixer.Step{
						Note: "Removes `all` from the marker that the CRD is generated from.", Options: []fixer.Option{{edit}},
						Manual: plan.Copy{Path: file.Path, Line: file.Line(comment.Pos()), Note: "Remove `all` from the marker's categories."},
					})
				}
			}
		}
	}
	return steps
}

func typeBelow(file *gosrc.File, comment *ast.Comment) string {
	for _, decl := range file.AST.Decls {
		if types, ok := decl.(*ast.GenDecl); ok && types.Tok == token.TYPE {
			for _, spec := range types.Specs {
				if named, ok := spec.(*ast.TypeSpec); ok && named.Pos() > comment.Pos() {
					return named.Name.Name
				}
			}
		}
	}
	return ""
}

// withoutAll removes the category, and the argument or the whole marker where nothing else is left.
func withoutAll(file *gosrc.File, comment *ast.Comment) (text.Edit, bool) {
	at := categoriesArgument.FindStringSubmatchIndex(comment.Text)
	if at == nil {
		return text.Edit{}, false
	}
	base, separator, from, to := file.Offset(comment.Pos()), ",", at[4], at[5]
	if from < 0 {
		separator, from, to = ";", at[6], at[7]
	}
	written := strings.Split(comment.Text[from:to], separator)
	kept := slices.DeleteFunc(slices.Clone(written), func(value string) bool { return strings.Trim(value, ` "`) == "all" })
	edit := text.Edit{Path: file.Path, Start: base + at[2], End: base + at[3]}
	switch {
	case len(kept) == len(written):
		return edit, false
	case len(kept) > 0:
		edit.Start, edit.End, edit.Text = base+from, base+to, strings.TrimSpace(strings.Join(kept, separator))
	case comment.Text[at[2]-1] == ',':
		edit.Start--
	case strings.HasPrefix(comment.Text[at[3]:], ","):
		edit.End++
	default:
		edit.Start, edit.End = text.LineStart(file.Text, base), text.NextLine(file.Text, base)
	}
	return edit, true
}

// A namesLiteral is a CustomResourceDefinitionNames in Go.
type namesLiteral struct {
	file  *gosrc.File
	names *ast.CompositeLit
}

// builtInGo finds the CRDs that Go code builds, where their group and plural are literals.
func builtInGo(repo *install.Repo) []definition {
	var crds []definition
	for _, file := range gosrc.Containing(repo.Tree, crdKind+"Names{") {
		for node := range ast.Preorder(file.AST) {
			spec, _ := node.(*ast.CompositeLit)
			literal := &namesLiteral{file, gosrc.Literal(gosrc.Field(spec, "Names"))}
			group, _ := gosrc.String(gosrc.Field(spec, "Group"))
			plural, _ := gosrc.String(gosrc.Field(literal.names, "Plural"))
			kind, _ := gosrc.String(gosrc.Field(literal.names, "Kind"))
			if group != "" && plural != "" {
				_, at := literal.all()
				crds = append(crds, definition{schema.GroupResource{Group: group, Resource: plural}, kind, file.Path, at >= 0, literal})
			}
		}
	}
	return crds
}

// all returns the categories, and the index of `all` in them or -1.
func (l *namesLiteral) all() ([]ast.Expr, int) {
	list := gosrc.Literal(gosrc.Field(l.names, "Categories"))
	if list == nil {
		return nil, -1
	}
	return list.Elts, slices.IndexFunc(list.Elts, func(e ast.Expr) bool { value, _ := gosrc.String(e); return value == "all" })
}

func (l *namesLiteral) step() fixer.Step {
	categories, at := l.all()
	list := gosrc.Literal(gosrc.Field(l.names, "Categories"))
	start, end := list.Lbrace+1, list.Rbrace
	if at+1 < len(categories) {
		start, end = categories[at].Pos(), categories[at+1].Pos()
	} else if at > 0 {
		start, end = categories[at-1].End(), categories[at].End()
	}
	return fixer.Step{
		Note: "Removes `all` from the CRD's categories.", Program: true, Unverified: "The Go change was not compiled or tested.",
		Options: []fixer.Option{{{Path: l.file.Path, Start: l.file.Offset(start), End: l.file.Offset(end)}}},
		Manual:  plan.Copy{Path: l.file.Path, Line: l.file.Line(categories[at].Pos()), Note: "Remove `all` from `Categories`."},
	}
}
