package identity

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/catalog"
	"github.com/fixperms/fixperms/fixers/internal/install"
)

// An Identity is one account of one product, as each install has it.
type Identity struct {
	// Name is the account's name for display, with no part that a user chose.
	Name string
	// Accounts has at most one element for each install.
	Accounts []*access.Account
	// Models is the RBAC of every install that was read, also those without the account.
	Models []*access.Model
}

// Of gathers the copies of an account from the other installs.
func Of(account *access.Account, models []*access.Model) Identity {
	id := Identity{Accounts: []*access.Account{account}, Models: models}
	for next := 0; next < len(id.Accounts); next++ {
		for _, model := range models {
			known := slices.ContainsFunc(id.Accounts, func(a *access.Account) bool { return a.Model == model })
			if found := counterpart(id.Accounts[next], model); !known && found != nil && counterpart(found, id.Accounts[next].Model) == id.Accounts[next] {
				id.Accounts = append(id.Accounts, found)
			}
		}
	}
	slices.SortFunc(id.Accounts, func(a, b *access.Account) int { return slices.Index(models, a.Model) - slices.Index(models, b.Model) })
	id.Name = label(slices.MaxFunc(id.Accounts, func(a, b *access.Account) int { return telling(a) - telling(b) }))
	return id
}

// label names an account without the Helm release.
func label(a *access.Account) string {
	if a.Name == install.ReleaseName {
		return a.Model.Install.ChartName()
	}
	if rest, prefixed := strings.CutPrefix(a.Name, install.ReleaseName+"-"); prefixed && len(stem(rest)) > 0 {
		return access.Display(rest)
	}
	return access.Display(a.Name)
}

// telling rates a name as a label: best where it is complete, and says which product it is.
func telling(a *access.Account) int {
	score := 0
	for _, good := range []bool{len(stem(a.Name)) > 0, len(parts(a.Name)) == 1, a.Model.Install.Standing == install.Live} {
		if score *= 2; good {
			score++
		}
	}
	return score
}

// Products sorts accounts into identities.
func Products(accounts []*access.Account, models []*access.Model) []Identity {
	var products []Identity
	for _, account := range accounts {
		if !slices.ContainsFunc(products, func(id Identity) bool { return slices.Contains(id.Accounts, account) }) {
			products = append(products, Of(account, models))
		}
	}
	return products
}

// Paths names one install of each product, as a user would to choose between them.
func Paths(products []Identity) []string {
	var paths []string
	for _, product := range products {
		live := slices.IndexFunc(product.Accounts, func(a *access.Account) bool { return a.Model.Install.Standing == install.Live })
		paths = append(paths, product.Accounts[max(live, 0)].Model.Install.Path)
	}
	return paths
}

// counterpart returns the model's account that plays the same part, or nil.
func counterpart(account *access.Account, model *access.Model) *access.Account {
	var best *access.Account
	highest := 0.0
	for _, other := range model.Accounts {
		if score := kinship(account, other); len(other.Holdings) > 0 && score > highest {
			best, highest = other, score
		}
	}
	return best
}

// kinship is above 0 where two accounts are one product's, and higher the surer that is.
func kinship(a, b *access.Account) float64 {
	likeness := access.Likeness(a.Rules(), b.Rules())
	stemA, stemB := stem(a.Name), stem(b.Name)
	groupsA, groupsB := customGroups(a), customGroups(b)
	sharesGroup := slices.ContainsFunc(groupsA, func(group string) bool { return slices.Contains(groupsB, group) })
	switch {
	case a == b || a.WrittenName == b.WrittenName && sharesRole(a, b):
		return 4
	case len(stemA) > 0 && access.Display(a.Name) == access.Display(b.Name):
		return 2 + likeness
	case len(stemA) > 0 && len(stemB) > 0 && !slices.Equal(stemA, stemB):
		// An operator holds all that its operand does, so rules alone do not tell them apart.
		if likeness >= 0.6 && differByProduct(a, b, slices.Concat(groupsA, groupsB)) || likeness >= 0.8 && access.Breadth(a.Rules()) >= 3 && runSameImage(a, b) {
			return likeness
		}
		return 0
	case sharesGroup && likeness >= 0.3:
		return likeness
	case len(groupsA)+len(groupsB) == 0 && likeness >= 0.6 && (len(stemA) > 0 && len(stemB) > 0 || runSameImage(a, b)):
		return likeness
	}
	return 0
}

// differByProduct reports whether two names differ only in hyphens, or in words that name the
// whole product, as a chart's prefix does.
func differByProduct(a, b *access.Account, groups []string) bool {
	if a.Model.Install.Kind == install.Chart && b.Model.Install.Kind == install.Chart || access.Breadth(a.Rules()) < 3 {
		return false
	}
	product := stem(a.Model.Install.ChartName() + "-" + b.Model.Install.ChartName() + "-" + strings.Join(groups, "-"))
	part := func(account *access.Account) []string {
		return slices.DeleteFunc(stem(account.Name), func(word string) bool { return slices.Contains(product, word) })
	}
	joined := strings.NewReplacer(install.ReleaseName, "", "-", "")
	return slices.Equal(part(a), part(b)) || joined.Replace(a.Name) == joined.Replace(b.Name)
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
			if !slices.Contains(groups, group) && catalog.IsCustomGroup(group) {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

func runSameImage(a, b *access.Account) bool {
	others := images(b)
	return slices.ContainsFunc(images(a), func(image string) bool { return slices.Contains(others, image) })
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
