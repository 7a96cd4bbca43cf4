package kube

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write "+scopesFile+" again")

const scopesFile = "cluster-scoped.txt"

var (
	groupName     = regexp.MustCompile(`GroupName = "([^"]*)"`)
	nonNamespaced = regexp.MustCompile(`(?s)// \+genclient:nonNamespaced.*?\ntype (\w+) struct`)
)

func TestTheClusterScopedResourcesAreThoseOfTheAPIModule(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	sources, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "*", "*", "types*.go"))
	var lines []string
	for _, source := range sources {
		types, _ := os.ReadFile(source)
		register, _ := os.ReadFile(filepath.Join(filepath.Dir(source), "register.go"))
		for _, kind := range nonNamespaced.FindAllSubmatch(types, -1) {
			lines = append(lines, Permission{Group: string(groupName.FindSubmatch(register)[1]), Resource: Plural(string(kind[1]))}.Target()+"\n")
		}
	}
	want := strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "")
	if *update {
		if err := os.WriteFile(scopesFile, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if builtinClusterScoped != want {
		t.Errorf("%s is out of date: run go generate ./fixers/internal/kube", scopesFile)
	}
}

func TestScopeOf(t *testing.T) {
	for target, want := range map[Permission]Scope{
		{Resource: "nodes/proxy"}: ClusterScoped, {Resource: "pods"}: Namespaced, {Resource: "/metrics"}: ClusterScoped,
		{Group: "storage.k8s.io", Resource: "csinodes"}: ClusterScoped, {Group: "storage.k8s.io", Resource: "csistoragecapacities"}: Namespaced,
		{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}: ClusterScoped, {Group: "example.com", Resource: "shops"}: UnknownScope,
	} {
		if got := ScopeOf(target.Group, target.Resource); got != want {
			t.Errorf("%s: got %d, want %d", target.Target(), got, want)
		}
	}
}
