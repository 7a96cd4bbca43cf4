//go:build integration

package proof

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/apiserver"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

// dryRun has the server validate an object, in the default namespace.
func dryRun(t *testing.T, server creator, object *install.Object) error {
	var plain unstructured.Unstructured
	if err := object.Node().Decode(&plain.Object); err != nil {
		return err
	}
	var rules []any
	if err := object.Rules().Decode(&rules); err != nil {
		return err
	}
	if plain.SetNamespace(""); rules != nil {
		plain.Object["rules"] = rules
	}
	if plain.GetAPIVersion() == "" && strings.Contains(object.Kind, "Role") {
		plain.SetAPIVersion(rbacv1.SchemeGroupVersion.String())
	}
	_, err := server.create(t, marshal(plain.Object), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// The fixtures leave out what their fixer does not read, so an edited object must be valid where it was before.
func TestTheAPIServerAcceptsEveryScenariosEditedObjects(t *testing.T) {
	server, accepted := newCreator(t, apiserver.Shared(t)), 0
	paths, _ := filepath.Glob("../../../testdata/scenarios/*/*.txtar")
	for _, path := range paths {
		s := scenario.Read(t, path)
		p, err := fixers.Fix(t.Context(), s.Files, []string{s.Report}, s.Options)
		if s.Audits != nil {
			p, err = fixers.Audit(t.Context(), s.Files, s.Audits, s.Options)
		}
		if err != nil {
			t.Fatal(err)
		}
		before, after := objectsOf(t, s.Files, p), objectsOf(t, scenario.Apply(s.Files, p), p)
		for key, object := range after {
			old := before[key]
			if old != nil && (old.Node().Source() == object.Node().Source() && len(old.Rules().Items()) == 0 || dryRun(t, server, old) != nil) {
				continue
			}
			if err := dryRun(t, server, object); err != nil {
				t.Errorf("%s: %s: %v", filepath.Base(path), key, err)
			}
			accepted++
		}
	}
	if t.Logf("%d edited objects", accepted); accepted < 100 {
		t.Errorf("only %d edited objects were tried", accepted)
	}
}

// objectsOf returns the built-in objects of the installs that the plan changes, as far as they are exactly known.
func objectsOf(t *testing.T, files fstest.MapFS, p *plan.Plan) map[string]*install.Object {
	repo, err := install.Open(t.Context(), files, plan.Policy{})
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	objects := map[string]*install.Object{}
	for _, in := range repo.Installs() {
		if !slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return in.Uses(c.Path) }) {
			continue
		}
		for _, object := range in.Objects() {
			if _, builtin := kube.Builtin(object.Kind); builtin && in.Unsure(object.Path) == "" {
				objects[in.Path+" "+object.Path+" "+object.Kind+" "+object.Namespace()+"/"+object.Name()] = object
			}
		}
	}
	return objects
}
