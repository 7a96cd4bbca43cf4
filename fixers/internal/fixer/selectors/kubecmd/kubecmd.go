// Package kubecmd finds the calls of oc and kubectl in shell scripts, Makefiles, Groovy and YAML,
// and where the kinds that each is given are written. It runs nothing.
package kubecmd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Place is a line of a file.
type Place struct {
	Path string
	Line int
}

// String marks the place for the prose of a plan.
func (p Place) String() string { return text.Place(p.Path, p.Line) }

// A Use is a command, and one literal that gives it its kinds.
type Use struct {
	Command
	// Runs is where the command stands, and Written where the literal does.
	Runs, Written Place
	// Kinds is the literal: names joined by commas.
	Kinds string
	// Shared is a line that uses the literal's variable for something else, if there is one.
	Shared Place

	source  *source
	literal word
}

// SameLiteral reports whether both commands take their kinds from one place.
func (u Use) SameLiteral(other Use) bool {
	return u.Written.Path == other.Written.Path && u.literal.start == other.literal.start
}

var allInList = regexp.MustCompile(`(?:^|[^\w.$-]|:-)(all)(?:$|[^\w.-])`)

// Replace returns the edit that puts other kinds in the place of `all`.
func (u Use) Replace(kinds string) (text.Edit, bool) {
	at := allInList.FindStringSubmatchIndex(u.source.content[u.literal.start:u.literal.end])
	if at == nil {
		return text.Edit{}, false
	}
	if u.literal.needsQuotes {
		kinds = `"` + kinds + `"`
	}
	return text.Edit{Path: u.source.path, Start: u.literal.start + at[2], End: u.literal.start + at[3], Text: kinds}, true
}

// Field returns the key under which the literal stands in a manifest. A script's own file gets into
// a manifest as a ConfigMap's data.
func (u Use) Field() string {
	key := "data"
	for _, root := range u.source.roots {
		for node := range root.All() {
			if node.Key() != "" && node.Start() <= u.literal.start && u.literal.start < node.End() {
				key = node.Key()
			}
		}
	}
	return key
}

// InManifest reports whether the command stands in a Kubernetes object, and so runs as a pod's account.
func (u Use) InManifest() bool {
	return slices.ContainsFunc(u.source.roots, func(root *yamldoc.Node) bool { return root.Get("apiVersion") != nil })
}

// Find returns the uses in the scripts that pass the filter, in the order of the commands' files.
func Find(repo *install.Repo, wanted func(name string) bool) []Use {
	return FindIn(repo, slices.DeleteFunc(slices.Clone(repo.Paths()), func(name string) bool { return !IsScript(name) || !wanted(name) }))
}

// FindIn returns the uses whose commands stand in the scripts.
func FindIn(repo *install.Repo, scripts []string) []Use {
	f := &finder{repo: repo, sources: map[string]*source{}}
	var uses []Use
	for _, name := range scripts {
		if !f.mayHoldCommand(name) {
			continue
		}
		first := len(uses)
		s := f.source(name)
		for _, c := range s.calls {
			command, ok := s.commandOf(c)
			if !ok {
				continue
			}
			for _, use := range f.literals(s, command.kinds, trail{}) {
				use.Command, use.Runs = command, s.place(command.kinds.start)
				if !slices.ContainsFunc(uses[first:], func(u Use) bool { return u.SameLiteral(use) && u.Runs == use.Runs }) {
					uses = append(uses, use)
				}
			}
		}
	}
	return uses
}

// IsScript reports whether the file is of a type in which commands are looked for.
func IsScript(name string) bool { return languageOf(name) != other }

// mayHoldCommand spares the parser the manifests, which are large and seldom hold a script.
func (f *finder) mayHoldCommand(name string) bool {
	content := f.repo.Text(name)
	holds := func(needle string) bool { return strings.Contains(content, needle) }
	if languageOf(name) == yaml && !slices.ContainsFunc([]string{"run:", "cript:", "shell:", "command", "cmd", "raw:", "args:", "source:", "SCRIPT"}, holds) {
		return false
	}
	return holds("openshift.selector") || slices.ContainsFunc(verbs, holds) && mentionsTool(content)
}

// mentionsTool is a quick test that toolOf may find a tool in the text.
func mentionsTool(content string) bool {
	content = strings.ToLower(content)
	isLetter := func(at int) bool { return at >= 0 && at < len(content) && 'a' <= content[at] && content[at] <= 'z' }
	for at := 0; ; at++ {
		next := strings.Index(content[at:], "oc")
		if next < 0 {
			return slices.ContainsFunc([]string{"kubectl", "kube_c", "kubecli", "kubecmd", "k8s_c"}, func(name string) bool { return strings.Contains(content, name) })
		}
		if at += next; !isLetter(at - 1) {
			return true
		}
	}
}

func (s *source) commandOf(c call) (Command, bool) {
	if c.isMethod {
		return s.pluginCommand(c)
	}
	command, ok := commandIn(c.words)
	command.Open = command.Open || c.open
	return command, ok
}

func (s *source) place(offset int) Place { return Place{s.path, text.Line(s.content, offset)} }

type finder struct {
	repo    *install.Repo
	sources map[string]*source
}

func (f *finder) source(name string) *source {
	if f.sources[name] == nil {
		f.sources[name] = read(f.repo, name)
	}
	return f.sources[name]
}
