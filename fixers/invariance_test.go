package fixers_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A product is an operator and an agent, each in several copies whose layouts and names differ.
type product struct {
	name, folder string
	layouts      []string
	wide         bool
	resources    []string
	// extraIn is the layout whose copy holds one unrelated rule more.
	extraIn string
}

func randomProduct(r *rand.Rand) product {
	p := product{name: "widget", wide: r.IntN(3) > 0, layouts: []string{"plain", "kustomize", "csv", "chart"}}
	r.Shuffle(len(p.layouts), func(i, j int) { p.layouts[i], p.layouts[j] = p.layouts[j], p.layouts[i] })
	p.layouts = p.layouts[:2+r.IntN(2)]
	for range r.IntN(5) {
		p.resources = append(p.resources, pick(r, []string{"pods", "services", "configmaps", "endpoints"}))
	}
	return p
}

func (p product) rules(layout, part string) string {
	rules := []string{fmt.Sprintf("{apiGroups: [%[1]s.example.com], resources: [%[1]ss], verbs: [get]}", p.name)}
	for _, resource := range p.resources {
		rules = append(rules, `{apiGroups: [""], resources: [`+resource+"], verbs: [get]}")
	}
	if layout == p.extraIn && part == "operator" {
		rules = append(rules, "{apiGroups: [other.example.org], resources: [others], verbs: [get]}")
	}
	return "[" + strings.Join(rules, ", ") + "]"
}

func (p product) pod(account, part string) string {
	return fmt.Sprintf("{template: {spec: {serviceAccountName: %q, containers: [{name: c, image: example.com/%s-%s}]}}}", account, p.name, part)
}

func (p product) manifests(layout, prefix string) string {
	kind, documents := "Role", ""
	if p.wide {
		kind = "ClusterRole"
	}
	for _, part := range []string{"operator", "agent"} {
		documents += fmt.Sprintf(`---
apiVersion: v1
kind: ServiceAccount
metadata: {name: %[1]q}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]q}
spec: %[4]s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[2]s
metadata: {name: %[1]q}
rules: %[3]s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[2]sBinding
metadata: {name: %[1]q}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[2]s, name: %[1]q}
subjects: [{kind: ServiceAccount, name: %[1]q, namespace: home}]
`, prefix+part, kind, p.rules(layout, part), p.pod(prefix+part, part))
	}
	return documents
}

func (p product) csv() string {
	section, entries, deployments := "permissions", "", ""
	if p.wide {
		section = "clusterPermissions"
	}
	for _, part := range []string{"operator", "agent"} {
		entries += "      - serviceAccountName: " + p.name + "-" + part + "\n        rules: " + p.rules("csv", part) + "\n"
		deployments += "      - {name: " + part + ", spec: " + p.pod(p.name+"-"+part, part) + "}\n"
	}
	return "kind: ClusterServiceVersion\nmetadata: {name: " + p.name + ".v1.0.0}\nspec:\n  install:\n    spec:\n      " + section + ":\n" + entries + "      deployments:\n" + deployments
}

func (p product) writeTo(files fstest.MapFS) {
	for _, layout := range p.layouts {
		for name, content := range map[string]map[string]string{
			"plain":     {"rbac.yaml": p.manifests(layout, p.name+"-")},
			"csv":       {"rbac.yaml": p.csv()},
			"kustomize": {"rbac.yaml": p.manifests(layout, ""), "kustomization.yaml": "namePrefix: " + p.name + "-\nnamespace: home\nresources: [rbac.yaml]\n"},
			"chart":     {"templates/rbac.yaml": p.manifests(layout, "{{ .Release.Name }}-"), "Chart.yaml": "apiVersion: v2\nname: " + p.name + "\nversion: 1.0.0\n"},
		}[layout] {
			files[p.folder+layout+"/"+name] = &fstest.MapFile{Data: []byte(content)}
		}
	}
}

// outcome sums a plan up in words that hold neither the product's name nor its folder.
func (p product) outcome(t *testing.T, asked string, others ...product) string {
	files := fstest.MapFS{}
	for _, each := range append(others, p) {
		each.writeTo(files)
	}
	got := planFor(t, &scenario.Scenario{Report: `User "system:serviceaccount:home:` + p.name + `-operator" cannot ` + asked}, files)
	var lines []string
	for _, f := range got.Findings {
		lines = append(lines, string(f.Outcome)+" "+f.Cause)
		for _, g := range f.Grants {
			lines = append(lines, fmt.Sprint(g.Account, " ", g.Verb, " ", g.Resource, " ", g.ClusterWide))
		}
	}
	for _, change := range got.Changes {
		lines = append(lines, strings.TrimPrefix(change.Path, p.folder))
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), p.name, "PRODUCT")
}

func TestTheResultDoesNotDependOnWhatIsUnrelated(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 1))
			p := randomProduct(r)
			asked := pick(r, []string{"list", "delete"}) + ` resource "jobs" in API group "batch" in the namespace "home"`
			want := p.outcome(t, asked)
			if !strings.HasPrefix(want, "fixed") || strings.Count(want, "rbac.yaml") != len(p.layouts) || strings.Contains(want, "agent") {
				t.Fatalf("the operator alone must gain the rule, in each of %v:\n%s", p.layouts, want)
			}
			renamed, moved, extended, unrelated := p, p, p, p
			renamed.name, moved.folder, extended.extraIn = "kestrel", pick(r, []string{"hack/", "ops/k8s/", "pkg/"}), pick(r, p.layouts)
			unrelated.name, unrelated.folder = "ledger", "ledger/"
			for change, got := range map[string]string{
				"the product is renamed":           renamed.outcome(t, asked),
				"its folders move":                 moved.outcome(t, asked),
				"one copy gains an unrelated rule": extended.outcome(t, asked),
				"an unrelated product is added":    p.outcome(t, asked, unrelated),
			} {
				if got != want {
					t.Errorf("when %s in %v, got\n%s\nwant\n%s", change, p.layouts, got, want)
				}
			}
		})
	}
}

func TestTheRefusedRequestIsAllowedAfterwardsAndNoOtherAccountsIs(t *testing.T) {
	t.Parallel()
	fixed := 0
	for seed := range uint64(250) {
		r := rand.New(rand.NewPCG(seed, 2))
		group, resource, _ := strings.Cut(pick(r, someResources), "/")
		asked := held{pick(r, someAccounts), group, resource, pick(r, someVerbs), r.IntN(2) == 0}
		where := map[bool]string{true: "at the cluster scope", false: `in the namespace "home"`}[asked.clusterWide]
		s := &scenario.Scenario{
			Files:  fstest.MapFS{"rbac.yaml": {Data: []byte(randomInstall(r))}},
			Report: fmt.Sprintf("User \"system:serviceaccount:home:%s\" cannot %s resource %q in API group %q %s\n", asked.account, asked.verb, resource, group, where),
		}
		p := planFor(t, s, s.Files)
		if !p.Whole() {
			continue
		}
		fixed++
		before, after := permissionsIn(t, []byte(p.Changes[0].Before)), permissionsIn(t, []byte(p.Changes[0].After))
		if !after[asked] {
			t.Fatalf("seed %d is still refused:\n%s", seed, scenario.Describe(p))
		}
		for gained := range after {
			warned := slices.ContainsFunc(p.Findings[0].Warnings, func(w string) bool { return strings.HasPrefix(w, "`"+gained.account+"` holds") })
			if !before[gained] && gained.account != asked.account && !warned {
				t.Fatalf("seed %d gives %+v with no warning that the role is shared:\n%s", seed, gained, scenario.Describe(p))
			}
		}
		if slices.ContainsFunc(p.Findings[0].Grants, func(g plan.Grant) bool { return g.Resource != resource }) {
			t.Fatalf("seed %d grants another resource:\n%s", seed, scenario.Describe(p))
		}
	}
	if fixed < 100 {
		t.Errorf("only %d were fixed, so the property was hardly tested", fixed)
	}
}
