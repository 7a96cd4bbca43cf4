package grant

import (
	"cmp"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// clusterScopedSuffix ends the name of a role that was added for resources with no namespace.
// It never gains others, so the install stays namespaced.
const clusterScopedSuffix = "-cluster-scoped"

// addClusterRole gives a namespaced install its first cluster-wide role.
func (p *planner) addClusterRole(step *fixer.Step, t target) {
	rules := markers.RulesValue(kube.Rules(t.missing))
	h := broadest(t.Account)
	step.Manual = p.manual(h.Role.Path(), h.Role.Line(), t.missing, "Bind a new ClusterRole to "+text.Code(access.Display(t.Account.Name))+" with")
	step.Creates = []string{access.KindClusterRole, "ClusterRoleBinding"} // OLM makes them of a CSV's entry
	if t.Account.Model.Install.Kind == install.Bundle {
		step.Fields = []string{access.KindCSVClusterPermissions}
		step.Note = "The CSV's `clusterPermissions` gain an entry with " + kube.Describe(t.missing) + "."
		entry := yamldoc.Map{{Key: "rules", Value: rules}, {Key: "serviceAccountName", Value: yamldoc.String(t.Account.Name)}}
		for _, csv := range t.Account.Model.Install.Objects(install.CSVKind) {
			step.Offer(csv.Node().Get("spec", "install", "spec").Merge(yamldoc.Map{{Key: access.KindCSVClusterPermissions, Value: yamldoc.List{entry}}}))
		}
		return
	}
	step.Note = "A new ClusterRole and its binding give " + kube.Describe(t.missing) + ", and nothing else, cluster-wide."
	if h.Binding == nil {
		return
	}
	for _, binding := range h.Binding.Sources() {
		for _, subject := range binding.Get("subjects").Items() {
			edit, err := binding.Doc().AppendDocuments(p.clusterRoleFor(t.Account, binding, subject, rules)...)
			step.Offer([]text.Edit{edit}, err)
		}
	}
}

// clusterRoleFor writes a ClusterRole and its binding, named after a binding that exists.
func (p *planner) clusterRoleFor(account *access.Account, binding, subject *yamldoc.Node, rules yamldoc.List) []yamldoc.Map {
	written := func(value string) yamldoc.Value {
		if strings.Contains(value, "{{") {
			return yamldoc.Raw(value)
		}
		return yamldoc.String(value)
	}
	namespace := cmp.Or(subject.Get("namespace").Value(), binding.Get("metadata", "namespace").Value())
	switch kind := account.Model.Install.Kind; {
	case namespace == "" && kind == install.Chart:
		namespace = "{{ $.Release.Namespace }}"
	case namespace == "":
		namespace = "default"
		p.remind("A ClusterRoleBinding must name its account's namespace. The new one in " + text.Code(binding.Doc().Path()) +
			" says `default`: change that, or have kustomize set it, for any other.")
	}
	name := written(binding.Get("roleRef", "name").Value() + clusterScopedSuffix)
	head := func(kind string) yamldoc.Map {
		return yamldoc.Map{
			{Key: "apiVersion", Value: yamldoc.String(rbacv1.SchemeGroupVersion.String())}, {Key: "kind", Value: yamldoc.String(kind)},
			{Key: "metadata", Value: yamldoc.Map{{Key: "name", Value: name}}},
		}
	}
	return []yamldoc.Map{
		append(head(access.KindClusterRole), yamldoc.Field{Key: "rules", Value: rules}),
		append(head("ClusterRoleBinding"),
			yamldoc.Field{Key: "roleRef", Value: yamldoc.Map{
				{Key: "apiGroup", Value: yamldoc.String(rbacv1.GroupName)}, {Key: "kind", Value: yamldoc.String(access.KindClusterRole)}, {Key: "name", Value: name},
			}},
			yamldoc.Field{Key: "subjects", Value: yamldoc.List{yamldoc.Map{
				{Key: "kind", Value: yamldoc.String(rbacv1.ServiceAccountKind)},
				{Key: "name", Value: written(subject.Get("name").Value())}, {Key: "namespace", Value: written(namespace)},
			}}}),
	}
}
