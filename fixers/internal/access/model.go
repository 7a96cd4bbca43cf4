package access

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gorole"
	"github.com/fixperms/fixperms/fixers/internal/install"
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

// A Model is the RBAC of one install.
type Model struct {
	Install  *install.Install
	Accounts []*Account
	Roles    []*Role
	// Lent lists the ClusterRoles that the install binds to users or groups, and does not define.
	Lent []string
	// Modes lists the OLM install modes that a CSV supports.
	Modes []string
}

// An Account is a service account that the install creates, runs pods as, or binds a role to.
type Account struct {
	Model *Model
	// Name is as deployed, and may hold install.ReleaseName or template actions.
	Name string
	// WrittenName is the name before kustomize added to it.
	WrittenName string
	// Declared is set where the install holds the ServiceAccount, or has OLM or code create it.
	Declared  bool
	Workloads []install.Workload
	Holdings  []Holding
}

// A Holding is a role as it is bound to an account.
type Holding struct {
	Account     *Account
	Role        *Role
	ClusterWide bool
	// Elsewhere is the namespace of a RoleBinding that is not in the account's own.
	Elsewhere string
	// Binding is nil for a CSV's entry and for Go code.
	Binding *install.Object
}

// A Role is a Role, a ClusterRole or a CSV's entry for one account.
type Role struct {
	Model             *Model
	Kind              string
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
}

// Account returns the model's account of that name, or nil.
func (m *Model) Account(name string) *Account {
	at := slices.IndexFunc(m.Accounts, func(a *Account) bool { return a.Name == name })
	if at < 0 {
		return nil
	}
	return m.Accounts[at]
}

// Supports reports whether a CSV supports the install mode.
func (m *Model) Supports(mode string) bool { return slices.Contains(m.Modes, mode) }

// Created reports whether the account is the install's own, and not one that it only binds a role to.
func (a *Account) Created() bool { return a.Declared || len(a.Workloads) > 0 }

// Rules returns all that the account holds, in any namespace. It accepts a nil Account.
func (a *Account) Rules() []rbacv1.PolicyRule { return a.rules(func(Holding) bool { return true }) }

// ClusterRules returns what the account holds in every namespace. It accepts a nil Account.
func (a *Account) ClusterRules() []rbacv1.PolicyRule {
	return a.rules(func(h Holding) bool { return h.ClusterWide })
}

func (a *Account) rules(keep func(Holding) bool) []rbacv1.PolicyRule {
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

// String names the role in prose.
func (r *Role) String() string {
	if r.entry != nil {
		return "the " + text.Code(r.Kind) + " entry for " + text.Code(r.Name)
	}
	return r.Kind + " " + text.Code(Display(r.Name))
}

// SameSource reports whether two roles, perhaps of different installs, are written in one place.
func (r *Role) SameSource(other *Role) bool {
	return r != nil && other != nil && !r.Builtin() && r.Path() == other.Path() && r.Kind == other.Kind && r.WrittenName == other.WrittenName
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
