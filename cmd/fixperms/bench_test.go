package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"
)

const demoFolder = "../../testdata/demo"

// A cost is what one run of the shipped binary takes. Its memory is that of its larger process.
// Linux counts this process's peak as the child's too, so inputs are written piece by piece.
type cost struct{ seconds, mebibytes float64 }

func buildBinary(b *testing.B) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "fixperms")
	build := exec.Command("go", "build", "-o", binary, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return binary
}

func middle[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// measure runs `fixperms fix` as a sub-benchmark, and returns the median cost.
func measure(b *testing.B, name, binary, repo, report string) cost {
	b.Helper()
	return costOf(b, name, binary, "fix", "--repo", repo, "--report", report)
}

func costOf(b *testing.B, name, binary string, arguments ...string) (median cost) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		var seconds, mebibytes []float64
		for b.Loop() {
			run, began := exec.Command(binary, arguments...), time.Now()
			if output, _ := run.CombinedOutput(); !slices.Contains([]int{0, 3}, run.ProcessState.ExitCode()) {
				b.Fatalf("%s", output)
			}
			usage, _ := run.ProcessState.SysUsage().(*syscall.Rusage)
			peak := float64(usage.Maxrss) / 1024
			if runtime.GOOS == "darwin" { // it counts bytes
				peak /= 1024
			}
			seconds, mebibytes = append(seconds, time.Since(began).Seconds()), append(mebibytes, peak)
		}
		median = cost{middle(seconds), middle(mebibytes)}
		b.ReportMetric(median.mebibytes, "peak-MiB")
	})
	return median
}

// BenchmarkFix times `fixperms fix` on the demo's operator. Where FIXPERMS_BENCH_REPOS names a
// folder of repositories it takes those, each with FIXPERMS_BENCH_REPORTS/NAME/report.txt.
func BenchmarkFix(b *testing.B) {
	binary, repos := buildBinary(b), os.Getenv("FIXPERMS_BENCH_REPOS")
	if repos == "" {
		measure(b, "demo", binary, demoFolder+"/operator", demoFolder+"/issue.md")
		return
	}
	reports, err := filepath.Glob(filepath.Join(os.Getenv("FIXPERMS_BENCH_REPORTS"), "*", "report.txt"))
	if err != nil || len(reports) == 0 {
		b.Fatalf("FIXPERMS_BENCH_REPORTS holds no reports: %v", err)
	}
	var seconds, mebibytes []float64
	for _, report := range reports {
		name := filepath.Base(filepath.Dir(report))
		if _, err := os.Stat(filepath.Join(repos, name)); err == nil {
			c := measure(b, name, binary, filepath.Join(repos, name), report)
			seconds, mebibytes = append(seconds, c.seconds), append(mebibytes, c.mebibytes)
		}
	}
	if len(seconds) > 0 {
		fmt.Printf("fix on %d repositories: median %.2f s, slowest %.2f s, peak %.0f MiB\n", len(seconds), middle(seconds), slices.Max(seconds), slices.Max(mebibytes))
	}
}

// benchRepos lists the repositories in FIXPERMS_BENCH_REPOS, or else the demo's operator.
func benchRepos() []string {
	if folder := os.Getenv("FIXPERMS_BENCH_REPOS"); folder != "" {
		repos, _ := filepath.Glob(filepath.Join(folder, "*"))
		return slices.DeleteFunc(repos, func(repo string) bool {
			info, err := os.Stat(repo)
			return err != nil || !info.IsDir()
		})
	}
	return []string{demoFolder + "/operator"}
}

func BenchmarkAudit(b *testing.B) {
	binary := buildBinary(b)
	var seconds, mebibytes []float64
	for _, repo := range benchRepos() {
		c := costOf(b, filepath.Base(repo), binary, "audit", "--repo", repo)
		seconds, mebibytes = append(seconds, c.seconds), append(mebibytes, c.mebibytes)
	}
	if len(seconds) > 0 {
		fmt.Printf("audit on %d repositories: median %.2f s, slowest %.2f s, peak %.0f MiB\n", len(seconds), middle(seconds), slices.Max(seconds), slices.Max(mebibytes))
	}
}

// BenchmarkTenfold sets a repository and a log of ten times the usual size against the usual.
func BenchmarkTenfold(b *testing.B) {
	binary := buildBinary(b)
	for _, c := range []struct {
		what string
		at   func(scale int) (repo, report string)
	}{
		{"repository", func(scale int) (string, string) { return grownOperator(b, 1000*scale), demoFolder + "/issue.md" }},
		{"log", func(scale int) (string, string) { return demoFolder + "/operator", grownLog(b, scale*5<<20) }},
	} {
		var costs []cost
		for _, scale := range []int{1, 10} {
			repo, report := c.at(scale)
			costs = append(costs, measure(b, fmt.Sprintf("%s-x%d", c.what, scale), binary, repo, report))
		}
		fmt.Printf("ten times the %s: %.1f times the time, %.1f times the memory\n", c.what, costs[1].seconds/costs[0].seconds, costs[1].mebibytes/costs[0].mebibytes)
	}
}

// grownOperator adds Go files, samples and other products' RBAC to the demo's operator.
func grownOperator(b *testing.B, count int) string {
	dir := b.TempDir()
	if err := os.CopyFS(dir, os.DirFS(demoFolder+"/operator")); err != nil {
		b.Fatal(err)
	}
	for i := range count {
		name, content := "pkg/%d/part%d.go", "package part\n"+strings.Repeat("func init() { println(\"a line of ordinary code\") }\n", 200)
		switch {
		case i%50 == 0:
			name, content = "addons/%d/%d/rbac.yaml", strings.ReplaceAll(addOn, "NAME", fmt.Sprint("addon", i))
		case i%3 == 0:
			name, content = "samples/%d/sample%d.yaml", "apiVersion: v1\nkind: ConfigMap\ndata:\n"+strings.Repeat("- a line of ordinary data\n", 200)
		}
		if err := os.CopyFS(dir, fstest.MapFS{fmt.Sprintf(name, i/20, i): {Data: []byte(content)}}); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

const addOn = `kind: ServiceAccount
metadata: {name: NAME}
---
kind: Role
metadata: {name: NAME}
rules: [{apiGroups: [""], resources: [pods, services], verbs: [get]}]
---
kind: RoleBinding
metadata: {name: NAME}
roleRef: {kind: Role, name: NAME}
subjects: [{kind: ServiceAccount, name: NAME}]
`

// grownLog repeats the demo's report among ordinary lines, up to the size in bytes.
func grownLog(b *testing.B, size int) string {
	report, err := os.ReadFile(demoFolder + "/issue.md")
	if err != nil {
		b.Fatal(err)
	}
	var block []byte
	for line := range 100 {
		block = fmt.Appendf(block, `{"level":"info","ts":%d,"msg":"Reconciling","name":"site-%d"}`+"\n", 1_700_000_000+line, line)
	}
	block = append(block, report...)
	log, err := os.Create(filepath.Join(b.TempDir(), "operator.log"))
	for written := 0; written < size && err == nil; written += len(block) {
		_, err = log.Write(block)
	}
	if err := errors.Join(err, log.Close()); err != nil {
		b.Fatal(err)
	}
	return log.Name()
}
