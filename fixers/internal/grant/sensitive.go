package grant

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

var (
	readVerbs, writeVerbs = kube.Verbs[:3], kube.Verbs[3:]

	// connections are the subresources through which a `get` opens a stream into a pod or a node.
	connections = []string{"proxy", "exec", "attach", "portforward"}
	// plainKinds are namespaced, and writing them gives no further power.
	plainKinds = []string{
		"configmaps", "events", "events.events.k8s.io", "leases.coordination.k8s.io",
		"poddisruptionbudgets.policy", "horizontalpodautoscalers.autoscaling",
	}
)

// Ordinary reports whether a grant is on the short list of those that need no maintainer's command.
// Everything else is sensitive. held is what the account had in that scope before the plan.
func Ordinary(repo *install.Repo, p kube.Permission, held []rbacv1.PolicyRule) bool {
	resource, sub, _ := strings.Cut(p.Resource, "/")
	switch {
	case Unbounded(p):
		return false
	case slices.Contains(readVerbs, p.Verb):
		return p.IsURL() || !isCredential(resource) && !isCredential(sub) && !slices.Contains(connections, sub)
	case !slices.Contains(writeVerbs, p.Verb):
		return false
	case slices.Contains(plainKinds, p.Target()) || repo.Owns(p.Group, resource):
		return true
	}
	return slices.ContainsFunc(writeVerbs, func(verb string) bool {
		p.Verb = verb
		return p.In(held)
	})
}

func isCredential(resource string) bool {
	return resource == "secrets" || resource == "token" || strings.HasSuffix(resource, "tokens")
}
