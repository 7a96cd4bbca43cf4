package copies

import (
	"path"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/build"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Source is the markers of which controller-gen makes one role.
type Source struct {
	markers.Generator
	// Name and Namespace are the role's, as the markers give them.
	Name, Namespace string
	// List is the role's rules in the generator's output. It is nil where that is not committed.
	List *yamldoc.Node
}

// Markers returns the source's markers in a version of the repository.
func (s Source) Markers(files *tree.Tree) []markers.Marker {
	return s.Feeding(s.Generator.Markers(files), s.Name, s.Namespace)
}

// Rules returns what the markers give.
func (s Source) Rules(files *tree.Tree) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, marker := range s.Markers(files) {
		rules = append(rules, marker.Effective())
	}
	return rules
}

// Is reports whether both are the same markers.
func (s Source) Is(other Source) bool {
	return s.Name == other.Name && s.Namespace == other.Namespace && slices.Equal(s.Sources, other.Sources)
}

// SourceOf returns the markers from which the role is generated, if it is.
func SourceOf(role *rbac.Role) (Source, bool) {
	if role.Object == nil || role.Object.Kind == install.CSVKind {
		return Source{}, false
	}
	if in := role.Model.Install; !slices.ContainsFunc(in.Repo.Generators(), func(g markers.Generator) bool { return in.Uses(in.Repo.Real(g.Output)) || role.Path() == g.Output }) {
		return Source{}, false
	}
	repo, file, written := role.Model.Install.Repo, role.Path(), role.Object.Written()
	var list *yamldoc.Node
	if !role.Object.Uncommitted && role.List() != nil {
		list, file, written = role.List(), role.List().Doc().Path(), role.List().Parent()
	}
	name, namespace := written.Get("metadata", "name").Value(), ""
	if written.Get("kind").Value() == rbac.KindRole {
		namespace = written.Get("metadata", "namespace").Value()
	}
	writers := slices.DeleteFunc(slices.Clone(repo.Generators()), func(g markers.Generator) bool { return repo.Real(g.Output) != file })
	var candidates []Source
	for _, g := range writers {
		candidates = append(candidates, Source{g, name, namespace, list})
	}
	if len(writers) == 1 { // the build may rename the role, or change its kind or namespace
		candidates = append(candidates, Source{writers[0], writers[0].RoleName, namespace, list})
		if all := sourcesOf(repo, writers[0]); len(all) == 1 && len(rbac.ListsIn(repo.Docs(file))) == 1 {
			candidates = append(candidates, Source{writers[0], all[0].Name, all[0].Namespace, list})
		}
	}
	at := slices.IndexFunc(candidates, func(s Source) bool { return len(s.Markers(repo.Tree)) > 0 })
	if at < 0 {
		return Source{}, false
	}
	return candidates[at], true
}

// sourcesOf lists the roles that a generator makes, the ClusterRole first.
func sourcesOf(repo *install.Repo, g markers.Generator) []Source {
	var sources []Source
	for _, m := range g.Markers(repo.Tree) {
		source := Source{Generator: g, Name: g.RoleName, Namespace: m.Namespace}
		if m.RoleName == "" && !slices.ContainsFunc(sources, source.Is) {
			sources = append(sources, source)
		}
	}
	slices.SortStableFunc(sources, func(a, b Source) int { return len(a.Namespace) - len(b.Namespace) })
	return sources
}

// UnboundSources finds the markers of an account that holds no generated role: a script or a
// person carries their rules over to it. They name one of its roles, or control the same kinds.
// Markers whose role is bound to another account are that one's.
func (a *Account) UnboundSources() []Source {
	repo := a.Survey.Repo
	var named, controlling []Source
	for _, g := range repo.Generators() {
		for _, source := range sourcesOf(repo, g) {
			roles := a.Survey.RolesFrom(source)
			if len(roles) > 0 {
				source, _ = SourceOf(roles[0])
			}
			anothers := slices.ContainsFunc(roles, func(role *rbac.Role) bool {
				return slices.ContainsFunc(role.Holders, func(holder *rbac.Account) bool {
					other := a.Survey.Of(holder)
					return other != nil && other.HasWorkload() && a.DistinctFrom(other)
				})
			})
			controls := Controlled(repo, source.Rules(repo.Tree))
			switch {
			case anothers || slices.ContainsFunc(slices.Concat(named, controlling), source.Is):
			case a.Any(func(member *rbac.Account) bool {
				return holdsRoleNamed(member, source.Name) && !differ(controls, a.Survey.profile(member).controls)
			}):
				named = append(named, source)
			case a.Any(func(member *rbac.Account) bool { return shared(controls, a.Survey.profile(member).controls) > 0 }):
				controlling = append(controlling, source)
			}
		}
	}
	if len(named) > 0 {
		return named
	}
	return controlling
}

func holdsRoleNamed(a *rbac.Account, name string) bool {
	return slices.ContainsFunc(a.Holdings, func(h rbac.Holding) bool { return a.Install().Label(h.Role.WrittenName) == name })
}

// RolesFrom lists the committed roles that are generated from the source.
func (s *Survey) RolesFrom(source Source) []*rbac.Role {
	var roles []*rbac.Role
	for _, model := range s.Models {
		for _, role := range model.Roles {
			if role.Path() != s.Repo.Real(source.Output) {
				continue
			}
			if from, ok := SourceOf(role); ok && from.Is(source) {
				roles = append(roles, role)
			}
		}
	}
	return roles
}

// GeneratedFrom returns the copy from which a build makes this one, or nil where people keep it.
// That is the copy itself where its role is generated from markers. A bundle, and a file that a
// build writes with kustomize, come from the account's only kustomization or folder, or from the default one.
func (a *Account) GeneratedFrom(member *rbac.Account) *rbac.Account {
	if HoldsGenerated(member) {
		return member
	}
	in := member.Install()
	if !build.Kustomizes(in.Repo.Tree, in.Path) && (!in.ByOLM || !tree.HasFolder(in.Path, "bundle")) {
		return nil
	}
	sources := slices.DeleteFunc(slices.Clone(a.Copies), func(o *rbac.Account) bool {
		from := o.Install()
		return !Live(o) || o.Name != member.Name || len(o.Holdings) == 0 || !from.Overlays && (!from.Loose || from.Uses(from.Path))
	})
	if len(sources) > 1 {
		sources = slices.DeleteFunc(sources, func(o *rbac.Account) bool { return path.Base(o.Install().Path) != "default" })
	}
	if len(sources) != 1 {
		return nil
	}
	return sources[0]
}

// HoldsGenerated reports whether one of the account's roles is generated from markers.
func HoldsGenerated(a *rbac.Account) bool { return len(SourcesOf(a)) > 0 }

// SourcesOf lists the markers from which the account's roles are generated.
func SourcesOf(a *rbac.Account) []Source {
	var sources []Source
	for _, h := range a.Holdings {
		for _, role := range append([]*rbac.Role{h.Role}, h.Role.Feeders...) {
			if source, generated := SourceOf(role); generated {
				sources = append(sources, source)
			}
		}
	}
	return sources
}
