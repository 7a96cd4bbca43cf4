package main

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func TestEveryActionThatWeUseIsPinnedToACommit(t *testing.T) {
	uses, pinned := regexp.MustCompile(`uses: (\S+)`), regexp.MustCompile(`@[0-9a-f]{40}$`)
	workflows, err := filepath.Glob("../../.github/workflows/*")
	check(t, err)
	for _, name := range append(workflows, "../../deploy/action/action.yml") {
		content, err := os.ReadFile(name)
		check(t, err)
		for _, match := range uses.FindAllStringSubmatch(string(content), -1) {
			if !pinned.MatchString(match[1]) {
				t.Errorf("%s uses %s", name, match[1])
			}
		}
	}
}

func TestTheActionTakesOnlyAnArchiveThatItHasChecked(t *testing.T) {
	var tarred strings.Builder
	writer := tar.NewWriter(&tarred)
	check(t, writer.AddFS(fstest.MapFS{"fixperms_v1.0.0_linux_amd64/fixperms": {Data: []byte("the binary"), Mode: 0o755}}))
	check(t, writer.Close())
	archive := gzipped(t, tarred.String())
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(archive)))
	const releases = "acme/fixperms/releases/download/"
	server := tree{
		releases + "v1.0.0/fixperms_v1.0.0_linux_amd64.tar.gz": archive,
		releases + "v1.0.0/checksums.txt":                      sum + "  fixperms_v1.0.0_linux_amd64.tar.gz\n",
		releases + "v1.0.0/fixperms_v1.0.0_linux_arm64.tar.gz": archive,
	}.inTempDir(t)
	git := func(args ...string) string {
		command := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
		command.Dir, command.Env = filepath.Join(server, "acme/fixperms"), []string{"GIT_CONFIG_NOSYSTEM=1"}
		output, err := command.Output()
		check(t, err)
		return strings.TrimSpace(string(output))
	}
	git("init")
	git("commit", "--allow-empty", "--message=Release")
	git("tag", "--annotate", "--message=Release", "v1.0.0")
	released := git("rev-parse", "HEAD")
	git("commit", "--allow-empty", "--message=Later")

	for setting, want := range map[string]string{
		"":                                       "binary",
		"ACTION_REF=v1.0.0":                      "binary",
		"SHA256=" + sum:                          "binary",
		"ACTION_REF=" + git("rev-parse", "HEAD"): "build",
		"ACTION_REPOSITORY=":                     "build",
		"RUNNER_OS=macOS":                        "build",
		"SHA256=" + strings.Repeat("0", 64):      "failure",
		"RUNNER_ARCH=ARM64":                      "failure", // checksums.txt lacks it
		"ACTION_REF=main SHA256=" + sum:          "failure",
	} {
		temp := t.TempDir()
		script := exec.Command("bash", "../../deploy/action/download.sh")
		script.Env = append([]string{
			"PATH=" + os.Getenv("PATH"), "RUNNER_OS=Linux", "RUNNER_ARCH=X64", "RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + temp + "/output",
			"GITHUB_SERVER_URL=file://" + server, "ACTION_REPOSITORY=acme/fixperms", "ACTION_REF=" + released, "SHA256=",
		}, strings.Fields(setting)...)
		log, err := script.CombinedOutput()
		binary, _ := os.ReadFile(temp + "/fixperms")
		output, _ := os.ReadFile(temp + "/output")
		got := map[string]string{"true the binary found=true\n": "binary", "true  ": "build", "false  ": "failure"}[fmt.Sprintf("%t %s %s", err == nil, binary, output)]
		if got != want {
			t.Errorf("with %q: got %q, want %s\n%s", setting, got, want, log)
		}
	}
}
