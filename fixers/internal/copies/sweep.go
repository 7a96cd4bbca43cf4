package copies

import (
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Hit is another place that names the account or one of its roles, or repeats their rules.
type Hit struct {
	Path string
	Line int
	// List is nil where the place could not be read as a list of rules.
	List *yamldoc.Node
	// These are the facts for which it is left alone. With none of them it is in doubt.
	Retired  string   // prose on why its install is not live
	Belongs  *Account // another account holds it
	ForUsers bool
}

// Two lists raise a doubt where they share so many of their resources, and that much of them. It decides no edit.
const (
	fewest      = 3
	resemblance = 0.6
)

var unreadable = []string{".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".gz", ".tgz", ".zip", ".jar", ".woff", ".woff2", ".js", ".html", ".sum", ".lock", ".txt", ".adoc", ".rst", ".mdx", ".log", ".snap", ".golden", ".patch"}

type sweep struct {
	*Account
	// resources has those of each role, less the roles that repeat another's.
	resources [][]kube.Permission
	// small has the rules of each role that has too few resources to resemble, and one of a custom group.
	small  [][]rbacv1.PolicyRule
	known  []*rbac.Role
	labels []string
}

// Sweep searches the repository's text for what may be further copies of the roles. It passes over
// the known roles, on which there is a decision already.
func (a *Account) Sweep(roles, known []*rbac.Role) []Hit {
	s, repo := sweep{Account: a, known: known}, a.Survey.Repo
	for _, member := range a.Copies {
		s.addLabel(member.Label())
	}
	for _, role := range roles {
		s.addLabel(role.Model.Install.Label(role.Name))
		own := rbac.Resources(role.Rules)
		if len(own) >= fewest && !slices.ContainsFunc(s.resources, func(seen []kube.Permission) bool { return slices.Equal(seen, own) }) {
			s.resources = append(s.resources, own)
		} else if len(own) < fewest && len(customGroups(role.Rules)) > 0 {
			s.small = append(s.small, role.Rules)
		}
	}
	var hits []Hit
	for _, name := range repo.Containing(func(name string) bool { return !slices.Contains(unreadable, path.Ext(name)) }, "verbs", "Verbs") {
		switch in, standing, why := repo.StandingOf(name); {
		case standing == install.Dead && in != "":
			if hit := (Hit{Path: in, Retired: why}); !slices.Contains(hits, hit) && s.namedInFile(name) {
				hits = append(hits, hit)
			}
		case standing != install.Dead && s.mayHit(name):
			for _, hit := range s.hitsIn(name) {
				if standing == install.Mirror {
					hit.Retired = why
				}
				hits = append(hits, hit)
			}
		}
	}
	return hits
}

func (s *sweep) addLabel(label string) {
	if len(names.Stem(label)) > 0 && !slices.Contains(s.labels, label) {
		s.labels = append(s.labels, label)
	}
}

func (s *sweep) namedIn(content string) bool {
	return slices.ContainsFunc(s.labels, func(label string) bool { return names.Index(content, label) >= 0 })
}

func (s *sweep) namedInFile(name string) bool {
	return s.Survey.Repo.Holds(name, s.labels...) && s.namedIn(s.Survey.Repo.Text(name))
}

// share returns the largest share of one role's resources that pass the test.
func (s *sweep) share(test func(kube.Permission) bool) float64 {
	largest := 0.0
	for _, own := range s.resources {
		largest = max(largest, 1-float64(len(slices.DeleteFunc(slices.Clone(own), test)))/float64(len(own)))
	}
	return largest
}

// mayHit screens a file before it is parsed.
func (s *sweep) mayHit(name string) bool {
	return s.share(func(p kube.Permission) bool { return s.Survey.Repo.Holds(name, p.Resource) }) >= resemblance || s.namedInFile(name) ||
		slices.ContainsFunc(s.small, func(rules []rbacv1.PolicyRule) bool { return s.Survey.Repo.Holds(name, customGroups(rules)...) })
}

func (s *sweep) hitsIn(name string) []Hit {
	repo := s.Survey.Repo
	var docs []*yamldoc.Doc
	if repo.MayHoldYAML(name) {
		docs = repo.Docs(name)
	}
	var hits []Hit
	lists := rbac.ListsIn(docs)
	for _, list := range lists {
		named := slices.Contains(s.labels, list.Parent().Get("metadata", "name").Value()+list.Parent().Get("serviceAccountName").Value())
		if !named && !s.resembles(rbac.ReadRules(list)) {
			continue
		}
		if hit, settled := s.explain(name, func(role *rbac.Role) bool { return role.List().Is(list) }); !settled {
			hit.Line, hit.List = list.Line(), list
			hits = append(hits, hit)
		}
	}
	broken := slices.IndexFunc(docs, func(doc *yamldoc.Doc) bool {
		return strings.Contains(doc.Text(), "verbs") && doc.Kind() != "CustomResourceDefinition" && doc.Err() != nil
	})
	content := repo.Text(name)
	if broken >= 0 {
		content = docs[broken].Text()
	}
	if (broken >= 0 || len(lists) == 0 && !install.IsManifest(name)) && s.repeats(name, content) {
		if hit, settled := s.explain(name, func(role *rbac.Role) bool { return role.List() == nil || broken >= 0 }); !settled {
			hit.Line = text.Line(repo.Text(name), max(strings.Index(repo.Text(name), content)+strings.Index(content, "erbs"), 0))
			hits = append(hits, hit)
		}
	}
	return hits
}

func (s *sweep) resembles(rules []rbacv1.PolicyRule) bool {
	theirs := rbac.Resources(rules)
	equals := func(own []rbacv1.PolicyRule) bool {
		return len(rbac.Uncovered(own, rules))+len(rbac.Uncovered(rules, own)) == 0
	}
	return slices.ContainsFunc(s.small, equals) || slices.ContainsFunc(s.resources, func(own []kube.Permission) bool {
		both := shared(own, theirs)
		return both >= fewest && float64(both) >= resemblance*float64(len(own)+len(theirs)-both)
	})
}

// repeats reports whether text that is no YAML lists nearly all the resources of a role, or names
// the account beside many of them. A program must quote them.
func (s *sweep) repeats(name, content string) bool {
	const nearlyAll = 0.9
	quote := `"`
	if install.IsManifest(name) || slices.Contains([]string{".sh", ".md", ".tpl", ""}, path.Ext(name)) {
		quote = ""
	}
	holds := func(p kube.Permission) bool { return s.Survey.Repo.Holds(name, p.Resource) }
	if quote != "" || s.Survey.Repo.MayHoldYAML(name) { // the content may be one document
		content = strings.ReplaceAll(content, "'", `"`)
		holds = func(p kube.Permission) bool { return strings.Contains(content, quote+p.Resource+quote) }
	}
	share := s.share(holds)
	if path.Ext(name) == ".go" {
		return share >= nearlyAll && strings.Contains(content, "Verbs")
	}
	return share >= nearlyAll || share >= resemblance && s.namedIn(content)
}

// explain looks for the roles that are written at a hit. It is settled where one of them is known,
// or is another role of this same account.
func (s *sweep) explain(name string, writtenHere func(*rbac.Role) bool) (hit Hit, settled bool) {
	hit.Path = name
	roles := slices.Clone(s.known)
	for _, model := range s.Survey.Models {
		if model.Install.Uses(name) {
			roles = append(roles, model.Roles...)
		}
	}
	for _, role := range roles {
		inFile := role.Path() == name || role.Model.Install.Renders && role.Model.Install.Uses(name) && !role.WrittenInPlace() && role.List() != nil
		if !inFile || !writtenHere(role) {
			continue
		}
		settled = settled || slices.Contains(s.known, role)
		hit.ForUsers = hit.ForUsers || role.Public
		for _, holder := range role.Holders {
			switch other := s.Survey.Of(holder); {
			case other == s.Account:
				settled = true
			case other != nil && s.DistinctFrom(other):
				hit.Belongs = other
			}
		}
	}
	return hit, settled
}
