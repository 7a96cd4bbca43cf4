package fixers_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

// The files of the demo's operator.
const (
	demoCode  = "internal/controller/website_controller.go"
	demoRole  = "config/rbac/role.yaml"
	demoChart = "charts/website-operator/templates/rbac.yaml"
	demoCSV   = "bundle/manifests/website-operator.clusterserviceversion.yaml"
)

type state fstest.MapFS

func demoState(t *testing.T) state {
	t.Helper()
	files, demo := state{}, os.DirFS("../testdata/demo/operator")
	err := fs.WalkDir(demo, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = &fstest.MapFile{}
			files[name].Data, err = fs.ReadFile(demo, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func (s state) with(name, content string) state {
	next := maps.Clone(s)
	next[name] = &fstest.MapFile{Data: []byte(content)}
	return next
}

func (s state) replacing(name, old, replacement string) state {
	if !strings.Contains(string(s[name].Data), old) {
		panic(name + " lacks " + old)
	}
	return s.with(name, strings.Replace(string(s[name].Data), old, replacement, 1))
}

// withRule adds a rule on a core resource to the files.
func (s state) withRule(resource, verbs string, names ...string) state {
	for _, name := range names {
		content := string(s[name].Data)
		_, rest, _ := strings.Cut(content, "rules:\n")
		indent, _, _ := strings.Cut(rest, "-")
		s = s.replacing(name, "rules:\n", fmt.Sprintf("rules:\n%s- {apiGroups: [''], resources: [%s], verbs: [%s]}\n", indent, resource, verbs))
	}
	return s
}

func (s state) moving(from, to string) state {
	next := state{}
	for name, file := range s {
		next[strings.Replace(name, from, to, 1)] = file
	}
	return next
}

func review(t *testing.T, base, head state) *plan.Review {
	t.Helper()
	r, err := fixers.Review(t.Context(), fstest.MapFS(base), fstest.MapFS(head), plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAReviewListsWhatAccountsGainAndLose(t *testing.T) {
	t.Parallel()
	base := demoState(t)
	const binding = "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: more}\n" +
		"roleRef: {kind: ClusterRole, name: edit}\nsubjects: [{kind: ServiceAccount, name: controller-manager, namespace: system}]\n"
	const optional = "rules:\n{{- if .Values.vault }}\n  - {apiGroups: [''], resources: [secrets], verbs: [get]}\n{{- end }}\n"
	for name, c := range map[string]struct {
		base, head state
		want       []string
	}{
		"nothing": {base, base.with("README.md", "Hello."), nil},
		"copies that agree": {base, base.withRule("pods", "list, get", demoRole, demoChart, demoCSV),
			[]string{"gains [get list] pods cluster in 3"}},
		"sensitive first": {base, base.withRule("configmaps", "get", demoChart).withRule("secrets", "get", demoChart).withRule("services", "'*'", demoChart),
			[]string{"wildcard [*] services cluster in 1", "sensitive [get] secrets cluster in 1", "gains [get] configmaps cluster in 1"}},
		"a loss":          {base.withRule("secrets", "get", demoChart), base, []string{"loses [get] secrets cluster in 1"}},
		"a moved chart":   {base, base.moving("charts/", "helm/"), nil},
		"moved, and more": {base, base.withRule("pods", "get", demoChart).moving("charts/", "helm/"), []string{"gains [get] pods cluster in 1"}},
		"behind a value":  {base, base.replacing(demoChart, "rules:\n", optional), []string{"sensitive [get] secrets optional in 1"}},
		"a foreign role": {base, base.with("config/rbac/role_binding.yaml", string(base["config/rbac/role_binding.yaml"].Data)+binding),
			[]string{"sensitive [] edit cluster in 1"}},
	} {
		var got []string
		for _, d := range review(t, c.base, c.head).Permissions {
			kind := []string{"loses", "wildcard", "sensitive", "gains"}[slices.Index([]bool{d.Lost, d.Wildcard, d.Sensitive, true}, true)]
			got = append(got, fmt.Sprintf("%s %v %s %s in %d", kind, d.Verbs, d.Resource+d.Role, d.Scope, len(d.Installs)))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAReviewShowsOnlyTheFindingsThatAChangeBrings(t *testing.T) {
	t.Parallel()
	clean := demoState(t)
	withMarker := func(s state, resource string) state {
		return s.replacing(demoCode, "// +kubebuilder", `// +kubebuilder:rbac:groups="",resources=`+resource+",verbs=get\n// +kubebuilder")
	}
	drifted, secretive := withMarker(clean, "pods"), withMarker(clean, "secrets")
	for name, c := range map[string]struct {
		base, head state
		want       string
	}{
		"a new one":              {clean, drifted, "pods"},
		"an old one":             {drifted, drifted.replacing(demoCode, "package", "// Moved down.\npackage"), ""},
		"a cured one":            {drifted, clean, ""},
		"more of an old one":     {drifted, withMarker(drifted, "services"), "services"},
		"an old declined one":    {secretive, secretive.with("README.md", "Hello."), ""},
		"more of a declined one": {secretive, withMarker(secretive, "pods/exec"), "pods/exec"},
	} {
		p := review(t, c.base, c.head).Plan
		if got := scenario.Describe(p); !strings.Contains(got, c.want) || (c.want == "") != (len(p.Findings) == 0) {
			t.Errorf("%s: want %q, got\n%s", name, c.want, got)
		}
	}
}

func TestOneReviewMendsWhatIsGeneratedFromAGeneratedRole(t *testing.T) {
	t.Parallel()
	base := demoState(t)
	head := base.replacing(demoCode, "// +kubebuilder", "// +kubebuilder:rbac:groups=\"\",resources=pods,verbs=get\n// +kubebuilder")
	for _, change := range review(t, base, head).Plan.Changes {
		head = head.with(change.Path, change.After)
	}
	if !strings.Contains(string(head[demoCSV].Data), "- pods") {
		t.Errorf("the bundle lacks the rule:\n%s", head[demoCSV].Data)
	}
	if again := review(t, base, head).Plan; len(again.Findings) > 0 {
		t.Errorf("a second run finds\n%s", scenario.Describe(again))
	}
}

func auditDrift(t *testing.T, files state, policy plan.Policy) *plan.Plan {
	t.Helper()
	p, err := fixers.Audit(t.Context(), fstest.MapFS(files), []string{"drift"}, plan.Options{Policy: policy})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func driftedDemo(t *testing.T) state {
	t.Helper()
	return demoState(t).replacing(demoRole, "  - watch\n", "")
}

func TestAFindingIsSuppressedByItsCauseOrByAComment(t *testing.T) {
	t.Parallel()
	files := driftedDemo(t)
	found := auditDrift(t, files, plan.Policy{}).Findings[0]
	at := found.Locations()[0]
	commented := func(edit func(line string) string) state {
		lines := strings.Split(string(files[at.Path].Data), "\n")
		lines[at.Line-1] = edit(lines[at.Line-1])
		return files.with(at.Path, strings.Join(lines, "\n"))
	}
	for name, c := range map[string]struct {
		files  state
		policy plan.Policy
		reason string
	}{
		"settings":      {files, plan.Policy{Suppress: []plan.Suppression{{Cause: found.Cause, Reason: "on purpose"}}}, "on purpose"},
		"another cause": {files, plan.Policy{Suppress: []plan.Suppression{{Cause: "rbac", Reason: "on purpose"}}}, ""},
		"on the line":   {commented(func(line string) string { return line + " # fixperms:ignore on purpose\r" }), plan.Policy{}, "on purpose"},
		"above":         {commented(func(line string) string { return "  # fixperms:ignore on purpose\n" + line }), plan.Policy{}, "on purpose"},
		"no reason":     {commented(func(line string) string { return line + " # fixperms:ignore " }), plan.Policy{}, ""},
		"far above":     {files.with(at.Path, "# fixperms:ignore on purpose\n"+string(files[at.Path].Data)), plan.Policy{}, ""},
	} {
		p := auditDrift(t, c.files, c.policy)
		shown := slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Cause == found.Cause })
		noted := slices.ContainsFunc(p.Suppressed, func(s plan.Suppression) bool { return s.Cause == found.Cause && s.Reason == c.reason })
		if want := c.reason != ""; shown == want || noted != want || want && strings.Contains(p.Diff(), at.Path) {
			t.Errorf("%s: suppressed %+v, and got\n%s", name, p.Suppressed, scenario.Describe(p))
		}
	}
}
