package category

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A member is a kind that a cluster has in `all` before any CRD joins.
type member struct {
	name, short string
	// essential is set where an account that cannot list the kind has no use for `all`.
	essential bool
}

var (
	kubernetesMembers = []member{
		{"pods", "po", true}, {"services", "svc", true}, {"replicationcontrollers", "rc", false},
		{"deployments.apps", "deploy", true}, {"replicasets.apps", "rs", false}, {"statefulsets.apps", "sts", false}, {"daemonsets.apps", "ds", false},
		{"horizontalpodautoscalers.autoscaling", "hpa", false}, {"jobs.batch", "", false}, {"cronjobs.batch", "cj", false},
	}
	openShiftMembers = []member{
		{"deploymentconfigs.apps.openshift.io", "dc", false}, {"buildconfigs.build.openshift.io", "bc", false}, {"builds.build.openshift.io", "", false},
		{"imagestreams.image.openshift.io", "is", false}, {"routes.route.openshift.io", "", false},
	}
)

// memberFor returns the built-in member that a refused kind is. Old servers name some under
// `extensions`, or with no group.
func memberFor(kind schema.GroupResource) (member, bool) {
	for _, m := range slices.Concat(kubernetesMembers, openShiftMembers) {
		if own := schema.ParseGroupResource(m.name); own.Resource == kind.Resource && slices.Contains([]string{own.Group, "", "extensions"}, kind.Group) {
			return m, true
		}
	}
	return member{}, false
}

// mayBeInAll reports whether the kind is a built-in member, or of a group that a CRD can have.
func mayBeInAll(kind schema.GroupResource) bool {
	_, builtIn := memberFor(kind)
	return builtIn || strings.Contains(kind.Group, ".") && !slices.Contains([]string{"networking.k8s.io", "rbac.authorization.k8s.io", "storage.k8s.io"}, kind.Group)
}

// names reports whether a list of kinds, as a command takes it, names the resource.
func names(kinds, resource string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(kinds), ","), func(written string) bool {
		written, _, _ = strings.Cut(written, ".")
		return written == resource || written+"s" == resource || written+"es" == resource
	})
}

// explicit returns what stands in for `all` in a list: its built-in members, less those that were
// refused and those that the list names anyway.
func explicit(tool, list string, refused []schema.GroupResource) string {
	members := kubernetesMembers
	if tool == "oc" {
		members = slices.Concat(members, openShiftMembers)
	}
	var kinds []string
	for _, m := range members {
		isRefused := slices.ContainsFunc(refused, func(kind schema.GroupResource) bool { found, _ := memberFor(kind); return found == m })
		if !isRefused && !names(list, schema.ParseGroupResource(m.name).Resource) && (m.short == "" || !names(list, m.short)) {
			kinds = append(kinds, m.name)
		}
	}
	return strings.Join(kinds, ",")
}

func qualified(kinds []schema.GroupResource) []string {
	var written []string
	for _, kind := range kinds {
		written = append(written, kind.String())
	}
	return written
}
