//go:build integration

package proof

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/apiserver"
)

const cannotBlock = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on"

var (
	widgetOperator = plainFiles("deploy/crds.yaml", "deploy/operator.yaml")
	dryCreate      = strings.Fields("create --namespace widgets --dry-run=server --validate=false -f -")
)

func ownedBy(kind string) string {
	return `"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "` + kind + `", "name": "a", "uid": "1", "blockOwnerDeletion": true}]`
}

func TestFinalizersAsTheOperator(t *testing.T) {
	s, admin := readScenario(t, "finalizers/code"), apiserver.Shared(t)
	operator := admin.As(account("widget-operator"))
	settings := func(owner string) string {
		return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", ` + ownedBy(owner) + `}}`
	}
	deploy(t, admin, widgetOperator(t, s.Files))
	refusal := awaitRefusal(t, operator, cannotBlock, settings("Widget"), dryCreate...)
	deploy(t, admin, widgetOperator(t, cure(t, s, refusal)))
	operator.Eventually(t, settings("Widget"), dryCreate...)
	awaitRefusal(t, operator, cannotBlock, settings("Gadget"), dryCreate...)
}

func TestChangingAnOwnerNeedsDelete(t *testing.T) {
	s, admin := readScenario(t, "finalizers/delete"), apiserver.Shared(t)
	operator := admin.As(account("widget-operator"))
	adopt := []string{"patch", "--namespace", home, "configmap", "orphan", "--type=merge", "--patch", strings.Replace(`{"metadata": {`+ownedBy("Widget")+`}}`, "true", "false", 1)}
	deploy(t, admin, widgetOperator(t, s.Files)+"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: orphan}}")
	refusal := awaitRefusal(t, operator, "cannot set an ownerRef on a resource you can't delete", "", adopt...)
	deploy(t, admin, widgetOperator(t, cure(t, s, refusal)))
	operator.Eventually(t, "", adopt...)
}

func TestFinalizersAsTheStatefulSetController(t *testing.T) {
	s, admin := readScenario(t, "finalizers/claims-in-literal"), apiserver.Shared(t)
	controller := admin.As("system:serviceaccount:kube-system:statefulset-controller")
	// claim is what the controller makes of the template that the fixture's code builds.
	claim := func(files fstest.MapFS) string {
		metadata := printedBy(t, files["controller/statefulset.go"].Data, `import ("encoding/json"; "os"); func main() {
			widget := &Widget{}
			widget.Name, widget.UID = "a", "1"
			json.NewEncoder(os.Stdout).Encode(statefulSet(widget).Spec.VolumeClaimTemplates[0].ObjectMeta) }`)
		return `{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": ` + metadata +
			`, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}}`
	}
	deploy(t, admin, widgetOperator(t, s.Files))
	refusal := awaitRefusal(t, controller, cannotBlock, claim(s.Files), dryCreate...)
	controller.Must(t, claim(cure(t, s, refusal)), dryCreate...)
}
