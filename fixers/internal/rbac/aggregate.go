package rbac

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// aggregate gives each aggregated ClusterRole the rules of the roles that its selectors match.
func (m *Model) aggregate() {
	labelsOf := func(r *Role) labels.Set { return r.Object.Node().Get("metadata", "labels").StringMap() }
	selectorsOf := func(r *Role) []*yamldoc.Node {
		return r.Object.Node().Get("aggregationRule", "clusterRoleSelectors").Items()
	}
	for _, role := range m.Roles {
		for key, value := range labelsOf(role) {
			role.Public = role.Public || strings.HasPrefix(key, "rbac.authorization.k8s.io/aggregate-to-") && value == "true"
		}
		if role.Aggregated = len(selectorsOf(role)) > 0; role.Aggregated {
			role.Rules = nil // the controller overwrites them
		}
	}
	for _, role := range m.Roles {
		for reached := []*Role{role}; len(reached) > 0; reached = reached[1:] {
			for _, feeder := range m.Roles {
				selected := slices.ContainsFunc(selectorsOf(reached[0]), func(s *yamldoc.Node) bool { return selects(s, labelsOf(feeder)) })
				if !selected || feeder == role || feeder.Kind != KindClusterRole || slices.Contains(role.Feeders, feeder) {
					continue
				}
				role.Feeders, reached = append(role.Feeders, feeder), append(reached, feeder)
				if !feeder.Aggregated {
					role.Rules = append(role.Rules, feeder.Rules...)
				}
			}
		}
	}
}

// selects compares matchLabels itself, since a template's values are no valid label values.
func selects(selector *yamldoc.Node, carried labels.Set) bool {
	for key, value := range selector.Get("matchLabels").StringMap() {
		if actual, ok := carried[key]; !ok || actual != value {
			return false
		}
	}
	var rest metav1.LabelSelector
	if selector.Get("matchExpressions").Decode(&rest.MatchExpressions) != nil {
		return false
	}
	expressions, err := metav1.LabelSelectorAsSelector(&rest)
	return err == nil && len(selector.Entries()) > 0 && expressions.Matches(carried)
}
