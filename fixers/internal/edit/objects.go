package edit

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// Scalar writes a name as a manifest or its template had it.
func Scalar(written string) yamldoc.Value {
	if strings.HasPrefix(written, "{{") {
		return yamldoc.Raw(written)
	}
	return yamldoc.String(written)
}

// A Name is an object's name and namespace, as they are to be written. The namespace may be empty.
type Name struct{ Name, Namespace string }

func (n Name) fields() yamldoc.Map {
	fields := yamldoc.Map{{Key: "name", Value: Scalar(n.Name)}}
	if n.Namespace != "" {
		fields = append(fields, yamldoc.Field{Key: "namespace", Value: Scalar(n.Namespace)})
	}
	return fields
}

func object(kind string, name Name, fields ...yamldoc.Field) yamldoc.Map {
	return append(yamldoc.Map{
		{Key: "apiVersion", Value: yamldoc.String(rbacv1.SchemeGroupVersion.String())},
		{Key: "kind", Value: yamldoc.String(kind)},
		{Key: "metadata", Value: name.fields()},
	}, fields...)
}

// Role writes a Role or a ClusterRole.
func Role(kind string, name Name, rules []rbacv1.PolicyRule) yamldoc.Map {
	return object(kind, name, yamldoc.Field{Key: "rules", Value: markers.RulesValue(rules)})
}

// Binding writes a RoleBinding of a Role, or a ClusterRoleBinding of a ClusterRole.
func Binding(roleKind, role string, name, account Name) yamldoc.Map {
	ref := yamldoc.Map{
		{Key: "apiGroup", Value: yamldoc.String(rbacv1.GroupName)}, {Key: "kind", Value: yamldoc.String(roleKind)}, {Key: "name", Value: Scalar(role)},
	}
	subject := append(yamldoc.Map{{Key: "kind", Value: yamldoc.String(rbacv1.ServiceAccountKind)}}, account.fields()...)
	return object(roleKind+"Binding", name, yamldoc.Field{Key: "roleRef", Value: ref}, yamldoc.Field{Key: "subjects", Value: yamldoc.List{subject}})
}

// ClusterPermissions writes the part of a CSV's install strategy that gives an account cluster-wide rules.
func ClusterPermissions(account string, rules []rbacv1.PolicyRule) yamldoc.Map {
	entry := yamldoc.Map{{Key: "rules", Value: markers.RulesValue(rules)}, {Key: "serviceAccountName", Value: yamldoc.String(account)}}
	return yamldoc.Map{{Key: rbac.KindCSVClusterPermissions, Value: yamldoc.List{entry}}}
}
