package kube

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// A Resource is a kind of object, as RBAC names it.
type Resource struct{ Group, Plural, Kind string }

// Plural guesses a kind's resource name, as client-go does.
func Plural(kind string) string {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	if before, ok := strings.CutSuffix(plural.Resource, "ies"); ok && strings.ContainsAny(before[max(len(before)-1, 0):], "aeiou") {
		return before + "ys" // its guess for Gateway is gatewaies
	}
	return plural.Resource
}

// builtin lists client-go's kinds, the core group's first.
var builtin = sync.OnceValue(func() []Resource {
	var resources []Resource
	for gvk := range scheme.Scheme.AllKnownTypes() {
		listable := scheme.Scheme.Recognizes(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if gvk.Group != "extensions" && (listable || strings.HasSuffix(gvk.Kind, "Review")) {
			resources = append(resources, Resource{gvk.Group, Plural(gvk.Kind), gvk.Kind})
		}
	}
	slices.SortFunc(resources, func(a, b Resource) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind)) })
	return slices.Compact(resources)
})

// Builtin returns the built-in resource of that kind or plural.
func Builtin(name string) (Resource, bool) {
	return Find(builtin(), name)
}

// Find returns the first of the resources with that kind or plural.
func Find(resources []Resource, name string) (Resource, bool) {
	for _, resource := range resources {
		if strings.EqualFold(resource.Kind, name) || resource.Plural == name {
			return resource, true
		}
	}
	return Resource{}, false
}

// MayExist is false for a resource that its built-in group does not have.
func MayExist(group, plural string) bool {
	return !scheme.Scheme.IsGroupRegistered(group) || slices.ContainsFunc(builtin(), func(r Resource) bool { return r.Group == group && r.Plural == plural })
}

// IsBuiltinGroup reports whether every API server serves the group.
func IsBuiltinGroup(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}

// IsPlatformGroup reports whether the group is Kubernetes' own or a well-known add-on's. A
// repository may hold a copy of such a CRD, and does not own it.
func IsPlatformGroup(group string) bool {
	_, listed := clusterScoped[group]
	return listed || IsBuiltinGroup(group)
}

// IsAddOnGroup reports whether a cluster serves the group only once something is installed.
func IsAddOnGroup(group string) bool { return strings.Contains(group, ".") && !IsBuiltinGroup(group) }

// IsCustomGroup reports whether an API group is some project's own, and not the platform's.
func IsCustomGroup(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".openshift.io") && !strings.HasSuffix(group, ".coreos.com") &&
		group != "cert-manager.io" && !IsBuiltinGroup(group)
}
