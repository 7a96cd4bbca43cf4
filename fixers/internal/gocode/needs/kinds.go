package needs

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

const (
	metaPackage         = "k8s.io/apimachinery/pkg/apis/meta/v1"
	unstructuredPackage = metaPackage + "/unstructured"
	schemaPackage       = "k8s.io/apimachinery/pkg/runtime/schema"
	// deepestChain bounds how many library calls are followed, one made from another.
	deepestChain = 12
)

// A kind is what a call is about. The zero value is one that could not be told.
type kind struct {
	kube.Resource
	certain      bool
	unstructured bool
}

func resource(group, plural string) kind {
	return kind{Resource: kube.Resource{Group: group, Plural: plural}, certain: true}
}

func unique(kinds []kind) []kind {
	var kept []kind
	for _, k := range kinds {
		if !slices.Contains(kept, k) {
			kept = append(kept, k)
		}
	}
	return kept
}

// isUntyped reports whether an object of the type carries its kind as data.
func isUntyped(name gocode.Name) bool {
	return name.Package == unstructuredPackage || name.Package == metaPackage && strings.HasPrefix(name.Name, "PartialObjectMetadata")
}

// kindsOf lists the kinds that an object, a list or an apply configuration may be of.
func (r *resolver) kindsOf(object gocode.Value) []kind {
	if r.depth++; r.depth > deepestChain {
		r.depth--
		return []kind{{}}
	}
	defer func() { r.depth-- }()
	var kinds []kind
	for _, source := range object.SourcesUntil(gocode.Value.HasObjectType) {
		found := r.kindsOfSource(source)
		if isUntyped(gocode.NameOf(source.Type())) && source != object && !slices.ContainsFunc(found, kind.isNamed) {
			found = r.kindsOfUntyped(object, gocode.NameOf(source.Type())) // it may be set on the way, through an interface
		}
		kinds = append(kinds, found...)
	}
	return unique(kinds)
}

func (k kind) isNamed() bool { return k.Plural != "" }

func (r *resolver) kindsOfSource(source gocode.Value) []kind {
	var kinds []kind
	for _, name := range source.ObjectTypes() {
		if isUntyped(name) {
			kinds = append(kinds, r.kindsOfUntyped(source, name)...)
		} else {
			kinds = append(kinds, r.ofType(name))
		}
	}
	if len(kinds) > 0 || source.IsNil() {
		return kinds
	}
	if call, ok := source.Call(); ok && !source.IsLost() {
		return r.kindsOfResult(call, source.Part())
	}
	if source.IsUnset() && (len(source.Part()) == 0 || !slices.Contains(source.Part(), "Items")) {
		return nil // a nil interface, or an empty list of objects
	}
	return []kind{{}}
}

// kindsOfResult reads the library calls whose result has a kind that their name or arguments give.
func (r *resolver) kindsOfResult(call gocode.Call, part []string) []kind {
	name := call.Callee.Name
	switch {
	case name == "ApplyConfigurationFromUnstructured":
		return r.kindsOf(call.Arg(0))
	case strings.Contains(call.Callee.Package, "/applyconfiguration") && !call.Receiver.Exists():
		return []kind{r.ofType(gocode.Name{Package: call.Callee.Package, Name: strings.TrimPrefix(name, "Extract")})}
	case strings.HasPrefix(name, "With") && call.Receiver.Exists() && call.Callee.Package == "" && len(part) == 0:
		return r.kindsOf(call.Receiver)
	case call.Callee.Package == "reflect" && len(part) == 0: // reflect.New(reflect.TypeOf(x).Elem()).Interface()
		return r.kindsOf(call.Arg(0))
	case call.Callee.Package == "" && call.NumArgs() == 0 && slices.Contains([]string{"Interface", "Elem", "Type"}, name) && len(part) == 0:
		return r.kindsOf(call.Receiver)
	case name == "New" && call.Callee.Package == "k8s.io/apimachinery/pkg/runtime":
		return r.kindsOfGVK(call.Arg(0))
	case typedVerbs[name].verb != "" && call.Receiver.Exists():
		var kinds []kind
		for _, client := range r.typedClients(call.Receiver) {
			kinds = append(kinds, client.kind)
		}
		if len(kinds) > 0 && (len(part) == 0 || part[0] == "Items" && len(part) == 2) {
			return kinds
		}
	}
	return []kind{{}}
}
