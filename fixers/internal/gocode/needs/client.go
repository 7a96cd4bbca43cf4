package needs

import (
	"go/types"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

const clientPackage = gocode.ControllerRuntime + "/pkg/client"

// clientVerbs maps the methods of controller-runtime's client to their verbs.
var clientVerbs = map[string]string{
	"Get": "get", "List": "list", "Watch": "watch", "Create": "create", "Update": "update",
	"Patch": "patch", "Apply": "patch", "Delete": "delete", "DeleteAllOf": "deletecollection",
}

// readClient reads a call of controller-runtime's client.
func (a *analysis) readClient(call gocode.Call) bool {
	method := call.Callee.Name
	if clientVerbs[method] == "" || call.NumArgs() < 2 || !a.isClientCall(call) {
		return false
	}
	if f := call.Func(); f.Name() == method && f.Receiver() != nil && len(a.scope.Callers(f)) == 0 {
		return true // a wrapper of the client, whose callers are read as the client's
	}
	position := 1
	if method == "Get" && len(subresources(call)) == 0 || method == "List" && isListOptions(call.Arg(1)) && call.NumArgs() == 3 {
		position = 2 // before 0.2, List took its options first
	}
	for _, called := range a.ofArgument(call, position) {
		from := a.originOf(called.Holder())
		if from.isForeign() {
			continue
		}
		r := request{verbs: []string{clientVerbs[method]}, reason: "a call of " + method, inNamespace: true, object: called.Arg(position).Field("Name")}
		r.mayBeForeign = a.mayBeForeign(from)
		switch method {
		case "Get":
			r.object = called.Arg(1).Field("Name")
		case "List", "Watch", "DeleteAllOf":
			r.object, r.inNamespace = gocode.Value{}, slices.ContainsFunc(called.Args(2), namesNamespace)
		}
		if parts := subresources(called.Call); len(parts) > 0 {
			for _, r.subresource = range parts {
				a.add(called.Value, r, called.kinds...)
			}
			continue
		}
		if method == "Apply" || method == "Patch" && isApply(called.Arg(2)) {
			r.verbs, r.reason = []string{"create", "patch"}, Apply
		}
		if method == "Get" || method == "List" {
			a.addRead(called, from, r)
		} else {
			a.add(called.Value, r, called.kinds...)
		}
	}
	return true
}

// isClientCall reports whether the method is the client's, also behind an interface of the
// repository's or an opaque type that embeds the client.
func (a *analysis) isClientCall(call gocode.Call) bool {
	if call.Callee.Package == clientPackage {
		return call.Receiver.Exists()
	}
	if !call.IsAbstract() {
		return false
	}
	if method, ok := call.Function().Object().(*types.Func); ok {
		takesObject := slices.ContainsFunc(slices.Collect(method.Signature().Params().Variables()), func(p *types.Var) bool {
			return gocode.NameOf(p.Type()).In(gocode.ControllerRuntime) && strings.HasPrefix(gocode.NameOf(p.Type()).Name, "Object")
		})
		return takesObject && len(call.Callees()) == 0 && a.originOf(call.Holder()).isKnown()
	}
	return a.originOf(call.Holder()).isKnown() && len(a.typedClients(call.Receiver)) == 0
}

func isListOptions(v gocode.Value) bool {
	return v.IsNil() || gocode.NameOf(v.Type()) == gocode.Name{Package: clientPackage, Name: "ListOptions"}
}

// subresources lists those for which the call's client was made.
func subresources(call gocode.Call) []string {
	declaring := ""
	if method, ok := call.Function().Object().(*types.Func); ok && method.Signature().Recv() != nil {
		declaring = gocode.NameOf(method.Signature().Recv().Type()).Name
	}
	if declaring == "Reader" || declaring == "Writer" {
		return nil
	}
	var names []string
	for _, source := range call.Holder().Sources() {
		switch made, _ := source.Call(); made.Callee.Name {
		case "Status":
			names = append(names, "status")
		case "SubResource":
			names = append(names, made.Arg(0).Texts()...)
		}
	}
	if len(names) == 0 && strings.HasPrefix(declaring, "SubResource") {
		return []string{gocode.Hole}
	}
	return names
}

// isApply reports whether a patch is a server-side apply on every path.
func isApply(patch gocode.Value) bool {
	apply := gocode.Name{Package: clientPackage, Name: "Apply"}
	sources := patch.SourcesUntil(func(v gocode.Value) bool { return v.Name() == apply })
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(source gocode.Value) bool {
		if call, ok := source.Call(); ok && call.Callee.Name == "RawPatch" {
			return !isApplyType(call.Arg(0))
		}
		return source.Name() != apply
	})
}

func isApplyType(patchType gocode.Value) bool {
	return strings.HasPrefix(patchType.Text(), "application/apply-patch")
}

// namesNamespace reports whether a list option keeps the request to one namespace.
func namesNamespace(option gocode.Value) bool {
	isOption := func(v gocode.Value) bool {
		call, _ := v.Call()
		option := gocode.Name{Package: clientPackage, Name: "InNamespace"}
		return gocode.NameOf(v.Type()) == option || call.Callee == option
	}
	return slices.ContainsFunc(option.SourcesUntil(isOption), func(source gocode.Value) bool {
		if source.Literal() != nil && strings.HasSuffix(gocode.NameOf(source.Type()).Name, "Options") {
			return isNamespace(source.Field("Namespace"))
		}
		return isOption(source) && isNamespace(source)
	})
}

// isNamespace reports whether a value is given, and is never the constant for all namespaces.
func isNamespace(v gocode.Value) bool {
	if call, ok := v.Call(); ok && call.NumArgs() == 1 && call.Callee.Name == "InNamespace" {
		v = call.Arg(0)
	}
	if literal := v.Whole().Literal(); literal != nil && len(v.Part()) > 0 && gosrc.Field(literal, v.Part()[0]) == nil {
		return false
	}
	return v.Exists() && !slices.Contains(v.NearbyTexts(), "")
}

// addRead records a Get or a List, which a cache turns into a list and a watch.
func (a *analysis) addRead(called reading, from origin, read request) {
	for _, k := range called.kinds {
		cached, direct := request{verbs: []string{"list", "watch"}, reason: "a cached read", onWatched: true, mayBeForeign: read.mayBeForeign}, read
		if typed := (kind{Resource: k.Resource, certain: k.certain}); k.unstructured && k.certain && slices.Contains(called.kinds, typed) {
			continue // a helper that copies the kind of whatever it is given, in case that is unstructured
		}
		throughCache := from.cache || from.manager && a.cache.holds(k)
		if throughCache && from.direct {
			cached.condition = &gocode.Condition{Place: called.Place(), Written: "the client is the manager's"}
			direct.condition = &gocode.Condition{Place: called.Place(), Written: "the client is not the manager's"}
		}
		if a.cache.managed && !throughCache && !from.direct && (a.cache.custom || !from.isKnown() && !from.assumed) {
			direct.condition = &gocode.Condition{Place: called.Place(), Written: "the reader has no cache"}
		}
		if throughCache {
			cached.mayBeUncached = from.direct || from.assumed && len(a.scope.Mentioning("client.New(", "client.NewWithWatch(")) > 0
			a.add(called.Value, cached, k)
		}
		if !throughCache || from.direct {
			a.add(called.Value, direct, k)
		}
	}
}
