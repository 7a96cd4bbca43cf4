//go:build integration

package proof

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/apiserver"
	"github.com/fixperms/fixperms/fixers/plan"
)

func crdInAll(kind, group string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[1]ss.%[3]s
spec:
  group: %[3]s
  names:
    categories:
    - all
    kind: %[2]s
    plural: %[1]ss
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`, strings.ToLower(kind), kind, group)
}

const labellerSetup = `apiVersion: v1
kind: Namespace
metadata: {name: labelled}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: labeller, namespace: labelled}
rules:
- {apiGroups: ["", apps, batch, autoscaling], resources: ["*"], verbs: [get, list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: labeller, namespace: labelled}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: labeller}
subjects:
- {kind: ServiceAccount, name: labeller, namespace: labelled}
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: labelled, labels: {app: shop}}
spec: {clusterIP: None}
---
apiVersion: v1
kind: Service
metadata: {name: bakery, namespace: labelled, labels: {app: bakery}}
spec: {clusterIP: None}
`

// fixOneFile returns a repository's one file after the fix, which must grant nothing.
func fixOneFile(t *testing.T, name, content, report string) string {
	t.Helper()
	p, err := fixers.Fix(t.Context(), fstest.MapFS{name: {Data: []byte(content)}}, []string{report}, plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(p.Findings) != 1 || len(p.Findings[0].Grants) > 0 || len(p.Changes) != 1 {
		t.Fatalf("want one finding with one change and no grant for\n%s\ngot %+v", report, p.Findings)
	}
	return p.Changes[0].After
}

// Both halves need a category that holds no other CRD, so they run one after the other.
func TestTheCategoryAll(t *testing.T) {
	admin := apiserver.Shared(t)
	admin.Must(t, labellerSetup, "apply", "-f", "-")
	labeller := admin.As("system:serviceaccount:labelled:labeller")
	labeller.Eventually(t, "", "get", "all", "-n", "labelled")
	arguments := func(line string) []string { return strings.Fields(line)[1:] }
	// refusal waits for discovery to show a new CRD, and returns what a log would hold.
	refusal := func(t *testing.T, line string) string {
		t.Helper()
		for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
			if _, err := labeller.Kubectl("", arguments(line)...); err != nil {
				return "+ " + line + "\n" + err.Error()
			}
		}
		t.Fatalf("%s was never refused", line)
		return ""
	}

	t.Run("the repository's own CRD leaves it", func(t *testing.T) {
		const command = "kubectl get all -n labelled"
		crd := crdInAll("Basket", "own.example.com")
		admin.Must(t, crd, "apply", "-f", "-")
		admin.Must(t, fixOneFile(t, "deploy/crd.yaml", crd, refusal(t, command)), "apply", "-f", "-")
		labeller.Eventually(t, "", arguments(command)...)
	})

	t.Run("a script names its kinds", func(t *testing.T) {
		const script = "kubectl label all -l app=shop -n labelled --overwrite tier=web"
		crd := crdInAll("Gadget", "foreign.example.org")
		admin.Must(t, crd, "apply", "-f", "-")
		t.Cleanup(func() { admin.Must(t, crd, "delete", "-f", "-") })
		fixed := fixOneFile(t, "tag.sh", script, refusal(t, script))
		admin.Must(t, "", "label", "services", "--all", "-n", "labelled", "tier-")
		labeller.Must(t, "", arguments(fixed)...)
		if got := admin.Must(t, "", "get", "services", "-n", "labelled", "-l", "tier=web", "-o", "name"); got != "service/shop\n" {
			t.Errorf("the fixed script labelled %q, want only the Service that its selector names", got)
		}
	})
}
