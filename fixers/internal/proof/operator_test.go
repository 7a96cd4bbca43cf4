//go:build integration

package proof

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/fixperms/fixperms/fixers/internal/apiserver"
)

const operatorSource = "../../../testdata/proof-operator"

// An operator is the built program, and the token of its service account.
type operator struct {
	program, kubeconfig, token string
}

func buildOperator(t *testing.T) *operator {
	t.Helper()
	dir := t.TempDir()
	o := &operator{program: filepath.Join(dir, "operator"), kubeconfig: filepath.Join(dir, "kubeconfig")}
	runIn(t, operatorSource, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", o.program, ".")
	return o
}

func (o *operator) signIn(t *testing.T, admin apiserver.Client, serviceAccount string) {
	t.Helper()
	o.token = strings.TrimSpace(admin.Must(t, "", "create", "token", "--namespace", home, serviceAccount))
	config, err := clientcmd.Load([]byte(admin.Must(t, "", "config", "view", "--flatten")))
	if err != nil {
		t.Fatal(err)
	}
	for _, user := range config.AuthInfos {
		user.Token = o.token
	}
	if err := clientcmd.WriteToFile(*config, o.kubeconfig); err != nil {
		t.Fatal(err)
	}
}

// runUntil runs the operator, and scrapes its metrics, until done is true of its log. It returns that log.
func (o *operator) runUntil(t *testing.T, done func(log string) bool) string {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	metrics := freeAddress(t)
	cmd := exec.Command(o.program, "--kubeconfig="+o.kubeconfig, "--metrics-bind-address="+metrics)
	cmd.Stdout, cmd.Stderr = output, output
	// An informer lists only where it cannot stream, as on older servers. This makes it show both verbs.
	cmd.Env = []string{"KUBE_FEATURE_WatchListClient=false"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = cmd.Process.Signal(os.Interrupt) // so that it gives up its lease
		defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	}()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(300 * time.Millisecond) {
		log, err := os.ReadFile(output.Name())
		if err != nil {
			t.Fatal(err)
		}
		if done(string(log)) {
			return string(log)
		}
		if time.Now().After(deadline) {
			t.Errorf("the operator did not get there in time:\n%s", log)
			return string(log)
		}
		if strings.Contains(string(log), passEnded) {
			o.scrape(t, metrics)
		}
	}
}

// scrape makes the metrics filter review a token and its access. The verdict does not matter.
func (o *operator) scrape(t *testing.T, address string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+o.token)
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
