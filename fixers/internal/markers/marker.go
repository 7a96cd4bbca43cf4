package markers

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Marker is one +kubebuilder:rbac comment that controller-gen heeds.
type Marker struct {
	// Rule keeps the group "core" as it is written, since older generators sort by it.
	Rule rbacv1.PolicyRule
	// Namespace is set where the marker feeds a Role.
	Namespace string
	// RoleName is set where the marker feeds another role than the generator's own.
	RoleName string

	file       *gosrc.File
	start, end int
}

var (
	markerStart = regexp.MustCompile(`^//\s*\+kubebuilder:rbac:`)
	argument    = regexp.MustCompile(`(\w+)=(\{[^}]*\}|(?:"[^"]*"|[^,"])*)`)
)

// Markers returns the markers that the generator reads, in the order of the files.
func (g Generator) Markers(files *tree.Tree) []Marker {
	var markers []Marker
	for _, name := range g.Sources {
		version := reading{name, files.Edited()[name], g.readsDocs}
		if _, known := g.parsed[version]; !known {
			g.parsed[version] = markersIn(files, name, g.readsDocs)
		}
		markers = append(markers, g.parsed[version]...)
	}
	return markers
}

func markersIn(files *tree.Tree, name string, readsDocs bool) []Marker {
	var markers []Marker
	for _, file := range gosrc.Load(files, name) {
		ignored := ignoredComments(file.AST)
		for _, group := range file.AST.Comments {
			for _, comment := range group.List {
				if markerStart.MatchString(comment.Text) && (readsDocs || !ignored(group)) {
					markers = append(markers, parseMarker(file, comment))
				}
			}
		}
	}
	return markers
}

// Without returns Go source less the lines that hold only a marker.
func Without(source string) string {
	var rest strings.Builder
	for line := range strings.Lines(source) {
		if !strings.Contains(line, "+kubebuilder:rbac:") || !markerStart.MatchString(strings.TrimSpace(line)) {
			rest.WriteString(line)
		}
	}
	return rest.String()
}

// ignoredComments tells the comments that document a declaration or lie in a function's body.
func ignoredComments(file *ast.File) func(*ast.CommentGroup) bool {
	return func(group *ast.CommentGroup) bool {
		return slices.ContainsFunc(file.Decls, func(decl ast.Decl) bool {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				return decl.Doc == group || decl.Pos() < group.Pos() && group.End() < decl.End()
			case *ast.GenDecl:
				return decl.Doc == group
			}
			return false
		})
	}
}

func parseMarker(file *gosrc.File, comment *ast.Comment) Marker {
	start := file.Offset(comment.Pos())
	m := Marker{file: file, start: start, end: text.LineEnd(file.Text, start)}
	for _, found := range argument.FindAllStringSubmatch(markerStart.ReplaceAllString(comment.Text, ""), -1) {
		values := strings.Split(strings.NewReplacer(",", ";", "{", "", "}", "").Replace(found[2]), ";")
		for i, value := range values {
			values[i] = strings.Trim(value, " \t\"`")
		}
		if len(values) > 1 && strings.HasSuffix(strings.TrimSpace(found[2]), ";") {
			values = values[:len(values)-1]
		}
		switch found[1] {
		case "groups":
			m.Rule.APIGroups = values
		case "resources":
			m.Rule.Resources = values
		case "resourceNames":
			m.Rule.ResourceNames = values
		case "urls":
			m.Rule.NonResourceURLs = values
		case "verbs":
			m.Rule.Verbs = values
		case "namespace":
			m.Namespace = values[0]
		case "roleName":
			m.RoleName = values[0]
		}
	}
	return m
}

// Path returns the file that holds the marker.
func (m Marker) Path() string { return m.file.Path }

// Line returns the marker's line.
func (m Marker) Line() int { return text.Line(m.file.Text, m.start) }

// Effective returns the marker's rule as a role holds it.
func (m Marker) Effective() rbacv1.PolicyRule { return withoutCore(m.Rule) }

// Feeding picks the markers of the generator's role of that name and namespace.
func (g Generator) Feeding(markers []Marker, name, namespace string) []Marker {
	return slices.DeleteFunc(slices.Clone(markers), func(m Marker) bool {
		return m.Namespace != namespace || m.RoleName != name && (m.RoleName != "" || name != g.RoleName)
	})
}
