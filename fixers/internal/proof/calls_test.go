//go:build integration

package proof

import (
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/apiserver"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

// passEnded is what the operator logs each time that it has made every call.
const passEnded = "made every call"

func TestAnOperatorWithAnEmptyRole(t *testing.T) {
	operator, admin, user := buildOperator(t), apiserver.Fresh(t), account("widget-operator")
	files := readFolder(t, operatorSource)
	admin.Must(t, "", "create", "namespace", home)
	admin.Must(t, plainFiles("deploy/crd.yaml", "deploy/operator.yaml")(t, files), "apply", "-f", "-")
	admin.Eventually(t, "---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}", "create", "--namespace", home, "-f", "-")
	operator.signIn(t, admin, "widget-operator")

	// adopt deploys a plan, and returns its grants.
	adopt := func(p *plan.Plan, err error) []plan.Grant {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if !p.Whole() || len(p.Changes) == 0 {
			t.Fatalf("no whole fix:\n%s", scenario.Describe(p))
		}
		files = scenario.Apply(files, p)
		admin.Must(t, plainFiles("deploy/operator.yaml")(t, files), "apply", "-f", "-")
		var grants []plan.Grant
		for _, finding := range p.Findings {
			grants = append(grants, finding.Grants...)
		}
		awaitGrants(t, admin.As(user), grants)
		return grants
	}
	firstDenial := operator.runUntil(t, func(log string) bool { return strings.Contains(log, "is forbidden") })
	grants := adopt(fixers.Fix(t.Context(), files, []string{firstDenial}, plan.Options{}))
	grants = append(grants, adopt(fixers.Audit(t.Context(), files, []string{"calls"}, plan.Options{}))...)

	// This server enforces owner references, as OpenShift does. That is the audit `finalizers`' part,
	// so until it has run that one refusal is due.
	owned := `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owned", ` + ownedBy("Widget") + `}}`
	awaitRefusal(t, admin.As(user), cannotBlock, owned, dryCreate...)
	before := len(admin.AuditLog(t, user))
	operator.runUntil(t, func(log string) bool {
		refused := denials(admin.AuditLog(t, user)[before:])
		return strings.Count(log, passEnded) >= 3 || slices.ContainsFunc(refused, func(denial string) bool { return !strings.Contains(denial, cannotBlock) })
	})
	if refused := denials(admin.AuditLog(t, user)[before:]); len(refused) != 1 || !strings.Contains(refused[0], cannotBlock) {
		t.Fatalf("want only the owner reference refused, got:\n%s", strings.Join(refused, "\n"))
	}
	finalizers := adopt(fixers.Audit(t.Context(), files, []string{"finalizers"}, plan.Options{}))
	if len(finalizers) != 1 {
		t.Errorf("one refusal took the grants %v", finalizers)
	}

	before = len(admin.AuditLog(t, user))
	operator.runUntil(t, func(log string) bool {
		events := admin.AuditLog(t, user)
		return len(denials(events[before:])) > 0 || strings.Count(log, passEnded) >= 3 && len(unseen(grants, events)) == 0
	})
	events := admin.AuditLog(t, user)
	for _, denial := range denials(events[before:]) {
		t.Error("still refused:", denial)
	}
	for _, g := range unseen(grants, events) {
		t.Errorf("the server never saw %s on %s: %s", g.Verb, g.Resource, g.Why)
	}
	t.Logf("%d verbs were granted", len(grants)+len(finalizers))
}

func readFolder(t *testing.T, dir string) fstest.MapFS {
	t.Helper()
	files, folder := fstest.MapFS{}, os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = &fstest.MapFile{}
			files[name].Data, err = fs.ReadFile(folder, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// awaitGrants waits until the server lists a rule for each granted resource.
func awaitGrants(t *testing.T, client apiserver.Client, grants []plan.Grant) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		rules := client.Must(t, "", "auth", "can-i", "--list", "--namespace", home)
		if !slices.ContainsFunc(grants, func(g plan.Grant) bool { return !strings.Contains(rules, path.Base(g.Resource)) }) {
			return
		}
	}
	t.Fatal("the grants did not come into force")
}

// denials lists the distinct messages of the refused requests. Any other failure was authorised.
func denials(events []apiserver.Event) []string {
	var messages []string
	for _, event := range events {
		if event.ResponseStatus.Code == http.StatusForbidden {
			messages = append(messages, event.ResponseStatus.Message)
		}
	}
	slices.Sort(messages)
	return slices.Compact(messages)
}

// unseen lists the grants that no authorised request needed, the policy's companions aside.
func unseen(grants []plan.Grant, events []apiserver.Event) []plan.Grant {
	seen := map[kube.Permission]bool{}
	for _, event := range events {
		for _, p := range neededBy(event) {
			seen[p] = true
		}
	}
	// The first denial is of the cache's list of ConfigMaps, and the policy adds `get` to that.
	seen[kube.Permission{Verb: "get", Resource: "configmaps"}] = true
	return slices.DeleteFunc(slices.Clone(grants), func(g plan.Grant) bool {
		return seen[kube.Permission{Verb: g.Verb, Group: g.Group, Resource: g.Resource}]
	})
}

// neededBy lists what the server checked before it let a request through. Besides the verb, that is
// `create` for an apply that made its object, and the rules of a role that was written.
func neededBy(event apiserver.Event) []kube.Permission {
	if event.ResponseStatus.Code == http.StatusForbidden {
		return nil
	}
	object := event.ObjectRef
	request := kube.Permission{Verb: event.Verb, Group: object.APIGroup, Resource: path.Join(object.Resource, object.Subresource)}
	needed := append(kube.Permissions(event.RequestObject.Rules...), request)
	if request.Verb == "patch" && event.ResponseStatus.Code == http.StatusCreated {
		request.Verb = "create"
		needed = append(needed, request)
	}
	return needed
}
