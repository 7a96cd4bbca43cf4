package identity

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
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

// gather collects the copies of an account from the other installs.
func (known profiles) gather(account *access.Account, models []*access.Model) Identity {
	id := Identity{Accounts: []*access.Account{account}, Models: models}
	for next := 0; next < len(id.Accounts); next++ {
		for _, model := range models {
			if slices.ContainsFunc(id.Accounts, func(a *access.Account) bool { return a.Model == model }) {
				continue
			}
			from := id.Accounts[next]
			if found := known.counterpart(from, model); found != nil && known.counterpart(found, from.Model) == from {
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
	known := profiles{}
	for _, account := range accounts {
		if !slices.ContainsFunc(products, func(id Identity) bool { return slices.Contains(id.Accounts, account) }) {
			products = append(products, known.gather(account, models))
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
