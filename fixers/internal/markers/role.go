package markers

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// RuleValue lays a rule out as generators do, with its keys in alphabetical order.
func RuleValue(rule rbacv1.PolicyRule) yamldoc.Map {
	var fields yamldoc.Map
	for _, field := range []struct {
		key    string
		values []string
	}{
		{"apiGroups", rule.APIGroups}, {"nonResourceURLs", rule.NonResourceURLs},
		{"resourceNames", rule.ResourceNames}, {"resources", rule.Resources}, {"verbs", rule.Verbs},
	} {
		if len(field.values) > 0 {
			fields = append(fields, yamldoc.Field{Key: field.key, Value: yamldoc.StringList(field.values...)})
		}
	}
	return fields
}

// RulesValue lays out a list of rules.
func RulesValue(rules []rbacv1.PolicyRule) yamldoc.List {
	var list yamldoc.List
	for _, rule := range rules {
		list = append(list, RuleValue(rule))
	}
	return list
}

// Generate returns the roles that the generator would write, for a repository that does not commit them.
func (g Generator) Generate(files *tree.Tree) string {
	all := g.Markers(files)
	namespaces := map[string]bool{}
	for _, m := range all {
		namespaces[m.Namespace] = true
	}
	var roles strings.Builder
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		kind, metadata := "ClusterRole", yamldoc.Map{{Key: "name", Value: yamldoc.String(g.RoleName)}}
		if namespace != "" {
			kind, metadata = "Role", append(metadata, yamldoc.Field{Key: "namespace", Value: yamldoc.String(namespace)})
		}
		roles.WriteString("---\n" + yamldoc.FormatBlock(yamldoc.Map{
			{Key: "apiVersion", Value: yamldoc.String(rbacv1.SchemeGroupVersion.String())},
			{Key: "kind", Value: yamldoc.String(kind)},
			{Key: "metadata", Value: metadata},
			{Key: "rules", Value: RulesValue(collapsesStar.Rules(g.Feeding(all, g.RoleName, namespace)))},
		}, 0) + "\n")
	}
	return roles.String()
}
