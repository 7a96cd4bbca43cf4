package main

import (
	"path/filepath"
	"testing"
)

func TestEventReadsTheRunnersVariables(t *testing.T) {
	dir := tree{"edited.json": `{"action": "edited"}`, "broken.json": "{"}.inTempDir(t)
	t.Setenv("GITHUB_API_URL", "http://127.0.0.1")
	t.Setenv("GITHUB_EVENT_NAME", "issue_comment")
	t.Setenv("GITHUB_EVENT_PATH", filepath.Join(dir, "edited.json"))
	t.Setenv("GITHUB_TOKEN", "")
	fixperms(t, "", "event").expect(t, exitUsage, "", "GITHUB_TOKEN is not set")

	t.Setenv("GITHUB_TOKEN", "token")
	fixperms(t, "", "event").expect(t, 0, "", "nothing to do")

	t.Setenv("GITHUB_EVENT_PATH", filepath.Join(dir, "broken.json"))
	fixperms(t, "", "event").expect(t, exitFailure, "", "cannot be read")
}
