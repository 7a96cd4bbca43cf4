package main

import (
	"strings"
	"testing"
)

// This is the whole product, from webhook to pull request: the shipped binary with the real engine.
func TestDemo(t *testing.T) {
	var out strings.Builder
	if err := (scenario{comment: "/fix-perms"}).run(&out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	t.Log(&out)
	for _, want := range []string{
		"Opened #2", "Fixes #1",
		"+++ b/internal/controller/website_controller.go",
		"+++ b/config/rbac/role.yaml",
		"+++ b/bundle/manifests/website-operator.clusterserviceversion.yaml",
		"+++ b/charts/website-operator/templates/rbac.yaml",
		"concludes neutral", "gains, sensitive", "its annotation at internal/controller/website_controller.go:", "Opened #4", "into certificates",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}
}
