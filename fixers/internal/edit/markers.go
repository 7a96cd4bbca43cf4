package edit

import (
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Regeneration is what adding permissions does to a generated role.
type Regeneration struct {
	// Edits add the markers. There are none where the markers give it all already.
	Edits []text.Edit
	// Revision changes nothing where the committed rules are in no generator's order.
	Revision
	// Drifted is set where the markers do not give the committed role.
	Drifted bool
}

// Regenerate adds markers for the permissions, and works out the role that they give. It learns
// the generator's way of merging from which one reproduces the committed role. A new marker goes
// near the given Go file, if any.
func Regenerate(files *tree.Tree, source copies.Source, added []kube.Permission, near string) (Regeneration, error) {
	old, given := source.Markers(files), source.Rules(files)
	before := rbac.ReadRules(source.List)
	var after []rbacv1.PolicyRule
	r := Regeneration{Drifted: source.List != nil}
	for _, rule := range kube.Rules(slices.DeleteFunc(slices.Clone(added), func(p kube.Permission) bool { return p.In(given) })) {
		r.Edits = append(r.Edits, markers.Add(markers.Beside(old, near), rule))
	}
	edited, err := files.With(r.Edits)
	if err != nil {
		return Regeneration{}, err
	}
	styles, now := source.Styles(files), source.Markers(edited)
	if at := slices.IndexFunc(styles, func(s markers.Style) bool { return reflect.DeepEqual(s.Rules(old), before) }); at >= 0 {
		after, r.Drifted = styles[at].Rules(now), false
	} else if at := slices.IndexFunc(styles, func(s markers.Style) bool { return reflect.DeepEqual(s.Merge(before), before) }); at >= 0 {
		after = styles[at].Merge(slices.Concat(before, kube.Rules(added)))
		r.Drifted = r.Drifted && !reflect.DeepEqual(styles[at].Rules(now), after)
	}
	if r.Revision = revision(before, after); !r.Drifted {
		r.Exact = source.List
	}
	return r, nil
}
