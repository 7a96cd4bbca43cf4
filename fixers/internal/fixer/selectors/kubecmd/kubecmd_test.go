package kubecmd

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/plan"
)

func TestQuoted(t *testing.T) {
	for line, want := range map[string]Command{
		"+ oc label --overwrite all -l app=shop -n dev tier=web":  {Tool: "oc", Verb: "label", Selector: "app=shop", Namespace: "dev"},
		"It fails when I run `kubectl get all`.":                  {Tool: "kubectl", Verb: "get"},
		"Every 2.0s: /usr/bin/kubectl -ndev get -o wide all":      {Tool: "kubectl", Verb: "get", Namespace: "dev"},
		`"cmd": ["oc", "delete", "all", "--selector=pr=7"]`:       {Tool: "oc", Verb: "delete", Selector: "pr=7"},
		"oc project dev && oc delete all -l a=b | tee -n log.txt": {Tool: "oc", Verb: "delete", Selector: "a=b"},
	} {
		got, kinds, ok := Quoted(line)
		if got.kinds = (word{}); !ok || kinds != "all" || got != want {
			t.Errorf("%s: got %+v of %q, want %+v", line, got, kinds, want)
		}
	}
	for _, line := range []string{"kubectl delete pods --all", "kubectl logs get all", "the doc get all", "kubectl get pods -n all"} {
		if _, kinds, ok := Quoted(line); ok && HasAll(kinds) {
			t.Errorf("%s: taken for a command of all", line)
		}
	}
}

// Whatever a file holds, an edit replaces the word `all` and nothing else.
func FuzzFind(f *testing.F) {
	for _, seed := range []string{
		"f() { oc delete \"${1:-all}\" -l a=b; }\nf all\nsh -c 'oc get all' |",
		"x:\n\t@export EXTERNAL_IP=$$((oc get all -o jsonpath='{.a}') && \\\n\texport B=\"1\" && \\\n\texport C=$(C) && run\n",
		"K = all\nx:\n\t@$(OC) get $(K) $$(oc get all) \\\n",
		"def f(Map<A, B> a, k) { sh \"oc get ${k} \" + x + '''\n''' }\nf([:], 'all'); openshift.selector('all').delete(",
		"- shell: >\n    oc get {{ k }}\n  args: [oc, get, all]\n  k: 'all'\n  run: \"oc get all\"",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file := &fstest.MapFile{Data: []byte(content)}
		repo, err := install.Open(t.Context(), fstest.MapFS{"a.sh": file, "Makefile": file, "Jenkinsfile": file, "a.yaml": file}, plan.Policy{})
		if err != nil {
			t.Fatal(err)
		}
		defer repo.Close()
		for _, use := range Find(repo, IsScript) {
			if edit, ok := use.Replace("pods"); ok && (content[edit.Start:edit.End] != "all" || strings.Trim(edit.Text, `"`) != "pods") {
				t.Errorf("%s: %+v replaces %q", use.Field(), edit, content[edit.Start:edit.End])
			}
		}
	})
}
