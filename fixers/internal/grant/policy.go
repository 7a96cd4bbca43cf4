package grant

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/plan"
)

const writes = "create update patch delete deletecollection"

// dangers lists the sensitive grants. Each field but the last is a list of words.
var dangers = []struct{ groups, resources, verbs, why string }{
	{"core", "secrets", "get list watch", "It reveals the content of Secrets, other accounts' tokens among them."},
	{"core", "pods/exec pods/attach pods/ephemeralcontainers", "get create update patch", "It runs commands inside pods, with whatever those pods can reach."},
	{"core", "nodes/proxy", "get " + writes, "It reaches the kubelet's API, which runs commands in any pod and bypasses audit logs."},
	{"core", "serviceaccounts/token", "create", "It issues tokens, and so acts as other service accounts."},
	{"core", "persistentvolumes", "create", "A PersistentVolume can mount any path of a node."},
	{"core", "namespaces", "update patch", "A namespace's labels decide its Pod Security level and its network policies."},
	{
		"core apps batch extensions apps.openshift.io",
		"pods replicationcontrollers deployments replicasets statefulsets daemonsets jobs cronjobs deploymentconfigs", "create",
		"Whoever creates a workload can use any service account and Secret of its namespace.",
	},
	{"certificates.k8s.io", "certificatesigningrequests certificatesigningrequests/approval signers", "create update patch approve sign", "Requesting and approving certificates yields credentials for any user."},
	{"admissionregistration.k8s.io", "validatingwebhookconfigurations mutatingwebhookconfigurations", writes, "A webhook sees, and may change, every object written to the cluster."},
	{rbacv1.GroupName + " authorization.openshift.io", "roles rolebindings clusterroles clusterrolebindings", writes, "It changes who may do what."},
	{"policy extensions", "podsecuritypolicies", "use", "It lets pods run with whatever that policy allows."},
}

// Danger says in prose why a permission is sensitive. It is empty for an ordinary one.
func Danger(p kube.Permission) string {
	if why := unbounded(p); why != "" {
		return why
	}
	for _, d := range dangers {
		group := cmp.Or(p.Group, "core")
		if slices.Contains(strings.Fields(d.groups), group) && slices.Contains(strings.Fields(d.resources), p.Resource) && slices.Contains(strings.Fields(d.verbs), p.Verb) {
			return d.why
		}
	}
	return ""
}

// unbounded says why a permission is granted only where the repository's config allows it.
func unbounded(p kube.Permission) string {
	switch {
	case strings.Contains(p.Verb+p.Group+p.Resource, "*"):
		return "A wildcard also covers whatever is added later."
	case p.Verb == "escalate" || p.Verb == "bind":
		return "It lets the account hand out permissions that it does not hold, to itself too."
	case p.Verb == "impersonate":
		return "It lets the account act as someone else."
	case p.Verb == "use" && p.Resource == "securitycontextconstraints":
		return "An SCC lifts OpenShift's limits on what pods may do, which is an administrator's decision."
	}
	return ""
}

func allows(policy plan.Policy, p kube.Permission, clusterWide bool) bool {
	return slices.ContainsFunc(policy.Allow, func(rule plan.GrantRule) bool {
		return rule.Group == p.Group && rule.Resource == p.Resource && slices.Contains(rule.Verbs, p.Verb) && (rule.ClusterWide || !clusterWide)
	})
}

// denies also refuses a wildcard that would cover what a rule denies.
func denies(policy plan.Policy, p kube.Permission, clusterWide bool) bool {
	meets := func(a, b string) bool { return a == b || a == "*" || b == "*" }
	return slices.ContainsFunc(policy.Deny, func(rule plan.GrantRule) bool {
		verb := len(rule.Verbs) == 0 || slices.ContainsFunc(rule.Verbs, func(verb string) bool { return meets(verb, p.Verb) })
		return verb && meets(rule.Group, p.Group) && meets(rule.Resource, p.Resource) && (clusterWide || !rule.ClusterWide)
	})
}

// objection says in prose why the permission may not be granted, and is empty where it may.
func objection(policy plan.Policy, p kube.Permission, clusterWide bool) string {
	described := kube.Describe([]kube.Permission{p})
	if denies(policy, p, clusterWide) {
		return "The repository's config denies " + described + "."
	}
	if why := unbounded(p); why != "" && !allows(policy, p, false) {
		return described + " is granted only where the repository's config allows it. " + why
	}
	return ""
}

// Permitted reports whether the policy lets a permission be granted at any scope.
func Permitted(policy plan.Policy, p kube.Permission) bool { return objection(policy, p, true) == "" }
