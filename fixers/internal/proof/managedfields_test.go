//go:build integration

package proof

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/apiserver"
)

const managedFieldsError = "metadata.managedFields must be nil"

func TestManagedFieldsInAManifest(t *testing.T) {
	admin := apiserver.Shared(t)
	admin.Must(t, "", "create", "configmap", "exported", "--from-literal=size=small")
	exported := admin.Must(t, "", "get", "configmap", "exported", "-o", "yaml", "--show-managed-fields")
	_, err := admin.Kubectl(exported, "apply", "--server-side", "-f", "-")
	if err == nil || !strings.Contains(err.Error(), managedFieldsError) {
		t.Fatalf("got %v, want the server's refusal", err)
	}
	admin.Must(t, fixOneFile(t, "deploy/settings.yaml", exported, err.Error()), "apply", "--server-side", "-f", "-")
}

const readThenApply = `package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func resize(ctx context.Context, set kubernetes.Interface) error {
	settings, err := set.CoreV1().ConfigMaps("default").Get(ctx, "reapplied", metav1.GetOptions{})
	if err != nil {
		return err
	}
	settings.Data["size"] = "large"
	settings.APIVersion, settings.Kind = "v1", "ConfigMap"
	body, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	force := true
	_, err = set.CoreV1().ConfigMaps("default").Patch(ctx, "reapplied", types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: "resize", Force: &force})
	return err
}

func main() {
	config, err := clientcmd.BuildConfigFromFlags("", os.Args[1])
	if err == nil {
		err = resize(context.Background(), kubernetes.NewForConfigOrDie(config))
	}
	if err != nil {
		log.Fatal(err)
	}
}
`

func TestManagedFieldsInGo(t *testing.T) {
	admin := apiserver.Shared(t)
	admin.Must(t, "", "create", "configmap", "reapplied", "--from-literal=size=small")
	// The program is built with this module's client-go.
	run := func(source string) (string, error) {
		file := filepath.Join(t.TempDir(), "main.go")
		if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		output, err := exec.CommandContext(t.Context(), "go", "run", file, admin.Kubeconfig()).CombinedOutput()
		return string(output), err
	}
	refusal, err := run(readThenApply)
	if err == nil || !strings.Contains(refusal, managedFieldsError) {
		t.Fatalf("got %v and %q, want the server's refusal", err, refusal)
	}
	// A program that also lacks the kind must get both, or it would only fail with another error.
	withoutKind := strings.Replace(readThenApply, `settings.APIVersion, settings.Kind = "v1", "ConfigMap"`, "", 1)
	for _, source := range []string{readThenApply, withoutKind} {
		if output, err := run(fixOneFile(t, "main.go", source, refusal)); err != nil {
			t.Fatalf("the fixed program fails: %v\n%s", err, output)
		}
	}
	if got := admin.Must(t, "", "get", "configmap", "reapplied", "-o", "jsonpath={.data.size}"); got != "large" {
		t.Errorf("the size is %q after the fixed program's apply", got)
	}
}
