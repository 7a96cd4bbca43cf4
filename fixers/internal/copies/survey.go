// Package copies tells which objects of different installs are one thing, and which is made from
// which. It links them by facts that the repository states. A likeness of rules only raises a doubt.
package copies

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// fewCharts is how many charts with RBAC are all rendered, without asking which could matter.
const fewCharts = 4

// A Survey is the RBAC of the installs that have been read, with its accounts linked to their copies.
type Survey struct {
	Repo *install.Repo
	// Models has one element for each install, and one for each chart's mode that adds an account.
	Models []*rbac.Model

	unread   []*install.Install
	accounts []*Account
	profiles map[*rbac.Account]*profile
}

// Read surveys the installs that are not dead. Among many charts it renders only those that pass the filter.
func Read(repo *install.Repo, relevant func(chart *install.Install) bool) *Survey {
	s := &Survey{Repo: repo, profiles: map[*rbac.Account]*profile{}}
	charts := 0
	for _, i := range repo.Installs() {
		if i.Standing != install.Dead && (i.BuiltByCode || i.Mentions("RoleBinding", "verbs", "ServiceAccount")) {
			if s.unread = append(s.unread, i); i.HasValues {
				charts++
			}
		}
	}
	s.Widen(func(i *install.Install) bool { return !i.HasValues || charts <= fewCharts || relevant(i) })
	return s
}

// ReadOwn surveys the installs that can run the repository's own programs. Among many charts those
// are the ones that name one of its API groups or its Go module. Callers share the result.
func ReadOwn(repo *install.Repo) *Survey {
	return install.PerVersion(repo, func(*install.Repo) *Survey {
		needles := slices.Clone(repo.OwnGroups())
		if module := modfile.ModulePath([]byte(repo.Text("go.mod"))); module != "" {
			prefix, _, _ := gomodule.SplitPathVersion(module)
			needles = append(needles, path.Base(prefix))
		}
		return Read(repo, func(chart *install.Install) bool { return chart.Mentions(needles...) })
	})
}

// Widen reads the further charts that pass the filter, and reports whether there were any.
func (s *Survey) Widen(wanted func(*install.Install) bool) bool {
	before := len(s.unread)
	s.unread = slices.DeleteFunc(s.unread, func(i *install.Install) bool {
		if !wanted(i) {
			return false
		}
		s.Models = append(s.Models, withOptionalAccounts(i)...)
		return true
	})
	if len(s.unread) == before {
		return false
	}
	order := s.Repo.Installs()
	slices.SortStableFunc(s.Models, func(a, b *rbac.Model) int {
		return slices.Index(order, a.Install.Default()) - slices.Index(order, b.Install.Default())
	})
	s.accounts = nil
	return true
}

// Unread lists the charts that were not rendered.
func (s *Survey) Unread() []*install.Install { return s.unread }

// withOptionalAccounts reads an install, and those of a chart's modes that bind a role to an
// account which has none by default.
func withOptionalAccounts(i *install.Install) []*rbac.Model {
	models := []*rbac.Model{rbac.Read(i)}
	if !i.HasValues {
		return models
	}
	subjects := func(binding *yamldoc.Node) (written []string) {
		for _, item := range binding.Get("subjects").Items() {
			written = append(written, item.Get("name").Value())
		}
		return written
	}
	var bound []string
	note := func(m *rbac.Model) {
		for _, b := range m.Bindings {
			if len(b.Object.Sources()) > 0 {
				bound = append(bound, subjects(b.Object.Sources()[0])...)
			}
		}
	}
	note(models[0])
	const mostTries = 8
	tries := 0
	for _, doc := range i.Docs() {
		if !strings.Contains(doc.Text(), "roleRef") || tries == mostTries ||
			!slices.ContainsFunc(subjects(doc.Root()), func(name string) bool { return !slices.Contains(bound, name) }) {
			continue
		}
		tries++
		for _, mode := range i.RoleModes(doc.Root().Get("kind")) {
			if slices.ContainsFunc(rbac.Read(mode).Accounts, func(a *rbac.Account) bool { return len(a.Holdings) > 0 && !isBound(models, a.Name) }) &&
				!slices.ContainsFunc(models[0].Accounts, func(a *rbac.Account) bool { return len(a.Holdings) > 0 && a.In(mode) == nil }) {
				models = append(models, rbac.Read(mode.Whole()))
				note(rbac.Read(mode))
				break
			}
		}
	}
	return models
}

func isBound(models []*rbac.Model, name string) bool {
	return slices.ContainsFunc(models, func(m *rbac.Model) bool {
		return slices.ContainsFunc(m.Accounts, func(a *rbac.Account) bool { return a.Name == name && len(a.Holdings) > 0 })
	})
}

// members lists each account once. A chart's is taken in the first mode that binds a role to it.
func (s *Survey) members() []*rbac.Account {
	var accounts []*rbac.Account
	for _, model := range s.Models {
		for _, account := range model.Accounts {
			at := slices.IndexFunc(accounts, func(a *rbac.Account) bool {
				return a.Subject == account.Subject && a.Install().Default() == account.Install().Default()
			})
			if at < 0 {
				accounts = append(accounts, account)
			} else if len(accounts[at].Holdings) == 0 && len(account.Holdings) > 0 {
				accounts[at] = account
			}
		}
	}
	return accounts
}

// Lent reports whether another live install binds the ClusterRole to users or groups.
func (s *Survey) Lent(role *rbac.Role) bool {
	return slices.ContainsFunc(s.Borrowers(role), func(b *rbac.Binding) bool { return b.Public })
}

// Borrowers lists the bindings of a ClusterRole in the live installs that do not define it.
func (s *Survey) Borrowers(role *rbac.Role) []*rbac.Binding {
	var bindings []*rbac.Binding
	for _, model := range s.Models {
		defines := slices.ContainsFunc(model.Roles, func(r *rbac.Role) bool { return r.Name == role.Name })
		if defines || role.Kind != rbac.KindClusterRole || model.Install.Standing != install.Live {
			continue
		}
		for _, b := range model.Bindings {
			if b.RoleKind == role.Kind && b.RoleName == role.Name {
				bindings = append(bindings, b)
			}
		}
	}
	return bindings
}
