package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/plan"
)

const (
	listDenied = `pods is forbidden: User "system:serviceaccount:widgets:widget-operator" cannot list resource "pods" in API group "" at the cluster scope`

	serviceRule = `- apiGroups: [""]
  resources: [services]
  verbs: [get]
`
	podRule = `- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
`
	install = `apiVersion: v1
kind: ServiceAccount
metadata: {name: widget-operator, namespace: widgets}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: widget-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: widget-operator}
subjects: [{kind: ServiceAccount, name: widget-operator, namespace: widgets}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widget-operator}
rules:
`
)

var (
	faulty = tree{"deploy/rbac.yaml": install + serviceRule}
	cured  = tree{"deploy/rbac.yaml": install + serviceRule + podRule}
)

func TestFixChangesFilesOnlyWithWrite(t *testing.T) {
	dir := faulty.inTempDir(t)
	t.Chdir(dir)
	planned := fixperms(t, listDenied, "fix")
	planned.expect(t, 0, "+  resources: [pods]", "")
	if strings.Contains(planned.stdout, "\x1b") {
		t.Error("a pipe got colours")
	}
	fixperms(t, listDenied, "fix", "--format=markdown").expect(t, 0, "| `list` | `pods` | cluster-wide |", "")
	faulty.expectIn(t, dir)

	report := filepath.Join(tree{"log": "\ufeffstarting\r\n" + listDenied + "\r\n"}.inTempDir(t), "log")
	fixperms(t, "", "fix", "--write", "--report", report).expect(t, 0, "Changed 1 file.", "")
	cured.expectIn(t, dir)

	fixperms(t, listDenied, "fix", "--write").expect(t, exitUnfixed, "already right", "")
	cured.expectIn(t, dir)
}

func TestFixSaysWhichLogToGive(t *testing.T) {
	dir := faulty.inTempDir(t)
	for _, report := range []string{"", "it does not work"} {
		fixperms(t, report, "fix", "--repo", dir).expect(t, exitUnfixed, "kubectl logs", "")
		fixperms(t, report, "fix", "--repo", dir, "--format=diff").expect(t, exitUnfixed, "", "kubectl logs")
		fixperms(t, report, "fix", "--repo", dir, "--format=json").expect(t, exitUnfixed, `"findings": [],`, "")
	}
}

func TestGitAppliesTheDiff(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n"} {
		saved := func(files tree) tree {
			return tree{"mes déploiements/rbac.yaml": strings.ReplaceAll(strings.TrimSpace(files["deploy/rbac.yaml"]), "\n", lineEnd)}
		}
		dir := saved(faulty).inTempDir(t)
		diff := fixperms(t, listDenied, "fix", "--repo", dir, "--format=diff")
		diff.expect(t, 0, "+++ b/", "")
		apply := exec.Command("git", "-C", dir, "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn")
		apply.Stdin = strings.NewReader(diff.stdout)
		if out, err := apply.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s\n%s", err, out, diff.stdout)
		}
		saved(cured).expectIn(t, dir)
	}
}

func TestJSONCarriesThePlanAndItsDiffs(t *testing.T) {
	run := fixperms(t, listDenied, "fix", "--repo", faulty.inTempDir(t), "--format=json", "--write")
	run.expect(t, 0, `"version": 1,`, "")
	var result jsonResult
	check(t, json.Unmarshal([]byte(run.stdout), &result))
	if !result.Whole || !result.Written || len(result.Findings) != 1 || len(result.Changes) != 1 {
		t.Fatal(run.stdout)
	}
	finding, change := result.Findings[0], result.Changes[0]
	if finding.Outcome != plan.Fixed || len(finding.Grants) != 3 || change.Path != "deploy/rbac.yaml" || !strings.Contains(change.Diff, "+  resources: [pods]") {
		t.Error(run.stdout)
	}
}

func TestFixObeysTheSettingsFile(t *testing.T) {
	for settings, want := range map[string]outcome{
		`grants: {deny: [{group: "", resource: pods}]}`: {exitUnfixed, "No change", ""},
		"paths: {ignore: [deploy/]}":                    {exitUnfixed, "No change", ""},
		"fixers: {rbac: off}":                           {exitUnfixed, "No change", ""},
		"grants: {denny: []}":                           {exitFailure, "", "`grants.denny` is an unknown key"},
	} {
		files := tree{"deploy/rbac.yaml": install + serviceRule, ".github/fixperms.yml": settings}
		dir := files.inTempDir(t)
		fixperms(t, listDenied, "fix", "--repo", dir, "--write").expect(t, want.status, want.stdout, want.stderr)
		files.expectIn(t, dir)
	}
}

func TestAuditFailsUntilItsFindingsAreWritten(t *testing.T) {
	// The sample operator is fixed in every copy but its CSV.
	const sample, csv = "../../testdata/demo/", "bundle/manifests/website-operator.clusterserviceversion.yaml"
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(sample+"operator")))
	stale, err := os.ReadFile(filepath.Join(dir, csv))
	check(t, err)
	fixperms(t, "", "fix", "--repo", dir, "--report", sample+"issue.md", "--write").expect(t, 0, "+++ b/"+csv, "")
	check(t, os.WriteFile(filepath.Join(dir, csv), stale, 0o600))

	fixperms(t, "", "audit", "drift", "--repo", dir).expect(t, exitUnfixed, "+++ b/"+csv, "")
	fixperms(t, "", "audit", "drift", "--repo", dir, "--write").expect(t, 0, "Changed 1 file.", "")
	fixperms(t, "", "audit", "drift", "--repo", dir).expect(t, 0, "found nothing", "")
	fixperms(t, "", "audit", "drfit", "--repo", dir).expect(t, exitUsage, "", "drfit")
}

func TestOurOwnManifestsPassTheAudit(t *testing.T) {
	run := fixperms(t, "", "audit", "--repo", "../../deploy", "--format=json")
	run.expect(t, 0, `"findings": [],`, "")
	run.expect(t, 0, `"skipped": []`, "")
}
