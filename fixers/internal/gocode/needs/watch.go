package needs

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

const sourcePackage = gocode.ControllerRuntime + "/pkg/source"

var watching = request{verbs: []string{"list", "watch"}, reason: Watch, onWatched: true}

// watchers maps the functions and methods of controller-runtime that start an informer, by their
// package's folder, to the position of the object.
var watchers = map[gocode.Name]int{
	{Package: "builder", Name: "For"}: 0, {Package: "builder", Name: "Owns"}: 0, {Package: "builder", Name: "ForType"}: 0,
	{Package: "builder", Name: "Watches"}: 0, {Package: "builder", Name: "WatchesMetadata"}: 0,
	{Package: "source", Name: "Kind"}: 1, {Package: "source", Name: "TypedKind"}: 1, {Package: "source", Name: "NewKindWithCache"}: 0,
	{Package: "cache", Name: "GetInformer"}: 1, {Package: "cache", Name: "IndexField"}: 1,
}

// readWatch reads the calls of controller-runtime that start an informer.
func (a *analysis) readWatch(call gocode.Call) bool {
	name := call.Callee
	if name.Package == "" && call.Receiver.Exists() && isBuilderMethod(name.Name) && isBuilder(call.Receiver, 0) {
		name.Package = gocode.ControllerRuntime + "/pkg/builder"
	}
	folder, ours := strings.CutPrefix(name.Package, gocode.ControllerRuntime+"/pkg/")
	if !ours {
		return false
	}
	if name.Name == "GetInformerForKind" {
		for _, called := range perCall(call, func(c gocode.Call) []kind { return a.kindsOfGVK(c.Arg(1)) }) {
			a.add(called.Value, watching, called.kinds...)
		}
		return true
	}
	folder = strings.TrimSuffix(folder, "/cacheapi")
	position, watches := watchers[gocode.Name{Package: folder, Name: name.Name}]
	if !watches || name.Name == "For" && !isBuilder(call.Receiver, 0) || name.Name == "Watches" && isSource(call.Arg(0)) {
		return false
	}
	r := watching
	if name.Name == "IndexField" {
		r.reason, position = "a field index", call.NumArgs()-3 // it took no context before 0.6
	}
	for _, called := range a.ofArgument(call, position) {
		if folder != "source" || !isForeign(called.Arg(1-position), 0) {
			a.add(called.Value, r, called.kinds...)
		}
	}
	return true
}

func isBuilderMethod(name string) bool {
	_, ok := watchers[gocode.Name{Package: "builder", Name: name}]
	return ok
}

// isBuilder reports whether a value is a controller's builder. A webhook's watches nothing, and a
// method of another version hides the type of what follows it.
func isBuilder(v gocode.Value, depth int) bool {
	if name := gocode.NameOf(v.Type()); name.Name != "" {
		return name.In(gocode.ControllerRuntime) && !strings.Contains(name.Name, "Webhook")
	}
	return depth < 4*deepestChain && slices.ContainsFunc(v.SourcesUntil(hasNamedType), func(source gocode.Value) bool {
		if hasNamedType(source) {
			return isBuilder(source, depth+1)
		}
		call, _ := source.Call()
		return call.Receiver.Exists() && source.Expr.Pos() <= v.Expr.Pos() && isBuilder(call.Receiver, depth+1)
	})
}

func hasNamedType(v gocode.Value) bool { return gocode.NamedOf(v.Type()) != nil }

// isSource reports whether Watches is given a source, as it was before 0.15. That is read by itself.
func isSource(v gocode.Value) bool {
	return slices.ContainsFunc(v.Sources(), func(source gocode.Value) bool {
		if literal := source.Literal(); literal != nil && literal.Type != nil {
			return source.At(literal.Type).Name().Package == sourcePackage
		}
		call, _ := source.Call()
		return call.Callee.Package == sourcePackage
	})
}
