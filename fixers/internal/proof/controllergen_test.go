//go:build integration

package proof

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	newGenerator, oldGenerator = "v0.21.0", "v0.15.0"
	roleFile, markerFile       = "config/rbac/role.yaml", "internal/controller/widget.go"
)

// controllerGen builds the real generator into .tools, once.
func controllerGen(t *testing.T, version string) string {
	t.Helper()
	program, err := filepath.Abs("../../../.tools/controller-gen-" + version)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(program); err == nil {
		return program
	}
	const command = "sigs.k8s.io/controller-tools/cmd/controller-gen"
	module := t.TempDir()
	for _, args := range [][]string{
		{"mod", "init", "tools"},
		{"get", command + "@" + version, "golang.org/x/tools@v0.53.0"}, // the one that old versions name no longer compiles
		{"build", "-o", program, command},
	} {
		runIn(t, module, "go", args...)
	}
	return program
}

func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// regenerated returns the repository after `make manifests`.
func regenerated(t *testing.T, version string, files fstest.MapFS) fstest.MapFS {
	t.Helper()
	dir := onDisk(t, files)
	runIn(t, dir, controllerGen(t, version), "rbac:roleName=manager-role", "paths=./...")
	role, err := os.ReadFile(filepath.Join(dir, roleFile))
	if err != nil {
		t.Fatal(err)
	}
	files = maps.Clone(files)
	files[roleFile] = &fstest.MapFile{Data: role}
	return files
}

func generatedThen(next layout) layout {
	return func(t *testing.T, files fstest.MapFS) string { return next(t, regenerated(t, newGenerator, files)) }
}

func requireNoDiffAfterRegenerating(t *testing.T, version string, fixed fstest.MapFS) {
	t.Helper()
	if ours, theirs := string(fixed[roleFile].Data), string(regenerated(t, version, fixed)[roleFile].Data); ours != theirs {
		t.Errorf("from\n%s\nfixperms wrote\n%s\ncontroller-gen %s writes\n%s", fixed[markerFile].Data, ours, version, theirs)
	}
}

func TestControllerGenWritesTheSameBytes(t *testing.T) {
	for name, version := range map[string]string{"markers": newGenerator, "markers-old-generator": oldGenerator} {
		s := readScenario(t, "rbac/"+name)
		requireNoDiffAfterRegenerating(t, version, cure(t, s, s.Report))
	}
}

func TestControllerGenAgreesOnRandomMarkers(t *testing.T) {
	for _, version := range []string{newGenerator, oldGenerator} {
		for seed := range uint64(25) {
			r := rand.New(rand.NewPCG(seed, 0))
			pick := func(from ...string) string { return from[r.IntN(len(from))] }
			var source strings.Builder
			source.WriteString("package controller\n\n// +kubebuilder:rbac:groups=example.com,resources=widgets,verbs=get\n")
			for range 2 + r.IntN(8) {
				fmt.Fprintf(&source, "%s+kubebuilder:rbac:groups=%s,resources=%s,verbs=%s%s\n", pick("//", "// "),
					pick("core", `""`, "apps", `"batch"`, "apps;batch"), pick("pods", "jobs", "pods;services", "{jobs,pods/log}", "events"),
					pick("get", "get;list", "{create,patch}", "update;get", "patch"), pick("", "", "", ",resourceNames=a;b", ",namespace=system"))
			}
			source.WriteString(pick("", "// +kubebuilder:rbac:groups=policy,resources=*,verbs=*;get\n", "// +kubebuilder:rbac:urls=/metrics,verbs=get\n"))
			s := readScenario(t, "rbac/markers-uncommitted")
			s.Files[markerFile] = &fstest.MapFile{Data: []byte(source.String())}
			s.Files["Makefile"].Data = []byte(strings.Replace(string(s.Files["Makefile"].Data), newGenerator, version, 1))
			s.Files = regenerated(t, version, s.Files)
			refusal := fmt.Sprintf(`User %q cannot %s resource %q in API group %q at the cluster scope`,
				account("widget-controller-manager"), pick("watch", "delete"), pick("pods", "jobs", "services"), pick("", "batch"))
			requireNoDiffAfterRegenerating(t, version, cure(t, s, refusal))
		}
	}
}
