package needs

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gocode/ownerrefs"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// readHelper reads the library functions that make requests inside.
func (a *analysis) readHelper(call gocode.Call) bool {
	name, inRuntime := call.Callee.Name, call.Callee.In(gocode.ControllerRuntime)
	switch {
	case inRuntime && name == "CreateOrUpdate":
		a.readCreateOr(call, "update")
	case inRuntime && name == "CreateOrPatch":
		a.readCreateOr(call, "patch")
	case ownerrefs.Blocks(call.Value):
		a.readOwnerReference(call.Value)
	case strings.Contains(name, "Event") && call.Receiver.Exists():
		return a.readEvent(call)
	default:
		return false
	}
	return true
}

// readOwnerReference reads a call or a literal that makes a blocking reference.
func (a *analysis) readOwnerReference(reference gocode.Value) {
	type owner struct {
		at, name gocode.Value
		kinds    []kind
	}
	for _, o := range slices.Concat(gocode.PerCall(reference, func(at gocode.Value) []owner {
		var owners []owner
		for _, object := range ownerrefs.Owners(at) {
			kinds := slices.DeleteFunc(a.kindsOf(object), func(k kind) bool { return a.misnames(at, k) })
			owners = append(owners, owner{at, object.Field("Name"), kinds})
		}
		return owners
	})...) {
		r := request{verbs: []string{"update"}, subresource: "finalizers", reason: "a blocking owner reference", cause: OwnerReference, inNamespace: true, object: o.name}
		a.add(o.at, r, o.kinds...)
	}
}

// misnames is true where a reference spells out another group or kind than its owner's. No rule
// on the owner's finalizers cures that.
func (a *analysis) misnames(reference gocode.Value, owner kind) bool {
	var named []kind
	if call, isCall := reference.Call(); !isCall {
		named = a.combine(a.groupsOfAPIVersion(reference.Field("APIVersion")), reference.Field("Kind").Texts(), a.ofKind)
	} else if call.Callee.Name == "NewControllerRef" {
		named = a.kindsOfGVK(call.Arg(1))
	}
	return owner.certain && len(named) > 0 && !slices.ContainsFunc(named, func(k kind) bool {
		return !k.certain || k.Group == owner.Group && k.Kind == owner.Kind
	})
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

// readEvent reads a recorder's call. It writes in the namespace of the event's object, and patches
// an event that repeats.
func (a *analysis) readEvent(call gocode.Call) bool {
	group, ok := recorders[call.Callee.Package]
	if !ok || !slices.Contains([]string{"Event", "Eventf", "AnnotatedEventf"}, call.Callee.Name) {
		return false
	}
	if a.hasSink() {
		r := request{verbs: []string{"create", "patch"}, reason: "an event recorder", inNamespace: true}
		r.onWatched = slices.ContainsFunc(a.kindsOf(call.Arg(0)), func(k kind) bool { return k.certain && kube.IsCustomGroup(k.Group) })
		a.add(call.Value, r, resource(group, "events"))
	}
	return true
}

// hasSink is false where the program's only recorders are of its own broadcaster, which hands the
// events to a log or a function and not to the API server.
func (a *analysis) hasSink() bool {
	return a.cache.managed || len(a.scope.Mentioning(".NewBroadcaster(")) == 0 || len(a.scope.Mentioning("StartRecordingToSink")) > 0
}
