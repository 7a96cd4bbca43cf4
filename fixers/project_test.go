package fixers_test

import (
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

func fixDemo(t *testing.T, more map[string]string, opts plan.Options) *plan.Plan {
	t.Helper()
	const report = `nodes is forbidden: User "system:serviceaccount:website-operator-system:website-operator-controller-manager" ` +
		`cannot list resource "nodes" in API group "" at the cluster scope`
	files := demoState(t)
	for name, content := range more {
		files = files.with(name, content)
	}
	p, err := fixers.Fix(t.Context(), fstest.MapFS(files), []string{report}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func splitAtRules(template string) (above, rules, below string) {
	above, rest, _ := strings.Cut(template, "rules:\n")
	rules, below, _ = strings.Cut(rest, "---\n")
	return above + "rules:\n", rules, "---\n" + below
}

func TestACopyThatYqHasIndentedChangesAsItsSourceDoes(t *testing.T) {
	t.Parallel()
	indent := strings.NewReplacer("\n- ", "\n  - ", "\n  - ", "\n      - ", "\n  ", "\n    ")
	rulesOf := func(role string) string {
		return indent.Replace(role[strings.Index(role, "\nrules:\n")+len("\nrules:"):])[1:]
	}
	above, _, below := splitAtRules(string(demoState(t)[demoChart].Data))
	p := fixDemo(t, map[string]string{demoChart: above + rulesOf(string(demoState(t)[demoRole].Data)) + below}, plan.Options{})
	after := map[string]string{}
	for _, change := range p.Changes {
		after[change.Path] = change.After
	}
	if want := above + rulesOf(after[demoRole]) + below; after[demoChart] != want {
		t.Errorf("got\n%s\nwant\n%s", after[demoChart], want)
	}
}

func TestACopyThatATestMayCompareIsMergedAsItsSourceIs(t *testing.T) {
	t.Parallel()
	const report = `pages.web.example.com is forbidden: User "system:serviceaccount:website-operator-system:website-operator-controller-manager" ` +
		`cannot list resource "pages" in API group "web.example.com" at the cluster scope`
	const websites = "  - apiGroups: [\"web.example.com\"]\n    resources: [\"websites\"]\n    verbs: [\"get\", \"list\", \"watch\"]\n"
	tested := demoState(t).with("chart_test.go", `read("`+demoRole+`")`)
	for name, c := range map[string]struct {
		files state
		want  string
	}{
		"a test":      {tested, `["pages", "websites"]`},
		"no test":     {demoState(t), `["pages"]`},
		"a condition": {tested.replacing(demoChart, websites, "  {{- if not .Values.off }}\n"+websites+"  {{- end }}\n"), `["pages"]`},
	} {
		p, err := fixers.Fix(t.Context(), fstest.MapFS(c.files), []string{report}, plan.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if diff := p.Diff(); !p.Whole() || !strings.Contains(diff, "+    resources: "+c.want) || strings.Contains(diff, `-    resources: ["websites"]`) != (name == "a test") {
			t.Errorf("%s: want %s in\n%s", name, c.want, diff)
		}
	}
}

func TestAFixFollowsTheProjectsOwnRules(t *testing.T) {
	t.Parallel()
	type files = map[string]string
	const (
		chart    = "charts/website-operator/"
		changie  = "changesDir: changes\nunreleasedDir: next\nkinds: [{label: Added}, {label: 🪲 Fixed, key: fixed}]\n"
		rendered = "# Source: website-operator/templates/rbac.yaml\n"
		bumped   = `Raises the chart's version`
	)
	above, rules, below := splitAtRules(string(demoState(t)[demoChart].Data))
	issue := plan.Options{Issue: 7}
	own := plan.Options{Issue: 7, Policy: plan.Policy{Changelog: plan.Changelog{Path: "news/{issue}.fix", Text: "{title} (#{issue})"}}}
	raisedAlready := plan.Options{Base: fstest.MapFS{chart + "Chart.yaml": {Data: []byte("version: 0.0.1")}}}
	for name, c := range map[string]struct {
		files       files
		opts        plan.Options
		want, never string
	}{
		"no rules": {nil, issue, "fixed", "changelog|enew"},

		"chloggen":            {files{".chloggen/TEMPLATE.yaml": ""}, issue, `b/.chloggen/fixperms-\w+.yaml\n.*\n\+change_type: bug_fix\n\+component: rbac\n\+issues:\n\+- 7\n\+note: Grant`, ""},
		"chloggen's list":     {files{".chloggen/config.yaml": "components: [collector, operator]"}, issue, `component: operator`, ""},
		"chloggen, no fit":    {files{".chloggen/config.yaml": "components: [a, b]"}, issue, "It needs a component", "/dev/null"},
		"chloggen, no issue":  {files{".chloggen/TEMPLATE.yaml": ""}, plan.Options{}, "It needs the number of an issue", "/dev/null"},
		"changie":             {files{".changie.yaml": changie + "custom: [{key: Issue}]"}, issue, `(?s)b/changes/next/fixperms-.*Issue: "7"\n\+kind: fixed`, ""},
		"changie asks more":   {files{".changie.yaml": changie + "custom: [{key: Author}]"}, issue, "a value for `Author`", "/dev/null"},
		"changie leads out":   {files{".changie.yaml": "changesDir: ../out"}, issue, "fixed", "/dev/null"},
		"another scheme":      {nil, own, `b/news/7.fix\n.*\n\+Grant .* \(#7\)\n`, ""},
		"a fragment is there": {files{"news/7.fix": "Mine.\n"}, own, "covers this change too", "b/news"},
		"no fragments":        {files{".changie.yaml": changie}, plan.Options{Policy: plan.Policy{Changelog: plan.Changelog{Off: true}}}, "fixed", "changelog"},
		"a guide's demand":    {files{"CONTRIBUTING.md": "Describe it in the chart's CHANGELOG.md.", chart + "CHANGELOG.md": ""}, issue, "Add an entry to `" + chart + "CHANGELOG.md`", ""},
		"a guide's waiver":    {files{"CONTRIBUTING.md": "Do not edit the CHANGELOG.", "CHANGELOG.md": ""}, issue, "fixed", "CHANGELOG"},

		"snapshots": {files{chart + "tests/__snapshot__/a.snap": "  kind: ClusterRole\n", chart + "tests/__snapshot__/b.snap": "  kind: Service\n",
			"Makefile": "test:\n\thelm unittest charts/*\nsnap:\n\thelm unittest -u charts/*\n"}, issue, "Run `make snap` to renew the chart's snapshots: `[^`]*a.snap`", `b\.snap`},
		"a named template": {files{chart + "tests/__snapshot__/a.snap": "  kind: ClusterRole\n", chart + "templates/_rules.tpl": `{{ define "rules" }}` + "\n" + rules + "{{ end }}\n",
			demoChart: above + `{{ include "rules" . }}` + "\n" + below}, issue, "renew the chart's snapshots: `[^`]*a.snap`", ""},
		"the whole chart's": {files{chart + "ci/__snapshots__/a.snap": "", "Makefile": "same:\n\thelm chartsnap -c $(CHART)\nsnap:\n\thelm chartsnap -c $(CHART) -u\n"}, issue,
			"Run `make snap` to renew the snapshots of the whole chart: `" + chart + "ci/__snapshots__`", ""},
		"tests of the role": {files{"a_test.go": `read("../config/rbac/role.yaml")`, "b_test.go": `filepath.Join("rbac", "role.yaml")`, "c_test.go": `read("my/role.yaml")`}, issue,
			"may expect its old content: `a_test.go` and `b_test.go`\\.", ""},
		"golden files": {files{"test/want/all.yaml": rendered, "Makefile": "renew:\n\tgo test ./test -args -update\n"}, issue, "Run `make renew` to renew the golden files", ""},
		"examples": {files{"examples/all.yaml": rendered, "old/v1.0.0/all.yaml": rendered, "Makefile": "check-examples:\ngenerate-examples:\n"}, issue,
			"Run `make generate-examples` to renew the rendered examples: `examples/all.yaml`\\.", ""},
		"helm-docs": {files{"ct.yaml": "{}", chart + "Chart.yaml": "apiVersion: v2\nname: website-operator\nversion: 1.0.0\n", chart + "README.md": "1.0.0, by helm-docs",
			"Makefile": "tools:\n\tgo install x/helm-docs\nreadme: tools\n\t$(HELM_DOCS) -c charts\n"}, issue, "Run `make readme` to renew what helm-docs wrote", ""},

		"a version to raise": {files{"ct.yaml": "{}", "hack/app.sh": "sed -i 's/^appVersion:.*/appVersion: 2/' " + chart + "Chart.yaml"}, issue, bumped, ""},
		"another chart's":    {files{"ct.yaml": "{}", "hack/a.sh": "yq -i '.version = 2' charts/other/Chart.yaml"}, issue, bumped, ""},
		"a script sets it":   {files{"ct.yaml": "{}", "hack/a.sh": `sed -i "s/^version:.*/version: $V/" ` + chart + "Chart.yaml"}, issue, "left to `hack/a.sh`", bumped},
		"a workflow sets it": {files{"ct.yaml": "{}", ".github/workflows/r.yml": "run: helm package " + chart + " --version $TAG"}, issue, "left to `.github", bumped},
		"release-please":     {files{"ct.yaml": "{}", "release-please-config.json": `{"packages": {"charts/website-operator": {}}}`}, issue, "left to `release-please", bumped},
		"raised already":     {files{"ct.yaml": "{}"}, raisedAlready, "fixed", bumped},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := scenario.Describe(fixDemo(t, c.files, c.opts))
			if !regexp.MustCompile(c.want).MatchString(got) || c.never != "" && regexp.MustCompile(c.never).MatchString(got) {
				t.Errorf("want %q and never %q in\n%s", c.want, c.never, got)
			}
		})
	}
}

func TestAPlanSaysWhetherTheProjectAsksForASignOff(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"DCO":                      "",
		".github/CONTRIBUTING.md":  "Each commit needs a Signed-off-by line.",
		".github/workflows/pr.yml": "steps:\n  - uses: acme/dco@v1\n",
		"CONTRIBUTING.md":          "Never hardcode a name.",
	} {
		p := fixDemo(t, map[string]string{name: content}, plan.Options{})
		if p.SignOff != (name != "CONTRIBUTING.md") || len(p.Charts) != 1 || p.Charts[0] != "website-operator" {
			t.Errorf("with %s: sign-off is %t, and the charts are %q", name, p.SignOff, p.Charts)
		}
	}
}
