package rbac

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/kube"
)

var (
	lockResources = []string{"leases", "configmaps", "configmaps/status", "configmaps/finalizers", "endpoints", "events"}
	sideResources = []string{"tokenreviews", "subjectaccessreviews", "securitycontextconstraints", "podsecuritypolicies"}
)

func (r *Role) onlyAbout(resources []string) bool {
	return len(r.Rules) > 0 && !slices.ContainsFunc(Resources(r.Rules), func(p kube.Permission) bool { return !slices.Contains(resources, p.Resource) })
}

// NamedForElection reports whether the role's name says that it is for leader election.
func (r *Role) NamedForElection() bool {
	return strings.Contains(strings.NewReplacer("_", "", "-", "").Replace(r.Name), "leaderelect")
}

// ForElection reports whether the role is for leader election: its name says so, or it holds a lock and no more.
func (r *Role) ForElection() bool {
	holds := func(group, resource string) bool {
		return Names(r.Rules, kube.Permission{Group: group, Resource: resource})
	}
	holdsLock := holds("", "configmaps") && holds("", "events") || holds("coordination.k8s.io", "leases")
	return r.NamedForElection() || r.Kind != KindClusterRole && r.onlyAbout(lockResources) && holdsLock
}

// SinglePurpose reports whether the role is for leader election, a metrics proxy or a pod policy alone.
func (r *Role) SinglePurpose() bool { return r.ForElection() || r.onlyAbout(sideResources) }

// IsHook reports whether the role exists only while Helm runs a hook.
func (r *Role) IsHook() bool {
	return r.Object != nil && r.Object.Node().Get("metadata", "annotations", "helm.sh/hook") != nil
}
