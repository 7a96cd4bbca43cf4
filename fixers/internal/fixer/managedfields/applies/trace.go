package applies

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

// mostSteps bounds the work on one apply.
const mostSteps = 5000

// An origin is a call that fetches an object, with what is learnt on the way from there to the apply.
type origin struct {
	read site
	// calls pass the object on towards the apply.
	calls []site
	// holder is a use of a variable that holds the object: the place to clear the field.
	holder site
	list   bool // the value is still a list of such objects
	sealed bool // the value is no longer the object, but bytes or something that holds it
	shared bool // a lister's cache holds the same object
	copied bool // the code has made its own copy
}

// A tracer walks back from the body of one apply.
type tracer struct {
	*program
	onPath map[ast.Node]bool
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

func (t *tracer) trace(in *function, expr ast.Expr) []origin {
	if t.steps++; t.onPath[expr] || t.steps > mostSteps {
		return nil
	}
	t.onPath[expr] = true
	defer delete(t.onPath, expr)
	switch expr := expr.(type) {
	case *ast.Ident:
		return each(t.variable(in, expr), func(o *origin) { o.offer(site{in, expr}) })
	case *ast.ParenExpr:
		return t.trace(in, expr.X)
	case *ast.StarExpr:
		return t.trace(in, expr.X)
	case *ast.UnaryExpr:
		return t.trace(in, expr.X)
	case *ast.TypeAssertExpr:
		return t.trace(in, expr.X)
	case *ast.IndexExpr:
		return each(t.trace(in, expr.X), pick)
	case *ast.SelectorExpr:
		if expr.Sel.Name == "Items" {
			return t.trace(in, expr.X)
		}
		if expr.Sel.Name == "Object" || expr.Sel.Name == "ObjectMeta" {
			return each(t.trace(in, expr.X), seal)
		}
	case *ast.CompositeLit:
		_, isSlice := expr.Type.(*ast.ArrayType)
		if isSlice {
			return each(t.traceAll(in, expr.Elts...), seal)
		}
		return each(t.traceAll(in, gosrc.Field(expr, "ObjectMeta"), gosrc.Field(expr, "Object")), seal)
	case *ast.CallExpr:
		return t.result(site{in, expr})
	}
	return nil
}

func (t *tracer) traceAll(in *function, exprs ...ast.Expr) []origin {
	var origins []origin
	for _, expr := range exprs {
		origins = append(origins, t.trace(in, expr)...)
	}
	return origins
}

var (
	converts   = regexp.MustCompile(`^(?:(?:Must)?Marshal(?:Indent|JSON)?|Encode|ToUnstructured|YAMLToJSON|JSONToYAML|UnstructuredContent|append)$`)
	getOptions = regexp.MustCompile(`(Get|List)Options`)
)

// result traces what a call returns first.
func (t *tracer) result(s site) []origin {
	call, name := s.call(), gosrc.Name(s.call().Fun)
	switch {
	case name == "DeepCopy" || name == "DeepCopyObject":
		return each(t.trace(s.in, receiver(call)), func(o *origin) {
			if o.shared = false; name == "DeepCopy" {
				o.copied = true
			}
		})
	case converts.MatchString(name):
		return each(t.traceAll(s.in, append([]ast.Expr{receiver(call)}, call.Args...)...), seal)
	case (name == "Get" || name == "List") && receiver(call) != nil && len(call.Args) > 0:
		if strings.Contains(s.in.valueOf(receiver(call)), "Lister") {
			return []origin{{read: s, list: name == "List", shared: true}}
		}
		if getOptions.MatchString(s.in.valueOf(call.Args[len(call.Args)-1])) {
			return []origin{{read: s, list: name == "List"}}
		}
	}
	var origins []origin
	for _, callee := range t.callees(s) {
		origins = append(origins, t.returned(s, callee)...)
	}
	return origins
}

func (t *tracer) returned(s site, callee *function) []origin {
	var origins []origin
	ast.Inspect(callee.Body, func(node ast.Node) bool {
		if exit, ok := node.(*ast.ReturnStmt); ok && len(exit.Results) > 0 {
			origins = append(origins, t.trace(callee, exit.Results[0])...)
		}
		_, closure := node.(*ast.FuncLit)
		return !closure
	})
	// What came in through another call's argument is not what this call returns.
	return slices.DeleteFunc(origins, func(o origin) bool {
		return slices.ContainsFunc(o.calls, func(via site) bool { return via.node != s.node && slices.Contains(t.callees(via), callee) })
	})
}

// variable traces what a variable may hold where it is used, from the nearest statement upwards.
func (t *tracer) variable(in *function, use *ast.Ident) []origin {
	var origins []origin
	for _, node := range slices.Backward(in.eventsBefore(use)) {
		found, ends := t.event(site{in, node}, use)
		if origins = append(origins, found...); ends {
			return origins
		}
	}
	at := slices.Index(fieldNames(in.Type.Params), use.Name)
	if at < 0 {
		return origins
	}
	for _, caller := range t.callers(in) {
		if args := caller.call().Args; at < len(args) {
			origins = append(origins, each(t.trace(caller.in, args[at]), func(o *origin) { o.calls = append(o.calls, caller) })...)
		}
	}
	return origins
}

// eventsBefore lists, in order, what may have set or changed a variable before its use.
func (f *function) eventsBefore(use *ast.Ident) []ast.Node {
	var events []ast.Node
	for node := range ast.Preorder(f.Body) {
		switch node := node.(type) {
		case *ast.RangeStmt:
			if variable(node.Value) == use.Name && holds(node.Body, use) {
				events = append(events, node)
			}
		case *ast.AssignStmt, *ast.ValueSpec, *ast.CallExpr:
			if node.End() <= use.Pos() && strings.Contains(f.file.Source(node), use.Name) && f.reaches(node, use) {
				events = append(events, node)
			}
		}
	}
	return events
}

// event says what one node puts into the variable, and whether nothing above it can matter.
func (t *tracer) event(s site, use *ast.Ident) (origins []origin, ends bool) {
	switch node := s.node.(type) {
	case *ast.RangeStmt:
		return each(t.trace(s.in, node.X), pick), true
	case *ast.ValueSpec:
		if node.Names[0].Name == use.Name && s.in.always(node, use) {
			return t.traceAll(s.in, node.Values...), true
		}
	case *ast.AssignStmt:
		return t.assignment(s.in, node, use)
	case *ast.CallExpr:
		if t.clears(s, use.Name) {
			return nil, true
		}
		if fills(node, use.Name) && !s.in.onlyAfterFailure(node, use) {
			name := gosrc.Name(node.Fun)
			if (name == "Get" || name == "List") && t.stripsInCache(s.in.file.Path) {
				return nil, true
			}
			return []origin{{read: s, list: name == "List"}}, true
		}
	}
	return nil, false
}

func (t *tracer) assignment(in *function, assign *ast.AssignStmt, use *ast.Ident) (origins []origin, ends bool) {
	for i, target := range assign.Lhs {
		written := in.file.Source(target)
		switch {
		case strings.HasPrefix(written, use.Name) && strings.HasSuffix(written, ".ManagedFields"):
			return nil, true
		case i >= len(assign.Rhs):
		case written == use.Name+".ObjectMeta":
			return each(t.trace(in, assign.Rhs[i]), seal), true
		case variable(target) != use.Name:
		case in.always(assign, use):
			return t.trace(in, assign.Rhs[i]), true
		case assign.Tok != token.DEFINE: // else it is another variable of the same name
			return t.trace(in, assign.Rhs[i]), false
		}
	}
	return nil, false
}

// clears reports whether the call deals with the variable's managed fields, itself or in its body.
func (t *tracer) clears(s site, name string) bool {
	call := s.call()
	if strings.Contains(strings.ToLower(s.in.file.Source(call)), "managedfields") {
		return true
	}
	if !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return variable(arg) == name }) {
		return false
	}
	return slices.ContainsFunc(t.callees(s), func(callee *function) bool {
		return strings.Contains(strings.ToLower(callee.file.Source(callee.Body)), "managedfields")
	})
}

// fills reports whether a call of controller-runtime's client puts the server's answer into the variable.
func fills(call *ast.CallExpr, name string) bool {
	at, ok := map[string]int{"Get": 2, "List": 1, "Create": 1, "Update": 1, "Patch": 1}[gosrc.Name(call.Fun)]
	if !ok || receiver(call) == nil || at >= len(call.Args) || variable(call.Args[at]) != name {
		return false
	}
	last := gosrc.Literal(call.Args[len(call.Args)-1])
	return last == nil || !strings.HasSuffix(gosrc.Name(last.Type), "Options") // client-go's calls end so
}
