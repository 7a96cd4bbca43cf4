package cure

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/kube"
)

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

// danger says in prose what a sensitive grant exposes.
func danger(p kube.Permission) string {
	if why := unbounded(p); why != "" {
		return why
	}
	for _, d := range dangers {
		if slices.Contains(strings.Fields(d.groups), cmp.Or(p.Group, "core")) && slices.Contains(strings.Fields(d.resources), p.Resource) {
			return d.why
		}
	}
	return "It is not among the few grants that are known to give no further power."
}

// unbounded says why a permission is granted only where the repository's config allows it.
func unbounded(p kube.Permission) string {
	switch {
	case strings.Contains(p.Verb+p.Group+p.Resource, "*"):
		return "A wildcard also covers whatever is added later."
	case p.Verb == "escalate" || p.Verb == "bind":
		return "It lets the account hand out permissions that it does not hold, to itself too."
	case strings.HasPrefix(p.Verb, "impersonate"):
		return "It lets the account act as someone else."
	case p.Verb == "use" && p.Resource == "securitycontextconstraints":
		return "An SCC lifts OpenShift's limits on what pods may do, which is an administrator's decision."
	}
	return ""
}
