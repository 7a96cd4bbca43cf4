package markers_test

import (
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

func TestTheFileThatAGeneratorWrites(t *testing.T) {
	const usual, call = "config/rbac/role.yaml", "manifests:\n\tcontroller-gen "
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"no call":           {nil, usual},
		"a call for CRDs":   {map[string]string{"Makefile": "manifests:\n\t$(CONTROLLER_GEN) crd webhook paths=./...\n"}, ""},
		"a computed folder": {map[string]string{"Makefile": call + "rbac:roleName=shop output:rbac:dir=$(or $(OUT),config)/rbac\n"}, usual},
		"another makefile's variable, and a name in two quotes": {map[string]string{
			"make/common.mk":   "TEMPLATES = chart/templates\n",
			"make/generate.mk": call + `rbac:roleName='"{{ .Release.Name }}"' output:rbac:dir=$(TEMPLATES)`,
		}, "chart/templates/role.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			files := fstest.MapFS{
				"main.go": {Data: []byte("package main\n\n// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get\n")},
				usual:     {Data: []byte("kind: ClusterRole\nmetadata: {name: shop}\n")},
			}
			for file, content := range c.files {
				files[file] = &fstest.MapFile{Data: []byte(content)}
			}
			listed, err := tree.Open(t.Context(), files)
			if err != nil {
				t.Fatal(err)
			}
			if got := markers.Generators(listed); len(got) != 1 || got[0].Output != c.want || len(got[0].Sources) != 1 {
				t.Errorf("got %+v, want the output %q", got, c.want)
			}
		})
	}
}
