// Package kubecmd finds the calls of oc and kubectl in shell scripts, Makefiles, Groovy and YAML,
// and where the kinds that each is given are written. It runs nothing.
package kubecmd

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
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

// Find returns the uses in the order of the commands' files.
func Find(repo *install.Repo) []Use {
	f := &finder{repo: repo, sources: map[string]*source{}}
	var uses []Use
	for _, name := range repo.Containing(IsScript, "oc ", "oc,", "oc\"", "oc'", "- oc", "kubectl", "KUBE", "OC}", "OC)", "$OC", "OC_", "oc}", "oc_", "openshift.selector") {
		if !f.mayHoldCommand(name) {
			continue
		}
		s := f.source(name)
		for _, c := range s.calls {
			command, ok := s.commandOf(c)
			if !ok {
				continue
			}
			for _, use := range f.literals(s, command.kinds, trail{}) {
				use.Command, use.Runs = command, s.place(command.kinds.start)
				if !slices.ContainsFunc(uses, func(u Use) bool { return u.SameLiteral(use) && u.Runs == use.Runs }) {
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
	if languageOf(name) != yaml {
		return true
	}
	content := f.repo.Text(name)
	return slices.ContainsFunc(verbs, func(verb string) bool { return strings.Contains(content, verb) }) &&
		slices.ContainsFunc([]string{"run:", "cript:", "shell:", "command", "cmd", "raw:", "args:", "source:", "SCRIPT"}, func(key string) bool { return strings.Contains(content, key) })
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

// A trail is how far a search for literals has come.
type trail struct {
	variables []string
	called    bool
}

const mostVariables = 4

var defaultValue = regexp.MustCompile(`(?::[-=]|\?:\s*|default\(|\|\|\s*)([\w.,]+)\)?\s*\}+$`)

// literals follows a word through variables, and through one call, to the literals behind it.
func (f *finder) literals(s *source, w word, t trail) []Use {
	here := Use{source: s, literal: w, Kinds: w.text, Written: s.place(w.start)}
	name := variableIn(w.text)
	if name == "" {
		return []Use{here}
	}
	var uses []Use
	if fallback := defaultValue.FindStringSubmatch(w.text); fallback != nil {
		here.Kinds = fallback[1]
		uses = append(uses, here)
	}
	if len(t.variables) == mostVariables || slices.Contains(t.variables, s.path+name) {
		return uses
	}
	t.variables = append(slices.Clone(t.variables), s.path+name)
	in := s.functionAt(w.start)
	uses = append(uses, f.assigned(s, in, name, t)...)
	if at := slices.Index(in.params, name); at >= 0 && !t.called {
		t.called = true
		uses = append(uses, f.passed(s, in, at, t)...)
	}
	if shared, ok := s.otherUse(in, name); ok {
		for i := range uses {
			uses[i].Shared = shared
		}
	}
	return uses
}

// assigned finds a variable's values in its function, else outside functions, else in the files
// that an Ansible role takes its variables from.
func (f *finder) assigned(s *source, in function, name string, t trail) []Use {
	within := func(scope function) []word {
		return slices.DeleteFunc(slices.Clone(s.bindings[name]), func(w word) bool { return s.functionAt(w.start).start != scope.start })
	}
	values := within(in)
	if len(values) == 0 && !slices.Contains(in.params, name) {
		values = within(function{})
	}
	var uses []Use
	for _, value := range values {
		uses = append(uses, f.literals(s, value, t)...)
	}
	if len(values) > 0 || len(t.variables) > 1 || s.language != yaml {
		return uses
	}
	role := path.Dir(path.Dir(s.path))
	holdsVariables := func(file string) bool {
		return languageOf(file) == yaml && tree.Inside(file, role) && tree.HasFolder(file, "defaults", "vars", "group_vars")
	}
	for _, file := range f.repo.Containing(holdsVariables, name) {
		uses = append(uses, f.literals(f.source(file), word{text: "${" + name + "}"}, trail{variables: []string{""}})...)
	}
	return uses
}

// passed finds what the callers of a function give for one parameter.
func (f *finder) passed(s *source, callee function, index int, t trail) []Use {
	var uses []Use
	canCall := func(name string) bool { return IsScript(name) && (s.language != groovy || languageOf(name) == groovy) }
	for _, name := range f.repo.Containing(canCall, callee.name) {
		caller := f.source(name)
		if caller != s && caller.declaresOwn(callee) {
			continue
		}
		for _, c := range caller.calls {
			at := slices.IndexFunc(c.words, func(w word) bool { return path.Base(w.text) == callee.name })
			if at < 0 || c.isMethod != (s.language == groovy) {
				continue
			}
			if args := c.words[at+1:]; index < len(args) && len(args) <= len(callee.params) {
				uses = append(uses, f.literals(caller, args[index], t)...)
			}
		}
	}
	return uses
}

// declaresOwn reports whether the file has a function of its own that its calls of that name mean.
func (s *source) declaresOwn(callee function) bool {
	return slices.ContainsFunc(s.functions, func(own function) bool { return own.name == callee.name && len(own.params) == len(callee.params) })
}

var (
	// harmless matches a line that only shows a value, hands it on, or tests that there is one.
	harmless = regexp.MustCompile(`(?i)\boc\b|kubectl|\b(?:get|delete|annotate|echo|print\w*|log\w*|debug|msg|name|\w*label|exception)\b|\s-[nz]\s|[=!]= null|if \(!?\w+\)|^[\w\s-]+(?:[:?]?=|:)\s*["']?[${(]+[^/]*$`)
	compares = regexp.MustCompile(`(?:[=!]=|=~|\s=\s)\s*["']?all\b.*[\])]|[=!]=\s*["']?all\b|\b(?:case|switch|ifeq|ifneq)\b`)
)

// otherUse finds a line on which a list of kinds would not do in the place of the variable's value.
func (s *source) otherUse(in function, name string) (Place, bool) {
	start, end := 0, len(s.content)
	isLocal := slices.Contains(in.params, name) || slices.ContainsFunc(s.bindings[name], func(w word) bool { return in.start <= w.start && w.start < in.end })
	if isLocal {
		start, end = max(in.start, in.body), in.end
	}
	reference := regexp.MustCompile(`(?:\$[{(]?|\{\{-?\s*|when:.*\b)(?:[\w-]+\.)*` + regexp.QuoteMeta(name) + `\b`)
	bare := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b\s*(?:[=!]=|[).,])`)
	for _, line := range logicalLine.FindAllStringIndex(s.content[start:end], -1) {
		from, to := start+line[0], start+line[1]
		written := s.content[from:to]
		if slices.Contains(positional, name) && s.functionAt(to-1).start != in.start {
			continue
		}
		refers := reference.MatchString(written) || s.code != "" && bare.MatchString(s.code[from:to])
		if refers && (compares.MatchString(written) || !harmless.MatchString(written)) {
			return s.place(from), true
		}
	}
	return Place{}, false
}
