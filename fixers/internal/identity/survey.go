// Package identity works out which of a repository's service accounts was refused, and finds that
// account again in every other install of the same product.
package identity

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// fewCharts is how many charts with RBAC are all rendered, without asking which could matter.
const fewCharts = 4

// Survey reads the RBAC of every install that is not dead. Among many charts it renders only those
// that pass the filter.
func Survey(repo *install.Repo, relevant func(chart *install.Install) bool) []*access.Model {
	installs := slices.DeleteFunc(repo.Installs(), func(i *install.Install) bool {
		return i.Standing == install.Dead || i.Kind != install.GoObjects && !i.Mentions("RoleBinding", "verbs") ||
			i.Kind == install.Chart && !i.Mentions("RoleBinding")
	})
	charts := 0
	for _, i := range installs {
		if i.Kind == install.Chart {
			charts++
		}
	}
	var models []*access.Model
	for _, i := range installs {
		if i.Kind != install.Chart || charts <= fewCharts || relevant(i) {
			models = append(models, readEnabled(i))
		}
	}
	markLent(models)
	return models
}

// markLent marks as public the roles that another live install binds to users.
func markLent(models []*access.Model) {
	var lent []string
	for _, model := range models {
		if model.Install.Standing == install.Live {
			lent = append(lent, model.Lent...)
		}
	}
	for _, model := range models {
		for _, role := range model.Roles {
			role.Public = role.Public || role.Kind == access.KindClusterRole && slices.Contains(lent, role.Name)
		}
	}
}

// readEnabled reads an install's RBAC. Where a chart's defaults turn it off, it finds values that turn it on.
func readEnabled(i *install.Install) *access.Model {
	model := access.Read(i)
	if i.Kind != install.Chart || !i.Rendered() || bindsAnything(model) {
		return model
	}
	var bindings []*yamldoc.Node
	for _, doc := range i.Docs() {
		if strings.Contains(doc.Kind(), "RoleBinding") {
			bindings = append(bindings, doc.Root().Get("kind"))
		}
	}
	for _, mode := range i.Modes(bindings...) {
		if enabled := access.Read(mode); mode.Rendered() && bindsAnything(enabled) {
			return enabled
		}
	}
	return model
}

func bindsAnything(m *access.Model) bool {
	return slices.ContainsFunc(m.Accounts, func(a *access.Account) bool { return len(a.Holdings) > 0 })
}

// Bound lists the accounts of live installs that hold a role.
func Bound(models []*access.Model) []*access.Account {
	var accounts []*access.Account
	for _, model := range models {
		for _, account := range model.Accounts {
			if len(account.Holdings) > 0 && model.Install.Standing == install.Live {
				accounts = append(accounts, account)
			}
		}
	}
	return accounts
}

// Within reports whether the path that a user gave means the install.
func Within(i *install.Install, hint string) bool {
	return tree.Inside(i.Path, hint) || i.Uses(hint) || i.Path != "." && i.Kind != install.Plain && tree.Inside(hint, i.Path)
}
