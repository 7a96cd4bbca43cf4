//go:build integration

package proof

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/apiserver"
	"github.com/fixperms/fixperms/fixers/internal/render"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
)

// home is the namespace in which the scenarios' operators run.
const home = "widgets"

// A layout turns a repository into the manifests that its users would apply.
type layout func(*testing.T, fstest.MapFS) string

func readScenario(t *testing.T, name string) *scenario.Scenario {
	t.Helper()
	return scenario.Read(t, "../../../testdata/scenarios/"+name+".txtar")
}

// cure gives the server's own words to fixperms, and returns the repository as fixed.
func cure(t *testing.T, s *scenario.Scenario, refusal string) fstest.MapFS {
	t.Helper()
	p, err := fixers.Fix(t.Context(), s.Files, []string{refusal}, s.Options)
	if err != nil || len(p.Changes) == 0 {
		t.Fatalf("no fix for %q: %v\n%s", refusal, err, scenario.Describe(p))
	}
	return scenario.Apply(s.Files, p)
}

// deploy applies manifests until the test ends, since the scenarios share their names.
func deploy(t *testing.T, admin apiserver.Client, manifests string) {
	t.Helper()
	admin.Must(t, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: "+home+"}}", "apply", "-f", "-")
	admin.Must(t, manifests, "apply", "--namespace", home, "-f", "-")
	t.Cleanup(func() { admin.Must(t, manifests, "delete", "--namespace", home, "--ignore-not-found", "-f", "-") })
}

// awaitRefusal returns the server's words, once a change of roles has come into force.
// Admission may take half a minute to learn of a new CRD.
func awaitRefusal(t *testing.T, client apiserver.Client, words, stdin string, args ...string) string {
	t.Helper()
	var err error
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _, err = client.Kubectl(stdin, args...); err != nil && strings.Contains(err.Error(), words) {
			return err.Error()
		}
	}
	t.Fatalf("kubectl %s: got %v, want a refusal with %q", strings.Join(args, " "), err, words)
	return ""
}

func onDisk(t *testing.T, files fstest.MapFS) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func plainFiles(names ...string) layout {
	return func(_ *testing.T, files fstest.MapFS) string {
		var documents []string
		for _, name := range names {
			documents = append(documents, strings.ReplaceAll(string(files[name].Data), "{{ .Namespace }}", home))
		}
		return strings.Join(documents, "\n---\n")
	}
}

func kustomized(folder string) layout {
	return func(t *testing.T, files fstest.MapFS) string {
		return apiserver.Shared(t).Must(t, "", "kustomize", filepath.Join(onDisk(t, files), folder))
	}
}

func helmRelease(chart, values string) layout {
	return func(t *testing.T, files fstest.MapFS) string {
		request := render.Request{Files: map[string]string{}, Release: "prod", Namespace: home, Values: values}
		for name, file := range files {
			if inChart, ok := strings.CutPrefix(name, chart+"/"); ok {
				request.Files[inChart] = string(file.Data)
			}
		}
		renderer := render.New(t.Context())
		defer renderer.Close()
		result, err := renderer.Render(request)
		if err != nil {
			t.Fatal(err)
		}
		return result.Files["templates/rbac.yaml"]
	}
}

// viaOLM makes roles and bindings of a CSV, as OLM does in OwnNamespace mode.
func viaOLM(name string) layout {
	return func(t *testing.T, files fstest.MapFS) string {
		type entry struct {
			ServiceAccountName string
			Rules              []rbacv1.PolicyRule
		}
		var csv struct {
			Spec struct {
				Install struct {
					Spec struct{ Permissions, ClusterPermissions []entry }
				}
			}
		}
		if err := yaml.Unmarshal(files[name].Data, &csv); err != nil {
			t.Fatal(err)
		}
		var manifests strings.Builder
		for kind, entries := range map[string][]entry{"Role": csv.Spec.Install.Spec.Permissions, "ClusterRole": csv.Spec.Install.Spec.ClusterPermissions} {
			for _, e := range entries {
				rules, _ := json.Marshal(e.Rules)
				const head = "---\napiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: olm}\n"
				fmt.Fprintf(&manifests, head+"kind: %s\nrules: %s\n", kind, rules)
				fmt.Fprintf(&manifests, head+"kind: %[1]sBinding\nroleRef: {kind: %[1]s, name: olm}\nsubjects: [{kind: ServiceAccount, name: %s, namespace: %s}]\n",
					kind, e.ServiceAccountName, home)
			}
		}
		return manifests.String()
	}
}

// printedBy compiles a fixture's Go file with a main function, against this module's dependencies.
func printedBy(t *testing.T, source []byte, main string) string {
	t.Helper()
	dir := onDisk(t, fstest.MapFS{"fixture.go": {Data: source}, "main.go": {Data: []byte("package main\n" + main)}})
	var stderr strings.Builder
	cmd := exec.Command("go", "run", filepath.Join(dir, "fixture.go"), filepath.Join(dir, "main.go"))
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return string(out)
}
