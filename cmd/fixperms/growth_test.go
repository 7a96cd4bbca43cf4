package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func written(b *testing.B, files map[string]string) string {
	dir, tree := b.TempDir(), fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		b.Fatal(err)
	}
	return dir
}

// shopOperator is an account with its pod, and so many rules.
func shopOperator(rules int) string {
	var manifests strings.Builder
	manifests.WriteString(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {template: {spec: {serviceAccountName: shop, containers: [{name: a, image: shop}]}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: shop}, roleRef: {kind: ClusterRole, name: shop}, subjects: [{kind: ServiceAccount, name: shop}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: shop}
rules:
`)
	for n := range rules {
		fmt.Fprintf(&manifests, "- {apiGroups: [shop.example.com], resources: [kind%ds], verbs: [get, list, watch]}\n", n)
	}
	return manifests.String()
}

func twoCopies(rules int) map[string]string {
	return map[string]string{
		"config/kustomization.yaml": "resources: [all.yaml]\n", "config/all.yaml": shopOperator(rules),
		"Makefile": "dist:\n\tkustomize build config > dist/install.yaml\n", "dist/install.yaml": shopOperator(rules - 1),
	}
}

// goFindings has one Go file for each finding: an apply of what was read, or a call with no rule.
func goFindings(body string) func(int) map[string]string {
	return func(count int) map[string]string {
		files := map[string]string{"go.mod": "module example.com/shop\n", "deploy/all.yaml": shopOperator(1)}
		var steps []string
		for n := range count {
			steps = append(steps, fmt.Sprintf("\tstep%d(nil, nil)\n", n))
			files[fmt.Sprintf("step%d.go", n)] = strings.ReplaceAll(`package main

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func step#(ctx context.Context, c client.Client) {
	u := &unstructured.Unstructured{}
`+body+"}\n", "#", fmt.Sprint(n))
			files["crds/all.yaml"] += fmt.Sprintf("---\nkind: CustomResourceDefinition\nspec: {group: shop.example.com, names: {kind: Part%d, plural: part%[1]ds}}\n", n)
		}
		files["main.go"] = "package main\n\nfunc main() {\n" + strings.Join(steps, "") + "}\n"
		return files
	}
}

// BenchmarkGrowth sets the time of an audit on a larger input against that on a smaller.
func BenchmarkGrowth(b *testing.B) {
	binary := buildBinary(b)
	for _, c := range []struct {
		what, audit  string
		small, large int
		files        func(int) map[string]string
	}{
		{"rules", "drift", 200, 2000, twoCopies},
		{"applies", "managed-fields", 25, 100, goFindings("\tc.Get(ctx, client.ObjectKey{}, u)\n\tc.Patch(ctx, u, client.Apply)\n")},
		{"calls", "calls", 25, 100, goFindings("\tu.SetGroupVersionKind(schema.GroupVersionKind{Group: \"shop.example.com\", Version: \"v1\", Kind: \"Part#\"})\n\tc.Create(ctx, u)\n")},
	} {
		var seconds []float64
		for _, size := range []int{c.small, c.large} {
			seconds = append(seconds, timeOf(b, fmt.Sprint(c.what, "-", size), []int{3}, binary, "audit", c.audit, "--repo", written(b, c.files(size))))
		}
		fmt.Printf("audit, %d to %d %s: %.2f s to %.2f s, %.1f times\n", c.small, c.large, c.what, seconds[0], seconds[1], seconds[1]/seconds[0])
	}
}

// timeOf returns the median seconds of a command that must end with one of the statuses.
func timeOf(b *testing.B, name string, statuses []int, command ...string) (median float64) {
	b.Run(name, func(b *testing.B) {
		var seconds []float64
		for b.Loop() {
			run, began := exec.Command(command[0], command[1:]...), time.Now()
			if output, _ := run.CombinedOutput(); !slices.Contains(statuses, run.ProcessState.ExitCode()) {
				b.Fatalf("%s", output)
			}
			seconds = append(seconds, time.Since(began).Seconds())
		}
		median = middle(seconds)
	})
	return median
}

func BenchmarkManyErrorsOnManyOverlays(b *testing.B) {
	files := map[string]string{"base/kustomization.yaml": "resources: [all.yaml]\n", "base/all.yaml": shopOperator(5)}
	for n := range 10 {
		files[fmt.Sprintf("overlays/%d/kustomization.yaml", n)] = fmt.Sprintf("namespace: team%d\nresources: [../../base]\n", n)
	}
	for n := range 100 {
		files["report.txt"] += fmt.Sprintf(`User "system:serviceaccount:team0:shop" cannot list resource "part%ds" in API group "shop.example.com" at the cluster scope`+"\n", n)
	}
	repo := written(b, files)
	measure(b, "100-on-10", buildBinary(b), repo, filepath.Join(repo, "report.txt"))
}

func BenchmarkDenseYAML(b *testing.B) {
	repo := grownOperator(b, 0)
	dense, err := os.Create(filepath.Join(repo, "dense.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	defer dense.Close()
	document := "---\nkind: Role\nmetadata: {name: dense}\nrules: [{verbs: [" + strings.Repeat("a,", 1<<15) + "a]}]\n"
	for range 31 << 20 / len(document) {
		if _, err := dense.WriteString(document); err != nil {
			b.Fatal(err)
		}
	}
	measure(b, "31-MiB", buildBinary(b), repo, demoFolder+"/issue.md")
}

// BenchmarkGoAtItsLimits audits 16 MiB of Go that is all reached: ordinary code, and the densest.
func BenchmarkGoAtItsLimits(b *testing.B) {
	binary := buildBinary(b)
	for name, lines := range map[string]string{
		"ordinary": "\tif err := c.Get(nil, client.ObjectKey{Name: \"something\"}, &corev1.Pod{}); err != nil {\n\t\tprintln(\"could not read the pod\", err.Error())\n\t}\n",
		"dense":    "c=c;",
	} {
		repo := written(b, map[string]string{"go.mod": "module example.com/shop\n", "deploy/all.yaml": shopOperator(1)})
		var main strings.Builder
		main.WriteString("package main\n")
		for n := range 32 {
			source := "package part\nimport (corev1 \"k8s.io/api/core/v1\"; \"sigs.k8s.io/controller-runtime/pkg/client\")\n" +
				strings.Repeat("func init() {\nvar c client.Client\n"+strings.Repeat(lines, 4000/len(lines))+"}\n", 128)
			fmt.Fprintf(&main, "import _ \"example.com/shop/part%d\"\n", n)
			if err := os.CopyFS(repo, fstest.MapFS{fmt.Sprintf("part%d/part.go", n): {Data: []byte(source)}}); err != nil {
				b.Fatal(err)
			}
		}
		if err := os.WriteFile(filepath.Join(repo, "main.go"), []byte(main.String()+"func main() {}\n"), 0o600); err != nil {
			b.Fatal(err)
		}
		costOf(b, name, binary, "audit", "calls", "--repo", repo)
	}
}

// BenchmarkCallsAgainstGofmt sets `audit calls` against `gofmt -l` on the same files, tests and
// vendored code aside: on the demo's operator, or on each repository in FIXPERMS_BENCH_REPOS.
func BenchmarkCallsAgainstGofmt(b *testing.B) {
	const longEnough = 0.1 // seconds of gofmt, beside which starting a process is small
	binary := buildBinary(b)
	var ratios, ofLarge, audits, formats []float64
	for _, repo := range benchRepos() {
		gofmt := []string{"gofmt", "-l"}
		err := filepath.WalkDir(repo, func(name string, entry os.DirEntry, err error) error {
			if err == nil && entry.IsDir() && slices.Contains([]string{"vendor", "testdata"}, entry.Name()) {
				return filepath.SkipDir
			}
			if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				gofmt = append(gofmt, name)
			}
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
		if name := filepath.Base(repo); len(gofmt) > 2 {
			audit, format := timeOf(b, name, []int{0, 3}, binary, "audit", "calls", "--repo", repo), timeOf(b, name+"-gofmt", []int{0, 2}, gofmt...)
			if ratios, audits, formats = append(ratios, audit/format), append(audits, audit), append(formats, format); format >= longEnough {
				ofLarge = append(ofLarge, audit/format)
			}
		}
	}
	if len(ratios) > 0 {
		fmt.Printf("audit calls over gofmt -l, on %d repositories: median %.1f times, worst %.1f; %.2f s against %.2f s\n",
			len(ratios), middle(ratios), slices.Max(ratios), middle(audits), middle(formats))
	}
	if len(ofLarge) > 0 {
		fmt.Printf("on the %d where gofmt takes %v s or more: median %.1f times\n", len(ofLarge), longEnough, middle(ofLarge))
	}
}
