//go:build integration

package apiserver

import (
	"fmt"
	"strings"
	"testing"
)

// This tests /deploy. It is here because only packages under /fixers can import the harness.
func TestOurManifestsMeetTheRestrictedProfile(t *testing.T) {
	for _, overlay := range []string{"sqlite", "postgres"} {
		t.Run(overlay, func(t *testing.T) {
			admin := Fresh(t)
			admin.Must(t, "", "apply", "--warnings-as-errors", "--validate=strict", "--kustomize=../../../deploy/"+overlay)

			// The profile is enforced on pods alone, and no controller runs to create them.
			spec := admin.Must(t, "", "get", "--namespace=fixperms", "deployment/fixperms", "--output=jsonpath={.spec.template.spec}")
			create := func(name, spec string) error {
				pod := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": %q}, "spec": %s}`, name, spec)
				_, err := admin.Kubectl(pod, "create", "--namespace=fixperms", "--warnings-as-errors", "--filename=-")
				return err
			}
			if err := create("ours", spec); err != nil {
				t.Error(err)
			}
			weakened := strings.Replace(spec, `"runAsNonRoot":true`, `"runAsNonRoot":false`, 1)
			if err := create("weakened", weakened); err == nil || !strings.Contains(err.Error(), `violates PodSecurity "restricted`) {
				t.Errorf("the profile is not enforced: got %v", err)
			}
		})
	}
}
