package rbac

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gorole"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// Read returns the RBAC of an install. Callers share the result, and must not change it.
func Read(i *install.Install) *Model { return install.Once(i, read) }

func read(i *install.Install) *Model {
	m := &Model{Install: i}
	if i.BuiltByCode {
		m.readGo()
		return m
	}
	for _, object := range i.Objects("ServiceAccount") {
		subject := Subject{namespaceOf(object.Namespace()), object.Name()}
		if m.Account(subject) == nil {
			m.Accounts = append(m.Accounts, &Account{Subject: subject, Model: m, WrittenName: object.WrittenName(), Declared: true, Object: object})
		}
	}
	for _, object := range i.Objects(KindRole, KindClusterRole) {
		role := &Role{Model: m, Kind: object.Kind, Name: object.Name(), WrittenName: object.WrittenName(), Rules: ReadRules(object.Rules()), Object: object}
		if role.Kind == KindRole {
			role.Namespace = namespaceOf(object.Namespace())
		}
		m.Roles = append(m.Roles, role)
	}
	m.aggregate()
	for _, csv := range i.Objects(install.CSVKind) {
		m.readCSV(csv)
	}
	for _, workload := range i.Workloads() {
		account := m.account(workload.Object.Namespace(), workload.Account())
		account.Workloads = append(account.Workloads, workload)
	}
	bindings := i.Objects("RoleBinding", "ClusterRoleBinding")
	for _, binding := range bindings {
		m.readBinding(binding)
	}
	for n, binding := range bindings { // only now are all accounts known
		m.readGroups(m.Bindings[len(m.Bindings)-len(bindings)+n], binding.Node().Get("subjects").Items())
	}
	return m
}

func namespaceOf(written string) string {
	if names.IsChosen(written) {
		return Chosen
	}
	return written
}

// mayMeet reports whether the installer's choice can make two namespaces one.
func mayMeet(a, b string) bool { return a == b || a == Chosen || b == Chosen }

// sameCall spells alike the two ways to call a helper, in a chart that does not render.
var sameCall = strings.NewReplacer("{{ template ", "{{ include ")

// account returns the account that a reference means, and adds it if it is new. Where kustomize
// did not run, the reference is still as it is written.
func (m *Model) account(namespace, name string) *Account {
	namespace = namespaceOf(namespace)
	if account := m.Account(Subject{namespace, name}); account != nil {
		return account
	}
	pending := m.Install.RenderErr() != nil
	for _, account := range m.Accounts {
		named := sameCall.Replace(account.Name) == sameCall.Replace(name) || pending && account.WrittenName == name
		if named && (pending || mayMeet(account.Namespace, namespace)) {
			account.pinned = append(account.pinned, namespace)
			return account
		}
	}
	if m.Install.HasValues { // its name must not depend on which reference a mode has first
		name = sameCall.Replace(name)
	}
	account := &Account{Subject: Subject{namespace, name}, Model: m, WrittenName: name}
	m.Accounts = append(m.Accounts, account)
	return account
}

// resolve returns the roles that a binding's roleRef means: several where a folder holds alternatives.
func (m *Model) resolve(b *Binding) []*Role {
	named := func(r *Role) bool { return r.Name == b.RoleName }
	asWritten := func(r *Role) bool {
		return !m.Install.Rendered() && (r.WrittenName == b.RoleName || names.Same(r.Name, b.RoleName))
	}
	for _, hasName := range []func(*Role) bool{named, asWritten} {
		found := slices.DeleteFunc(slices.Clone(m.Roles), func(r *Role) bool {
			return r.Kind != b.RoleKind || !hasName(r) || r.Kind == KindRole && (b.ClusterWide || !mayMeet(r.Namespace, b.Namespace))
		})
		if exact := slices.DeleteFunc(slices.Clone(found), func(r *Role) bool { return r.Namespace != b.Namespace }); len(exact) > 0 {
			return exact
		}
		if len(found) > 0 {
			return found
		}
	}
	if rules, known := builtinRoles[[2]string{b.RoleKind, b.RoleName}]; known {
		return []*Role{{Model: m, Kind: b.RoleKind, Name: b.RoleName, Rules: rules}}
	}
	return nil
}

func (a *Account) hold(binding *Binding, roles []*Role) {
	if len(roles) == 0 {
		a.Unresolved = append(a.Unresolved, binding)
	}
	for _, role := range roles {
		a.Holdings = append(a.Holdings, Holding{a, role, binding})
		for _, held := range append([]*Role{role}, role.Feeders...) {
			if !slices.Contains(held.Holders, a) {
				held.Holders = append(held.Holders, a)
			}
		}
	}
}

// ReadSubject returns the service account that an item of a binding's subjects names, as written.
func ReadSubject(item *yamldoc.Node) (namespace, name string, isAccount bool) {
	kind, name := item.Get("kind").Value(), item.Get("name").Value()
	if user, ok := strings.CutPrefix(name, "system:serviceaccount:"); ok && kind != rbacv1.GroupKind {
		return strings.Cut(user, ":")
	}
	return item.Get("namespace").Value(), name, kind == rbacv1.ServiceAccountKind
}

func (m *Model) readBinding(object *install.Object) {
	ref := object.Node().Get("roleRef")
	b := &Binding{ClusterWide: object.Kind == "ClusterRoleBinding", RoleKind: ref.Get("kind").Value(), RoleName: ref.Get("name").Value(), Object: object}
	if b.RoleKind == "" { // OpenShift 3 left it out
		b.RoleKind = strings.TrimSuffix(object.Kind, "Binding")
	}
	if !b.ClusterWide {
		b.Namespace = namespaceOf(object.Namespace())
	}
	m.Bindings = append(m.Bindings, b)
	roles := m.resolve(b)
	for _, item := range object.Node().Get("subjects").Items() {
		namespace, name, isAccount := ReadSubject(item)
		if !isAccount {
			b.Public = true
			continue
		}
		if namespace == "" {
			namespace = b.Namespace
		}
		m.account(namespace, name).hold(b, roles)
	}
	for _, role := range roles {
		for _, shared := range append([]*Role{role}, role.Feeders...) {
			shared.Public = shared.Public || b.Public
		}
	}
}

// readGroups binds the accounts that are in a group which the binding names.
func (m *Model) readGroups(b *Binding, subjects []*yamldoc.Node) {
	for _, item := range subjects {
		if item.Get("kind").Value() != rbacv1.GroupKind {
			continue
		}
		group := item.Get("name").Value()
		namespace, ofNamespace := strings.CutPrefix(group, "system:serviceaccounts:")
		for _, account := range m.Accounts {
			if group == "system:serviceaccounts" || group == "system:authenticated" || ofNamespace && namespaceOf(namespace) == account.Namespace {
				account.hold(b, m.resolve(b))
			}
		}
	}
}

func (m *Model) readCSV(csv *install.Object) {
	for _, mode := range csv.Node().Get("spec", "installModes").Items() {
		if mode.Get("supported").Value() == "true" {
			m.InstallModes = append(m.InstallModes, mode.Get("type").Value())
		}
	}
	for _, kind := range []string{KindCSVPermissions, KindCSVClusterPermissions} {
		for _, entry := range csv.Node().Get("spec", "install", "spec", kind).Items() {
			name := entry.Get("serviceAccountName").Value()
			role := &Role{Model: m, Kind: kind, Name: name, WrittenName: name, Rules: ReadRules(entry.Get("rules")), Object: csv, entry: entry}
			m.Roles = append(m.Roles, role)
			account := m.account(Chosen, name)
			account.Declared = true
			account.hold(&Binding{ClusterWide: kind == KindCSVClusterPermissions, RoleKind: kind, RoleName: name}, []*Role{role})
		}
	}
}

// builtIn reads what a Go package builds. A new marker changes no value, so the code is loaded again
// only for other edits, and for those that move a role's rules within their file.
func builtIn(i *install.Install) gorole.Objects {
	original := i.Repo.Original()
	objects := install.Once(original.Same(i), func(*install.Install) gorole.Objects { return gorole.Read(original.Tree, i.Path) })
	for name, content := range i.Repo.Edited() {
		holdsRules := slices.ContainsFunc(objects.Roles, func(r gorole.Role) bool { return r.Path() == name })
		if holdsRules || strings.HasSuffix(name, ".go") && markers.Without(content) != markers.Without(original.Text(name)) {
			return gorole.Read(i.Repo.Tree, i.Path)
		}
	}
	return objects
}

func (m *Model) readGo() {
	objects := builtIn(m.Install)
	for _, role := range objects.Roles {
		m.Roles = append(m.Roles, &Role{Model: m, Kind: role.Kind, Name: role.Name, WrittenName: role.Name, Rules: role.Rules, Go: &role})
	}
	for _, built := range objects.Bindings {
		b := &Binding{ClusterWide: built.Kind == "ClusterRoleBinding", RoleKind: built.RoleKind, RoleName: built.RoleName}
		if roles := m.resolve(b); len(roles) > 0 {
			account := m.account(Chosen, built.Account)
			account.Declared = true
			account.hold(b, roles)
		}
	}
}
