package kube

import (
	_ "embed"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"
)

//go:generate go test -run ClusterScoped -update

// builtinClusterScoped has a line for each resource of k8s.io/api that has no namespace.
//
//go:embed cluster-scoped.txt
var builtinClusterScoped string

// clusterScoped lists, by group, the platform's other resources that have no namespace. "*" is all of a group.
var clusterScoped = map[string]string{
	"apiextensions.k8s.io":      "*",
	"apiregistration.k8s.io":    "*",
	"certificates.k8s.io":       "signers",
	"metrics.k8s.io":            "nodes",
	"policy":                    "podsecuritypolicies",
	"snapshot.storage.k8s.io":   "volumesnapshotclasses volumesnapshotcontents",
	"gateway.networking.k8s.io": "gatewayclasses",
	"cert-manager.io":           "clusterissuers",
	"monitoring.coreos.com":     "",
	"apps.openshift.io":         "",
	"route.openshift.io":        "",
	"config.openshift.io":       "*",
	"console.openshift.io":      "*",
	"oauth.openshift.io":        "*",
	"project.openshift.io":      "*",
	"security.openshift.io":     "securitycontextconstraints",
	"user.openshift.io":         "*",
}

// A Scope says whether the objects of a resource have a namespace.
type Scope int

// The scopes.
const (
	UnknownScope Scope = iota
	Namespaced
	ClusterScoped
)

// ScopeOf returns the scope of one of the platform's resources, or of a subresource's parent.
// A non-resource URL has no namespace.
func ScopeOf(group, resource string) Scope {
	parent, _, _ := strings.Cut(resource, "/")
	listed, known := clusterScoped[group]
	switch {
	case strings.Contains("\n"+builtinClusterScoped, "\n"+Permission{Group: group, Resource: parent}.Target()+"\n"):
		return ClusterScoped
	case parent == "" || listed == "*" || slices.Contains(strings.Fields(listed), parent):
		return ClusterScoped
	case known || scheme.Scheme.IsGroupRegistered(group) && MayExist(group, parent):
		return Namespaced
	}
	return UnknownScope
}
