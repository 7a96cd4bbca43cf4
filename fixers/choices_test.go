package fixers_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

// shopCalling returns an operator that may only read Services, and whose main runs the statements.
func shopCalling(statements string) fstest.MapFS {
	return fstest.MapFS{
		"go.mod": {Data: []byte("module example.com/shop\n")},
		"main.go": {Data: []byte(`package main

import (
	"flag"
	"os"

	"example.com/fleet"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
)

var (
	c, _    = client.New(nil, client.Options{})
	off, on bool
	clients map[string]client.Client
	events  record.EventRecorder
)

func write(object client.Object) { c.Update(ctx, object) }

func read(object client.Object) { c.Get(ctx, key, object) }

func finish(cleanUp func()) { end(cleanUp) }

func end(cleanUp func()) {
	if cleanUp != nil {
		c.Create(ctx, &corev1.ConfigMap{})
	}
}

func simulated() bool { return os.Getenv("SIMULATE") != "" }

var table = map[string]func(){"map": func() { c.Update(ctx, &corev1.ConfigMap{}) }}

func main() {
	flag.BoolVar(&off, "off", false, "")
	flag.BoolVar(&on, "on", false, "")
	c.List(ctx, &corev1.ServiceList{})
` + statements + "\n}\n")},
		"extras/role.yaml": {Data: []byte(`apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: shop-nodes}
rules: [{apiGroups: [""], resources: [podtemplates], verbs: [get]}]
`)},
		"deploy/all.yaml": {Data: []byte(`apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      serviceAccountName: shop
      containers: [{name: manager, image: "example.com/shop:1", args: [--on]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shop}
subjects: [{kind: ServiceAccount, name: shop, namespace: shop}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shop
rules:
- {apiGroups: [""], resources: [services], verbs: [list]}
# - {apiGroups: [""], resources: [replicationcontrollers], verbs: [get]}
- {apiGroups: [""], resources: [limitranges], verbs: [create]}
- {apiGroups: [""], resources: [resourcequotas], verbs: [get, update]}
`)},
	}
}

func creating(kinds string) (statements string) {
	for kind := range strings.FieldsSeq(kinds) {
		statements += "c.Create(ctx, &corev1." + kind + "{})\n"
	}
	return statements
}

func getting(kind string) string { return "c.Get(ctx, key, &corev1." + kind + "{})\n" }

func grantedResources(p *plan.Plan) string {
	resources := map[string]bool{}
	for _, finding := range p.Findings {
		for _, grant := range finding.Grants {
			resources[grant.Resource] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(resources)), " ")
}

func TestOnlyAnAuditNamedAloneReportsWhatIsUnsure(t *testing.T) {
	for name, c := range map[string]struct{ statements, sure, all string }{
		"a flag":        {"if off {\n" + creating("ConfigMap") + "}\nif on {\n" + creating("Event") + "}", "events", "configmaps events"},
		"credentials":   {getting("Secret") + creating("Event"), "events", "events secrets"},
		"an add-on":     {getting("PodTemplate") + creating("Event"), "events", "events podtemplates"},
		"a comment":     {getting("ReplicationController"), "", "replicationcontrollers"},
		"a helper":      {"write(&corev1.LimitRange{})\nwrite(&corev1.Event{})", "events", "events limitranges"},
		"a setting":     {"if simulated() {\n" + creating("ConfigMap") + "}", "", "configmaps"},
		"a table":       {`table["map"]()`, "", "configmaps"},
		"a status":      {"c.Status().Update(ctx, &appsv1.Deployment{})", "", "deployments/status"},
		"metrics":       {"serve(filters.WithAuthenticationAndAuthorization)", "", "subjectaccessreviews tokenreviews"},
		"a mode":        {"switch os.Args[1] {\ncase \"agent\":\n" + creating("ConfigMap") + "}", "", "configmaps"},
		"a remote":      {"remote := clients[name]\nclientcmd.RESTConfigFromKubeConfig(data)\nremote.Create(ctx, &corev1.ConfigMap{})", "", "configmaps"},
		"a library's":   {"var far client.Client = fleet.Connect()\nfar.Create(ctx, &corev1.ConfigMap{})", "", "configmaps"},
		"too little":    {getting("Pod") + "if off {\n" + creating("Pod") + "}", "", "pods"},
		"a neighbour":   {getting("Secret") + creating("ConfigMap"), "", "configmaps secrets"},
		"a lost read":   {"write(&corev1.ConfigMap{})\nread(decode())", "", "configmaps"},
		"no read":       {"write(&corev1.ConfigMap{})", "configmaps", "configmaps"},
		"a new power":   {creating("Service Node Pod Event"), "events", "events nodes pods services"},
		"a like verb":   {"c.Delete(ctx, &corev1.LimitRange{})", "limitranges", "limitranges"},
		"an own kind":   {"builder.ControllerManagedBy(mgr).Owns(&corev1.Pod{})\n" + creating("Pod"), "pods", "pods"},
		"only watched":  {"builder.ControllerManagedBy(mgr).Owns(&corev1.Pod{})", "", "pods"},
		"never tried":   {"builder.ControllerManagedBy(mgr).Owns(&corev1.Pod{})\n" + creating("Pod Service Event"), "", "events pods services"},
		"a next verb":   {getting("Service") + "c.Update(ctx, &corev1.Service{})", "", "services"},
		"an upsert":     {"controllerutil.CreateOrUpdate(ctx, c, &corev1.ResourceQuota{}, nil)", "", "resourcequotas"},
		"never up":      {"builder.ControllerManagedBy(mgr).For(&corev1.Secret{})\n" + creating("Event"), "", "events secrets"},
		"a bulk delete": {"c.DeleteAllOf(ctx, &corev1.LimitRange{})", "", "limitranges"},
		"one call":      {"for _, o := range []client.Object{&corev1.LimitRange{}, &corev1.Secret{}} {\nc.Delete(ctx, o)\n}", "", "limitranges secrets"},
		"a probe":       {"if err := c.Get(ctx, key, &corev1.Pod{}); err == nil {\nfound()\n}", "", "pods"},
		"no probe":      {"err := c.Get(ctx, key, &corev1.Pod{})\nif err == nil {\nreturn\n}\npanic(err)", "pods", "pods"},
		"asked first":   {"if mayGet(SelfSubjectAccessReview{}, \"pods\") {\n" + getting("Pod") + "}", "", ""},
		"a sink":        {"record.NewBroadcaster().StartRecordingToSink(sink)\nevents.Event(nil, kind, why, text)", "events", "events"},
		"no sink":       {"record.NewBroadcaster().StartLogging(log)\nevents.Event(nil, kind, why, text)", "", ""},
		"a nil":         {"finish(nil)", "", ""},
		"no nil":        {"finish(nil)\nfinish(func() {})", "configmaps", "configmaps"},
		"most of all":   {creating("ConfigMap Endpoints Event Pod Secret"), "", "configmaps endpoints events pods secrets"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, run := range []struct {
				names []string
				hints plan.Hints
				want  string
			}{{want: c.sure}, {names: []string{"calls"}, want: c.all}, {names: []string{"calls"}, hints: plan.Hints{Sure: true}, want: c.sure}} {
				p, err := fixers.Audit(t.Context(), shopCalling(c.statements), run.names, plan.Options{Hints: run.hints})
				if err != nil {
					t.Fatal(err)
				}
				if got := grantedResources(p); got != run.want {
					t.Errorf("audits %v with %+v grant %q, want %q", run.names, run.hints, got, run.want)
				}
			}
		})
	}
}

func TestAnApplyToNamedObjectsNeedsNoCreate(t *testing.T) {
	for rule, want := range map[string]string{"": "pods", ", resourceNames: [shop]": ""} {
		files := shopCalling("c.Patch(ctx, &corev1.Pod{}, client.Apply)")
		role := files["deploy/all.yaml"]
		role.Data = append(role.Data, `- {apiGroups: [""], resources: [pods], verbs: [patch]`+rule+"}\n"...)
		p, err := fixers.Audit(t.Context(), files, []string{"calls"}, plan.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := grantedResources(p); got != want {
			t.Errorf("with %q: got %q, want %q", rule, got, want)
		}
	}
}

func TestAReviewReportsWhatIsUnsureUnlessTheBaseHasSeveralSuch(t *testing.T) {
	for before, want := range map[string]string{"": "pods", "ConfigMap": "pods", "ConfigMap Event Secret": ""} {
		switched := func(kinds string) fstest.MapFS { return shopCalling("if off {\n" + creating(kinds) + "}") }
		review, err := fixers.Review(t.Context(), switched(before), switched(before+" Pod"), plan.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := grantedResources(review.Plan); got != want {
			t.Errorf("after %q: got %q, want %q", before, got, want)
		}
	}
}

func TestAGeneratedFileThatLacksACRDIsAnOlderRelease(t *testing.T) {
	const crd = "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: shops.shop.io}\nspec: {group: shop.io, names: {kind: Shop, plural: shops}}\n"
	for shipped, want := range map[string]string{crd: "endpoints", "": ""} {
		files := shopCalling("c.List(ctx, &corev1.EndpointsList{})")
		stale := "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: shop, namespace: shop}\n---\n" + string(files["deploy/all.yaml"].Data)
		stale = strings.Replace(stale, "metadata: {name: shop}", "metadata: {name: shop, namespace: shop}", 1)
		for name, content := range map[string]string{
			"deploy/all.yaml":           stale + `- {apiGroups: [""], resources: [endpoints], verbs: [list]}` + "\n" + crd,
			"deploy/kustomization.yaml": "resources: [all.yaml]\n",
			"dist/install.yaml":         stale + shipped,
			"Makefile":                  "installer:\n\tkustomize build deploy > dist/install.yaml\n",
			"README.md":                 "kubectl apply -f dist/install.yaml\n",
		} {
			files[name] = &fstest.MapFile{Data: []byte(content)}
		}
		p, err := fixers.Audit(t.Context(), files, nil, plan.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := grantedResources(p); got != want {
			t.Errorf("with %q: got %q, want %q", shipped, got, want)
		}
	}
}
