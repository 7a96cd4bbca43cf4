package grant

import (
	"path"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// follow decides a role on its own, unless there is a verdict on it already.
func (d *Decision) follow(role *rbac.Role, status Status) {
	if slices.ContainsFunc(d.Verdicts, func(v Verdict) bool { return v.Role.SameSource(role) && (v.Edits() || d.GivenBy(role.Rules)) }) {
		return
	}
	v := Verdict{Status: status, Holding: rbac.Holding{Role: role}}
	if d.GivenBy(role.Rules) {
		v.Status = Held
	} else if status == Extend {
		v.Missing = d.Lacking(d.Wanted(), role.Rules)
	}
	d.Verdicts = append(d.Verdicts, v)
}

// addAlternatives finds the roles of one name that a folder offers in several files. Only one is applied.
func (d *Decision) addAlternatives() {
	for _, v := range d.With(Held, Extend) {
		for _, role := range v.Role.Model.Roles {
			switch {
			case role.Path() == v.Role.Path() || role.Kind != v.Role.Kind || role.Name != v.Role.Name || role.Namespace != v.Role.Namespace:
			case !doesTheWorkOf(role, v.Role):
				d.follow(role, CutDown)
			case d.editable(role, v.Account):
				d.follow(role, Extend)
			}
		}
	}
}

// doesTheWorkOf is false of a variant that has none of the other's custom groups, or only reads where the other writes.
func doesTheWorkOf(role, other *rbac.Role) bool {
	custom := func(r *rbac.Role) bool {
		return slices.ContainsFunc(rbac.Resources(r.Rules), func(p kube.Permission) bool { return kube.IsCustomGroup(p.Group) })
	}
	writes := func(r *rbac.Role) bool {
		return slices.ContainsFunc(kube.Permissions(r.Rules...), func(p kube.Permission) bool { return !slices.Contains(readVerbs, p.Verb) })
	}
	return (custom(role) || !custom(other)) && (writes(role) || !writes(other))
}

// addFollowers finds the copies of the decided roles that no live install binds to the account:
// those of the same name that nobody holds, and those of tests and manuals, while they are up to date.
func (d *Decision) addFollowers() {
	decided := d.With(Held, Extend)
	for _, model := range d.Account.Survey.Models {
		for _, role := range model.Roles {
			ours := slices.ContainsFunc(role.Holders, func(a *rbac.Account) bool { return !copies.Live(a) && slices.Contains(d.Account.Copies, a) })
			at := slices.IndexFunc(decided, func(v Verdict) bool {
				named := v.Role.WrittenName == role.WrittenName || v.Role.Model.Install.Label(v.Role.Name) == role.Name
				return (v.Role.Kind == role.Kind || ours && !d.ClusterScoped) && named && rbac.Shared(role.Rules, v.Role.Rules) > 0
			})
			if at < 0 || len(role.Holders) > 0 && !ours || role.Public || role.Aggregated || d.Account.Survey.Lent(role) {
				continue
			}
			_, generated := copies.SourceOf(role)
			own, theirs := copies.Controlled(d.repo, decided[at].Role.Rules), copies.Controlled(d.repo, role.Rules)
			switch {
			case len(own) > 0 && !slices.ContainsFunc(theirs, func(kind string) bool { return slices.Contains(own, kind) }):
			case model.Install.Standing == install.Mirror && !coversResources(role, decided[at].Role):
				d.follow(role, Bystander)
			case !generated && model.Install.Loose && d.repo.Exists(path.Join(path.Dir(role.Path()), "kustomization.yaml")):
				d.follow(role, Unlisted)
			default:
				d.follow(role, Extend)
			}
		}
	}
}

// A Marking is what the markers of one generated role lack.
type Marking struct {
	copies.Source
	Missing []kube.Permission
	// Undecided is set where several generators' markers may be the account's.
	Undecided bool
}

// addMarkings keeps the markers in step with each role that gains or has the rule.
func (d *Decision) addMarkings() {
	decided, generated := d.With(Held, Extend), false
	for _, v := range decided {
		if source, ok := copies.SourceOf(v.Role); ok {
			d.mark(source, v.Missing, false)
			generated = true
		}
	}
	general := slices.DeleteFunc(decided, func(v Verdict) bool { return v.Account == nil || v.Role.SinglePurpose() || v.Role.Go != nil })
	if generated || d.Account.Any(copies.HoldsGenerated) || len(general) == 0 || !d.Edits() || d.Only != nil {
		return
	}
	sources := d.Account.UnboundSources()
	wide := slices.ContainsFunc(general, Verdict.Wide)
	if fitting := slices.DeleteFunc(slices.Clone(sources), func(s copies.Source) bool { return (s.Namespace == "") != wide }); len(fitting) > 0 {
		sources = fitting
	} else if !wide && !slices.ContainsFunc(general, func(v Verdict) bool { return v.Role == mainHolding(v.Account.Holdings).Role }) {
		return // the markers stand for its ClusterRole, and the rule goes to a Role beside that
	}
	for _, source := range sources {
		d.mark(source, nil, len(sources) > 1)
		if len(sources) == 1 {
			for _, role := range d.Account.Survey.RolesFrom(source) {
				d.follow(role, Extend)
			}
		}
	}
}

func (d *Decision) mark(source copies.Source, gained []kube.Permission, undecided bool) {
	rules := source.Rules(d.repo.Tree)
	if slices.ContainsFunc(d.Markers, func(m Marking) bool { return m.Is(source) }) || len(gained) == 0 && d.GivenBy(rules) {
		return
	}
	if len(gained) == 0 {
		gained = d.Lacking(d.Wanted(), rules)
	}
	d.Markers = append(d.Markers, Marking{source, gained, undecided})
}
