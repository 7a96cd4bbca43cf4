package fixers_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

func shopCRD(kind string) string {
	plural := strings.ToLower(kind) + "s"
	return "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: " + plural + ".shop.io}\n" +
		"spec: {group: shop.io, scope: Namespaced, names: {kind: " + kind + ", plural: " + plural + "}}\n"
}

const managerManifests = `apiVersion: v1
kind: ServiceAccount
metadata: {name: shop, namespace: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, namespace: shop}
spec:
  template:
    spec:
      serviceAccountName: shop
      containers: [{name: manager, image: "example.com/shop:1"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: shop-leader-election, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shop-leader-election}
subjects: [{kind: ServiceAccount, name: shop, namespace: shop}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: shop-leader-election, namespace: shop}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shop}
subjects: [{kind: ServiceAccount, name: shop, namespace: shop}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: shop}
rules:
- {apiGroups: [shop.io], resources: [shops, shops/status], verbs: [get, list, watch, update]}
- {apiGroups: [""], resources: [configmaps, nodes], verbs: [get, list, watch, create]}
- {apiGroups: [shop.io], resources: [tills/finalizers], verbs: [update]}
`

// shopManaging returns an operator with a manager, whose main runs the statements.
func shopManaging(statements string) state {
	return state{}.with("go.mod", "module example.com/shop\n").
		with("api/v1/types.go", "// +groupName=shop.io\npackage v1\n\ntype Shop struct{ UID string }\n\ntype Cart struct{}\n").
		with("crds/carts.yaml", shopCRD("Cart")).with("deploy/shops.yaml", shopCRD("Shop")).with("deploy/operator.yaml", managerManifests).
		with("main.go", `package main

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "example.com/shop/api/v1"
)

func own(object client.Object) { ctrl.SetControllerReference(&v1.Shop{}, object, nil) }

func main() {
	mgr, _ := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	c, shop, settings, yes := mgr.GetClient(), &v1.Shop{}, &corev1.ConfigMap{}, true
`+statements+"\n}\n")
}

func TestAPlainAuditOfAManagerReportsOnlyWhatLeavesItWorking(t *testing.T) {
	t.Parallel()
	const (
		blocking = "ctrl.SetControllerReference(shop, settings, nil)\n"
		create   = "c.Create(ctx, settings)\n"
		event    = `mgr.GetEventRecorderFor("shop").Event(shop, "Normal", "Open", "")`
		carts    = "ctrl.NewControllerManagedBy(mgr).For(&v1.Cart{})\n"
		list     = "c.List(ctx, &corev1.ConfigMapList{})\n"
		mended   = "shops/finalizers"
	)
	literal := func(apiVersion string) state {
		return shopManaging(`_ = metav1.OwnerReference{APIVersion: "` + apiVersion + `", Kind: "Shop", UID: shop.UID, BlockOwnerDeletion: &yes}`)
	}
	listing := func(more string) state {
		return shopManaging(carts).with("deploy/kustomization.yaml", "resources: [operator.yaml, shops.yaml"+more+"]\n")
	}
	atHome := func(statements string) state {
		return shopManaging(statements).replacing("deploy/operator.yaml", "configmaps, nodes", "nodes").
			replacing("deploy/operator.yaml", "[events], verbs: [", "[configmaps, events], verbs: [list, watch, ")
	}
	chart := func(template string) state {
		return shopManaging(event).moving("deploy/", "chart/templates/").with("chart/templates/more.yaml", template).
			with("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	}
	status := func(subresources string) state {
		return shopManaging("c.Status().Patch(ctx, shop, patch)").replacing("deploy/shops.yaml", "scope:", "versions: [{"+subresources+"}], scope:")
	}
	registering := func(call string) state {
		return shopManaging(call+"(s)\nc.List(ctx, &v1.Cart{})").moving("crds/", "deploy/").replacing("api/v1/types.go", "type Cart", "var AddToScheme func(any) error\n\ntype Cart")
	}
	shared := func(test string) state {
		return shopManaging("keep(shop, settings)\nkeep(&v1.Cart{}, find())\n"+create).replacing("main.go", "func main",
			"func keep(owner client.Object, made *corev1.ConfigMap) {\nif "+test+" {\nctrl.SetControllerReference(owner, made, nil)\n}\n}\n\nfunc main")
	}
	unreadCopy := `resource "kubernetes_cluster_role" "shop" {
  metadata { name = "shop" }
  rule {
    api_groups = ["shop.io"]
    resources  = ["shops", "shops/status", "tills/finalizers", "configmaps", "nodes"]
    verbs      = ["get", "list", "watch"]
  }
}
`
	unenforced := shopManaging(blocking+create).replacing("deploy/operator.yaml", "tills/finalizers", "tills")
	sibling := shopManaging(event).moving("main.go", "cmd/shop/main.go").with("cmd/till/main.go", "package main\n\nfunc main() {}\n").
		replacing("deploy/operator.yaml", `shop:1"`, `shop:1", command: [/shop]`).
		with("Dockerfile", "FROM golang\nRUN go build -o /shop ./cmd/shop && go build -o /till ./cmd/till\n").
		with("till/operator.yaml", strings.NewReplacer("name: shop,", "name: till,", "Name: shop", "Name: till", `shop:1"`, `shop:1", command: [/till]`).Replace(managerManifests)).
		with("rbac/operator.yaml", strings.Replace(managerManifests, "kind: Deployment", "kind: Template", 1))
	makesPods := strings.Replace(managerManifests, "configmaps, nodes", "configmaps, nodes, pods", 1)
	onlyMode := shopManaging("c.Create(ctx, &corev1.Pod{})\nmgr.GetAPIReader().List(ctx, &corev1.ServiceList{})").with("deploy/operator.yaml", makesPods)
	parsing := func(statements, flag string) state {
		return shopManaging(`flag.Bool("on", false, "")`+"\n"+statements+"\nflag.Parse()\n"+event).
			replacing("main.go", "import (", "import (\n\"flag\"\n\"example.com/fleet\"\n\"sigs.k8s.io/controller-runtime/pkg/log/zap\"").
			replacing("deploy/operator.yaml", `shop:1"`, `shop:1", args: [`+flag+`]`)
	}
	copying := func(folder string) state {
		return shopManaging(event).with("Dockerfile", "FROM golang AS builder\nCOPY "+folder+" "+folder+"\nRUN go build -o shop .\nFROM scratch\nENTRYPOINT [\"/shop\"]\n")
	}
	watchingShips := shopManaging("ctrl.NewControllerManagedBy(mgr).For(&fleet.Ship{})\n"+event).replacing("main.go", "import (", "import (\nfleet \"example.com/armada/api/v1\"")
	noneOfItsOwn := shopManaging(carts).moving("deploy/shops", "crds/shops").with("deploy/kustomization.yaml", "resources: [operator.yaml]\n")
	namedOnly := shopManaging("c.Get(ctx, key, &corev1.Pod{})").with("deploy/operator.yaml", managerManifests+"- {apiGroups: [\"\"], resources: [pods], resourceNames: [till], verbs: [get]}\n")
	making := func(options string) state {
		return shopManaging("own, _ := client.New(nil, "+options+")\nown.Get(ctx, key, &corev1.Pod{})\nreport(err)").
			with("deploy/operator.yaml", managerManifests+"- {apiGroups: [\"\"], resources: [pods], verbs: [get]}\n")
	}
	harness := "package harness\n\nimport \"testing\"\n\nfunc Run(t *testing.T) {}\n"
	for name, c := range map[string]struct {
		files              state
		audit, sure, alone string
	}{
		"events in any namespace":    {shopManaging(event), "calls", "events", "events"},
		"events in one namespace":    {shopManaging(event).replacing("main.go", "Options{}", "Options{Namespace: watched}"), "calls", "", ""},
		"events on its own pod":      {shopManaging(strings.Replace(event, "(shop,", "(&corev1.Pod{},", 1)), "calls", "", ""},
		"a kind with its CRD":        {listing(", carts.yaml").moving("crds/", "deploy/"), "calls", "carts", "carts"},
		"a kind with no CRD there":   {listing(""), "calls", "", "carts"},
		"beside a sibling":           {sibling, "calls", "", "events"},
		"in its only mode":           {onlyMode, "calls", "services", "services"},
		"beside a lesser mode":       {onlyMode.with("lesser/operator.yaml", managerManifests), "calls", "", "pods services"},
		"it does not build":          {shopManaging(event).with("deploy/kustomization.yaml", "resources: [operator.yaml, gone]\n"), "calls", "", "events"},
		"made in its namespace":      {atHome(list + create), "calls", "", "configmaps"},
		"read in its namespace":      {atHome(list), "calls", "configmaps", "configmaps"},
		"a copy that is not read":    {shopManaging(event).with("infra/main.tf", unreadCopy), "calls", "", "events"},
		"it never leads":             {shopManaging(event).replacing("main.go", "Options{}", "Options{LeaderElection: true}").replacing("deploy/operator.yaml", "[get, create, update]", "[get]"), "calls", "", "events leases"},
		"it leads":                   {shopManaging(event).replacing("main.go", "Options{}", "Options{LeaderElection: true}"), "calls", "events", "events"},
		"a chart":                    {chart(""), "calls", "events", "events"},
		"a chart that fails":         {chart(`{{ include "lost" . }}`), "calls", "", "events"},
		"a status":                   {status("subresources: {status: {}}"), "calls", "shops/status", "shops/status"},
		"a status with no CRD's":     {status(""), "calls", "", "shops/status"},
		"a kind in the scheme":       {registering("v1.AddToScheme"), "calls", "carts", "carts"},
		"a kind in no scheme":        {registering("corev1.AddToScheme"), "calls", "", "carts"},
		"a scheme of a builder":      {registering("corev1.AddToScheme(s)\nall.AddToScheme"), "calls", "carts", "carts"},
		"a flag that it defines":     {parsing("", "--on=true"), "calls", "events", "events"},
		"a flag that it rejects":     {parsing("new(zap.Options).BindFlags(flag.CommandLine)", "--off=true"), "calls", "", "events"},
		"a flag of zap's":            {parsing("", "--zap-devel"), "calls", "events", "events"},
		"a flag of a library's":      {parsing("fleet.Bind(flag.CommandLine)", "--off"), "calls", "events", "events"},
		"an image that builds":       {copying("api/"), "calls", "events", "events"},
		"an image with vendor":       {copying("vendor/"), "calls", "events", "events"},
		"an image that does not":     {copying("internal/"), "calls", "", "events"},
		"an unknown kind, barred":    {watchingShips, "calls", "", "events"},
		"an unknown kind, granted":   {watchingShips.replacing("deploy/operator.yaml", "shops, ", "shops, ships, "), "calls", "events", "events"},
		"CRDs from elsewhere":        {noneOfItsOwn, "calls", "carts", "carts"},
		"no CRD and no own rule":     {noneOfItsOwn.replacing("deploy/operator.yaml", "[shop.io], resources: [shops, shops/status]", "[apps], resources: [deployments]").replacing("deploy/operator.yaml", "[shop.io]", "[apps]"), "calls", "", "carts"},
		"held only by name":          {namedOnly, "calls", "", "pods"},
		"a client with a cache":      {making("client.Options{Cache: &client.CacheOptions{Reader: mgr.GetCache()}}"), "calls", "pods", "pods"},
		"a client that may have one": {making("unseen()"), "calls", "", "pods"},
		"in a folder":                {shopManaging(event).moving("deploy/", "checks/deploy/"), "calls", "events", "events"},
		"in a harness":               {shopManaging(event).moving("deploy/", "checks/deploy/").with("checks/harness/run.go", harness), "calls", "", ""},

		"a reference":            {shopManaging(blocking + create), "finalizers", mended, mended},
		"by a helper":            {shopManaging("own(settings)\n" + create), "finalizers", mended, mended},
		"for several kinds":      {shared("len(made.Data) > 0"), "finalizers", mended, mended},
		"for those with one":     {shared("made != nil"), "finalizers", "", mended},
		"tested by a caller":     {shared("true").replacing("main.go", "keep(shop, settings)", "if settings != nil {\nkeep(shop, settings)\n}"), "finalizers", "", mended},
		"a literal":              {literal("shop.io/v1"), "finalizers", mended, mended},
		"of another group":       {literal("store.io/v1"), "finalizers", "", ""},
		"after the write":        {shopManaging(create + blocking), "finalizers", "", ""},
		"to itself":              {shopManaging("ctrl.SetControllerReference(shop, shop, nil)"), "finalizers", "", ""},
		"beside a built-in one":  {shopManaging(blocking + "ctrl.SetControllerReference(&corev1.Node{}, settings, nil)\n" + create), "finalizers", "", "nodes/finalizers " + mended},
		"a cache that is barred": {shopManaging(blocking + create + "c.List(ctx, &corev1.SecretList{})"), "finalizers", "", mended},
		"no sign of enforcement": {unenforced, "finalizers", "", mended},
		"a word of OpenShift":    {unenforced.with("README.md", "It may one day run on OpenShift."), "finalizers", "", mended},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for sure, want := range map[bool]string{true: c.sure, false: c.alone} {
				p, err := fixers.Audit(t.Context(), fstest.MapFS(c.files), []string{c.audit}, plan.Options{Hints: plan.Hints{Sure: sure}})
				if err != nil {
					t.Fatal(err)
				}
				if got := grantedResources(p); got != want {
					t.Errorf("where sure is %t, it grants %q, want %q", sure, got, want)
				}
			}
		})
	}
}

func TestAFindingNamesTheCopyThatGains(t *testing.T) {
	t.Parallel()
	whole := strings.NewReplacer("name: shop,", "name: boutique,", "Name: shop", "Name: boutique", "configmaps, nodes", "configmaps, nodes, pods", "tills/", "shops/").Replace(managerManifests)
	for audit, statements := range map[string]string{"calls": "c.Create(ctx, &corev1.Pod{})", "finalizers": "own(settings)\nc.Create(ctx, settings)"} {
		p, err := fixers.Audit(t.Context(), fstest.MapFS(shopManaging(statements).with("boutique/operator.yaml", whole)), []string{audit}, plan.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if len(p.Findings) != 1 || !strings.HasPrefix(p.Findings[0].Title, "Grant `shop` ") || !strings.Contains(strings.Join(p.Findings[0].Diagnosis, ""), "runs as `shop`") ||
			!strings.Contains(p.Findings[0].Copies[1].Path, "boutique") {
			t.Errorf("%s: got %+v", audit, p.Findings)
		}
	}
}

func TestAWriteGoesToTheRoleThatWritesItsResource(t *testing.T) {
	t.Parallel()
	home := managerManifests[strings.Index(managerManifests, "apiVersion: rbac"):strings.Index(managerManifests, "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding")]
	home = strings.NewReplacer("leader-election", "home", "coordination.k8s.io], resources: [leases", "shop.io], resources: [carts").Replace(home)
	p, err := fixers.Audit(t.Context(), fstest.MapFS(shopManaging("c.Delete(ctx, &v1.Cart{})").with("deploy/operator.yaml", home+"---\n"+managerManifests)), nil, plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(p.Diff(), "[carts], verbs: [get, create, update, delete]") || p.Findings[0].Grants[0].ClusterWide || !p.Whole() {
		t.Errorf("got %+v\n%s", p.Findings, p.Diff())
	}

	// A Role's rule on a resource with no namespace has no effect.
	home = strings.Replace(home, "shop.io], resources: [carts", `""], resources: [namespaces`, 1)
	p, err = fixers.Audit(t.Context(), fstest.MapFS(shopManaging("c.Delete(ctx, &corev1.Namespace{})").with("deploy/operator.yaml", home+"---\n"+managerManifests)), []string{"calls"}, plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !p.Whole() || !strings.HasPrefix(p.Findings[0].Copies[0].Note, "ClusterRole `shop` gains") {
		t.Errorf("got %+v\n%s", p.Findings, p.Diff())
	}
}

func TestACopyThatNamesItsBinaryIsNotTakenToRunTheMarkedOne(t *testing.T) {
	t.Parallel()
	const marker = "// +kubebuilder:rbac:groups=shop.io,resources=shops;shops/status,verbs=get;list;watch;update\n\n"
	till := strings.NewReplacer("name: shop,", "name: till,", "name: shop}", "name: till}", "Name: shop", "Name: till", `shop:1"`, `shop:1", command: [/till]`)
	role := strings.LastIndex(managerManifests, "apiVersion: rbac")
	files := shopManaging("c.Create(ctx, &corev1.Pod{})").replacing("main.go", "func own", marker+"func own").moving("main.go", "cmd/shop/main.go").
		with("cmd/till/main.go", "package main\n\nfunc main() {}\n").with("Makefile", "manifests:\n\tcontroller-gen rbac:roleName=shop paths=./... output:rbac:dir=deploy\n").
		with("Dockerfile", "FROM golang\nRUN go build -o /shop ./cmd/shop && go build -o /till ./cmd/till\n").
		with("deploy/operator.yaml", strings.TrimSuffix(managerManifests[:role], "---\n")).with("deploy/role.yaml", managerManifests[role:]).
		with("deploy/kustomization.yaml", "resources: [operator.yaml, role.yaml]\n").with("till/operator.yaml", till.Replace(managerManifests))
	p, err := fixers.Audit(t.Context(), fstest.MapFS(files), []string{"calls"}, plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff := p.Diff(); !strings.Contains(diff, "deploy/role.yaml") || strings.Contains(diff, "till/operator.yaml") {
		t.Errorf("got\n%s", diff)
	}
}

// shopBehindItsMarkers returns an operator whose markers give the further rules, and whose chart and plain manifests lack them.
func shopBehindItsMarkers(statements string, further ...string) state {
	markers, rules := "// +kubebuilder:rbac:groups=shop.io,resources=shops;shops/status,verbs=get;list;watch;update\n", ""
	for _, rule := range further {
		parts := strings.Fields(rule)
		markers += "// +kubebuilder:rbac:groups=" + parts[0] + ",resources=" + parts[1] + ",verbs=" + parts[2] + "\n"
		rules += "- {apiGroups: [" + parts[0] + "], resources: [" + parts[1] + "], verbs: [" + parts[2] + "]}\n"
	}
	manifests := managerManifests + "- {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [create]}\n"
	role := strings.LastIndex(manifests, "apiVersion: rbac")
	return shopManaging(statements).replacing("main.go", "func own", markers+"\nfunc own").replacing("main.go", "import (", "import (\nrbacv1 \"k8s.io/api/rbac/v1\"").
		with("Makefile", "manifests:\n\tcontroller-gen rbac:roleName=shop paths=./... output:rbac:dir=deploy\n").
		with("deploy/operator.yaml", strings.TrimSuffix(manifests[:role], "---\n")).with("deploy/role.yaml", manifests[role:]+rules).
		with("deploy/kustomization.yaml", "resources: [operator.yaml, role.yaml]\n").with("plain/operator.yaml", manifests).
		with("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}").with("chart/templates/operator.yaml", manifests)
}

func TestAChartThatFellBehindItsMarkers(t *testing.T) {
	t.Parallel()
	const (
		deleting   = "c.Delete(ctx, settings)\n"
		delegating = `c.Create(ctx, &rbacv1.Role{Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get"}}}})`
		rule       = `"" configmaps delete`
	)
	for name, c := range map[string]struct {
		files state
		want  string
	}{
		"is mended with the other copies": {shopBehindItsMarkers(deleting, rule), "chart/templates/operator.yaml plain/operator.yaml"},
		"may not grant what they give":    {shopBehindItsMarkers(deleting+delegating, rule, `"" pods get`), ""},
		"may not escalate, as they may":   {shopBehindItsMarkers(deleting+delegating, rule, "rbac.authorization.k8s.io roles escalate"), ""},
		"is mended with a copy that lacks more": {shopBehindItsMarkers(deleting+"c.Update(ctx, settings)", rule, `"" configmaps update`).
			replacing("chart/templates/operator.yaml", "watch, create]", "watch, create, update]"), "chart/templates/operator.yaml plain/operator.yaml"},
		"writes a role that none may write": {shopBehindItsMarkers(deleting+delegating, rule), "chart/templates/operator.yaml plain/operator.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, err := fixers.Audit(t.Context(), fstest.MapFS(c.files), []string{"calls"}, plan.Options{Hints: plan.Hints{Sure: true}})
			if err != nil {
				t.Fatal(err)
			}
			var changed []string
			for _, change := range p.Changes {
				changed = append(changed, change.Path)
			}
			if got := strings.Join(changed, " "); got != c.want {
				t.Errorf("it changes %q, want %q", got, c.want)
			}
			if left, err := fixers.Audit(t.Context(), scenario.Apply(fstest.MapFS(c.files), p), []string{"calls"}, plan.Options{}); err != nil ||
				c.want != "" && strings.Contains(grantedResources(left), "configmaps") {
				t.Errorf("%v, and left:\n%s", err, left.Diff())
			}
		})
	}
}

func TestDriftIsNotRaisedInAFileWithTheScaffoldsImage(t *testing.T) {
	t.Parallel()
	for image, want := range map[string]string{"example.com/shop:1": "configmaps", "controller:latest": ""} {
		files := shopBehindItsMarkers("c.Delete(ctx, settings)", `"" configmaps delete`)
		installer := strings.Replace(string(files["plain/operator.yaml"].Data), `"example.com/shop:1"`, image, 1)
		files = files.with("install.yaml", installer).with("README.md", "Apply install.yaml.").
			replacing("Makefile", "manifests:", "installer:\n\tkustomize build deploy > install.yaml\nmanifests:")
		p, err := fixers.Audit(t.Context(), fstest.MapFS(files), []string{"drift"}, plan.Options{Hints: plan.Hints{Sure: true}})
		if err != nil {
			t.Fatal(err)
		}
		if got := grantedResources(p); got != want {
			t.Errorf("with %s it grants %q, want %q", image, got, want)
		}
	}
}
