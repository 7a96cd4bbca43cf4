package applies

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// offer considers a use of a variable as the place to clear the field. The one nearest the read is
// kept, since a helper for any kind also sends objects that are fine. A later copy, or a helper for
// this one type, is better still.
func (o *origin) offer(use gocode.Value) {
	if o.list || o.sealed || o.holder.Exists() && !o.copied && !isTypedParameter(use) {
		return
	}
	exit, returns := use.Func().Statement(use.Expr).(*ast.ReturnStmt)
	if returns && len(exit.Results) > 1 && !use.At(exit.Results[len(exit.Results)-1]).IsNil() {
		return // it may be nil, beside an error
	}
	if use.Func().Statement(use.Expr) != nil {
		o.holder = use
	}
}

// clearing returns the edits that clear the field above the holder's statement, and prose on them.
func (o *origin) clearing(added names) ([]text.Edit, string) {
	const byHand = "Call `SetManagedFields(nil)` on a copy of the object before it is applied"
	kind, known := o.missingKind()
	if !known {
		return nil, byHand + ", and set its `apiVersion` and `kind`, which a typed client leaves empty."
	}
	if !o.holder.Exists() {
		return nil, byHand + "."
	}
	file, use := o.holder.Func().File, o.holder
	name, statement := use.Written(), use.Func().Statement(use.Expr)
	start := file.Offset(statement.Pos())
	indent := text.Indent(file.Text, start)
	if text.LineStart(file.Text, start)+len(indent) != start || isSetIn(statement, use) {
		return nil, byHand + "."
	}
	var edits []text.Edit
	lines := []string{"// A server-side apply refuses managed fields."}
	note := "Clears the managed fields of " + text.Code(name) + ", which no cache shares"
	if o.needsCopy(statement) {
		clone := added.free(name+"ToApply", use)
		replaced := withAddress(use)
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
	use := o.holder
	if o.shared {
		return true
	}
	outer, _ := use.Func().Around(withAddress(use))[0].(ast.Expr)
	call, isArgument := use.At(outer).Call()
	if o.copied || !isArgument || !use.HasObjectType() || use.IsParameter() && !isTypedParameter(use) {
		return false
	}
	if converts.MatchString(call.Callee.Name) {
		return call.Callee.Name != "append"
	}
	for later, object := range use.Func().Info().Uses {
		if object == use.Object() && later != use.Expr && later.Pos() > statement.Pos() {
			return false
		}
	}
	return !use.IsParameter() // else the caller may count on it
}

// withAddress returns &x where the use of x is that, else the use.
func withAddress(use gocode.Value) ast.Node {
	if address, ok := use.Func().Around(use.Expr)[0].(*ast.UnaryExpr); ok && address.Op == token.AND {
		return address
	}
	return use.Expr
}

// isTypedParameter reports whether the variable is a parameter that points to one type of object.
func isTypedParameter(use gocode.Value) bool {
	_, isPointer := use.Type().(*types.Pointer)
	return isPointer && use.IsParameter() && gocode.NameOf(use.Type()).Name != "Unstructured"
}

// isSetIn reports whether the statement itself reads or sets the variable ahead of the use, as an
// `if` can, so that a line above it would come too early.
func isSetIn(statement ast.Stmt, use gocode.Value) bool {
	return slices.ContainsFunc(historyOf(use).replaced, func(node ast.Node) bool {
		return node.Pos() >= statement.Pos() && node.End() <= use.Expr.Pos()
	})
}

// names maps the variables that edits declare to the use that each replaces.
type names map[declared]ast.Expr

type declared struct {
	in   *gocode.Func
	name string
}

// free returns a name that the function does not use, and that no edit for another use takes.
func (n names) free(wanted string, use gocode.Value) string {
	f := use.Func()
	key := declared{f, wanted}
	for suffix := 2; strings.Contains(f.File.Source(f.Node), key.name) || n[key] != nil && n[key] != use.Expr; suffix++ {
		key.name = wanted + strconv.Itoa(suffix)
	}
	n[key] = use.Expr
	return key.name
}

var (
	typedClient = regexp.MustCompile(`\b([A-Z][A-Za-z]*?)(?:\(\)\.)?(V\d\w*)\(\)\s*\.\s*(\w+)\(`)
	setsKind    = regexp.MustCompile(`\.(?:TypeMeta|Kind)\b[^=\n]*= |SetGroupVersionKind\(`)
)

// missingKind returns the kind that must be set on what a typed client of client-go has read, since
// an apply needs it too. It is not known for a client that was generated for custom resources.
func (o *origin) missingKind() (kind schema.GroupVersionKind, known bool) {
	in := o.read.Func()
	found := typedClient.FindStringSubmatch(described(o.read.Receiver))
	if found == nil || setsKind.MatchString(in.File.Source(in.Node)) {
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
