package fixers_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

var (
	someAccounts  = []string{"widget", "gadget"}
	someResources = []string{"/pods", "/pods/log", "/services", "/nodes", "/secrets", "/events", "apps/deployments", "batch/jobs", "coordination.k8s.io/leases"}
	someVerbs     = []string{"get", "list", "watch", "create", "update", "patch", "delete"}
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// randomInstall writes accounts, roles and bindings with any sharing and any scope.
func randomInstall(r *rand.Rand) string {
	var documents []string
	for _, account := range someAccounts {
		documents = append(documents, "kind: ServiceAccount\nmetadata: {name: "+account+"}\n")
	}
	for n := range 1 + r.IntN(3) {
		var rules []rbacv1.PolicyRule
		for range 1 + r.IntN(4) {
			group, resource, _ := strings.Cut(pick(r, someResources), "/")
			rule := rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: []string{pick(r, someVerbs), pick(r, someVerbs)}}
			if _, other, _ := strings.Cut(pick(r, someResources), "/"); r.IntN(2) == 0 {
				rule.Resources = append(rule.Resources, other)
			}
			rules = append(rules, rule)
		}
		written, _ := yaml.Marshal(rules)
		kinds := pick(r, [][2]string{{"Role", "Role"}, {"ClusterRole", "Role"}, {"ClusterRole", "ClusterRole"}})
		var binding strings.Builder
		fmt.Fprintf(&binding, "kind: %sBinding\nmetadata: {name: r%d}\nroleRef: {kind: %s, name: r%d}\nsubjects:\n", kinds[1], n, kinds[0], n)
		for range 1 + r.IntN(2) {
			binding.WriteString("- {kind: ServiceAccount, namespace: home, name: " + pick(r, someAccounts) + "}\n")
		}
		documents = append(documents, fmt.Sprintf("kind: %s\nmetadata: {name: r%d}\nrules:\n%s", kinds[0], n, written), binding.String())
	}
	return strings.Join(documents, "---\n")
}

type held struct {
	account, group, resource, verb string
	clusterWide                    bool
}

// permissionsIn works out who holds what, with none of the engine's code.
func permissionsIn(t *testing.T, file []byte) map[held]bool {
	t.Helper()
	rules, all := map[string][]rbacv1.PolicyRule{}, map[held]bool{}
	for document := range strings.SplitSeq(string(file), "---\n") { // a role precedes its bindings
		var object struct {
			rbacv1.RoleBinding
			Rules []rbacv1.PolicyRule
		}
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			t.Fatal(err)
		}
		rules[object.Kind+object.Name] = object.Rules
		for _, subject := range object.Subjects {
			for _, rule := range rules[object.RoleRef.Kind+object.RoleRef.Name] {
				for _, resource := range rule.Resources {
					for _, verb := range rule.Verbs {
						all[held{subject.Name, rule.APIGroups[0], resource, verb, false}] = true
						all[held{subject.Name, rule.APIGroups[0], resource, verb, object.Kind == "ClusterRoleBinding"}] = true
					}
				}
			}
		}
	}
	return all
}

func TestAPlanGrantsOnlyWhatItListsRemovesNothingAndIsFinal(t *testing.T) {
	t.Parallel()
	changed := 0
	for seed := range uint64(250) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := &scenario.Scenario{Files: fstest.MapFS{"a/rbac.yaml": {Data: []byte(randomInstall(r))}, "b/rbac.yaml": {Data: []byte(randomInstall(r))}}}
		for range 1 + r.IntN(3) {
			group, resource, _ := strings.Cut(pick(r, someResources), "/")
			s.Report += fmt.Sprintf("User \"system:serviceaccount:home:%s\" cannot %s resource %q in API group %q %s\n", pick(r, someAccounts),
				pick(r, someVerbs), resource, group, pick(r, []string{"at the cluster scope", `in the namespace "home"`, `in the namespace "away"`}))
		}
		p := planFor(t, s, s.Files)
		var grants []plan.Grant
		for _, f := range p.Findings {
			grants = append(grants, f.Grants...)
		}
		fail := func(problem string, what held) {
			t.Fatalf("seed %d %s %+v\n%s\n%s", seed, problem, what, s.Report, scenario.Describe(p))
		}
		for _, change := range p.Changes {
			changed++
			before, after := permissionsIn(t, []byte(change.Before)), permissionsIn(t, []byte(change.After))
			for permission := range before {
				if !after[permission] {
					fail("removes", permission)
				}
			}
			for gained := range after {
				if !before[gained] && !slices.ContainsFunc(grants, func(g plan.Grant) bool {
					return held{g.Account, g.Group, g.Resource, g.Verb, g.ClusterWide && gained.clusterWide} == gained
				}) {
					fail("does not list", gained)
				}
			}
		}
		if again := planFor(t, s, scenario.Apply(s.Files, p)); len(again.Changes) > 0 {
			fail("changes more in a second run:\n"+scenario.Describe(again), held{})
		}
	}
	if changed < 100 {
		t.Errorf("only %d files changed, so the property was hardly tested", changed)
	}
}
