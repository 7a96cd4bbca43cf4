package project

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// An entry is what is known of a fix, for its fragment.
type entry struct {
	// id is the same for each fix of one cause.
	id, title string
	// issue is 0 where there is none.
	issue int
	// areas holds words for the part of the project that changes, the best first.
	areas []string
}

// A fragment is a new file of a changelog. Where lacks names a value that is not known, it would be refused.
type fragment struct{ path, content, lacks string }

// A scheme is one way to keep a changelog in fragments.
type scheme func(entry) fragment

const anIssue = "the number of an issue or a pull request"

// findScheme returns nil where the repository keeps no fragments.
func findScheme(repo *install.Repo, settings plan.Changelog) scheme {
	if settings.Path != "" {
		return func(e entry) fragment { return configured(settings, e) }
	}
	for _, name := range []string{".changie.yaml", ".changie.yml"} {
		if repo.Exists(name) {
			return func(e entry) fragment { return changie(repo.Root(name), e) }
		}
	}
	if repo.Exists(".chloggen/TEMPLATE.yaml") || repo.Exists(".chloggen/config.yaml") {
		return func(e entry) fragment { return chloggen(repo.Root(".chloggen/config.yaml"), e) }
	}
	return nil
}

// addFragment gives a finding its fragment, or else returns prose on why a person must write it.
func addFragment(repo *install.Repo, write scheme, p *plan.Plan, f *plan.Finding, issue int) []string {
	made := write(entry{
		id: fmt.Sprintf("fixperms-%.4x", sha256.Sum256([]byte(f.Cause))), title: strings.Join(strings.Fields(f.Title), " "),
		issue: issue, areas: slices.Concat([]string{f.Fixer, "operator"}, p.Charts),
	})
	if !fs.ValidPath(made.path) || slices.Contains(strings.Split(strings.ToLower(made.path), "/"), ".git") {
		return nil
	}
	name := repo.Real(made.path)
	switch shared := slices.IndexFunc(p.Changes, func(c plan.Change) bool { return c.Path == name && c.Created }); {
	case repo.Ignored(name):
		return nil
	case made.lacks != "":
		return []string{"Add a changelog fragment in " + text.Code(path.Dir(name)) + ". It needs " + made.lacks + ", which fixperms does not have."}
	case repo.Exists(name) || len(repo.Under(name)) > 0:
		return []string{"See that the changelog fragment " + text.Code(name) + " covers this change too."}
	case shared >= 0:
		p.Changes[shared].After += made.content
	default:
		p.Changes = append(p.Changes, plan.Change{Path: name, Created: true, After: made.content})
	}
	f.Copies = append(f.Copies, plan.Copy{Path: name, Status: plan.Changed, Note: "A new fragment of the changelog.", Incidental: true})
	return nil
}

func configured(settings plan.Changelog, e entry) fragment {
	fill := strings.NewReplacer("{id}", e.id, "{issue}", strconv.Itoa(e.issue), "{title}", e.title)
	made := fragment{path: fill.Replace(settings.Path), content: strings.TrimRight(fill.Replace(cmp.Or(settings.Text, "{title}")), "\n") + "\n"}
	if e.issue == 0 && strings.Contains(settings.Path+settings.Text, "{issue}") {
		made.lacks = anIssue
	}
	return made
}

// choose returns the one of the choices that fits the entry, or nothing.
func (e entry) choose(choices []string) string {
	for _, area := range e.areas {
		if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, area) }); i >= 0 {
			return choices[i]
		}
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return ""
}

func chloggen(config *yamldoc.Node, e entry) fragment {
	made := fragment{path: path.Join(cmp.Or(config.Get("entries_dir").Value(), ".chloggen"), e.id+".yaml")}
	component := e.areas[0]
	if components := config.Get("components").Strings(); len(components) > 0 {
		if component = e.choose(components); component == "" {
			made.lacks = "a component"
		}
	}
	if e.issue == 0 {
		made.lacks = anIssue
	}
	made.content = marshal(struct {
		Type      string `json:"change_type"`
		Component string `json:"component"`
		Note      string `json:"note"`
		Issues    []int  `json:"issues"`
	}{"bug_fix", component, e.title, []int{e.issue}})
	return made
}

type changieFragment struct {
	Project   string            `json:"project,omitempty"`
	Component string            `json:"component,omitempty"`
	Kind      string            `json:"kind,omitempty"`
	Body      string            `json:"body"`
	Custom    map[string]string `json:"custom,omitempty"`
}

var fixKind = regexp.MustCompile(`(?i)\b(bug|fix)`)

func changie(config *yamldoc.Node, e entry) fragment {
	made := fragment{path: path.Join(config.Get("changesDir").Value(), config.Get("unreleasedDir").Value(), e.id+".yaml")}
	content := changieFragment{Body: e.title, Custom: map[string]string{}}
	key := func(item *yamldoc.Node) string {
		return cmp.Or(item.Get("key").Value(), item.Get("label").Value(), item.Value())
	}
	pick := func(list, what string) string {
		var choices []string
		for _, item := range config.Get(list).Items() {
			choices = append(choices, key(item))
		}
		if len(choices) > 0 && e.choose(choices) == "" {
			made.lacks = what
		}
		return e.choose(choices)
	}
	content.Project, content.Component = pick("projects", "a project"), pick("components", "a component")

	fields, kinds := config.Get("custom").Items(), config.Get("kinds").Items()
	if i := slices.IndexFunc(kinds, func(kind *yamldoc.Node) bool { return fixKind.MatchString(key(kind)) }); i >= 0 {
		if content.Kind = key(kinds[i]); kinds[i].Get("skipGlobalChoices").Value() == "true" {
			fields = nil
		}
		fields = slices.Concat(fields, kinds[i].Get("additionalChoices").Items())
	} else if len(kinds) > 0 {
		made.lacks = "a kind"
	}
	for _, field := range fields {
		switch {
		case strings.EqualFold(key(field), "issue") && e.issue != 0:
			content.Custom[key(field)] = strconv.Itoa(e.issue)
		case field.Get("optional").Value() != "true":
			made.lacks = "a value for " + text.Code(key(field))
		}
	}
	made.content = marshal(content)
	return made
}

func marshal[T any](content T) string {
	written, _ := yaml.Marshal(content) // it is plain data
	return string(written)
}
