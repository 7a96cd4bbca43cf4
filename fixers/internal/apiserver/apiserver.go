//go:build integration

// Package apiserver gives tests a real Kubernetes API server on loopback.
//
// It enforces RBAC, owner references and pod security. No controller or node runs, so nothing
// creates pods, fills aggregated ClusterRoles or finishes deleting a namespace.
package apiserver

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Client runs kubectl against one server as one user. It is safe for concurrent use.
type Client struct {
	server *server
	flags  []string
}

var shared = sync.OnceValues(start)

// Shared returns an administrator of the test binary's one server, which is started on first use
// and ends with the binary. Tests that share it must not share names.
func Shared(t testing.TB) Client {
	t.Helper()
	s, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return Client{server: s}
}

// Fresh returns an administrator of a new server that ends with the test. It takes some seconds.
func Fresh(t testing.TB) Client {
	t.Helper()
	s, err := start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.stop)
	return Client{server: s}
}

// As returns a client that impersonates a user, such as "system:serviceaccount:NAMESPACE:NAME".
func (c Client) As(user string) Client {
	return Client{server: c.server, flags: []string{"--as=" + user}}
}

// Kubectl returns the command's standard output. Its error holds the standard error, and so the
// server's own words.
func (c Client) Kubectl(stdin string, args ...string) (string, error) {
	// A discovery cache would hide the CRDs that were added since it was filled.
	cache, err := os.MkdirTemp(c.server.dir, "cache")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(cache)

	cmd := exec.Command(c.server.programs.kubectl, "--kubeconfig="+c.Kubeconfig(), "--cache-dir="+cache)
	cmd.Args = append(append(cmd.Args, c.flags...), args...)
	cmd.Env = []string{"HOME=" + cache} // no proxy, and none of the developer's own settings
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s\n(%w)", strings.TrimSpace(stderr.String()), err)
	}
	return stdout.String(), nil
}

// Must is Kubectl for a call that has to succeed.
func (c Client) Must(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	out, err := c.Kubectl(stdin, args...)
	if err != nil {
		t.Fatalf("kubectl %s: %v", strings.Join(args, " "), err)
	}
	return out
}

// Eventually is Must with retries, for the moment that a new role or CRD takes to come into force.
func (c Client) Eventually(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if out, err := c.Kubectl(stdin, args...); err == nil {
			return out
		}
	}
	return c.Must(t, stdin, args...)
}

// Kubeconfig returns the path of the administrator's kubeconfig, whoever the client impersonates.
func (c Client) Kubeconfig() string {
	return filepath.Join(c.server.dir, "kubeconfig")
}
