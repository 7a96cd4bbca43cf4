//go:build integration

package proof

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/apiserver"
	"github.com/fixperms/fixperms/fixers/plan"
)

const unrestrictedDeployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      initContainers:
      - name: wait
        image: busybox:1
      containers:
      - name: shop
        image: example.com/shop:1
        securityContext:
          readOnlyRootFilesystem: true
      - name: proxy
        image: example.com/proxy:1
`

func TestPodSecurity(t *testing.T) {
	const namespace = "--namespace=restricted-pods"
	admin := apiserver.Shared(t)
	admin.Must(t, "", "create", "namespace", "restricted-pods")
	admin.Must(t, "", "label", "namespace", "restricted-pods", "pod-security.kubernetes.io/enforce=restricted")
	// The profile is enforced on pods alone, so this does what the ReplicaSet controller would.
	deploy := func(manifest string) error {
		spec := admin.Must(t, manifest, "apply", namespace, "--validate=strict", "--filename=-", "--output=jsonpath={.spec.template.spec}")
		pod := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "shop-6b7c9d8f5-"}, "spec": %s}`, spec)
		_, err := admin.Kubectl(pod, "create", namespace, "--warnings-as-errors", "--filename=-")
		return err
	}
	planFor := func(manifest string, refusal error) *plan.Plan {
		t.Helper()
		if refusal == nil || !strings.Contains(refusal.Error(), `violates PodSecurity "restricted:latest"`) {
			t.Fatalf("got %v, want the server's refusal", refusal)
		}
		p, err := fixers.Fix(t.Context(), fstest.MapFS{"deploy/shop.yaml": {Data: []byte(manifest)}}, []string{refusal.Error()}, plan.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}

	p := planFor(unrestrictedDeployment, deploy(unrestrictedDeployment))
	if !p.Whole() || len(p.Changes) != 1 {
		t.Fatalf("the fix is not whole: %+v", p.Findings)
	}
	if err := deploy(p.Changes[0].After); err != nil {
		t.Errorf("the fixed pod is refused: %v", err)
	}

	onHost := unrestrictedDeployment + "      hostNetwork: true\n"
	if p := planFor(onHost, deploy(onHost)); len(p.Changes) > 0 || p.Findings[0].Reason != plan.Unsafe {
		t.Errorf("a pod on the host's network must be declined: %+v", p.Findings)
	}
}
