package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers"
)

func TestMain(m *testing.M) {
	fixers.Init()
	os.Exit(m.Run())
}

// An outcome is what a user sees of one run.
type outcome struct {
	status         int
	stdout, stderr string
}

func fixperms(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	status := execute(t.Context(), root)
	return outcome{status, stdout.String(), stderr.String()}
}

// expect checks the status and a part of each stream. A stream that is wanted empty must be empty.
func (o outcome) expect(t *testing.T, status int, stdout, stderr string) {
	t.Helper()
	holds := func(got, want string) bool { return strings.Contains(got, want) && (want != "" || got == "") }
	if o.status != status || !holds(o.stdout, stdout) || !holds(o.stderr, stderr) {
		t.Errorf("want status %d, output %q and errors %q; got status %d\n%s\nand errors\n%s", status, stdout, stderr, o.status, o.stdout, o.stderr)
	}
}

func TestWrongUsageIsStatus2(t *testing.T) {
	for line, want := range map[string]string{
		"fxi":                      "Did you mean",
		"fix --rpo .":              "unknown flag: --rpo",
		"fix --format yaml":        "use text, diff, markdown or json",
		"fix error.log":            "--report FILE",
		"config":                   "needs a subcommand",
		"config lint":              "unknown command",
		"version now":              "unknown command",
		"setup --webhook-url nope": "is not a URL",
	} {
		fixperms(t, "", strings.Fields(line)...).expect(t, exitUsage, "", want)
	}
}

func TestAFailureIsStatus1(t *testing.T) {
	dir := t.TempDir()
	missing := filepath.Join(dir, "missing")
	fixperms(t, "", "fix", "--repo", missing).expect(t, exitFailure, "", missing)
	fixperms(t, "", "fix", "--repo", dir, "--report", missing).expect(t, exitFailure, "", missing)
	fixperms(t, "", "config", "check", missing).expect(t, exitFailure, "", missing)
}

func TestVersion(t *testing.T) {
	version = "v1.2.3"
	t.Cleanup(func() { version = "" })
	fixperms(t, "", "version").expect(t, 0, "fixperms v1.2.3\n", "")
	fixperms(t, "", "--version").expect(t, 0, "fixperms v1.2.3\n", "")
}

func TestConfigCheck(t *testing.T) {
	checkIn := func(files tree) outcome { return fixperms(t, "", "config", "check", "--repo", files.inTempDir(t)) }
	checkIn(tree{}).expect(t, 0, "the defaults apply", "")
	checkIn(tree{".github/fixperms.yml": "fixers: {rbac: off}"}).expect(t, 0, "is valid", "")
	checkIn(tree{".github/fixperms.yml": `"\e[2Jx": 1`}).expect(t, exitFailure, "", "`\ufffd[2jx` is an unknown key")
	checkIn(tree{".github/fixperms.yaml": ""}).expect(t, exitFailure, "", "rename it to .github/fixperms.yml")
	fixperms(t, "", "config", "check", "../../config/testdata/fixperms.yml").expect(t, 0, "is valid", "")
}
