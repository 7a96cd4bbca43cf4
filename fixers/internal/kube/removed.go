package kube

import "strings"

// A RemovedAPI is a kind that its group served as v1beta1, and no longer serves in any version.
type RemovedAPI struct {
	Group, Kind string
	// In is the release of Kubernetes that removed it.
	In string
}

var removedAPIs = []RemovedAPI{
	{"extensions", "DaemonSet", "1.16"}, {"extensions", "Deployment", "1.16"}, {"extensions", "ReplicaSet", "1.16"},
	{"extensions", "NetworkPolicy", "1.16"}, {"extensions", "PodSecurityPolicy", "1.16"}, {"extensions", "Ingress", "1.22"},
	{"policy", "PodSecurityPolicy", "1.25"},
}

// Removed returns the removed API that the permission is about, if any.
func Removed(p Permission) (RemovedAPI, bool) {
	resource, _, _ := strings.Cut(p.Resource, "/")
	for _, api := range removedAPIs {
		if api.Group == p.Group && Plural(api.Kind) == resource {
			return api, true
		}
	}
	return RemovedAPI{}, false
}
