package copies

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Refusal is what a report says of the account that failed, and of what it asked for.
type Refusal struct {
	rbac.Subject
	kube.Permission
	// Hint is the path by which a maintainer chose an install, if any.
	Hint string
}

// A Basis says why an account is taken to be the reported one.
type Basis int

// The bases.
const (
	ByName    Basis = iota
	ByRelease       // some Helm release gives the name
	ByPattern       // the name fits the holes in the account's
	ByPrefix        // the installer added a prefix
	ByImage         // the installer renamed it, after the image that it runs
	ByHint
)

// A Match is a copy that can have been the reported account.
type Match struct {
	Copy  *rbac.Account
	Basis Basis
	// fixed counts the characters of the reported name that the repository accounts for. It is 0
	// where the name says nothing of the product, as with `default`.
	fixed int
}

// A Search is the outcome of looking for a refused account.
type Search struct {
	*Survey
	// Found has one element where the account is known, and more where several fit equally.
	Found []*Account
	Match Match
	// Doubtful is set where a name fits that any product could have, and nothing else agrees.
	Doubtful bool
}

// Find looks for the account of a refusal.
func Find(repo *install.Repo, r Refusal) Search {
	name := r.Subject.Name
	s := Search{Survey: Read(repo, func(chart *install.Install) bool {
		return strings.Contains(name, chart.ChartName()) || r.Hint != "" && chart.Within(r.Hint) || len(names.Stem(name)) > 0 && chart.Names(name)
	})}
	matches := s.matches(r, r.byName)
	if len(matches) == 0 || matches[0].fixed == 0 {
		s.Widen(func(chart *install.Install) bool {
			return kube.IsAddOnGroup(r.Group) && chart.Names(r.Group) && chart.Mentions("RoleBinding")
		})
		named := s.matches(r, r.byName)
		matches = s.corroborated(r, named)
		s.Doubtful = len(named) > 0 && len(matches) == 0
		for _, fit := range []func(*rbac.Account) (Match, bool){r.byRendering, r.byImage} {
			if surer := s.matches(r, fit); len(surer) > 0 && (len(matches) == 0 || matches[0].fixed == 0) {
				matches = surer
			}
		}
	}
	if len(matches) == 0 && r.Hint != "" && name != "default" {
		matches = s.matches(r, byHint)
	}
	for _, agrees := range []func(Match) bool{
		func(m Match) bool { return livesIn(m.Copy, r.Namespace) },
		func(m Match) bool { return s.Of(m.Copy).Bound() },
		func(m Match) bool { return m.Copy.Install().Standing == install.Live },
		func(m Match) bool { return m.Copy.Name == name },
		func(m Match) bool { // one program that plays several parts asks for a group in the part that works with it
			oneImage := !slices.ContainsFunc(matches, func(o Match) bool { return shared(s.profile(m.Copy).images, s.profile(o.Copy).images) == 0 })
			return oneImage && kube.IsAddOnGroup(r.Group) && usesGroup(m.Copy, r.Group)
		},
	} {
		if kept := slices.DeleteFunc(slices.Clone(matches), func(m Match) bool { return !agrees(m) }); len(kept) > 0 {
			matches = kept
		}
	}
	for _, m := range matches {
		if account := s.Of(m.Copy); !slices.Contains(s.Found, account) {
			s.Found, s.Match = append(s.Found, account), m
		}
	}
	if len(s.Found) == 1 {
		s.Found[0] = s.Found[0].Complete()
	}
	return s
}

// matches returns the live copies that the fit explains best.
func (s *Survey) matches(r Refusal, fit func(*rbac.Account) (Match, bool)) []Match {
	var best []Match
	for _, account := range s.Accounts() {
		for _, member := range account.Copies {
			if !account.Created() || !Live(member) || r.Hint != "" && !member.Install().Within(r.Hint) {
				continue
			}
			switch m, ok := fit(member); {
			case !ok:
			case len(best) == 0 || m.fixed > best[0].fixed:
				best = []Match{m}
			case m.fixed == best[0].fixed:
				best = append(best, m)
			}
		}
	}
	return best
}

func (r Refusal) byName(a *rbac.Account) (Match, bool) {
	reported, chart := r.Subject.Name, a.Install().ChartName()
	fixed, fits := names.Fit(a.Name, chart, reported)
	m := Match{a, ByPattern, fixed}
	switch {
	case a.Name == reported || a.WrittenName == reported:
		m = Match{a, ByName, len(reported)}
	case reported == "default":
		return m, false
	case fits && chart != "":
		m.Basis = ByRelease
		if fixed < len(reported) && strings.Contains(reported, chart) && (a.Name == names.Release || !names.Parse(a.Name).Matches(reported)) {
			m.fixed += len(chart) - 1 // the release is named after the chart
		}
	case !fits:
		return Match{a, ByPrefix, len(a.Name) - 1}, len(names.Stem(a.Name)) > 0 && strings.HasSuffix(reported, "-"+a.Name)
	}
	if telling := len(names.Stem(a.Name)) > 0 || chart != "" && strings.Contains(reported, chart); !telling || len(names.Stem(reported)) == 0 {
		m.fixed = 0
	}
	return m, true
}

// byRendering asks a chart's own helpers, which may cut or rearrange a name. A release is most
// often named after its chart, or its name begins the account's, so it tries those.
func (r Refusal) byRendering(a *rbac.Account) (Match, bool) {
	reported := r.Subject.Name
	lastWord := reported[strings.LastIndexByte(reported, '-')+1:]
	if !a.Install().HasValues || !strings.Contains(a.Name, names.Release) || !strings.Contains(a.Name, lastWord) {
		return Match{}, false
	}
	gives := func(release string) bool {
		other := a.Released(release)
		return other != nil && other.Name == reported
	}
	if gives(a.Install().ChartName()) {
		return Match{a, ByName, len(reported)}, true
	}
	const mostWords = 6
	words := strings.Split(reported, "-")
	for n := 1; n < min(len(words), mostWords); n++ {
		if release := strings.Join(words[:n], "-"); gives(release) {
			return Match{a, ByRelease, len(reported) - len(release)}, len(names.Stem(reported[len(release):])) > 0
		}
	}
	return Match{}, false
}

// byImage finds a chart's account that its values renamed after the image, and that works with the refused group.
func (r Refusal) byImage(a *rbac.Account) (Match, bool) {
	stem := names.Stem(r.Subject.Name)
	named := slices.ContainsFunc(programs(a.Workloads), func(p Program) bool { return len(stem) > 0 && slices.Equal(names.Stem(p.Image), stem) })
	return Match{a, ByImage, 1}, named && a.Install().HasValues && kube.IsAddOnGroup(r.Group) && usesGroup(a, r.Group)
}

// byHint prefers the accounts that run a lasting workload, where an install has more than one.
func byHint(a *rbac.Account) (Match, bool) {
	m := Match{Copy: a, Basis: ByHint}
	if slices.ContainsFunc(a.Workloads, install.Workload.Lasting) {
		m.fixed = 1
	}
	return m, len(a.Holdings) > 0
}

func usesGroup(a *rbac.Account, group string) bool {
	return slices.ContainsFunc(rbac.Resources(a.Rules()), func(held kube.Permission) bool { return held.Group == group })
}

// corroborated keeps the matches on a name that says nothing for which another fact speaks: the
// account is in that very namespace, or the repository works with what was refused.
func (s *Survey) corroborated(r Refusal, matches []Match) []Match {
	if len(matches) == 0 || matches[0].fixed > 0 || r.Hint != "" {
		return matches
	}
	ownGroup := slices.Contains(s.Repo.OwnGroups(), r.Group)
	kept := slices.DeleteFunc(slices.Clone(matches), func(m Match) bool {
		a := m.Copy
		switch {
		case len(a.Holdings) == 0:
			return true
		case livesIn(a, r.Namespace) && r.Namespace != "default", ownGroup && !a.Install().BuiltByCode:
			return false
		case a.Install().BuiltByCode:
			return !rbac.Names(a.Rules(), r.Permission) || claimsOtherProduct(r.Subject.Name, a.Install())
		case a.Name == "default" && a.Namespace != rbac.Chosen && a.Namespace != r.Namespace, m.Basis != ByName && claimsOtherProduct(r.Subject.Name, a.Install()):
			return true
		case m.Basis == ByName && a.Name != "default" && !kube.IsCustomGroup(r.Group):
			return false
		}
		return !rbac.Names(a.Rules(), r.Permission) && !usesResource(s.Repo, r.Resource)
	})
	// One product may ask for another's resource, so that does not choose among accounts of the very name.
	named := func(m Match) bool { return m.Basis == ByName && m.Copy.Name != "default" && len(m.Copy.Holdings) > 0 }
	if slices.ContainsFunc(kept, named) {
		return slices.DeleteFunc(matches, func(m Match) bool { return !named(m) })
	}
	return kept
}

// livesIn reports whether the account is deployed in the namespace, or written there before an overlay moves it.
func livesIn(a *rbac.Account, namespace string) bool {
	written := a.Object != nil && a.Object.Written().Get("metadata", "namespace").Value() == namespace
	return !names.IsChosen(namespace) && (a.Namespace == namespace || written)
}

// claimsOtherProduct reports whether a name is an operator's, and shares no word with the install.
// An account whose whole name the installer chooses could be called so, but is unlikely to be.
func claimsOtherProduct(reported string, i *install.Install) bool {
	words, own := names.Stem(reported), names.Stem(strings.ReplaceAll(i.Path, "/", "-")+"-"+i.ChartName()+"-my")
	isOperator := strings.HasSuffix(reported, "-operator") || strings.HasSuffix(reported, "-controller") || strings.HasSuffix(reported, "-manager")
	return isOperator && len(words) > 0 && shared(words, own) == 0
}

// usesResource reports whether the repository's programs name the resource or its kind.
func usesResource(repo *install.Repo, resource string) bool {
	parent, _, _ := strings.Cut(resource, "/")
	singular := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(parent, "s"), "e"), "i")
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(singular) + `(e|y|s|es|ies)?(list)?\b`)
	return slices.ContainsFunc(repo.Paths(), func(name string) bool {
		if !slices.Contains([]string{".go", ".py", ".java", ".rs", ".ts", ".j2"}, path.Ext(name)) && !tree.HasFolder(name, "tasks") || tree.IsTest(name) {
			return false
		}
		content := strings.ToLower(repo.Text(name))
		return strings.Contains(content, singular) && word.MatchString(content)
	})
}

// Owners lists the accounts that work with the refused API group, or for one of the platform's, with the resource.
func (s *Survey) Owners(r Refusal) []*Account {
	return slices.DeleteFunc(slices.Clone(s.Accounts()), func(account *Account) bool {
		return !account.Created() || !account.Any(func(a *rbac.Account) bool {
			return kube.IsAddOnGroup(r.Group) && usesGroup(a, r.Group) || a.Install().HasValues && rbac.Names(a.Rules(), r.Permission)
		})
	})
}
