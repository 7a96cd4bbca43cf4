package operand_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

const prelude = `package build

import (
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

func web() *appsv1.Deployment {
	d := &appsv1.Deployment{}
	d.Name = "web"
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app"}}
	return d
}
`

func survey(t *testing.T, code string) *operand.Survey {
	t.Helper()
	files, err := tree.Open(t.Context(), fstest.MapFS{"build/build.go": {Data: []byte(prelude + code)}})
	if err != nil {
		t.Fatal(err)
	}
	return operand.Of(files)
}

// describe gives each pod's name and facts, less the names of its containers.
func describe(s *operand.Survey) string {
	var pods []string
	for _, pod := range s.Pods {
		facts := slices.DeleteFunc(pod.Facts(), func(fact string) bool { return strings.Contains(fact, "].Name=") })
		if pod.Doubt != "" {
			facts = append(facts, "in doubt")
		}
		pods = append(pods, strings.Join(append([]string{pod.Label()}, facts...), " "))
	}
	return strings.Join(pods, "; ")
}

func TestPods(t *testing.T) {
	for name, c := range map[string]struct{ code, want string }{
		"each caller's arguments stay apart": {`
			func named(owner, role string) *appsv1.Deployment {
				d := web()
				d.SetName(fmt.Sprintf("%s-%s", owner, role))
				if role == "api" { d.Spec.Template.Spec.HostNetwork = true }
				return d
			}
			func All(owner string) []client.Object { return []client.Object{named(owner, "api"), named(owner, "queue")} }`,
			"*-api HostNetwork=true; *-queue"},
		"a range copies its items, and an index does not": {`
			func set(list []corev1.Container) {
				for _, c := range list { c.Image = "lost" }
				for i := 0; i < len(list); i++ { list[i].WorkingDir = "/kept" }
			}
			func Build() *appsv1.Deployment { d := web(); set(d.Spec.Template.Spec.Containers); return d }`,
			"web Containers[app].WorkingDir=/kept"},
		"a way that fails is left out": {`
			func name(d *appsv1.Deployment, bad bool) error {
				d.Spec.Template.Spec.Hostname = "early"
				if bad { return errors.New("bad") }
				d.Spec.Template.Spec.Hostname = "late"
				return nil
			}
			func Build(bad bool) *appsv1.Deployment { d := web(); _ = name(d, bad); return d }`,
			"web Hostname=late"},
		"both sides of an open switch count": {`
			func Build(mode string) *appsv1.Deployment {
				d := web()
				switch mode {
				case "a": d.Spec.Template.Spec.Hostname = "a"; return d
				default: d.Spec.Template.Spec.Hostname = "b"
				}
				return d
			}`,
			"web Hostname=a Hostname=b"},
		"a change after the request is of no account": {`
			func Run(c client.Client) {
				d := web()
				controllerutil.CreateOrUpdate(nil, c, d, func() error { d.Spec.Template.Spec.Hostname = "sent"; return nil })
				d.Spec.Template.Spec.Hostname = "later"
			}`,
			"web Hostname=sent"},
		"a builder behind an interface": {`
			type step interface{ apply(*corev1.PodSpec) }
			type host struct{ name string }
			func (h *host) called(name string) *host { h.name = name; return h }
			func (h *host) apply(spec *corev1.PodSpec) { spec.Hostname = h.name }
			func Build() *appsv1.Deployment {
				d := web()
				for _, s := range []step{new(host).called("chained")} { s.apply(&d.Spec.Template.Spec) }
				return d
			}`,
			"web Hostname=chained"},
		"a user's patch keeps the code's values": {`
			func Build(patch []byte) *appsv1.Deployment {
				d := web()
				d.Spec.Template.Spec.Hostname = "kept"
				base, _ := json.Marshal(d.Spec.Template)
				merged, _ := strategicpatch.StrategicMergePatch(base, patch, corev1.PodTemplateSpec{})
				var result corev1.PodTemplateSpec
				json.Unmarshal(merged, &result)
				d.Spec.Template = result
				return d
			}`,
			"web Hostname=kept"},
		"an unknown function may change the pod": {`
			func Build(change func(*appsv1.Deployment)) *appsv1.Deployment { d := web(); change(d); return d }`,
			"web in doubt"},
		"a library replaces the spec": {`
			func Build() *appsv1.Deployment { d := web(); d.Spec.Template.Spec = strategicpatch.Other(d); return d }`,
			"web in doubt"},
		"a write to an unknown container may change it": {`
			func Build(i int) *appsv1.Deployment { d := web(); d.Spec.Template.Spec.Containers[i].Image = "x"; return d }`,
			"web in doubt"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := describe(survey(t, c.code)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestEndlessCodeIsCutShort(t *testing.T) {
	var code strings.Builder
	const levels = 20
	for i := range levels {
		fmt.Fprintf(&code, "func f%d(d *appsv1.Deployment) { f%[2]d(d); f%[2]d(d); f%[2]d(d) }\n", i, i+1)
	}
	fmt.Fprintf(&code, "func f%d(d *appsv1.Deployment) {}\nfunc Build() *appsv1.Deployment { d := web(); f0(d); return d }", levels)
	if s := survey(t, code.String()); s.Complete || describe(s) != "web in doubt" {
		t.Errorf("got %q, complete: %v", describe(s), s.Complete)
	}
}
