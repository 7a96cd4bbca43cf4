package kubecmd

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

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
		hasNamesake := caller != s && slices.ContainsFunc(caller.functions, func(own function) bool { return own.name == callee.name })
		for _, c := range caller.calls {
			at := slices.IndexFunc(c.words, func(w word) bool { return path.Base(w.text) == callee.name })
			if at < 0 || c.isMethod != (s.language == groovy) || hasNamesake && !caller.hasReceiver(c) {
				continue
			}
			if args := c.words[at+1:]; index < len(args) && len(args) <= len(callee.params) {
				uses = append(uses, f.literals(caller, args[index], t)...)
			}
		}
	}
	return uses
}

// hasReceiver reports whether a call is of another object's method.
func (s *source) hasReceiver(c call) bool {
	before := s.content[:c.words[0].start]
	return c.isMethod && strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "this.")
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
