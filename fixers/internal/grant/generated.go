package grant

import (
	"path"
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A generated is a role that controller-gen writes.
type generated struct {
	markers.Generator
	repo            *install.Repo
	name, namespace string
	list            *yamldoc.Node // nil where the role is not committed
}

// generatorOf returns the call of controller-gen that writes the role, if there is one.
func generatorOf(role *access.Role) (generated, bool) {
	if role.Object == nil || role.Object.Kind == install.CSVKind {
		return generated{}, false
	}
	g := generated{repo: role.Model.Install.Repo, name: role.WrittenName}
	file, written := role.Path(), role.Object.Written()
	if lists := ruleLists(role); len(lists) > 0 && !role.Object.Uncommitted {
		g.list, file, written = lists[0], lists[0].Doc().Path(), lists[0].Parent()
		g.name = written.Get("metadata", "name").Value()
	}
	if written.Get("kind").Value() == access.KindRole {
		g.namespace = written.Get("metadata", "namespace").Value()
	}
	for _, g.Generator = range g.repo.Generators() {
		// An output path that does not exist was not understood, or the file is moved afterwards.
		moved := !g.repo.Exists(g.Output) && g.name == g.RoleName && path.Base(file) == "role.yaml" && tree.Inside(file, path.Dir(g.Script))
		if g.repo.Real(g.Output) == file || moved {
			return g, true
		}
	}
	return generated{}, false
}

func isGenerated(role *access.Role) bool {
	_, ok := generatorOf(role)
	return ok
}

func (g generated) markers(files *tree.Tree) []markers.Marker {
	return g.Feeding(g.Markers(files), g.name, g.namespace)
}

func effective(given []markers.Marker) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, marker := range given {
		rules = append(rules, marker.Effective())
	}
	return rules
}

// MarkerRules returns what the markers give of a generated role, and nothing for any other role.
func MarkerRules(role *access.Role) []rbacv1.PolicyRule {
	g, ok := generatorOf(role)
	if !ok {
		return nil
	}
	return effective(g.markers(g.repo.Tree))
}

// A regeneration is what adding permissions does to a generated role.
type regeneration struct {
	generated
	markerEdits []text.Edit
	// revision has no after where the committed rules are in no generator's order.
	revision
	// drifted is set where the markers do not give the committed role.
	drifted bool
}

// regenerate adds markers for the permissions, and works out the role that they give. It learns
// the generator's way of merging from which one reproduces the committed role.
func (g generated) regenerate(added []kube.Permission) (regeneration, bool) {
	old := g.markers(g.repo.Tree)
	if len(old) == 0 {
		return regeneration{}, false
	}
	r := regeneration{generated: g, revision: revision{before: access.ReadRules(g.list)}, drifted: g.list != nil}
	unmarked := slices.DeleteFunc(slices.Clone(added), func(p kube.Permission) bool { return p.In(effective(old)) })
	for _, rule := range kube.Rules(unmarked) {
		r.markerEdits = append(r.markerEdits, markers.Add(old, rule))
	}
	edited, err := g.repo.Tree.With(r.markerEdits)
	if err != nil {
		return regeneration{}, false
	}
	styles, now := g.Styles(g.repo.Tree), g.markers(edited)
	if at := slices.IndexFunc(styles, func(s markers.Style) bool { return reflect.DeepEqual(s.Rules(old), r.before) }); at >= 0 {
		r.after, r.drifted = styles[at].Rules(now), false
	} else if at := slices.IndexFunc(styles, func(s markers.Style) bool { return reflect.DeepEqual(s.Merge(r.before), r.before) }); at >= 0 {
		r.after = styles[at].Merge(slices.Concat(r.before, kube.Rules(added)))
		r.drifted = !reflect.DeepEqual(styles[at].Rules(now), r.after)
	}
	if !r.drifted {
		r.exact = g.list
	}
	return r, true
}
