package access

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gorole"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// Read returns the RBAC of an install.
func Read(i *install.Install) *Model {
	m := &Model{Install: i}
	if i.Kind == install.GoObjects {
		m.readGo()
		return m
	}
	for _, object := range i.Objects("ServiceAccount") {
		account := m.account(object.Name())
		account.WrittenName, account.Declared = object.WrittenName(), true
	}
	for _, object := range i.Objects(KindRole, KindClusterRole) {
		m.Roles = append(m.Roles, &Role{
			Model: m, Kind: object.Kind, Name: object.Name(), WrittenName: object.WrittenName(),
			Rules: ReadRules(object.Node().Get("rules")), Object: object,
		})
	}
	m.aggregate()
	for _, csv := range i.Objects(install.CSVKind) {
		m.readCSV(csv)
	}
	for _, binding := range i.Objects("RoleBinding", "ClusterRoleBinding") {
		m.readBinding(binding)
	}
	for _, workload := range i.Workloads() {
		account := m.account(workload.Account())
		account.Workloads = append(account.Workloads, workload)
	}
	return m
}

// Display spells the parts of a name that its installer chooses as RELEASE, NAMESPACE or *.
func Display(name string) string {
	return strings.NewReplacer(install.ReleaseName, "RELEASE", install.ReleaseNamespace, "NAMESPACE").
		Replace(strings.Join(yamldoc.Literals(name), "*"))
}

// account returns the account that a reference means, and adds it if it is new.
func (m *Model) account(name string) *Account {
	for _, account := range m.Accounts {
		if account.Name == name || account.WrittenName == name && !m.Install.Rendered() {
			return account
		}
	}
	m.Accounts = append(m.Accounts, &Account{Model: m, Name: name, WrittenName: name})
	return m.Accounts[len(m.Accounts)-1]
}

// rolesNamed returns the roles that a roleRef may mean: several where a folder holds alternatives.
func (m *Model) rolesNamed(kind, name string) []*Role {
	for _, same := range []func(*Role) bool{
		func(r *Role) bool { return r.Name == name },
		func(r *Role) bool {
			return !m.Install.Rendered() && (r.WrittenName == name || Display(r.Name) == Display(name))
		},
	} {
		found := slices.DeleteFunc(slices.Clone(m.Roles), func(r *Role) bool { return r.Kind != kind || !same(r) })
		if len(found) > 0 {
			return found
		}
	}
	if kind == KindClusterRole && name == "cluster-admin" {
		all := []string{"*"}
		return []*Role{{Model: m, Kind: kind, Name: name, Rules: []rbacv1.PolicyRule{
			{Verbs: all, APIGroups: all, Resources: all}, {Verbs: all, NonResourceURLs: all},
		}}}
	}
	return nil
}

func (a *Account) hold(holding Holding) {
	holding.Account = a
	a.Holdings = append(a.Holdings, holding)
	for _, role := range append([]*Role{holding.Role}, holding.Role.Feeders...) {
		if !slices.Contains(role.Holders, a) {
			role.Holders = append(role.Holders, a)
		}
	}
}

func (m *Model) readBinding(binding *install.Object) {
	ref := binding.Node().Get("roleRef")
	kind := ref.Get("kind").Value()
	if kind == "" { // OpenShift 3 left it out
		kind = strings.TrimSuffix(binding.Kind, "Binding")
	}
	roles := m.rolesNamed(kind, ref.Get("name").Value())
	for _, subject := range binding.Node().Get("subjects").Items() {
		name := subject.Get("name").Value()
		isAccount := subject.Get("kind").Value() == rbacv1.ServiceAccountKind
		if user, ok := strings.CutPrefix(name, "system:serviceaccount:"); ok {
			name, isAccount = user[strings.LastIndexByte(user, ':')+1:], true
		}
		holding := Holding{ClusterWide: binding.Kind == "ClusterRoleBinding", Binding: binding}
		if home := subject.Get("namespace").Value(); home != "" && home != binding.Namespace() && !holding.ClusterWide && !IsPlaceholder(home) {
			holding.Elsewhere = binding.Namespace()
		}
		if len(roles) == 0 && !isAccount && kind == KindClusterRole {
			m.Lent = append(m.Lent, ref.Get("name").Value())
		}
		for _, role := range roles {
			if holding.Role = role; isAccount {
				m.account(name).hold(holding)
				continue
			}
			for _, shared := range append([]*Role{role}, role.Feeders...) {
				shared.Public = true
			}
		}
	}
}

// IsPlaceholder reports whether a namespace is one that scaffolding writes for kustomize to replace.
func IsPlaceholder(namespace string) bool { return namespace == "system" || namespace == "placeholder" }

// aggregate gives each aggregated ClusterRole the rules of the roles that its selectors match.
func (m *Model) aggregate() {
	for _, role := range m.Roles {
		for key, value := range role.Object.Node().Get("metadata", "labels").StringMap() {
			role.Public = role.Public || strings.HasPrefix(key, "rbac.authorization.k8s.io/aggregate-to-") && value == "true"
		}
		selectors := role.Object.Node().Get("aggregationRule", "clusterRoleSelectors").Items()
		if role.Aggregated = len(selectors) > 0; !role.Aggregated {
			continue
		}
		role.Rules = nil
		for _, feeder := range m.Roles {
			labels := feeder.Object.Node().Get("metadata", "labels").StringMap()
			if feeder != role && feeder.Kind == KindClusterRole && slices.ContainsFunc(selectors, func(s *yamldoc.Node) bool { return selects(s, labels) }) {
				role.Feeders = append(role.Feeders, feeder)
				role.Rules = append(role.Rules, feeder.Rules...)
			}
		}
	}
}

func selects(selector *yamldoc.Node, labels map[string]string) bool {
	for key, value := range selector.Get("matchLabels").StringMap() {
		if actual, ok := labels[key]; !ok || actual != value {
			return false
		}
	}
	for _, expression := range selector.Get("matchExpressions").Items() {
		value, present := labels[expression.Get("key").Value()]
		listed := present && slices.Contains(expression.Get("values").Strings(), value)
		if !map[string]bool{"In": listed, "NotIn": !listed, "Exists": present, "DoesNotExist": !present}[expression.Get("operator").Value()] {
			return false
		}
	}
	return len(selector.Entries()) > 0
}

func (m *Model) readCSV(csv *install.Object) {
	for _, mode := range csv.Node().Get("spec", "installModes").Items() {
		if mode.Get("supported").Value() == "true" {
			m.Modes = append(m.Modes, mode.Get("type").Value())
		}
	}
	for _, kind := range []string{KindCSVPermissions, KindCSVClusterPermissions} {
		for _, entry := range csv.Node().Get("spec", "install", "spec", kind).Items() {
			name := entry.Get("serviceAccountName").Value()
			role := &Role{Model: m, Kind: kind, Name: name, WrittenName: name, Rules: ReadRules(entry.Get("rules")), Object: csv, entry: entry}
			m.Roles = append(m.Roles, role)
			account := m.account(name)
			account.Declared = true
			account.hold(Holding{Role: role, ClusterWide: kind == KindCSVClusterPermissions})
		}
	}
}

func (m *Model) readGo() {
	objects := gorole.Read(m.Install.Repo.Tree, m.Install.Path)
	for _, role := range objects.Roles {
		m.Roles = append(m.Roles, &Role{Model: m, Kind: role.Kind, Name: role.Name, WrittenName: role.Name, Rules: role.Rules, Go: &role})
	}
	for _, binding := range objects.Bindings {
		for _, role := range m.rolesNamed(binding.RoleKind, binding.RoleName) {
			account := m.account(binding.Account)
			account.Declared = true
			account.hold(Holding{Role: role, ClusterWide: binding.Kind == "ClusterRoleBinding"})
		}
	}
}
