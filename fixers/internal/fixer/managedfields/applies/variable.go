package applies

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// A history is what a function does to one variable.
type history struct {
	use         gocode.Value
	reads       []gocode.Call // that fill it, and may have succeeded
	assignments []gocode.Assignment
	replaced    []ast.Node // where either of those leaves nothing of the earlier value
	cleared     []ast.Node
}

func historyOf(use gocode.Value) history {
	h := history{use: use}
	for _, call := range callsWith(use) {
		switch {
		case clears(call):
			h.cleared = append(h.cleared, call.Expr)
		case fills(call, use) && !onlyAfterFailure(call, use):
			h.reads, h.replaced = append(h.reads, call), append(h.replaced, call.Expr)
		}
	}
	for _, assignment := range use.Assignments() {
		if len(assignment.Part) == 0 {
			h.assignments, h.replaced = append(h.assignments, assignment), append(h.replaced, assignment.At)
		} else if assignment.Part[0] == "ManagedFields" {
			h.cleared = append(h.cleared, assignment.At)
		}
	}
	h.cleared = append(h.cleared, clearedByAliases(use)...)
	return h
}

// clearedByAliases finds where the field is cleared through another name for the object, as in a type switch.
func clearedByAliases(use gocode.Value) []ast.Node {
	var aliases []gocode.Value
	for _, field := range use.Scope().FieldValues([]*gocode.Func{use.Func()}, "ManagedFields") {
		aliases = append(aliases, field.Of)
	}
	for call := range use.Scope().Calls(use.Func()) {
		if call.Callee.Name == "SetManagedFields" {
			aliases = append(aliases, call.Receiver)
		}
	}
	var cleared []ast.Node
	for _, alias := range aliases {
		if slices.ContainsFunc(alias.Assignments(), func(a gocode.Assignment) bool { return isSameObject(a.Value, use) }) {
			cleared = append(cleared, alias.Expr)
		}
	}
	return cleared
}

func isSameObject(v, use gocode.Value) bool {
	if call, ok := v.Call(); ok && call.Callee.Name == "Accessor" {
		v = call.Arg(0)
	}
	_, copies := v.Expr.(*ast.StarExpr)
	return !copies && v.Variable() == use.Variable()
}

// reaches reports whether what a node puts into the variable may get to the use. A clearing on any
// way between them counts, since one under a condition usually tests for the field itself.
func (h history) reaches(from ast.Node) bool {
	f := h.use.Func()
	others := slices.DeleteFunc(slices.Clone(h.replaced), func(node ast.Node) bool { return node == from })
	return f.Leads(from, h.use.Expr, others...) && !slices.ContainsFunc(h.cleared, func(clearing ast.Node) bool {
		return f.Leads(from, clearing) && f.Leads(clearing, h.use.Expr)
	})
}

// variable traces what a variable may hold where it is used.
func (t *tracer) variable(use gocode.Value) []origin {
	if use.Variable() == nil {
		return nil
	}
	var origins []origin
	h := historyOf(use)
	for _, read := range slices.Backward(h.reads) {
		name := read.Callee.Name
		isStripped := func() bool { return stripsInCache(use.Scope().Code().Files(), use.Place().Path) }
		if h.reaches(read.Expr) && (name != "Get" && name != "List" || !isStripped()) {
			origins = append(origins, origin{read: read, list: name == "List"})
		}
	}
	for _, assignment := range slices.Backward(h.assignments) {
		if h.reaches(assignment.At) {
			origins = append(origins, each(t.trace(assignment.Value), func(o *origin) { o.sealed = o.sealed || !assignment.Replaces })...)
		}
	}
	if !use.IsParameter() || !h.reaches(nil) {
		return origins
	}
	arguments, known := use.Passed()
	for _, argument := range arguments {
		origins = append(origins, each(t.trace(argument.Value), func(o *origin) {
			if !known {
				o.calls = append(o.calls, argument.Of)
			}
		})...)
	}
	return origins
}

// clears reports whether a call that is given the object removes its managed fields, itself or in its body.
func clears(call gocode.Call) bool {
	isClearing := func(written string) bool {
		written = strings.ReplaceAll(strings.ToLower(written), "getmanagedfields", "")
		return strings.Contains(written, "managedfields")
	}
	if call.Callee.Name == "RemoveNestedField" || call.Callee.Name == "delete" {
		last := call.Arg(call.NumArgs() - 1).Text()
		return last == "managedFields" || last == "metadata" && call.NumArgs() == 2
	}
	return isClearing(call.Callee.Name) || slices.ContainsFunc(call.Callees(), func(callee *gocode.Func) bool {
		return isClearing(callee.File.Source(callee.Node))
	})
}

// fills reports whether a call of controller-runtime's client puts the server's answer into the variable.
func fills(call gocode.Call, use gocode.Value) bool {
	at, ok := map[string]int{"Get": 2, "List": 1, "Create": 1, "Update": 1, "Patch": 1}[call.Callee.Name]
	if !ok || !call.IsAbstract() || call.Arg(at).Variable() != use.Variable() || len(call.Callees()) > 0 {
		return false
	}
	options := gocode.NameOf(call.Arg(call.NumArgs() - 1).Type())
	return !options.In("k8s.io/apimachinery") || !strings.HasSuffix(options.Name, "Options") // client-go's calls end so
}

// onlyAfterFailure reports whether the use lies on a path where the call failed. A read has then left its
// object as it was.
func onlyAfterFailure(call gocode.Call, use gocode.Value) bool {
	hold, fail := use.Tests()
	return slices.ContainsFunc(hold, func(test gocode.Value) bool { return tests(test, call, token.NEQ) }) ||
		slices.ContainsFunc(fail, func(test gocode.Value) bool { return tests(test, call, token.EQL) })
}

// tests reports whether a condition compares the call's error with nil in that way. IsNotFound and
// IsAlreadyExists count as `!= nil`.
func tests(condition gocode.Value, call gocode.Call, comparison token.Token) bool {
	var tested gocode.Value
	if binary, ok := condition.Expr.(*ast.BinaryExpr); ok {
		if binary.Op == token.LAND && comparison == token.NEQ {
			return tests(condition.At(binary.X), call, comparison) || tests(condition.At(binary.Y), call, comparison)
		}
		if binary.Op == comparison && condition.At(binary.Y).IsNil() {
			tested = condition.At(binary.X)
		}
	}
	if check, _ := condition.Call(); comparison == token.NEQ && (check.Callee.Name == "IsNotFound" || check.Callee.Name == "IsAlreadyExists") {
		tested = check.Arg(0)
	}
	return isErrorOf(tested, call)
}

// isErrorOf reports whether a variable holds what the call returned, on every way from the call.
func isErrorOf(tested gocode.Value, call gocode.Call) bool {
	if tested.Variable() == nil {
		return false
	}
	f, given := call.Func(), false
	for _, assignment := range tested.Assignments() {
		if assignment.Value.Expr == call.Expr {
			given = f.Leads(assignment.At, tested.Expr)
		} else if f.Leads(call.Expr, assignment.At) && f.Leads(assignment.At, tested.Expr) {
			return false
		}
	}
	return given
}
