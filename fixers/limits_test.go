package fixers_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

// beside plans the fix of a chart and of plain manifests, with more files in the repository.
func beside(t *testing.T, extra map[string]string) *plan.Plan {
	t.Helper()
	s := scenario.Read(t, scenarios+"rbac/helm-values.txtar")
	s.Report = strings.ReplaceAll(s.Report, "prod-", "")
	s.Files["deploy/rbac.yaml"] = scenario.Read(t, scenarios+"rbac/shared-rule.txtar").Files["rbac.yaml"]
	for name, content := range extra {
		s.Files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	began := time.Now()
	p := planFor(t, s, s.Files)
	if took := time.Since(began); took > 30*time.Second {
		t.Errorf("the run took %v", took)
	}
	if !slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Path == "deploy/rbac.yaml" }) {
		t.Errorf("the other install was not fixed:\n%s", scenario.Describe(p))
	}
	return p
}

func requireSkipped(t *testing.T, p *plan.Plan, path, why string) {
	t.Helper()
	if !slices.ContainsFunc(p.Skipped, func(s plan.Skipped) bool { return s.Path == path && strings.Contains(s.Why, why) }) {
		t.Errorf("%s is not skipped for %q: %+v", path, why, p.Skipped)
	}
}

func aliasBomb() string {
	var bomb strings.Builder
	bomb.WriteString("kind: ClusterRole\nmetadata: {name: bomb}\nl0: &l0 {verbs: [get]}\n")
	for level := 1; level < 40; level++ {
		aliases := strings.Repeat(fmt.Sprintf("*l%d, ", level-1), 9)
		fmt.Fprintf(&bomb, "l%d: &l%d {<<: [%s], x: [%s]}\n", level, level, aliases, aliases)
	}
	return bomb.String() + "rules: [*l39, *l39]\n"
}

func TestHostileYAMLDoesNotStopTheRest(t *testing.T) {
	t.Parallel()
	p := beside(t, map[string]string{
		"deploy/bomb.yaml":  aliasBomb(),
		"deploy/cycle.yaml": "kind: Role\nmetadata: &m {<<: *m}\nrules: &c [*c]\n",
		"deploy/deep.yaml":  "kind: Role\nrules: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		"deploy/wide.yaml":  "\xff\xfek\x00i\x00",
		"deploy/huge.yaml":  strings.Repeat("# padding\n", 3_400_000),
	})
	requireSkipped(t, p, "deploy/deep.yaml", "limit of 200")
	requireSkipped(t, p, "deploy/wide.yaml", "UTF-16")
	requireSkipped(t, p, "deploy/huge.yaml", "limit of 32 MiB")
}

func TestRunawayRendersAreStopped(t *testing.T) {
	t.Parallel()
	const chart, binding = "charts/widget-operator", "kind: RoleBinding\nmetadata: {name: a}\n"
	for name, c := range map[string]struct {
		files     map[string]string
		path, why string
	}{
		"loops": {
			map[string]string{chart + "/templates/x.yaml": "{{ range until 99999 }}{{ range until 99999 }}{{ range until 99 }}{{ end }}{{ end }}{{ end }}"},
			chart, "time limit",
		},
		"allocates": {
			map[string]string{chart + "/templates/x.yaml": `{{ $s := "x" }}{{ range until 99 }}{{ $s = print $s $s }}{{ end }}`}, chart, "limit of",
		},
		"expands aliases": {
			map[string]string{"k/kustomization.yaml": "resources: [a.yaml]\n", "k/a.yaml": "apiVersion: v1\n" + binding + "x: &c [*c]\n"}, "k", "limit of",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireSkipped(t, beside(t, c.files), c.path, c.why)
		})
	}
}

func TestNothingIsFetched(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	files := map[string]string{"charts/widget-operator/values.schema.json": `{"$ref": "` + server.URL + `/schema.json"}`}
	for folder, reference := range map[string]string{
		"file": "resources: [a.yaml, %s/b.yaml]", "git": "resources: [a.yaml, '%s/org/repo.git//base?ref=main']",
		"patch": "resources: [a.yaml]\npatches: [{path: '%s/p.yaml'}]", "plugin": "resources: [a.yaml]\ntransformers: ['%s/org/repo.git//t']",
		"schema": "resources: [a.yaml]\nopenapi: {path: '%s/s.json'}",
	} {
		files[folder+"/kustomization.yaml"] = fmt.Sprintf(reference, server.URL)
		files[folder+"/a.yaml"] = "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: a}\n"
	}
	if p := beside(t, files); len(p.Changes) != 2 || requests.Load() != 0 {
		t.Errorf("%d requests, and\n%s", requests.Load(), scenario.Describe(p))
	}
}

func TestLinksAreFollowedOnlyInsideTheRepository(t *testing.T) {
	t.Parallel()
	s := scenario.Read(t, scenarios+"rbac/helm-values.txtar")
	outer := t.TempDir()
	repo := filepath.Join(outer, "repo")
	const values = "charts/widget-operator/values.yaml"
	s.Files["shared/values.yaml"] = s.Files[values]
	delete(s.Files, values)
	if err := errors.Join(
		os.CopyFS(repo, s.Files),
		os.WriteFile(filepath.Join(outer, "secret.yaml"), []byte("{{ fail }"), 0o600),
		os.Symlink("../../shared/values.yaml", filepath.Join(repo, values)),
		os.Symlink("../../../../secret.yaml", filepath.Join(repo, "charts/widget-operator/templates/out.yaml")),
		os.Symlink("loop", filepath.Join(repo, "charts/widget-operator/loop")),
	); err != nil {
		t.Fatal(err)
	}
	p, err := fixers.Fix(t.Context(), os.DirFS(repo), []string{s.Report}, plan.Options{})
	if err != nil || !p.Whole() || len(p.Changes) != 1 || p.Changes[0].Path != "shared/values.yaml" {
		t.Fatalf("got %+v, %v", p, err)
	}
	requireSkipped(t, p, "charts/widget-operator/templates/out.yaml", "leads out")
}

func TestBadArgumentsAndTooManyFailuresAreRefused(t *testing.T) {
	t.Parallel()
	var flood strings.Builder
	for i := range 101 {
		fmt.Fprintf(&flood, `User "system:serviceaccount:a:b" cannot get resource "r%d" in API group "" at the cluster scope`+"\n", i)
	}
	fix := func(report string, hints plan.Hints) error {
		_, err := fixers.Fix(t.Context(), fstest.MapFS{}, []string{report}, plan.Options{Hints: hints})
		return err
	}
	_, unknownAudit := fixers.Audit(t.Context(), fstest.MapFS{}, []string{"drfit"}, plan.Options{})
	for _, c := range []struct{ got, want error }{
		{fix(flood.String(), plan.Hints{}), fixers.ErrLimit},
		{fix("", plan.Hints{Install: "../elsewhere"}), fixers.ErrUsage},
		{fix("", plan.Hints{Path: "tmp"}), fixers.ErrUsage},
		{unknownAudit, fixers.ErrUsage},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}
