package applies

import (
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// mostSteps bounds the work on one apply.
const mostSteps = 5000

// An origin is a call that fetches an object, with what is learnt on the way from there to the apply.
type origin struct {
	read gocode.Call
	// calls pass the object on towards the apply.
	calls []gocode.Call
	// holder is a use of a variable that holds the object: the place to clear the field.
	holder gocode.Value
	list   bool // the value is still a list of such objects
	sealed bool // the value is no longer the object, but bytes or something that holds it
	shared bool // a lister's cache holds the same object
	copied bool // the code has made its own copy
}

// A tracer walks back from the body of one apply.
type tracer struct {
	onPath map[gocode.Value]bool
	steps  int
}

func each(origins []origin, change func(*origin)) []origin {
	for i := range origins {
		change(&origins[i])
	}
	return origins
}

func seal(o *origin) { o.sealed = true }

func pick(o *origin) { o.list = false }

func (t *tracer) traceAll(values ...gocode.Value) []origin {
	var origins []origin
	for _, v := range values {
		origins = append(origins, t.trace(v)...)
	}
	return origins
}

func (t *tracer) trace(v gocode.Value) []origin {
	if t.steps++; !v.Exists() || t.onPath[v] || t.steps > mostSteps {
		return nil
	}
	t.onPath[v] = true
	defer delete(t.onPath, v)
	if len(v.Part()) > 0 { // a range's element
		return each(t.trace(v.Whole()), pick)
	}
	switch expr := v.Expr.(type) {
	case *ast.Ident:
		return each(t.variable(v), func(o *origin) { o.offer(v) })
	case *ast.ParenExpr:
		return t.trace(v.At(expr.X))
	case *ast.StarExpr:
		return t.trace(v.At(expr.X))
	case *ast.UnaryExpr:
		return t.trace(v.At(expr.X))
	case *ast.TypeAssertExpr:
		return t.trace(v.At(expr.X))
	case *ast.IndexExpr:
		return each(t.trace(v.At(expr.X)), pick)
	case *ast.SelectorExpr:
		if expr.Sel.Name == "Items" {
			return t.trace(v.At(expr.X))
		}
		if expr.Sel.Name == "Object" || expr.Sel.Name == "ObjectMeta" {
			return each(t.trace(v.At(expr.X)), seal)
		}
	case *ast.CompositeLit:
		parts := []gocode.Value{v.At(gosrc.Field(expr, "ObjectMeta")), v.At(gosrc.Field(expr, "Object"))}
		if _, isSlice := expr.Type.(*ast.ArrayType); isSlice {
			for _, element := range expr.Elts {
				parts = append(parts, v.At(element))
			}
		}
		return each(t.traceAll(parts...), seal)
	case *ast.CallExpr:
		if call, _ := v.Call(); call.Value == v { // and not a later result, such as the error
			return t.result(call)
		}
	}
	return nil
}

var (
	converts   = regexp.MustCompile(`^(?:(?:Must)?Marshal(?:Indent|JSON)?|Encode|ToUnstructured|YAMLToJSON|JSONToYAML|UnstructuredContent|append)$`)
	getOptions = regexp.MustCompile(`(Get|List)Options`)
)

// result traces what a call returns first.
func (t *tracer) result(call gocode.Call) []origin {
	switch name := call.Callee.Name; {
	case name == "DeepCopy" || name == "DeepCopyObject":
		return each(t.trace(call.Receiver), func(o *origin) {
			if o.shared = false; name == "DeepCopy" {
				o.copied = true
			}
		})
	case len(call.Callees()) > 0:
	case converts.MatchString(name):
		return each(t.traceAll(append(call.Args(0), call.Receiver)...), seal)
	case (name == "Get" || name == "List") && call.Receiver.Exists() && call.NumArgs() > 0:
		if strings.Contains(described(call.Receiver), "Lister") {
			return []origin{{read: call, list: name == "List", shared: true}}
		}
		if getOptions.MatchString(described(call.Arg(call.NumArgs() - 1))) {
			return []origin{{read: call, list: name == "List"}}
		}
	}
	return t.traceAll(call.Returned()...)
}

// described returns a value's type, and how it and its sources are written. It serves to recognise
// the generated clients, whose types are opaque.
func described(v gocode.Value) string {
	if !v.Exists() {
		return ""
	}
	words := []string{v.Written(), gocode.NameOf(v.Type()).Name}
	for _, source := range v.Sources() {
		words = append(words, source.Written())
	}
	return strings.Join(words, " ")
}

// stripsInCache reports whether the file's module keeps managed fields out of controller-runtime's cache.
func stripsInCache(files *tree.Tree, file string) bool {
	module := path.Dir(file)
	for module != "." && !files.Exists(path.Join(module, "go.mod")) {
		module = path.Dir(module)
	}
	inModule := func(name string) bool { return tree.Inside(name, module) && tree.IsGoProgram(name) }
	return len(files.Containing(inModule, "TransformStripManagedFields")) > 0
}

// callsWith lists the calls of the use's function that are given its variable.
func callsWith(use gocode.Value) []gocode.Call {
	var calls []gocode.Call
	for unbound := range use.Scope().Calls(use.Func()) {
		call, _ := use.At(unbound.Expr).Call()
		if slices.ContainsFunc(append(call.Args(0), call.Receiver), func(v gocode.Value) bool { return v.Root() == use.Variable() }) {
			calls = append(calls, call)
		}
	}
	return calls
}
