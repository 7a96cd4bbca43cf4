package main

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/fixperms/fixperms/fixers/plan"
)

// withProgram holds `get` on services, which it never uses, and lacks `delete` on pods.
var withProgram = tree{
	"deploy/rbac.yaml": install + serviceRule + `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: widget-operator, namespace: widgets}
spec:
  template:
    spec:
      serviceAccountName: widget-operator
      containers: [{name: operator, image: "ko://example.com/widget-operator"}]
`,
	"go.mod": "module example.com/widget-operator\n",
	"main.go": `package main

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	c, _ := client.New(nil, client.Options{})
	c.Delete(nil, &corev1.Pod{})
	c.Create(nil, &unstructured.Unstructured{})
}
`,
}

func TestNeedsInWords(t *testing.T) {
	dir := withProgram.inTempDir(t)
	for format, parts := range map[string][]string{
		"text":     {"Missing:\n  - delete pods: main.go:11, a call of Delete. Lacking in deploy", "may need it):\n  - get services", "2 calls, 1 unresolved.\n  - main.go:12"},
		"markdown": {"| `delete` | `pods` | `main.go:11` | a call of Delete | `deploy", "| `get` | `services` |", "- `main.go:12`"},
	} {
		run := fixperms(t, "", "needs", "--repo", dir, "--format", format)
		for _, part := range parts {
			run.expect(t, 0, part, "")
		}
	}
	withProgram.expectIn(t, dir)
	fixperms(t, "", "needs", "--repo", faulty.inTempDir(t)).expect(t, 0, "No account was found to run a Go program", "")
}

func TestNeedsAsJSON(t *testing.T) {
	run := fixperms(t, "", "needs", "--repo", withProgram.inTempDir(t), "--format=json")
	run.expect(t, 0, `"version": 1,`, "")
	var got plan.Needs
	check(t, json.Unmarshal([]byte(run.stdout), &got))
	want := []plan.AccountNeeds{{
		Account:  "widget-operator",
		Programs: []string{"."},
		Needs: []plan.Need{{
			Permission: plan.Permission{Verb: "delete", Resource: "pods"},
			Place:      plan.Place{Path: "main.go", Line: 11, Note: "a call of Delete"},
			MissingIn:  []string{"deploy/rbac.yaml"},
		}},
		Unused:     []plan.Permission{{Verb: "get", Resource: "services"}},
		Calls:      2,
		Unresolved: []plan.Place{{Path: "main.go", Line: 12, Note: "`create` on a kind that is not known"}},
	}}
	if !reflect.DeepEqual(got.Accounts, want) {
		t.Error(run.stdout)
	}
}

func TestNeedsRefusesOtherFormats(t *testing.T) {
	fixperms(t, "", "needs", "--format=diff").expect(t, exitUsage, "", "use text, markdown or json")
	fixperms(t, "", "needs", "--format=yaml").expect(t, exitUsage, "", "--format")
}

func TestFurtherVerbs(t *testing.T) {
	dir := faulty.inTempDir(t)
	fixperms(t, listDenied, "fix", "--repo", dir, "--write", "--verbs=create,destroy").expect(t, exitUsage, "", `"destroy" is not one of the verbs`)
	faulty.expectIn(t, dir)
	fixperms(t, listDenied, "fix", "--repo", dir, "--verbs=create,delete").expect(t, 0, "+  verbs: [get, list, watch, create, delete]\n", "")
}
