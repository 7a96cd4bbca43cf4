// Package gorole reads and extends the roles that Go code builds from rbacv1 literals.
package gorole

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// Objects is the RBAC that one package builds. Names may hold a template action for an unknown part.
type Objects struct {
	Roles    []Role
	Bindings []Binding
}

// A Role is a Role or ClusterRole literal.
type Role struct {
	Kind, Name string
	Rules      []rbacv1.PolicyRule
	list       gocode.Value // the literal that holds the rules
}

// A Binding is a RoleBinding or ClusterRoleBinding literal.
type Binding struct {
	Kind, RoleKind, RoleName string
	Account                  string
}

// Read returns what the package in the folder builds.
func Read(files *tree.Tree, folder string) Objects {
	var objects Objects
	code := gocode.Of(files)
	var funcs []*gocode.Func
	for _, f := range code.Load(folder)[0].Funcs {
		if strings.Contains(f.File.Source(f.Node), "Role") {
			funcs = append(funcs, f)
		}
	}
	for literal := range code.Everywhere().Literals(funcs...) {
		switch kind := kindOf(literal); kind {
		case "Role", "ClusterRole":
			for _, role := range gocode.PerCall(literal, func(v gocode.Value) Role { return readRole(kind, v.Holder()) }) {
				objects.addRole(role)
			}
		case "RoleBinding", "ClusterRoleBinding":
			for _, bindings := range gocode.PerCall(literal, func(v gocode.Value) []Binding { return readBindings(kind, v.Holder()) }) {
				objects.addBindings(bindings)
			}
		}
	}
	return objects
}

// kindOf returns the name of a value's type, if that is one of the RBAC API.
func kindOf(v gocode.Value) string {
	if name := gocode.NameOf(v.Type()); name.In("k8s.io/api/rbac") {
		return name.Name
	}
	return ""
}

func (o *Objects) addRole(role Role) {
	same := func(known Role) bool { return known.Name == role.Name && known.SharesRules(role) }
	if role.list.Exists() && !slices.ContainsFunc(o.Roles, same) {
		o.Roles = append(o.Roles, role)
	}
}

func (o *Objects) addBindings(bindings []Binding) {
	for _, binding := range bindings {
		if !slices.Contains(o.Bindings, binding) {
			o.Bindings = append(o.Bindings, binding)
		}
	}
}

func readBindings(kind string, object gocode.Value) []Binding {
	var bindings []Binding
	for _, subject := range part(object, "Subjects").Elements() {
		if subject.Field("Kind").Text() == rbacv1.ServiceAccountKind {
			role := part(object, "RoleRef")
			bindings = append(bindings, Binding{
				Kind: kind, Account: subject.Field("Name").Text(), RoleKind: role.Field("Kind").Text(), RoleName: role.Field("Name").Text(),
			})
		}
	}
	return bindings
}

// readRole takes the rules of the first list that is written for the role, and those that are
// appended to it under no condition.
func readRole(kind string, object gocode.Value) Role {
	role := Role{Kind: kind, Name: object.Field("Name").Text()}
	rules := part(object, "Rules")
	lists := slices.DeleteFunc(rules.Sources(), func(source gocode.Value) bool { return source.Literal() == nil })
	if len(lists) == 0 {
		return role
	}
	role.list = lists[0]
	var listed []gocode.Value
	for _, element := range role.list.Literal().Elts {
		role.Rules = append(role.Rules, role.list.At(element).PolicyRule())
		listed = append(listed, role.list.At(element).Sources()...)
	}
	for _, appended := range rules.Elements() {
		if len(lists) == 1 && appended.Literal() != nil && !slices.Contains(listed, appended) && !isConditional(appended) {
			role.Rules = append(role.Rules, appended.PolicyRule())
		}
	}
	return role
}

func isConditional(v gocode.Value) bool {
	return slices.ContainsFunc(v.Stack(), func(on gocode.Value) bool {
		hold, fail := on.Tests()
		return len(hold)+len(fail) > 0
	})
}

// part returns a field of an object. Where a builder's method makes the object without it, it is
// what another method of that builder assigns to an object of the same kind that it is handed.
func part(object gocode.Value, name string) gocode.Value {
	f := object.Func()
	if f.Receiver() == nil || !object.Field(name).IsUnsetEverywhere() {
		return object.Field(name)
	}
	methods := slices.DeleteFunc(slices.Clone(f.Package.Funcs), func(method *gocode.Func) bool { return method.Receiver() != f.Receiver() })
	for _, given := range object.Scope().FieldValues(methods, name) {
		if kindOf(given.Of) == kindOf(object) && slices.ContainsFunc(given.Of.SourcesUntil(gocode.Value.IsParameter), gocode.Value.IsParameter) {
			return given.Value
		}
	}
	return object.Field(name)
}

// SharesRules reports whether two roles are built from one literal.
func (r Role) SharesRules(other Role) bool { return r.list.Expr == other.list.Expr }

// Path returns the file that holds the role's rules.
func (r Role) Path() string { return r.list.Place().Path }

// Line returns the line on which the role's rules begin.
func (r Role) Line() int { return r.list.Place().Line }
