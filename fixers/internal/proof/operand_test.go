//go:build integration

package proof

import (
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/apiserver"
)

// printPod does what the StatefulSet's controller would, since the profile is enforced on pods alone.
const printPod = `
import ("encoding/json"; "fmt")

func main() {
	spec, _ := json.Marshal(Workload("orders", true).Spec.Template.Spec)
	fmt.Printf(` + "`" + `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "orders-cache-0"}, "spec": %s}` + "`" + `, spec)
}`

func TestPodThatGoBuilds(t *testing.T) {
	const namespace = "restricted-operands"
	admin := apiserver.Shared(t)
	admin.Must(t, "", "create", "namespace", namespace)
	admin.Must(t, "", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	for _, name := range []string{"go-helpers-and-appends", "go-apply-configuration"} {
		t.Run(name, func(t *testing.T) {
			create := func(source []byte) error {
				_, err := admin.Kubectl(printedBy(t, source, printPod), "create", "--namespace", namespace, "--warnings-as-errors", "--filename=-")
				return err
			}
			s := readScenario(t, "podsecurity/"+name)
			refusal := create(s.Files["cache.go"].Data)
			if refusal == nil || !strings.Contains(refusal.Error(), `violates PodSecurity "restricted:latest"`) {
				t.Fatalf("got %v, want the server's refusal", refusal)
			}
			if err := create(cure(t, s, refusal.Error())["cache.go"].Data); err != nil {
				t.Fatalf("the fixed pod is refused: %v", err)
			}
			admin.Must(t, "", "delete", "pod", "orders-cache-0", "--namespace", namespace)
		})
	}
}
