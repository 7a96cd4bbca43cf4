package copies_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

// An operator is an account with a Deployment and a role on one resource.
type operator struct{ namespace, name, container, group, resource string }

func (o operator) String() string {
	return fmt.Sprintf(`{kind: ServiceAccount, metadata: {name: %[2]s, namespace: %[1]s}}
---
{kind: Deployment, metadata: {name: %[2]s, namespace: %[1]s}, spec: {template: {spec: {serviceAccountName: %[2]s, containers: [{%[3]s}]}}}}
---
{kind: ClusterRole, metadata: {name: %[2]s}, rules: [{apiGroups: [%[4]q], resources: [%[5]s], verbs: [watch, update]}]}
---
{kind: ClusterRoleBinding, metadata: {name: %[2]s}, roleRef: {kind: ClusterRole, name: %[2]s}, subjects: [{kind: ServiceAccount, name: %[2]s, namespace: %[1]s}]}
---
`, o.namespace, o.name, o.container, o.group, o.resource)
}

const crds = `-- crds/all.yaml --
{kind: CustomResourceDefinition, spec: {group: shop.io, names: {kind: Shop, plural: shops}}}
---
{kind: CustomResourceDefinition, spec: {group: shop.io, names: {kind: Cart, plural: carts}}}
`

func TestAccountsAreLinkedByFacts(t *testing.T) {
	for name, c := range map[string]struct {
		a, b []operator
		want string
	}{
		"one name":                          {[]operator{{"x", "shop", "image: shop", "", "pods"}}, []operator{{"y", "shop", "image: shop", "", "nodes"}}, "shop+shop"},
		"one name, other image and home":    {[]operator{{"x", "shop", "image: shop", "", "pods"}}, []operator{{"y", "shop", "image: cart", "", "pods"}}, "shop shop"},
		"one image":                         {[]operator{{"x", "north", "image: a/shop:1", "", "pods"}}, []operator{{"y", "south", "image: b/shop:2", "", "nodes"}}, "north+south"},
		"one image, other subcommands":      {[]operator{{"x", "north", "image: shop, args: [serve]", "", "pods"}}, []operator{{"x", "south", "image: shop, args: [sweep]", "", "pods"}}, "north south"},
		"one kind, and a placeholder image": {[]operator{{"x", "north", "image: controller", "shop.io", "shops/status"}}, []operator{{"y", "south", "image: shop", "shop.io", "shops/status"}}, "north+south"},
		"one image, other kinds":            {[]operator{{"x", "north", "image: shop", "shop.io", "shops/status"}}, []operator{{"x", "south", "image: shop", "shop.io", "carts/status"}}, "north south"},
		"the same rules and nothing else":   {[]operator{{"x", "north", "image: shop", "", "pods, nodes, services"}}, []operator{{"x", "south", "image: cart", "", "pods, nodes, services"}}, "north south"},
		"one kind, and a nightly image": {
			[]operator{{"x", "north", "image: shop, command: [/run]", "shop.io", "shops/status"}}, []operator{{"y", "south", "image: shop-nightly, command: [/run]", "shop.io", "shops/status"}}, "north+south",
		},
		"one kind, and an image with a prefix": {
			[]operator{{"x", "north", "image: shop, command: [/run]", "shop.io", "shops/status"}}, []operator{{"y", "south", "image: k8s-shop, command: [/run]", "shop.io", "shops/status"}}, "north+south",
		},
		"one kind, in any group": {
			[]operator{{"x", "shop-controller", "image: controller", "shop.io", "shops/status"}}, []operator{{"y", "shop", "image: shop", "*", "shops/status"}}, "shop-controller+shop",
		},
		"one kind, and another command": {
			[]operator{{"x", "north", "image: shop, command: [/run]", "shop.io", "shops/status"}}, []operator{{"y", "south", "image: shop-agent, command: [/agent]", "shop.io", "shops/status"}}, "north south",
		},
		"two products with one webhook image": {
			[]operator{{"x", "north", "image: shop}, {image: hook", "", "pods"}, {"x", "east", "image: cart}, {image: hook", "", "pods"}},
			[]operator{{"y", "south", "image: shop}, {image: hook", "", "pods"}}, "east north+south",
		},
		"an image that two accounts there run": {
			[]operator{{"x", "north", "image: shop", "", "pods"}}, []operator{{"x", "east", "image: shop", "", "pods"}, {"x", "west", "image: shop", "", "pods"}}, "east north west",
		},
	} {
		archive := []string{crds}
		for folder, operators := range map[string][]operator{"a": c.a, "b": c.b} {
			archive = append(archive, "-- "+folder+"/all.yaml --\n")
			for _, o := range operators {
				archive = append(archive, o.String())
			}
		}
		var groups []string
		for _, account := range copies.Read(scenario.Open(t, plan.Policy{}, strings.Join(archive, "")), func(*install.Install) bool { return true }).Accounts() {
			var names []string
			for _, member := range account.Copies {
				names = append(names, member.Name)
			}
			groups = append(groups, strings.Join(names, "+"))
		}
		if got := strings.Join(slices.Sorted(slices.Values(groups)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPlaceholderDoesNotLinkTwoImagesThatHaveTheirOwnMarkers(t *testing.T) {
	module := func(name, image string) string {
		return fmt.Sprintf(`-- %[1]s/Makefile --
roles:
	controller-gen rbac:roleName=%[1]s paths=./... output:rbac:dir=.
-- %[1]s/main.go --
package main

// +kubebuilder:rbac:groups=shop.io,resources=shops/status,verbs=watch;update
-- %[1]s/role.yaml --
%s`, name, operator{"x", name, "image: " + image, "shop.io", "shops/status"})
	}
	archive := crds + "-- trial/all.yaml --\n" + operator{"x", "trial", "image: controller", "shop.io", "shops/status"}.String() + module("north", "north") + module("south", "south") + module("west", "controller")
	for _, account := range copies.ReadOwn(scenario.Open(t, plan.Policy{}, archive)).Accounts() {
		if generated := slices.DeleteFunc(slices.Clone(account.Copies), func(a *rbac.Account) bool { return !copies.HoldsGenerated(a) }); len(generated) > 1 {
			t.Errorf("%s is linked to %s", generated[0].Name, generated[1].Name)
		}
	}
}
