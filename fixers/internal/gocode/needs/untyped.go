package needs

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

func hasHole(text string) bool { return strings.Contains(text, gocode.Hole) }

// constantText returns the one string that a value can be, or nothing.
func constantText(v gocode.Value) string {
	if texts := v.NearbyTexts(); len(texts) == 1 && !hasHole(texts[0]) {
		return texts[0]
	}
	return ""
}

// assigned lists the sources of a value, without the zero values.
func assigned(v gocode.Value) []gocode.Value {
	return slices.DeleteFunc(v.Sources(), gocode.Value.IsUnset)
}

// kindsOfUntyped reads the kind that an unstructured or metadata-only object is given.
func (r *resolver) kindsOfUntyped(object gocode.Value, of gocode.Name) []kind {
	var kinds []kind
	if gvk := object.Field(gocode.GroupVersionKind); len(assigned(gvk)) > 0 {
		kinds = r.kindsOfGVK(gvk)
	}
	if !slices.ContainsFunc(kinds, kind.isNamed) && len(assigned(object.Field("Kind"))) > 0 {
		kinds = append(kinds, r.combine(r.groupsOfAPIVersion(object.Field("APIVersion")), object.Field("Kind").Texts(), r.ofKind)...)
	}
	if !slices.ContainsFunc(kinds, kind.isNamed) {
		kinds = append(kinds, r.kindsOfContent(object.Field("Object"))...)
	}
	if len(kinds) == 0 {
		kinds = []kind{{}}
	}
	for i := range kinds {
		kinds[i].unstructured = of.Package == unstructuredPackage
	}
	return kinds
}

// kindsOfContent reads the map of an unstructured object.
func (r *resolver) kindsOfContent(content gocode.Value) []kind {
	var kinds []kind
	for _, source := range assigned(content) {
		if call, ok := source.Call(); ok && call.Callee.Name == "ToUnstructured" {
			kinds = append(kinds, r.kindsOf(call.Arg(0))...)
		} else {
			groups := r.groupsOfAPIVersion(source.Field(gocode.Key("apiVersion")))
			kinds = append(kinds, r.combine(groups, source.Field(gocode.Key("kind")).Texts(), r.ofKind)...)
		}
	}
	return kinds
}

// kindsOfGVK reads a schema.GroupVersionKind.
func (r *resolver) kindsOfGVK(gvk gocode.Value) []kind {
	var kinds []kind
	for _, source := range gvk.Sources() {
		call, isCall := source.Call()
		switch name := call.Callee.Name; {
		case source.IsUnset() && len(source.Part()) > 0:
			if slices.Contains(source.Part(), "Items") && isUntyped(gocode.NameOf(source.Whole().Type())) {
				kinds = append(kinds, kind{})
			}
		case len(source.Part()) > 0 || source.IsLost():
			kinds = append(kinds, kind{})
		case !isCall:
			kinds = append(kinds, r.combine(r.groupsOf(source), source.Field("Kind").Texts(), r.ofKind)...)
		case name == "WithKind":
			kinds = append(kinds, r.combine(r.groupsOf(call.Receiver), call.Arg(0).Texts(), r.ofKind)...)
		case name == "FromAPIVersionAndKind":
			kinds = append(kinds, r.combine(r.groupsOfAPIVersion(call.Arg(0)), call.Arg(1).Texts(), r.ofKind)...)
		case name == "GVKForObject", name == "GroupVersionKindFor":
			kinds = append(kinds, r.kindsOf(call.Arg(0))...)
		case name == "GroupVersionKind" && call.Receiver.Exists():
			object := call.Receiver
			if inner, ok := object.Call(); ok && inner.Callee.Name == "GetObjectKind" {
				object = inner.Receiver
			}
			kinds = append(kinds, r.kindsOf(object)...)
		default:
			kinds = append(kinds, kind{})
		}
	}
	return kinds
}

// kindsOfGVR reads a schema.GroupVersionResource.
func (r *resolver) kindsOfGVR(gvr gocode.Value) []kind {
	var kinds []kind
	for _, source := range assigned(gvr) {
		call, isCall := source.Call()
		switch {
		case isCall && call.Callee.Name == "WithResource" && len(source.Part()) == 0:
			kinds = append(kinds, r.combine(r.groupsOf(call.Receiver), call.Arg(0).Texts(), resource)...)
		case source.Literal() != nil:
			kinds = append(kinds, r.combine(r.groupsOf(source), source.Field("Resource").Texts(), resource)...)
		default:
			kinds = append(kinds, kind{})
		}
	}
	return unique(kinds)
}

// combine pairs groups with names. Of several groups, a name takes only one that is known to have it.
func (r *resolver) combine(groups, names []string, pair func(group, name string) kind) []kind {
	var kinds []kind
	for _, name := range names {
		if name == "" || hasHole(name) {
			kinds = append(kinds, kind{})
			continue
		}
		before := len(kinds)
		for _, group := range groups {
			if k := pair(group, name); !hasHole(group) && kube.MayExist(group, k.Plural) && (len(groups) == 1 || r.exists(k)) {
				kinds = append(kinds, k)
			}
		}
		if len(kinds) == before {
			kinds = append(kinds, kind{Resource: kube.Resource{Kind: name, Plural: pair("", name).Plural}})
		}
	}
	return kinds
}

// groupsOf lists the groups of a GroupVersion, or of one with a kind or resource.
func (r *resolver) groupsOf(groupVersion gocode.Value) []string {
	var groups []string
	for _, source := range groupVersion.Field("Group").Sources() {
		call, isCall := source.Call()
		name := source.Name()
		switch {
		case source.IsUnset() && gocode.NameOf(source.Whole().Type()).Package == schemaPackage:
			groups = append(groups, "")
		case isCall && call.Callee == gocode.Name{Package: schemaPackage, Name: "GroupVersion"} && call.Receiver.Exists() && r.depth < deepestChain:
			r.depth++
			groups = append(groups, r.groupsOf(call.Receiver)...)
			r.depth--
		case source.Constant() == nil && (strings.HasSuffix(name.Name, "GroupVersion") || name.Name == "GroupName"):
			group := r.groupOfPackage(name.Package)
			if !group.certain {
				group.name = gocode.Hole
			}
			groups = append(groups, group.name)
		default:
			groups = append(groups, source.Texts()...)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

func (r *resolver) groupsOfAPIVersion(apiVersion gocode.Value) []string {
	var groups []string
	for _, source := range assigned(apiVersion) {
		if call, ok := source.Call(); ok && call.Receiver.Exists() && (call.Callee.Name == "String" || call.Callee.Name == "Identifier") {
			groups = append(groups, r.groupsOf(call.Receiver)...)
			continue
		}
		for _, text := range source.Texts() {
			group, _, grouped := strings.Cut(text, "/")
			if !grouped && !hasHole(text) {
				group = ""
			}
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}
