package identity

import (
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// A profile is what accounts are compared by. Each is compared with every other, so it is kept.
type profile struct {
	*access.Account
	display, joined      string
	stem, groups, images []string
	product              []string // the words of its chart's name and of its own API groups
	rules                []rbacv1.PolicyRule
	breadth              int
}

type profiles map[*access.Account]*profile

func (known profiles) of(a *access.Account) *profile {
	if known[a] == nil {
		groups := customGroups(a)
		known[a] = &profile{
			Account: a, display: access.Display(a.Name), joined: strings.ReplaceAll(strings.ReplaceAll(a.Name, install.ReleaseName, ""), "-", ""),
			stem: stem(a.Name), groups: groups, images: images(a), product: stem(a.Model.Install.ChartName() + "-" + strings.Join(groups, "-")),
			rules: a.Rules(), breadth: access.Breadth(a.Rules()),
		}
	}
	return known[a]
}

// counterpart returns the model's account that plays the same part, or nil.
func (known profiles) counterpart(account *access.Account, model *access.Model) *access.Account {
	var best *access.Account
	highest := 0.0
	for _, other := range model.Accounts {
		if len(other.Holdings) == 0 {
			continue
		}
		if score := kinship(known.of(account), known.of(other)); score > highest {
			best, highest = other, score
		}
	}
	return best
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(value string) bool { return slices.Contains(b, value) })
}

// kinship is above 0 where two accounts are one product's, and higher the surer that is. The less
// their names agree, the more alike their rules must be.
func kinship(a, b *profile) float64 {
	named := len(a.stem) > 0 && len(b.stem) > 0
	var needed float64
	switch {
	case a == b || a.WrittenName == b.WrittenName && sharesRole(a.Account, b.Account):
		return 4
	case named && a.display == b.display:
		return 2 + access.Likeness(a.rules, b.rules)
	case named && !slices.Equal(a.stem, b.stem):
		// An operator holds all that its operand does, so rules alone do not tell them apart.
		switch {
		case a.breadth < 3:
			return 0
		case differByProduct(a, b):
			needed = 0.6
		case overlap(a.images, b.images):
			needed = 0.8
		default:
			return 0
		}
	case overlap(a.groups, b.groups):
		needed = 0.3
	case len(a.groups)+len(b.groups) == 0 && (named || overlap(a.images, b.images)):
		needed = 0.6
	default:
		return 0
	}
	if likeness := access.Likeness(a.rules, b.rules); likeness >= needed {
		return likeness
	}
	return 0
}

// differByProduct reports whether two names differ only in hyphens, or in words that name the
// whole product, as a chart's prefix does. Two charts are two products.
func differByProduct(a, b *profile) bool {
	if a.Model.Install.Kind == install.Chart && b.Model.Install.Kind == install.Chart {
		return false
	}
	tellsApart := func(word string) bool {
		return slices.Contains(a.stem, word) != slices.Contains(b.stem, word) && !slices.Contains(a.product, word) && !slices.Contains(b.product, word)
	}
	return a.joined == b.joined || !slices.ContainsFunc(a.stem, tellsApart) && !slices.ContainsFunc(b.stem, tellsApart)
}

func sharesRole(a, b *access.Account) bool {
	return slices.ContainsFunc(a.Holdings, func(x access.Holding) bool {
		return slices.ContainsFunc(b.Holdings, func(y access.Holding) bool { return x.Role.SameSource(y.Role) })
	})
}

func customGroups(a *access.Account) []string {
	var groups []string
	for _, rule := range a.Rules() {
		for _, group := range rule.APIGroups {
			if !slices.Contains(groups, group) && kube.IsCustomGroup(group) {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// images returns the names of the images that run as the account, without registry or tag.
func images(a *access.Account) []string {
	var names []string
	for _, workload := range a.Workloads {
		for _, container := range workload.Template.Get("spec", "containers").Items() {
			name := path.Base(container.Get("image").Value())
			if end := strings.IndexAny(name, ":@"); end >= 0 {
				name = name[:end]
			}
			if name != "kube-rbac-proxy" && len(stem(name)) > 0 {
				names = append(names, name)
			}
		}
	}
	return names
}
