//go:build integration

package proof

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/fixperms/fixperms/fixers/internal/apiserver"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A creator posts objects straight to the server, which is much quicker than kubectl.
type creator struct{ client dynamic.Interface }

func newCreator(t *testing.T, admin apiserver.Client) creator {
	config, err := clientcmd.BuildConfigFromFlags("", admin.Kubeconfig())
	if err != nil {
		t.Fatal(err)
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return creator{dynamic.NewForConfigOrDie(config)}
}

func (c creator) create(t *testing.T, manifest string, options metav1.CreateOptions) (*unstructured.Unstructured, error) {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &object); err != nil {
		return nil, err
	}
	kind := object.GroupVersionKind()
	resource := schema.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kube.Plural(kind.Kind)}
	namespace := ""
	if kube.ScopeOf(resource.Group, resource.Resource) == kube.Namespaced {
		namespace = cmp.Or(object.GetNamespace(), "default")
	}
	return c.client.Resource(resource).Namespace(namespace).Create(t.Context(), &object, options)
}

func marshal(object any) string {
	encoded, _ := json.Marshal(object)
	return string(encoded)
}

var (
	namespaces = []string{"north", "south", "east"}
	targets    = []kube.Permission{
		{Resource: "pods"}, {Resource: "pods/log"}, {Resource: "secrets"}, {Group: "apps", Resource: "deployments"}, {Group: "apps", Resource: "deployments/scale"},
		{Resource: "/probe/a"},
	}
	verbs = []string{"get", "list", "update"}
)

func one[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomRule(r *rand.Rand, mayHoldURL bool) rbacv1.PolicyRule {
	target := one(r, targets[:len(targets)-1]...)
	rule := rbacv1.PolicyRule{
		Verbs: []string{one(r, append(verbs, "*")...), one(r, verbs...)}, APIGroups: []string{one(r, target.Group, target.Group, "*")},
		Resources: []string{target.Resource, one(r, "pods", "pods/*", "*/scale", "*", "secrets")},
	}
	if r.IntN(4) == 0 {
		rule.ResourceNames = []string{one(r, "a", "b", "*")}
	}
	if mayHoldURL && r.IntN(4) == 0 {
		return rbacv1.PolicyRule{Verbs: rule.Verbs, NonResourceURLs: []string{one(r, "/probe/a", "/probe/*", "/probe")}}
	}
	return rule
}

// randomRBAC reuses a few names across namespaces and kinds, and some of its bindings dangle.
func randomRBAC(r *rand.Rand, id string) (manifests []string) {
	add := func(kind, namespace, name, rest string) {
		version := rbacv1.SchemeGroupVersion.String()
		if kind == "ServiceAccount" {
			version = "v1"
		}
		head := fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"name": %q, "namespace": %q}`, version, kind, name+id, namespace)
		if !slices.ContainsFunc(manifests, func(m string) bool { return strings.HasPrefix(m, head) }) {
			manifests = append(manifests, head+rest+"}")
		}
	}
	for _, namespace := range namespaces[:2] {
		add("ServiceAccount", namespace, "a", "")
		add("ServiceAccount", namespace, "b", "")
	}
	for range 4 {
		add("Role", one(r, namespaces...), one(r, "x", "y"), `, "rules": `+marshal([]rbacv1.PolicyRule{randomRule(r, false), randomRule(r, false)}))
		add("ClusterRole", "", one(r, "x", "y"), `, "rules": `+marshal([]rbacv1.PolicyRule{randomRule(r, true)}))
	}
	for n := range 5 {
		home, name := one(r, namespaces[:2]...), one(r, "a", "b")+id
		kind, namespace, roleKind := "ClusterRoleBinding", "", "ClusterRole"
		subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: home, Name: name}
		if r.IntN(3) > 0 {
			kind, namespace, roleKind = "RoleBinding", one(r, home, one(r, namespaces...)), one(r, "Role", "ClusterRole")
		}
		if r.IntN(4) == 0 {
			subject = rbacv1.Subject{Kind: rbacv1.UserKind, Name: "system:serviceaccount:" + home + ":" + name}
		} else if namespace == home && r.IntN(2) == 0 {
			subject.Namespace = ""
		}
		add(kind, namespace, fmt.Sprint("b", n), `, "roleRef": `+marshal(rbacv1.RoleRef{Kind: roleKind, Name: one(r, "x", "y") + id})+`, "subjects": [`+marshal(subject)+"]")
	}
	return manifests
}

func (c creator) allows(t *testing.T, who rbac.Subject, p kube.Permission, at rbac.Place) bool {
	review := authorizationv1.SubjectAccessReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1", Kind: "SubjectAccessReview"},
		Spec:     authorizationv1.SubjectAccessReviewSpec{User: "system:serviceaccount:" + who.Namespace + ":" + who.Name},
	}
	resource, sub, _ := strings.Cut(p.Resource, "/")
	attributes := &authorizationv1.ResourceAttributes{Verb: p.Verb, Group: p.Group, Resource: resource, Subresource: sub, Name: p.Name}
	if !at.Cluster {
		attributes.Namespace = cmp.Or(at.Namespace, who.Namespace)
	}
	if review.Spec.ResourceAttributes = attributes; p.IsURL() {
		review.Spec.ResourceAttributes, review.Spec.NonResourceAttributes = nil, &authorizationv1.NonResourceAttributes{Verb: p.Verb, Path: p.Resource}
	}
	answer, err := c.create(t, marshal(review), metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	allowed, _, _ := unstructured.NestedBool(answer.Object, "status", "allowed")
	return allowed
}

func TestTheAuthorizerAgreesWithTheAPIServer(t *testing.T) {
	const installs, questions = 300, 20
	admin := apiserver.Shared(t)
	server := newCreator(t, admin)
	for _, namespace := range namespaces {
		admin.Must(t, "", "create", "namespace", namespace)
	}
	var models []*rbac.Model
	for seed := range uint64(installs) {
		manifests := randomRBAC(rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("-", seed))
		for _, manifest := range manifests {
			if _, err := server.create(t, manifest, metav1.CreateOptions{}); err != nil {
				t.Fatalf("%s: %v", manifest, err)
			}
		}
		models = append(models, rbac.Read(scenario.Open(t, plan.Policy{}, "-- all.yaml --\n"+strings.Join(manifests, "\n---\n")).Installs()[0]))
	}
	// The server's caches fill in order, so once these last bindings are in force, all are.
	admin.Must(t, "", "create", "clusterrole", "last", "--verb=list", "--resource=nodes")
	admin.Must(t, "", "create", "clusterrolebinding", "last", "--clusterrole=last", "--user=last")
	admin.Must(t, "", "create", "role", "last", "--namespace=east", "--verb=list", "--resource=pods")
	admin.Must(t, "", "create", "rolebinding", "last", "--namespace=east", "--role=last", "--user=last")
	admin.As("last").Eventually(t, "", "get", "nodes")
	admin.As("last").Eventually(t, "", "get", "pods", "--namespace=east")

	answers := map[rbac.Answer]int{}
	for seed, model := range models {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		for range questions {
			account, p := one(r, model.Accounts...), one(r, targets...)
			at := one(r, rbac.Place{}, rbac.Place{}, rbac.Place{Cluster: true}, rbac.Place{Namespace: "east"})
			if p.Verb = one(r, verbs...); p.IsURL() {
				at = rbac.Place{Cluster: true}
			} else {
				p.Name = one(r, "", "a")
			}
			got := account.Can(p, at)
			answers[got]++
			// Here nobody else defines the role of a binding that dangles, so Unknown must be a refusal.
			if want := server.allows(t, account.Subject, p, at); (got == rbac.Yes) != want {
				t.Fatalf("install %d: may %v do %+v at %+v? Got %d, and the server says %t", seed, account.Subject, p, at, got, want)
			}
		}
	}
	t.Logf("yes %d, no %d, unknown %d", answers[rbac.Yes], answers[rbac.No], answers[rbac.Unknown])
	if answers[rbac.Yes] < installs || answers[rbac.No] < installs {
		t.Errorf("the questions were one-sided: %v", answers)
	}
}
