package grant

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

var (
	readVerbs  = []string{"get", "list", "watch"}
	writeVerbs = []string{"create", "update", "patch", "delete", "deletecollection"}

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
	case unbounded(p) != "":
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

// dangers words the best-known sensitive grants, and decides nothing. The first fields are lists of words.
var dangers = []struct{ groups, resources, why string }{
	{"core", "secrets", "Secrets hold credentials, other accounts' tokens among them."},
	{"core", "pods/exec pods/attach pods/ephemeralcontainers", "It runs commands inside pods, with whatever those pods can reach."},
	{"core", "nodes/proxy", "It reaches the kubelet's API, which runs commands in any pod and bypasses audit logs."},
	{"core", "serviceaccounts/token", "It issues tokens, and so acts as other service accounts."},
	{"core", "persistentvolumes", "A PersistentVolume can mount any path of a node."},
	{"core", "namespaces namespaces/status", "A namespace's labels decide its Pod Security level and its network policies."},
	{
		"core apps batch extensions apps.openshift.io",
		"pods replicationcontrollers deployments replicasets statefulsets daemonsets jobs cronjobs deploymentconfigs",
		"Whoever writes a workload can use any service account and Secret of its namespace.",
	},
	{"certificates.k8s.io", "certificatesigningrequests certificatesigningrequests/approval signers", "Requesting and approving certificates yields credentials for any user."},
	{"admissionregistration.k8s.io", "validatingwebhookconfigurations mutatingwebhookconfigurations", "A webhook sees, and may change, every object written to the cluster."},
	{"apiregistration.k8s.io", "apiservices", "An APIService takes over the requests for an API group."},
	{rbacv1.GroupName + " authorization.openshift.io", "roles rolebindings clusterroles clusterrolebindings", "It changes who may do what."},
	{"security.openshift.io", "securitycontextconstraints", "Whoever writes an SCC can give any account its use."},
	{"policy extensions", "podsecuritypolicies", "It lets pods run with whatever that policy allows."},
}

// Danger says in prose what a sensitive grant exposes.
func Danger(p kube.Permission) string {
	if why := unbounded(p); why != "" {
		return why
	}
	for _, d := range dangers {
		if slices.Contains(strings.Fields(d.groups), cmp.Or(p.Group, "core")) && slices.Contains(strings.Fields(d.resources), p.Resource) {
			return d.why
		}
	}
	return "It is not known to be harmless: consider what else it lets the account do."
}
