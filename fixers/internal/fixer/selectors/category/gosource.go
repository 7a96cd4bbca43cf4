package category

import (
	"cmp"
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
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

var pathArgument = regexp.MustCompile(`[:,]path="?(\w+)`)

// markedInGo finds the types whose marker makes controller-gen put their CRD into `all`.
func markedInGo(repo *install.Repo, manifests []definition) []definition {
	var crds []definition
	for _, file := range gosrc.Containing(repo.Tree, "categories=") {
		for _, comments := range file.AST.Comments {
			for _, comment := range comments.List {
				edit, ok := withoutAll(file, comment)
				if !ok {
					continue
				}
				crd := definition{kind: typeBelow(file, comment), path: file.Path, inAll: true}
				crd.Group, crd.Resource = packageGroup(repo, file), kube.Plural(crd.kind)
				if found := pathArgument.FindStringSubmatch(comment.Text); found != nil {
					crd.Resource = found[1]
				}
				if at := slices.IndexFunc(manifests, func(m definition) bool { return m.kind == crd.kind && (crd.Group == "" || m.Group == crd.Group) }); at >= 0 {
					crd.GroupResource = manifests[at].GroupResource
				}
				crd.inGo = &fixer.Step{
					Note: "Removes `all` from the marker that the CRD is generated from.", Options: []fixer.Option{{edit}},
					Manual: plan.Copy{Path: file.Path, Line: file.Line(comment.Pos()), Note: "Remove `all` from the marker's categories."},
				}
				if !slices.ContainsFunc(manifests, func(m definition) bool { return m.GroupResource == crd.GroupResource }) {
					crd.inGo.Unverified = "The CRDs are not committed, and were not generated from the changed markers."
				}
				crds = append(crds, crd)
			}
		}
	}
	return crds
}

func packageGroup(repo *install.Repo, file *gosrc.File) string {
	return cmp.Or(apiGroups(repo, gosrc.PackageFiles(repo.Tree, path.Dir(file.Path))...)...)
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

// builtInGo finds the CRDs that Go code builds. A group that is no constant is taken from the
// manifest with the same plural, else from the package.
func builtInGo(repo *install.Repo, manifests []definition) []definition {
	var crds []definition
	scope := gocode.Of(repo.Tree).Everywhere()
	for _, names := range scope.FieldValues(scope.Mentioning(crdKind+"Names{", crdKind+"Spec{"), "Names") {
		file := names.Func().File
		crd := definition{path: file.Path}
		if crd.Resource = constant(names.Field("Plural")); crd.Resource == "" {
			continue
		}
		crd.Group = constant(names.Of.Field("Group"))
		if at := slices.IndexFunc(manifests, func(m definition) bool { return m.Resource == crd.Resource }); at >= 0 {
			crd.Group = cmp.Or(crd.Group, manifests[at].Group)
		}
		crd.Group = cmp.Or(crd.Group, packageGroup(repo, file))
		for _, list := range names.Field("Categories").Sources() {
			crd.inGo = cmp.Or(crd.inGo, literalStep(list))
		}
		crd.inAll = crd.inGo != nil
		crds = append(crds, crd)
	}
	return crds
}

// constant returns the one string that a value can be, or nothing.
func constant(v gocode.Value) string {
	if text := v.Text(); !strings.Contains(text, gocode.Hole) {
		return text
	}
	return ""
}

// literalStep removes "all" from a list of categories. It is nil where the list lacks it.
func literalStep(categories gocode.Value) *fixer.Step {
	file, list := categories.Func().File, categories.Literal()
	if list == nil {
		return nil
	}
	at := slices.IndexFunc(list.Elts, func(e ast.Expr) bool { return categories.At(e).Text() == "all" })
	start, end := list.Lbrace+1, list.Rbrace
	switch {
	case at < 0:
		return nil
	case at+1 < len(list.Elts):
		start, end = list.Elts[at].Pos(), list.Elts[at+1].Pos()
	case at > 0:
		start, end = list.Elts[at-1].End(), list.Elts[at].End()
	}
	return &fixer.Step{
		Note: "Removes `all` from the CRD's categories.", Program: true, Unverified: "The Go change was not compiled or tested.",
		Options: []fixer.Option{{{Path: file.Path, Start: file.Offset(start), End: file.Offset(end)}}},
		Manual:  plan.Copy{Path: file.Path, Line: file.Line(list.Elts[at].Pos()), Note: "Remove `all` from `Categories`."},
	}
}
