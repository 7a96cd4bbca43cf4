package applies

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// offer considers a use of a variable as the place to clear the field. The one nearest the read is
// kept, since a helper for any kind also sends objects that are fine. A later copy, or a helper for
// this one type, is better still.
func (o *origin) offer(use site) {
	if o.list || o.sealed || o.holder.node != nil && !o.copied && !use.in.takesPointer(use.in.file.Source(use.node)) {
		return
	}
	if exit, ok := use.in.statementOf(use.node).(*ast.ReturnStmt); ok && len(exit.Results) > 1 && gosrc.Name(exit.Results[len(exit.Results)-1]) != "nil" {
		return // it may be nil, beside an error
	}
	o.holder = use
}

// clearing returns the edits that clear the field above the holder's statement, and prose on them.
func (o *origin) clearing() ([]text.Edit, string) {
	const byHand = "Call `SetManagedFields(nil)` on a copy of the object before it is applied"
	kind, known := o.missingKind()
	if !known {
		return nil, byHand + ", and set its `apiVersion` and `kind`, which a typed client leaves empty."
	}
	if o.holder.node == nil {
		return nil, byHand + "."
	}
	file, use := o.holder.in.file, o.holder.node
	name, statement := file.Source(use), o.holder.in.statementOf(use)
	start := file.Offset(statement.Pos())
	indent := text.Indent(file.Text, start)
	if text.LineStart(file.Text, start)+len(indent) != start || o.holder.in.isSetIn(statement, name, use) {
		return nil, byHand + "."
	}
	var edits []text.Edit
	lines := []string{"// A server-side apply refuses managed fields."}
	note := "Clears the managed fields of " + text.Code(name) + ", which no cache shares"
	if o.needsCopy(statement) {
		clone := o.holder.in.freeName(name+"ToApply", use)
		replaced := o.holder.in.withAddress(use)
		edits = append(edits, text.Edit{Path: file.Path, Start: file.Offset(replaced.Pos()), End: file.Offset(replaced.End()), Text: clone})
		lines = append(lines, clone+" := "+name+".DeepCopy()")
		note, name = "Sends a copy of "+text.Code(name)+" with no managed fields", clone
	}
	lines = append(lines, name+".SetManagedFields(nil)")
	if !kind.Empty() {
		lines = append(lines, name+".APIVersion, "+name+".Kind = "+strconv.Quote(kind.GroupVersion().String())+", "+strconv.Quote(kind.Kind))
		lines[0] = "// A server-side apply needs the TypeMeta that a typed read leaves empty, and refuses managed fields."
		note += ", and sets the `apiVersion` and `kind` that a typed read leaves empty"
	}
	separator := text.EOL(file.Text, start) + indent
	insertion := text.Edit{Path: file.Path, Start: start, End: start, Text: strings.Join(lines, separator) + separator}
	return append([]text.Edit{insertion}, edits...), note + "."
}

// needsCopy prefers a copy, except where the code has one, where the variable's type may have no
// DeepCopy, or where later code may count on the answer that a patch writes into the variable.
func (o *origin) needsCopy(statement ast.Stmt) bool {
	in, use := o.holder.in, o.holder.node
	if o.shared {
		return true
	}
	outer := in.around(in.withAddress(use))[0]
	call, isArgument := outer.(*ast.CallExpr)
	if o.copied || !isArgument || !in.isConcrete(in.file.Source(use)) {
		return false
	}
	if converts.MatchString(gosrc.Name(call.Fun)) {
		return gosrc.Name(call.Fun) != "append"
	}
	for node := range ast.Preorder(in.Body) {
		if later, ok := node.(*ast.Ident); ok && later != use && later.Name == in.file.Source(use) && later.Pos() > statement.Pos() {
			return false
		}
	}
	return !in.declares(in.file.Source(use)) // else the caller may count on it
}

// withAddress returns &x where the use of x is that, else the use.
func (f *function) withAddress(use ast.Node) ast.Node {
	if address, ok := f.around(use)[0].(*ast.UnaryExpr); ok && address.Op == token.AND {
		return address
	}
	return use
}

// takesPointer reports whether the name is a parameter that points to one type of object.
func (f *function) takesPointer(name string) bool {
	return slices.ContainsFunc(f.Type.Params.List, func(param *ast.Field) bool {
		_, isPointer := param.Type.(*ast.StarExpr)
		return isPointer && gosrc.Name(param.Type) != "Unstructured" && slices.ContainsFunc(param.Names, func(n *ast.Ident) bool { return n.Name == name })
	})
}

// isConcrete reports whether the function declares the variable as a struct, or a pointer to one.
func (f *function) isConcrete(name string) bool {
	for node := range ast.Preorder(f.Body) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if node.Tok == token.DEFINE && variable(node.Lhs[0]) == name {
				return gosrc.Literal(node.Rhs[0]) != nil
			}
		case *ast.ValueSpec:
			if node.Names[0].Name == name {
				return node.Type != nil && !strings.HasSuffix(gosrc.Name(node.Type), "Object")
			}
		}
	}
	return f.takesPointer(name)
}

// isSetIn reports whether the statement itself reads or sets the variable ahead of the use, as an
// `if` can, so that a line above it would come too early.
func (f *function) isSetIn(statement ast.Stmt, name string, use ast.Node) bool {
	for node := range ast.Preorder(statement) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if node.End() <= use.Pos() && variable(node.Lhs[0]) == name {
				return true
			}
		case *ast.CallExpr:
			if node.End() <= use.Pos() && fills(node, name) {
				return true
			}
		}
	}
	return false
}

// freeName returns a name that the function does not use, and that no edit for another use takes.
func (f *function) freeName(wanted string, use ast.Node) string {
	name := wanted
	for n := 2; strings.Contains(f.file.Source(f), name) || f.added[name] != nil && f.added[name] != use; n++ {
		name = wanted + strconv.Itoa(n)
	}
	f.added[name] = use
	return name
}

var (
	typedClient = regexp.MustCompile(`\b([A-Z][A-Za-z]*?)(?:\(\)\.)?(V\d\w*)\(\)\s*\.\s*(\w+)\(`)
	setsKind    = regexp.MustCompile(`\.(?:TypeMeta|Kind)\b[^=\n]*= |SetGroupVersionKind\(`)
)

// missingKind returns the kind that must be set on what a typed client of client-go has read, since
// an apply needs it too. It is not known for a client that was generated for custom resources.
func (o *origin) missingKind() (kind schema.GroupVersionKind, known bool) {
	in := o.read.in
	found := typedClient.FindStringSubmatch(in.valueOf(receiver(o.read.call())))
	if found == nil || setsKind.MatchString(in.file.Source(in)) {
		return kind, true
	}
	for candidate := range scheme.Scheme.AllKnownTypes() {
		group, _, _ := strings.Cut(candidate.Group, ".")
		plural, _ := meta.UnsafeGuessKindToResource(candidate)
		if (strings.EqualFold(found[1], group) || found[1] == "Core" && group == "") &&
			strings.EqualFold(found[2], candidate.Version) && strings.EqualFold(found[3], plural.Resource) {
			return candidate, true
		}
	}
	return kind, false
}
