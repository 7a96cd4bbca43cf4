package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestServeNamesTheSettingThatStopsIt(t *testing.T) {
	dir := tree{"bad.pem": "not a key"}.inTempDir(t)
	serve := func(key string) outcome {
		return fixperms(t, "", "serve", "--app-id=1", "--listen=127.0.0.1:0", "--github-api-url=http://127.0.0.1",
			"--database", filepath.Join(dir, "queue.db"), "--private-key-file", filepath.Join(dir, key))
	}
	t.Setenv("FIXPERMS_WEBHOOK_SECRET", "")
	serve("bad.pem").expect(t, exitUsage, "", "FIXPERMS_WEBHOOK_SECRET")
	t.Setenv("FIXPERMS_WEBHOOK_SECRET", "secret")
	serve("bad.pem").expect(t, exitFailure, "", "FIXPERMS_PRIVATE_KEY_FILE")
	serve("missing.pem").expect(t, exitFailure, "", "FIXPERMS_PRIVATE_KEY_FILE")
}

func TestTheBinaryHoldsNoStandIn(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"standin", "rig", "toy"} {
		if strings.Contains(string(packages), "/bot/internal/"+name+"\n") {
			t.Errorf("the binary links %s", name)
		}
	}
}
