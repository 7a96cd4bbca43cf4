//go:build integration

package proof

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/apiserver"
)

// A call is one request, and a neighbouring one that must stay refused.
type call struct{ refused, neighbour string }

var (
	listJobs      = call{"get --raw /apis/batch/v1/jobs", "delete --raw /apis/batch/v1/namespaces/widgets/jobs/a"}
	listOwnJobs   = call{"get --raw /apis/batch/v1/namespaces/widgets/jobs", "get --raw /apis/batch/v1/jobs"}
	listNodes     = call{"get --raw /api/v1/nodes", "delete --raw /api/v1/nodes/a"}
	deleteService = call{"delete --raw /api/v1/namespaces/widgets/services/a", "delete --raw /api/v1/namespaces/widgets/configmaps/a"}
)

func account(name string) string { return "system:serviceaccount:" + home + ":" + name }

// awaitAuthorised accepts NotFound, which the server says only to those who may ask.
func awaitAuthorised(t *testing.T, client apiserver.Client, command string) {
	t.Helper()
	if strings.HasPrefix(command, "delete") || strings.HasSuffix(command, "/a") {
		awaitRefusal(t, client, "(NotFound)", "", strings.Fields(command)...)
	} else {
		client.Eventually(t, "", strings.Fields(command)...)
	}
}

func TestRBACInEveryLayout(t *testing.T) {
	const operator, manager, release, chart = "widget-operator", "widget-controller-manager", "prod-widget-operator", "charts/widget-operator"
	for _, c := range []struct {
		name, scenario, account string
		layout
		call
	}{
		{"plain", "plain", operator, plainFiles("deploy/account.yaml", "deploy/role.yml", "deploy/binding.yaml"), listJobs},
		{"JSON list", "json-list", operator, plainFiles("deploy/all.json"), listJobs},
		{"markers and kustomize", "markers", manager, kustomized("config/default"), deleteService},
		{"all-in-one file", "markers", manager, plainFiles("dist/install.yaml"), deleteService},
		{"bundle", "markers", manager, viaOLM("bundle/manifests/widget.clusterserviceversion.yaml"), deleteService},
		{"uncommitted role", "markers-uncommitted", manager, generatedThen(kustomized("config/default")), listJobs},
		{"lease", "lease", manager, kustomized("config/default"), call{
			"get --raw /apis/coordination.k8s.io/v1/namespaces/widgets/leases/a", "get --raw /apis/coordination.k8s.io/v1/namespaces/default/leases/a",
		}},
		{"kustomize patch", "kustomize-patch", "edge-" + operator, kustomized("edge"), listJobs},
		{"versioned CSV", "olm-versions", operator, viaOLM("olm/0.10.0/widget.v0.10.0.clusterserviceversion.yaml"), call{
			"get --raw /apis/networking.k8s.io/v1/ingressclasses/a", "get --raw /apis/networking.k8s.io/v1/ingressclasses",
		}},
		{"CSV with no cluster entry", "olm-no-cluster-entry", operator, viaOLM("bundle/manifests/widget.csv.yaml"), listNodes},
		{"chart's ClusterRole", "helm-branches", release, helmRelease(chart, ""), listJobs},
		{"chart's Role", "helm-branches", release, helmRelease(chart, "watchNamespaces: [widgets]"), listOwnJobs},
		{"named template", "helm-define", release, helmRelease(chart, ""), listJobs},
		{"chart's values", "helm-values", release, helmRelease(chart, ""), listJobs},
		{"chart with RBAC off", "helm-off-by-default", release, helmRelease(chart, "{rbac: {create: true}, site: a}"), listJobs},
		{"template", "templates", operator, plainFiles("manifests/operator.yaml.in"), listJobs},
		{"Go string", "go-strings", operator, func(t *testing.T, files fstest.MapFS) string {
			return printedBy(t, files["install/manifests.go"].Data, `import "fmt"; func main() { fmt.Print(manifests("widgets")) }`)
		}, listJobs},
		{"aggregated role", "aggregated", operator, aggregated, listJobs},
		{"new ClusterRole", "new-cluster-role", operator, plainFiles("deploy/rbac.yaml"), listNodes},
		{"non-resource URL", "url", operator, plainFiles("rbac.yaml"), call{"get --raw /metrics", "get --raw /metrics/slis"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, admin := readScenario(t, "rbac/"+c.scenario), apiserver.Shared(t)
			pod := admin.As(account(c.account))
			deploy(t, admin, c.layout(t, s.Files))
			refusal := awaitRefusal(t, pod, "(Forbidden)", "", strings.Fields(c.refused)...)
			deploy(t, admin, c.layout(t, cure(t, s, refusal)))
			awaitAuthorised(t, pod, c.refused)
			awaitRefusal(t, pod, "(Forbidden)", "", strings.Fields(c.neighbour)...)
		})
	}
}

// aggregated stands in for the aggregation controller, which does not run: it binds what feeds the role.
func aggregated(t *testing.T, files fstest.MapFS) string {
	var manifests strings.Builder
	manifests.WriteString(plainFiles("deploy/rbac.yaml")(t, files))
	for _, feeder := range []string{"widget-view", "widget-core"} {
		manifests.WriteString("\n---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: " + feeder + "}, roleRef: {kind: ClusterRole, name: " +
			feeder + "}, subjects: [{kind: ServiceAccount, name: widget-operator, namespace: " + home + "}]}")
	}
	return manifests.String()
}

func TestEscalation(t *testing.T) {
	s, admin := readScenario(t, "rbac/escalation"), apiserver.Shared(t)
	operator := admin.As(account("widget-operator"))
	role := func(verb string) []string {
		return strings.Fields("create role agent --namespace widgets --dry-run=server --resource jobs.batch --verb " + verb)
	}
	deploy(t, admin, plainFiles("rbac.yaml")(t, s.Files))
	refusal := awaitRefusal(t, operator, "not currently held", "", role("list")...)
	deploy(t, admin, plainFiles("rbac.yaml")(t, cure(t, s, refusal)))
	operator.Eventually(t, "", role("list")...)
	awaitRefusal(t, operator, "not currently held", "", role("delete")...)
}

// The operator itself writes the role that its code builds, so the escalation check is met too.
func TestAnOperandsRoleBuiltInGo(t *testing.T) {
	s, admin := readScenario(t, "rbac/go-operand"), apiserver.Shared(t)
	agent := admin.As(account("widget-agent"))
	run := func(files fstest.MapFS) {
		deploy(t, admin, plainFiles("deploy/operator.yaml")(t, files))
		operands := printedBy(t, files["agent/rbac.go"].Data,
			`import ("encoding/json"; "os"); func main() { for _, o := range objects() { json.NewEncoder(os.Stdout).Encode(o) } }`)
		admin.As(account("widget-operator")).Eventually(t, operands, "apply", "--validate=false", "-f", "-")
	}
	run(s.Files)
	run(cure(t, s, awaitRefusal(t, agent, "(Forbidden)", "", strings.Fields(listNodes.refused)...)))
	awaitAuthorised(t, agent, listNodes.refused)
	awaitRefusal(t, agent, "(Forbidden)", "", strings.Fields(listNodes.neighbour)...)
}
