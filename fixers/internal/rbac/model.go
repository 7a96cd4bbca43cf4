// Package rbac follows account → binding → role in an install. It answers whether an account may
// make a request, and what differs between two states.
package rbac

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gorole"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// The kinds of Role. A CSV's entry is a role too, of the kind of the list that holds it.
const (
	KindRole                  = "Role"
	KindClusterRole           = "ClusterRole"
	KindCSVPermissions        = "permissions"
	KindCSVClusterPermissions = "clusterPermissions"
)

// Chosen stands for the namespace that the installer picks.
const Chosen = ""

// A Model is the RBAC of one install.
type Model struct {
	Install  *install.Install
	Accounts []*Account
	Roles    []*Role
	Bindings []*Binding
	// InstallModes lists the OLM install modes that a CSV supports.
	InstallModes []string
}

// A Subject identifies a service account within an install.
type Subject struct {
	// Namespace is a literal, or Chosen.
	Namespace string
	// Name is as deployed, and may have holes.
	Name string
}

// An Account is a service account that the install creates, runs pods as, or binds a role to.
type Account struct {
	Subject
	Model *Model
	// WrittenName is the name before kustomize added to it.
	WrittenName string
	// Declared is set where the install holds the ServiceAccount, or has OLM or code create it.
	Declared bool
	// Object is the ServiceAccount, if the install holds it.
	Object    *install.Object
	Workloads []install.Workload
	Holdings  []Holding
	// Unresolved lists its bindings to roles that the install does not define.
	Unresolved []*Binding

	pinned []string // where the installer chooses the namespace, those that subjects give it
}

// A Binding is a RoleBinding or a ClusterRoleBinding, or what OLM makes of a CSV's entry.
type Binding struct {
	ClusterWide bool
	// Namespace is a RoleBinding's: a literal, or Chosen.
	Namespace          string
	RoleKind, RoleName string
	// Public is set where it names a user or a group.
	Public bool
	// Object is nil for a CSV's entry and for Go code.
	Object *install.Object
}

// A Holding is a role as it is bound to an account.
type Holding struct {
	Account *Account
	Role    *Role
	*Binding
}

// A Role is a Role, a ClusterRole or a CSV's entry for one account.
type Role struct {
	Model             *Model
	Kind, Namespace   string
	Name, WrittenName string
	// Rules of an aggregated ClusterRole are those of its Feeders.
	Rules      []rbacv1.PolicyRule
	Aggregated bool
	Feeders    []*Role
	// Holders lists the accounts that get the role's rules, also through aggregation.
	Holders []*Account
	// Public is set where users or groups get them too, as through a label that feeds `view`.
	Public bool

	Object *install.Object // the role or its CSV; nil for Go code
	Go     *gorole.Role
	entry  *yamldoc.Node
	lists  []*yamldoc.Node
}

// Account returns the model's account for the subject, or nil.
func (m *Model) Account(subject Subject) *Account {
	at := slices.IndexFunc(m.Accounts, func(a *Account) bool { return a.Subject == subject })
	if at < 0 {
		return nil
	}
	return m.Accounts[at]
}

// Supports reports whether a CSV supports the install mode.
func (m *Model) Supports(mode string) bool { return slices.Contains(m.InstallModes, mode) }

// In returns the account in another mode or version of its install, or nil.
func (a *Account) In(other *install.Install) *Account { return Read(other).Account(a.Subject) }

// Install returns the account's install.
func (a *Account) Install() *install.Install { return a.Model.Install }

// Label returns the account's name for a reader.
func (a *Account) Label() string {
	in := a.Install()
	if names.IsCut(a.Name, in.ChartName()) { // only the chart knows where it cuts
		if own := a.Released(in.ChartName()); own != nil {
			return own.Name
		}
	}
	return in.Label(a.Name)
}

// Released returns a chart's account as it is in a release of that name, or nil.
func (a *Account) Released(release string) *Account {
	for _, other := range Read(a.Install().Released(release)).Accounts {
		if other.Object != nil && a.Object != nil && other.Object.Path == a.Object.Path && other.Object.Line() == a.Object.Line() {
			return other
		}
	}
	return nil
}

// Created reports whether the account is the install's own, and not one that it only binds a role to.
func (a *Account) Created() bool { return a.Declared || len(a.Workloads) > 0 }

// Rules returns all that the account holds, in any namespace. It accepts a nil Account.
func (a *Account) Rules() []rbacv1.PolicyRule { return a.RulesOf(func(Holding) bool { return true }) }

// RulesOf returns the rules of the holdings that pass the filter. It accepts a nil Account.
func (a *Account) RulesOf(keep func(Holding) bool) []rbacv1.PolicyRule {
	if a == nil {
		return nil
	}
	var rules []rbacv1.PolicyRule
	for _, holding := range a.Holdings {
		if keep(holding) {
			rules = append(rules, holding.Role.Rules...)
		}
	}
	return rules
}

// AtHome reports whether the holding is bound in its account's own namespace, and only there.
func (h Holding) AtHome() bool {
	return !h.ClusterWide && (h.Namespace == h.Account.Namespace || h.Namespace == Chosen || slices.Contains(h.Account.pinned, h.Namespace))
}

// Within reports whether the other holding applies wherever this one does.
func (h Holding) Within(other Holding) bool {
	return other.ClusterWide || !h.ClusterWide && (other.Namespace == h.Namespace || other.AtHome() && h.AtHome())
}

// String names the role in prose.
func (r *Role) String() string {
	if r.entry != nil {
		return "the " + text.Code(r.Kind) + " entry for " + text.Code(r.Name)
	}
	return r.Kind + " " + text.Code(r.Model.Install.Label(r.Name))
}

// SameSource reports whether the rules of two roles, perhaps of different installs, are written in one place.
func (r *Role) SameSource(other *Role) bool {
	switch {
	case r == nil || other == nil || r.Builtin() || r.Path() != other.Path():
		return false
	case r.List() != nil || other.List() != nil:
		return r.List().Is(other.List())
	}
	return r.Kind == other.Kind && r.WrittenName == other.WrittenName
}

// Builtin reports whether the role is Kubernetes' own, and defined nowhere in the repository.
func (r *Role) Builtin() bool { return r.Object == nil && r.Go == nil }

// Path returns the file that holds the role.
func (r *Role) Path() string {
	switch {
	case r.Go != nil:
		return r.Go.Path()
	case r.Object != nil:
		return r.Object.Path
	}
	return r.Model.Install.Path
}

// Line returns the line on which the role is most likely written, or 0.
func (r *Role) Line() int {
	switch {
	case r.Go != nil:
		return r.Go.Line()
	case r.entry != nil:
		return r.entry.Line()
	case r.Object != nil:
		return r.Object.Line()
	}
	return 0
}

// Sources returns the mappings under whose `rules` key the role is or may be written.
func (r *Role) Sources() []*yamldoc.Node {
	switch {
	case r.entry != nil && !r.Model.Install.Rendered():
		return []*yamldoc.Node{r.entry}
	case r.entry == nil && r.Object != nil:
		return r.Object.Sources()
	}
	return nil
}
