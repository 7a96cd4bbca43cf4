// Package catalog knows which resources exist: those built into Kubernetes and OpenShift, and a repository's own.
package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fixperms/fixperms/fixers/internal/install"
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

// Own lists the resources that the repository's CRDs define.
func Own(repo *install.Repo) []Resource {
	var own []Resource
	for _, crd := range repo.CRDs() {
		if resource := (Resource{crd.Group, crd.Plural, crd.Kind}); !slices.Contains(own, resource) {
			own = append(own, resource)
		}
	}
	return own
}

// Builtin returns the built-in resource of that kind or plural.
func Builtin(name string) (Resource, bool) {
	return find(builtin(), name)
}

// Lookup returns the built-in resource of that kind or plural, or else the repository's.
func Lookup(repo *install.Repo, name string) (Resource, bool) {
	if resource, ok := Builtin(name); ok {
		return resource, true
	}
	return find(Own(repo), name)
}

func find(resources []Resource, name string) (Resource, bool) {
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

// IsCustomGroup reports whether an API group is some project's own, and not the platform's.
func IsCustomGroup(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".openshift.io") && !strings.HasSuffix(group, ".coreos.com") &&
		group != "cert-manager.io" && group != "apiextensions.k8s.io" && group != "apiregistration.k8s.io" && !scheme.Scheme.IsGroupRegistered(group)
}

// clusterScoped lists, by group, the platform's resources that have no namespace. "*" is all of a group.
var clusterScoped = map[string]string{
	"":                             "componentstatuses namespaces nodes persistentvolumes",
	"admissionregistration.k8s.io": "*",
	"apiextensions.k8s.io":         "*",
	"apiregistration.k8s.io":       "*",
	"authentication.k8s.io":        "*",
	"authorization.k8s.io":         "selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews",
	"certificates.k8s.io":          "certificatesigningrequests clustertrustbundles signers",
	"flowcontrol.apiserver.k8s.io": "*",
	"metrics.k8s.io":               "nodes",
	"networking.k8s.io":            "ingressclasses ipaddresses servicecidrs",
	"node.k8s.io":                  "*",
	"policy":                       "podsecuritypolicies",
	"rbac.authorization.k8s.io":    "clusterrolebindings clusterroles",
	"resource.k8s.io":              "deviceclasses resourceslices",
	"scheduling.k8s.io":            "priorityclasses",
	"storage.k8s.io":               "csidrivers csinodes storageclasses volumeattachments volumeattributesclasses",
	"snapshot.storage.k8s.io":      "volumesnapshotclasses volumesnapshotcontents",
	"gateway.networking.k8s.io":    "gatewayclasses",
	"cert-manager.io":              "clusterissuers",
	"monitoring.coreos.com":        "",
	"apps.openshift.io":            "",
	"route.openshift.io":           "",
	"config.openshift.io":          "*",
	"console.openshift.io":         "*",
	"oauth.openshift.io":           "*",
	"project.openshift.io":         "*",
	"security.openshift.io":        "securitycontextconstraints",
	"user.openshift.io":            "*",
}

// Namespaced reports whether a resource, or a subresource's parent, is known to have a namespace.
func Namespaced(repo *install.Repo, group, resource string) bool {
	parent, _, _ := strings.Cut(resource, "/")
	known := func(r Resource) bool { return r.Group == group && r.Plural == parent }
	_, listed := clusterScoped[group]
	return !ClusterScoped(repo, group, resource) && (listed || slices.ContainsFunc(builtin(), known) || IsCustomGroup(group) && slices.ContainsFunc(Own(repo), known))
}

// ClusterScoped reports whether a resource, or a subresource's parent, is known to have no namespace.
func ClusterScoped(repo *install.Repo, group, resource string) bool {
	parent, _, _ := strings.Cut(resource, "/")
	if listed, known := clusterScoped[group]; known || parent == "" {
		return parent == "" || listed == "*" || slices.Contains(strings.Fields(listed), parent)
	}
	return IsCustomGroup(group) && slices.ContainsFunc(repo.CRDs(), func(crd install.CRD) bool {
		return crd.Group == group && crd.Plural == parent && crd.ClusterScoped
	})
}
