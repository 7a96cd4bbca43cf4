package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/cmd/fixperms/internal/checkout"
)

func gitIn(t *testing.T, dir string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		command := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, strings.Fields(line)...)...)
		command.Dir, command.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", line, err, output)
		}
	}
}

func replaceIn(t *testing.T, name, old, replacement string) {
	t.Helper()
	content, err := os.ReadFile(name)
	check(t, err)
	check(t, os.WriteFile(name, []byte(strings.Replace(string(content), old, replacement, 1)), 0o600))
}

func TestReviewComparesWithTheMergeBase(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "operator")
	check(t, os.CopyFS(dir, os.DirFS("../../testdata/demo/operator")))
	role := filepath.Join(dir, "config/rbac/role.yaml")
	gitIn(t, top, "init -b main", "add .", "commit -m first", "branch config")
	replaceIn(t, role, "rules:\n", "rules:\n- {apiGroups: [''], resources: [nodes], verbs: [get]}\n")
	gitIn(t, top, "commit -am later", "checkout -b topic config", "commit --allow-empty -m topic")
	t.Chdir(dir)
	fixperms(t, "", "review", "--base", "main").expect(t, 0, "No service account gains or loses a permission.\n\nThe change brings no finding.", "")

	replaceIn(t, role, "  - watch\n", "")
	fixperms(t, "", "review", "--base", "config").expect(t, exitUnfixed, "loses `watch` on `deployments.apps`, cluster-wide", "")
	fixperms(t, "", "review", "--base", "HEAD~1", "--format=markdown").expect(t, exitUnfixed, "fixperms:ignore REASON", "")
	fixperms(t, "", "review", "--base", "main", "--format=sarif").expect(t, exitUnfixed, `"uri": "config/rbac/role.yaml"`, "")
	fixperms(t, "", "audit", "drift", "--format=sarif").expect(t, exitUnfixed, `"ruleId": "drift"`, "")
	fixperms(t, "", "review", "--base", "main", "--write").expect(t, 0, "Changed ", "")
	fixperms(t, "", "review", "--base", "main").expect(t, 0, "brings no finding", "")

	shallow := filepath.Join(t.TempDir(), "shallow")
	gitIn(t, top, "commit --allow-empty -m cured", "clone --depth=2 file://"+top+" "+shallow)
	fixperms(t, "", "review", "--repo", shallow, "--base", "HEAD^").expect(t, 0, "brings no finding", "")
	gitIn(t, shallow, "fetch --depth=1 origin main:main")
	fixperms(t, "", "review", "--repo", shallow, "--base", "main").expect(t, exitUsage, "", "fetch more history")
	fixperms(t, "", "review", "--base", "nowhere").expect(t, exitUsage, "", "no revision nowhere")
	fixperms(t, "", "review").expect(t, exitUsage, "", "needs --base")
	fixperms(t, "", "fix", "--format=sarif").expect(t, exitUsage, "", "use text, diff, markdown or json")
}

func TestReviewComparesWithAFolder(t *testing.T) {
	run := fixperms(t, "", "review", "--repo", cured.inTempDir(t), "--base", faulty.inTempDir(t), "--format=json")
	run.expect(t, 0, `"findings": []`, "")
	var printed jsonResult
	check(t, json.Unmarshal([]byte(run.stdout), &printed))
	if got := printed.Permissions; len(got) != 1 || got[0].Account != "widget-operator" || got[0].Resource != "pods" || len(got[0].Verbs) != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestReviewTakesItsSettingsFromTheBase(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("../../testdata/demo/operator")))
	gitIn(t, dir, "init -b main", "add .", "commit -m first", "checkout -b topic")
	settings := filepath.Join(dir, ".github/fixperms.yml")
	check(t, os.MkdirAll(filepath.Dir(settings), 0o700))
	check(t, os.WriteFile(settings, []byte("fixers: {rbac: off}\n"), 0o600))
	gitIn(t, dir, "add .", "commit -m off")
	replaceIn(t, filepath.Join(dir, "config/rbac/role.yaml"), "  - watch\n", "")
	fixperms(t, "", "review", "--repo", dir, "--base", "main").expect(t, exitUnfixed, "in step with its source", "")

	check(t, os.WriteFile(settings, []byte("not: [valid"), 0o600))
	fixperms(t, "", "review", "--repo", dir, "--base", "HEAD").expect(t, 0, "brings no finding", "")
}

func TestWhatGitIgnoresIsNeverWritten(t *testing.T) {
	dir := tree{".gitignore": "local/\n", "deploy/rbac.yaml": faulty["deploy/rbac.yaml"], "local/rbac.yaml": faulty["deploy/rbac.yaml"]}.inTempDir(t)
	gitIn(t, dir, "init", "add .")
	fixperms(t, listDenied, "fix", "--write", "--repo", dir).expect(t, 0, "Changed 1 file.", "")
	if content, _ := os.ReadFile(filepath.Join(dir, "local/rbac.yaml")); string(content) != faulty["deploy/rbac.yaml"] {
		t.Errorf("the ignored file is now:\n%s", content)
	}
}

func TestWhichFilesTheEngineSees(t *testing.T) {
	files := tree{".gitignore": "# Built\r\nfoo-operator\ndist/\n/bin\n*.local.yaml\n!keep.local.yaml\nsecret*.yaml\n", "config/.gitignore": "/mine.yaml\n"}
	committed := []string{
		"charts/foo-operator/Chart.yaml", "charts/foo-operator/templates/foo-operator.yaml", "charts/foo-operator/templates/secret.yaml",
		"config/keep.local.yaml", "config/rbac/mine.yaml", "hack/bin/run.sh",
	}
	for _, name := range append(committed, "foo-operator", "dist/install.yaml", "ui/dist/a.yaml", "bin/a.yaml", "a.local.yaml", "config/mine.yaml", "other/.git", "other/a.yaml") {
		files[name] = ""
	}
	dir := files.inTempDir(t)
	wantSeen := func(dir string, want ...string) {
		t.Helper()
		root, err := os.OpenRoot(dir)
		check(t, err)
		defer root.Close()
		var seen []string
		check(t, fs.WalkDir(checkout.Files(root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.Contains(name, ".git") {
				seen = append(seen, name)
			}
			return err
		}))
		if slices.Sort(want); !slices.Equal(seen, want) {
			t.Errorf("got %q, want %q", seen, want)
		}
	}
	wantSeen(dir, committed...)

	gitIn(t, dir, "init", "add --force dist/install.yaml config/rbac "+strings.Join(committed[:2], " "))
	check(t, os.WriteFile(filepath.Join(dir, "dist/new.yaml"), nil, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "config/b.local.yaml"), nil, 0o600))
	wantSeen(dir, slices.Concat(committed[:2], committed[3:], []string{"dist/install.yaml"})...)
	wantSeen(filepath.Join(dir, "config"), "keep.local.yaml", "rbac/mine.yaml")
}
