package gorole

import (
	"go/ast"
	"go/format"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// Extend returns the edit that gives the role a rule: more verbs in a literal about that resource
// alone, or else a new element in the style of the last.
func (r Role) Extend(rule rbacv1.PolicyRule) text.Edit {
	file, list := r.list.Func().File, r.list.Literal()
	for i, element := range list.Elts {
		if verbs := gosrc.Literal(gosrc.Field(gosrc.Literal(element), "Verbs")); verbs != nil && markers.SameTarget(r.Rules[i], rule) {
			missing := slices.DeleteFunc(slices.Clone(rule.Verbs), func(verb string) bool { return slices.Contains(r.Rules[i].Verbs, verb) })
			return appendElements(file, verbs, quoted(missing)...)
		}
	}
	var model *ast.CompositeLit
	if len(list.Elts) > 0 {
		model = gosrc.Literal(list.Elts[len(list.Elts)-1])
	}
	return appendElements(file, list, ruleLiteral(file, rule, model))
}

func quoted(values []string) []string {
	var literals []string
	for _, value := range values {
		literals = append(literals, strconv.Quote(value))
	}
	return literals
}

func spansLines(file *gosrc.File, literal *ast.CompositeLit) bool {
	return literal != nil && len(literal.Elts) > 0 && file.Line(literal.Elts[len(literal.Elts)-1].End()) != file.Line(literal.Rbrace)
}

func appendElements(file *gosrc.File, literal *ast.CompositeLit, elements ...string) text.Edit {
	at, written := file.Offset(literal.Rbrace), strings.Join(elements, ", ")
	indent := text.Indent(file.Text, at)
	if len(literal.Elts) > 0 {
		last := literal.Elts[len(literal.Elts)-1]
		at, written = file.Offset(last.End()), ", "+written
		if spansLines(file, literal) {
			indent = text.Indent(file.Text, file.Offset(last.Pos()))
			lines := indent + strings.ReplaceAll(strings.Join(elements, ",\n")+",", "\n", "\n"+indent)
			return text.InsertLines(file.Path, file.Text, at, lines)
		}
	}
	return text.Edit{Path: file.Path, Start: at, End: at, Text: strings.ReplaceAll(written, "\n", text.EOL(file.Text, at)+indent)}
}

// ruleLiteral writes a PolicyRule as gofmt would lay it out at the margin.
func ruleLiteral(file *gosrc.File, rule rbacv1.PolicyRule, model *ast.CompositeLit) string {
	opening, between, closing := "", ", ", ""
	if spansLines(file, gosrc.Literal(gosrc.Field(model, "Verbs"))) {
		opening, between, closing = "\n", ",\n", ",\n"
	}
	var fields []string
	for _, field := range []struct {
		key    string
		values []string
	}{
		{"APIGroups", rule.APIGroups}, {"Resources", rule.Resources}, {"ResourceNames", rule.ResourceNames},
		{"NonResourceURLs", rule.NonResourceURLs}, {"Verbs", rule.Verbs},
	} {
		if len(field.values) > 0 {
			fields = append(fields, field.key+": []string{"+opening+strings.Join(quoted(field.values), between)+closing+"}")
		}
	}
	body := "{\n" + strings.Join(fields, ",\n") + ",\n}"
	if model != nil && !spansLines(file, model) {
		body = "{" + strings.Join(fields, ", ") + "}"
	}
	const frame = "var _ = T"
	if formatted, err := format.Source([]byte(frame + body)); err == nil {
		body = strings.TrimPrefix(string(formatted), frame)
	}
	if model != nil && model.Type != nil {
		return file.Source(model.Type) + body
	}
	return body
}
