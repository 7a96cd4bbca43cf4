package kubecmd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

var (
	// groovyToken matches a comment or a string. Quotes inside ${…} do not end a string.
	groovyToken = regexp.MustCompile(`//.*|(?s:/\*.*?\*/|'''.*?'''|""".*?""")|'(?:\\.|[^'\\\n])*'|"(?:\\.|\$\{[^}\n]*\}|[^"\\\n])*"`)
	// joining is what stands between two parts of a concatenated string: at most one variable.
	joining          = regexp.MustCompile(`^\s*\+\s*(?:[\w.]+\s*\+\s*)?$`)
	groovyTalk       = regexp.MustCompile(`(?i)(?:\b(?:echo|print\w*|info|warn\w*|error|debug|log|label\s*:|description\s*:|stage)|Exception)\s*\(?\s*$`)
	groovyRuns       = regexp.MustCompile(`\b(?:sh|bat|script\s*:)\s*\(?\s*$`)
	groovyCall       = regexp.MustCompile(`\b(\w+)\s*\(`)
	declares         = regexp.MustCompile(`(?:\b(?:def|void|private|public|static|boolean|int|[A-Z]\w*)|[>\]])[ \t]+$`)
	opensBody        = regexp.MustCompile(`^\s*(?:throws [\w, .]+)?\{`)
	parameter        = regexp.MustCompile(`(\w+)\s*(?:=|$)`)
	groovyValue      = regexp.MustCompile(`(\w+)\s*=\s*(?:[\w.]+\s*\?:\s*)?$`)
	jenkinsParameter = regexp.MustCompile(`name:\s*['"](\w+)['"],\s*defaultValue:\s*$`)
	groovyMasks      = []mask{
		{regexp.MustCompile(`\\\\\r?\n`), func(found string) string { return " " + found[1:] }},
		{regexp.MustCompile(`\\\$`), func(string) string { return " $" }},
		{regexp.MustCompile(`\$\{[^}\n]*\}|["']\s*\+\s*[\w.]+\s*\+\s*["']`), asVariable},
		{regexp.MustCompile(`["']\s*\+\s*["']`), asBlanks},
		escapeMask,
	}
)

// readGroovy reads the strings that hold commands, and the methods, calls and variables that lead to them.
func (s *source) readGroovy() {
	code := []byte(s.content) // with comments blanked, and nothing in strings that looks like syntax
	var strs [][]int
	for _, at := range groovyToken.FindAllStringIndex(s.content, -1) {
		filler := byte('"')
		if s.content[at[0]] == '/' {
			filler = ' '
		} else if last := len(strs) - 1; last >= 0 && joining.MatchString(s.content[strs[last][1]:at[0]]) {
			strs[last][1] = at[1]
		} else {
			strs = append(strs, at)
		}
		for i := at[0]; i < at[1]; i++ {
			code[i] = filler
		}
	}
	s.code = string(code)
	for _, at := range groovyCall.FindAllStringSubmatchIndex(s.code, -1) {
		s.readParentheses(s.wordAt(at[2], at[3]), at[1])
	}
	for _, at := range strs {
		s.readString(at[0], at[1])
	}
}

func (s *source) readString(start, end int) {
	before, written := s.content[max(start-120, 0):start], s.content[start:end]
	if !strings.Contains(written, " ") {
		for _, naming := range []*regexp.Regexp{groovyValue, jenkinsParameter} {
			if !strings.Contains(written, "all") && !strings.ContainsAny(written, ",$") {
				break // it is no list of kinds
			}
			if found := naming.FindStringSubmatch(before); found != nil {
				s.bind(found[1], s.wordAt(start, end))
			}
		}
		return
	}
	quotes := 1
	if end-start >= 6 && strings.Count(s.content[start:start+3], s.content[start:start+1]) == 3 {
		quotes = 3
	}
	if !mentionsTool(written) && !strings.Contains(written, ".sh") || groovyTalk.MatchString(before) {
		return
	}
	first := len(s.calls)
	s.readShell(start+quotes, end-quotes, groovyMasks...)
	for i := first; i < len(s.calls); i++ {
		s.calls[i].open = !groovyRuns.MatchString(before) || strings.HasPrefix(strings.TrimSpace(s.code[end:]), "+")
	}
}

// readParentheses reads a method's declaration or a call, whose list begins at the offset.
func (s *source) readParentheses(name word, start int) {
	items, end := s.splitList(start, longestArguments)
	if !opensBody.MatchString(s.code[end:min(end+80, len(s.code))]) || !declares.MatchString(s.code[text.LineStart(s.code, name.start):name.start]) {
		for i, item := range items {
			if s.code[item.start] != '"' {
				items[i].text = "${" + item.text + "}"
			}
		}
		s.calls = append(s.calls, call{words: append([]word{name}, items...), isMethod: true})
		return
	}
	f := function{name: name.text, start: name.start}
	_, f.end = s.splitList(end+strings.IndexByte(s.code[end:], '{')+1, longestMethod)
	for _, item := range items {
		if found := parameter.FindStringSubmatch(s.code[item.start:item.end]); found != nil {
			f.params = append(f.params, found[1])
		}
	}
	f.body = end
	s.functions = append(s.functions, f)
}

// These bound the search for a closing bracket.
const (
	longestArguments = 2 << 10
	longestMethod    = 32 << 10
)

var generics = regexp.MustCompile(`^<[\w\s,.?<>]*>`)

// splitList returns the items up to the bracket that closes the list, and the offset past it.
func (s *source) splitList(start, longest int) (items []word, end int) {
	add := func(end int) {
		item := s.code[start:end]
		if trimmed := strings.TrimSpace(item); trimmed != "" {
			from := start + strings.Index(item, trimmed)
			items = append(items, s.wordAt(from, from+len(trimmed)))
		}
		start = end + 1
	}
	limit := min(start+longest, len(s.code))
	for at, depth := start, 0; at < limit; at++ {
		switch c := s.code[at]; {
		case c == '<':
			at += max(len(generics.FindString(s.code[at:min(at+80, len(s.code))]))-1, 0)
		case c == '(' || c == '[' || c == '{':
			depth++
		case depth == 0 && c == ',':
			add(at)
		case c == ')' || c == ']' || c == '}':
			if depth--; depth < 0 {
				add(at)
				return items, at + 1
			}
		}
	}
	return nil, limit
}

// pluginCommand reads openshift.selector(KINDS, LABELS) of Jenkins' OpenShift client, which runs oc.
func (s *source) pluginCommand(c call) (Command, bool) {
	name := c.words[0]
	if name.text != "selector" || len(c.words) < 2 || !strings.HasSuffix(s.code[:name.start], "openshift.") {
		return Command{}, false
	}
	command := Command{Tool: "oc", Open: true, kinds: c.words[1]}
	if len(c.words) > 2 {
		command.Selector = "${labels}"
	}
	last := c.words[len(c.words)-1].end
	if chained := groovyCall.FindStringSubmatch(s.code[last:text.LineEnd(s.code, last)]); chained != nil && slices.Contains(verbs, chained[1]) {
		command.Verb = chained[1]
	}
	return command, true
}
