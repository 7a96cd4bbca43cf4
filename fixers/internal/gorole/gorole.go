// Package gorole reads and extends the roles that Go code builds from rbacv1 literals.
package gorole

import (
	"go/ast"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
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
	list       located // the literal that holds the rules
}

// A Binding is a RoleBinding or ClusterRoleBinding literal.
type Binding struct {
	Kind, RoleKind, RoleName string
	Account                  string
}

// Read returns what the package in the folder builds.
func Read(files *tree.Tree, folder string) Objects {
	var objects Objects
	loadPackage(files, folder).eachDecl(func(s scope, decl ast.Decl) {
		ast.Inspect(decl, func(node ast.Node) bool {
			if literal, ok := node.(*ast.CompositeLit); ok {
				objects.add(s, literal)
			}
			return true
		})
	})
	return objects
}

func (o *Objects) add(declared scope, literal *ast.CompositeLit) {
	kind := gosrc.Name(literal.Type)
	if !slices.Contains([]string{"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"}, kind) {
		return
	}
	for _, s := range declared.asCalled(callerLevels) {
		object := located{s, literal}
		if kind == "Role" || kind == "ClusterRole" {
			o.addRole(kind, object)
			continue
		}
		for _, subject := range object.part("Subjects").elements() {
			binding := Binding{
				Kind: kind, Account: subject.field("Name").text(),
				RoleKind: object.part("RoleRef").field("Kind").text(), RoleName: object.part("RoleRef").field("Name").text(),
			}
			if subject.field("Kind").text() == rbacv1.ServiceAccountKind && !slices.Contains(o.Bindings, binding) {
				o.Bindings = append(o.Bindings, binding)
			}
		}
	}
}

func (o *Objects) addRole(kind string, object located) {
	role := Role{Kind: kind, Name: object.field("ObjectMeta", "Name").text(), list: object.part("Rules").resolve()}
	if gosrc.Literal(role.list.expr) == nil || slices.ContainsFunc(o.Roles, func(known Role) bool {
		return known.Name == role.Name && known.list.expr == role.list.expr
	}) {
		return
	}
	for _, rule := range role.list.elements() {
		role.Rules = append(role.Rules, rbacv1.PolicyRule{
			APIGroups: rule.field("APIGroups").texts(), Resources: rule.field("Resources").texts(), Verbs: rule.field("Verbs").texts(),
			ResourceNames: rule.field("ResourceNames").texts(), NonResourceURLs: rule.field("NonResourceURLs").texts(),
		})
	}
	o.Roles = append(o.Roles, role)
}

// part returns a field of an object's literal, or else what the function later assigns to it.
func (l located) part(key string) located {
	value := l.field(key)
	if value.expr != nil || l.function == nil {
		return value
	}
	ast.Inspect(l.function, func(node ast.Node) bool {
		if assignment, ok := node.(*ast.AssignStmt); ok && value.expr == nil && assignment.Pos() > l.expr.Pos() {
			if selector, ok := assignment.Lhs[0].(*ast.SelectorExpr); ok && selector.Sel.Name == key {
				value = l.at(assignment.Rhs[0])
			}
		}
		return value.expr == nil
	})
	return value
}

// SharesRules reports whether two roles are built from one literal.
func (r Role) SharesRules(other Role) bool { return r.list.expr == other.list.expr }

// Path returns the file that holds the role's rules.
func (r Role) Path() string { return r.list.file.Path }

// Line returns the line on which the role's rules begin.
func (r Role) Line() int { return r.list.file.Line(r.list.expr.Pos()) }
