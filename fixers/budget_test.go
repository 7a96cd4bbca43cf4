package fixers_test

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/render"
	"github.com/fixperms/fixperms/fixers/plan"
)

const (
	shopManifests = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {template: {spec: {serviceAccountName: shop, containers: [{name: a, image: shop}]}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: shop}, roleRef: {kind: ClusterRole, name: shop}, subjects: [{kind: ServiceAccount, name: shop}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: shop}
rules:
- {apiGroups: [apps], resources: [deployments], verbs: [get]}
`
	shopProgram = `package main

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func NAME() {
	var c client.Client
	c.Delete(nil, &corev1.ConfigMap{})
}
`
	shopDenial = `User "system:serviceaccount:a:shop" cannot create resource "configmaps" in API group "" in the namespace "a"`
)

func filesOf(contents map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, content := range contents {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return files
}

func shop() map[string]string {
	return map[string]string{"go.mod": "module example.com/shop\n", "deploy/all.yaml": shopManifests, "main.go": strings.Replace(shopProgram, "NAME", "main", 1)}
}

func shopChart(template string) map[string]string {
	return map[string]string{"chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "chart/templates/all.yaml": template + shopManifests}
}

func TestGoCodePastItsDeadlineCostsOnlyItsFacts(t *testing.T) {
	for _, c := range []struct {
		delay time.Duration
		verbs []string
	}{{0, []string{"create", "delete"}}, {2 * gocode.MaxTime, []string{"create"}}} {
		synctest.Test(t, func(t *testing.T) {
			// Loading a package reserves its memory, so this makes the analysis slow.
			slow := plan.Options{Reserve: func(int64, bool) { time.Sleep(c.delay) }}
			p, err := fixers.Fix(t.Context(), filesOf(shop()), []string{shopDenial}, slow)
			if err != nil {
				t.Fatal(err)
			}
			var verbs []string
			for _, grant := range p.Findings[0].Grants {
				verbs = append(verbs, grant.Verb)
			}
			if !slices.Equal(verbs, c.verbs) || len(p.Changes) != 1 || p.Whole() != (c.delay == 0) {
				t.Errorf("after %v it grants %v, and whole is %v", c.delay, verbs, p.Whole())
			}
			if c.delay > 0 {
				requireSkipped(t, p, "*.go", "time limit")
			}
		})
	}
}

func TestARendererGetsMoreMemoryOnlyWhereItNeedsIt(t *testing.T) {
	t.Parallel()
	const hungry = `{{ $s := repeat 130000000 "x" }}{{ $t := repeat 130000000 "y" }}{{ if eq $s $t }}{{ end }}` + "\n"
	var reserved [2]atomic.Int64
	for n, template := range []string{"", hungry} {
		p, err := fixers.Fix(t.Context(), filesOf(shopChart(template)), []string{shopDenial}, plan.Options{Reserve: func(bytes int64, forRenderer bool) {
			if forRenderer {
				reserved[n].Add(bytes)
			}
		}})
		if err != nil || !p.Whole() || len(p.Skipped) > 0 {
			t.Fatalf("got %+v, %v", p, err)
		}
	}
	if usual, most := reserved[0].Load(), reserved[1].Load(); usual == 0 || usual > render.MaxMemory/4 || most != render.MaxMemory {
		t.Errorf("it reserved %d bytes, and %d for the hungry chart", usual, most)
	}
}

func TestAnAuditEndsWithinASecondOfItsContext(t *testing.T) {
	const soon = 50 * time.Millisecond
	allowed := time.Second
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		allowed *= 10
	}
	code, manifests, overlays := shop(), shop(), shop()
	var calls strings.Builder
	for n := range 20_000 {
		code[fmt.Sprintf("step%d.go", n)] = strings.Replace(shopProgram, "NAME", fmt.Sprint("step", n), 1)
		fmt.Fprintf(&calls, "step%d()\n", n)
	}
	code["main.go"] = "package main\nfunc main() {\n" + calls.String() + "}\n"
	for n := range 2000 {
		manifests[fmt.Sprintf("copies/%d/all.yaml", n)] = shopManifests
		overlays[fmt.Sprintf("overlays/%d/kustomization.yaml", n)] = "resources: [../../deploy/all.yaml]\n"
	}
	for name, contents := range map[string]map[string]string{
		"code": code, "manifests": manifests, "overlays": overlays,
		"chart": shopChart("{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}"),
	} {
		files := filesOf(contents)
		for _, after := range []time.Duration{soon, 10 * soon} {
			ctx, cancel := context.WithTimeout(t.Context(), after)
			began := time.Now()
			_, err := fixers.Audit(ctx, files, nil, plan.Options{})
			finished := err == nil && after > soon
			if late := time.Since(began) - after; !finished && !errors.Is(err, context.DeadlineExceeded) || late > allowed {
				t.Errorf("%s, stopped after %v: it ended %v later, with %v", name, after, late, err)
			}
			cancel()
		}
	}
}

// A stopAfter is a context that ends once it has been asked so many times.
type stopAfter struct {
	context.Context
	cancel    context.CancelFunc
	questions *atomic.Int64
}

func (s stopAfter) Err() error {
	if s.questions.Add(-1) < 0 {
		s.cancel()
	}
	return s.Context.Err()
}

func TestAPlanMayBeStoppedAtAnyPoint(t *testing.T) {
	t.Parallel()
	files := filesOf(map[string]string{"deploy/all.yaml": shopManifests})
	reports := []string{shopDenial, strings.ReplaceAll(shopDenial, "configmaps", "services")}
	for point := int64(0); ; point++ {
		ctx := stopAfter{questions: new(atomic.Int64)}
		ctx.Context, ctx.cancel = context.WithCancel(t.Context())
		ctx.questions.Store(point)
		p, err := fixers.Fix(ctx, files, reports, plan.Options{})
		if err == nil && p.Whole() && len(p.Changes) == 1 && p.Changes[0].Before == shopManifests {
			return
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("stopped at point %d: got %+v, %v", point, p, err)
		}
	}
}
