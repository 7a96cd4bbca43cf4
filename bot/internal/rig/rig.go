// Package rig runs the server as a process against the stand-in, for the demo, tests and benchmarks.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/fixperms/fixperms/bot/internal/standin"
)

// patience is generous, so that a busy machine fails no test.
const patience = 3 * time.Minute

// Root returns the folder of the checkout that holds the working directory.
var Root = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

// GitHub starts a stand-in that allows the App only what app.yml asks for.
func GitHub(dir string) (*standin.GitHub, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(root, "app.yml"))
	if err != nil {
		return nil, err
	}
	var manifest standin.Manifest
	if err := yaml.Unmarshal(text, &manifest); err != nil {
		return nil, err
	}
	return standin.Start(dir, manifest), nil
}

// Build builds the real binary in dir, and returns its path.
func Build(dir string) (string, error) {
	binary := filepath.Join(dir, "fixperms")
	output, err := exec.Command("go", "build", "-o", binary, "github.com/fixperms/fixperms/cmd/fixperms").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building fixperms: %w\n%s", err, output)
	}
	return binary, nil
}

// Await polls until a condition holds, and fails if that takes minutes.
func Await(what string, holds func() bool) error {
	deadline := time.Now().Add(patience)
	for wait := time.Millisecond; !holds(); wait = min(wait+time.Millisecond, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for %s", patience, what)
		}
		time.Sleep(wait)
	}
	return nil
}
