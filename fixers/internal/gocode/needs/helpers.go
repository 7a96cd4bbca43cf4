package needs

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// readHelper reads the library functions that make requests inside.
func (a *analysis) readHelper(call gocode.Call) bool {
	name, inRuntime := call.Callee.Name, call.Callee.In(gocode.ControllerRuntime)
	switch {
	case inRuntime && name == "CreateOrUpdate":
		a.readCreateOr(call, "update")
	case inRuntime && name == "CreateOrPatch":
		a.readCreateOr(call, "patch")
	case inRuntime && name == "SetControllerReference" && !strings.Contains(call.Written(), "WithBlockOwnerDeletion(false)"),
		inRuntime && name == "SetOwnerReference" && strings.Contains(call.Written(), "WithBlockOwnerDeletion(true)"),
		call.Callee == gocode.Name{Package: metaPackage, Name: "NewControllerRef"}:
		for _, called := range a.ofArgument(call, 0) {
			r := request{verbs: []string{"update"}, subresource: "finalizers", reason: "a blocking owner reference", cause: OwnerReference, inNamespace: true}
			r.object = called.Arg(0).Field("Name")
			a.add(called.Value, r, called.kinds...)
		}
	case strings.Contains(name, "Event") && call.Receiver.Exists():
		return a.readEvent(call)
	default:
		return false
	}
	return true
}

// readCreateOr reads CreateOrUpdate and CreateOrPatch. The second patches the object and its status
// apart, each only where its function changes that.
func (a *analysis) readCreateOr(call gocode.Call, verb string) {
	status, rest := false, true
	if verb == "patch" {
		status, rest = changes(call.Arg(3), call.Arg(2))
	}
	for _, called := range a.ofArgument(call, 2) {
		from := a.originOf(called.Arg(1))
		if from.isForeign() {
			continue
		}
		r := request{verbs: []string{"get"}, reason: "a call of " + call.Callee.Name, inNamespace: true, object: called.Arg(2).Field("Name")}
		r.mayBeForeign = a.mayBeForeign(from)
		a.addRead(called, from, r)
		for _, written := range []string{"create", verb} {
			if r.verbs = []string{written}; rest {
				a.add(called.Value, r, called.kinds...)
			}
		}
		if r.subresource = "status"; status {
			a.add(called.Value, r, called.kinds...)
		}
	}
}

// changes reports whether a closure changes an object's status, and whether it may change the rest.
func changes(closure, object gocode.Value) (status, rest bool) {
	parts, known := object.ChangedBy(closure)
	if known {
		parts = append(parts, counted(closure, object)...)
	}
	status = slices.Contains(parts, "Status")
	return status, !known || !status || slices.ContainsFunc(parts, func(part string) bool { return part != "Status" })
}

// counted lists the fields of an object within which a closure uses ++ or --, which assign no value.
func counted(closure, object gocode.Value) []string {
	var fields []string
	for node := range ast.Preorder(closure.Expr) {
		step, ok := node.(*ast.IncDecStmt)
		if !ok {
			continue
		}
		for inner := range ast.Preorder(step.X) {
			if selector, ok := inner.(*ast.SelectorExpr); ok && closure.At(selector.X).Variable() == object.Root() {
				fields = append(fields, selector.Sel.Name)
				break
			}
		}
	}
	return fields
}

// recorders maps the packages that declare an EventRecorder to the group of its events.
var recorders = map[string]string{
	"k8s.io/client-go/tools/record":          "",
	"k8s.io/client-go/tools/events":          "events.k8s.io",
	"k8s.io/client-go/tools/internal/events": "events.k8s.io",
}

// readEvent reads a recorder's call. It patches an event that repeats.
func (a *analysis) readEvent(call gocode.Call) bool {
	group, ok := recorders[call.Callee.Package]
	if !ok || !slices.Contains([]string{"Event", "Eventf", "AnnotatedEventf"}, call.Callee.Name) {
		return false
	}
	a.add(call.Value, request{verbs: []string{"create", "patch"}, reason: "an event recorder", inNamespace: true}, resource(group, "events"))
	return true
}
