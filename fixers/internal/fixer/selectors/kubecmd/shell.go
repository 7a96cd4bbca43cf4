package kubecmd

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// A mask hides from the shell parser what the language around a script expands first. It keeps every offset.
type mask struct {
	pattern *regexp.Regexp
	with    func(found string) string
}

func asVariable(found string) string {
	if len(found) < len("${_}") {
		return "$" + strings.Repeat("_", len(found)-1)
	}
	return "${" + strings.Repeat("_", len(found)-len("${}")) + "}"
}

func asBlanks(found string) string { return strings.Repeat(" ", len(found)) }

var (
	templateMask = mask{regexp.MustCompile(`\$?\{\{.*?\}\}|\$\((?:params|inputs|context|workspaces|results)\.[^)]*\)`), asVariable}
	controlMask  = mask{regexp.MustCompile(`\{%.*?%\}|` + text.BOM), asBlanks}
	// escapeMask turns an escaped quote into an empty pair, which leaves the words as they are.
	escapeMask = mask{regexp.MustCompile(`\\["']`), func(string) string { return `""` }}
)

// talking is the names of calls that only show their arguments.
var talking = regexp.MustCompile(`(?i)^@?-?(?:echo|print\w*|log\w*|\w*_log|info|warn\w*|error|err|debug|die|fail|fatal|usage|msg|say|:)$`)

// readShell adds the script between two offsets. One that does not parse as a whole, as a template's
// may not, is read line by line.
func (s *source) readShell(start, end int, masks ...mask) {
	script := s.content[start:end]
	for _, m := range append(masks, templateMask, controlMask) {
		script = m.pattern.ReplaceAllStringFunc(script, m.with)
	}
	if s.parseShell(script, start) {
		return
	}
	for _, line := range logicalLine.FindAllStringIndex(script, -1) {
		s.parseShell(script[line[0]:line[1]], start+line[0])
	}
}

var logicalLine = regexp.MustCompile(`(?:.*\\\r?\n)*.+`)

// mostBrackets bounds how deeply the parser can recurse.
const mostBrackets = 20_000

// parse is false for a faulty script. On some, such as one with an unclosed `$((`, the parser panics.
func parse(script string) (parsed *syntax.File, ok bool) {
	defer func() { ok = recover() == nil && ok }()
	parsed, err := syntax.NewParser(syntax.RecoverErrors(3)).Parse(strings.NewReader(script), "")
	return parsed, err == nil
}

func (s *source) parseShell(script string, base int) bool {
	if len(script) > longestScript || strings.Count(script, "(")+strings.Count(script, "{") > mostBrackets {
		return false
	}
	parsed, ok := parse(script)
	if !ok {
		return false
	}
	bounds := func(node syntax.Node) (start, end int) {
		if !node.End().IsValid() || node.End().IsRecovered() {
			return base + int(node.Pos().Offset()), base + len(script)
		}
		return base + int(node.Pos().Offset()), base + min(int(node.End().Offset()), len(script))
	}
	read := func(nodes ...*syntax.Word) []word {
		var words []word
		for _, node := range nodes {
			if node != nil {
				words = append(words, s.wordAt(bounds(node)))
			}
		}
		return words
	}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if start, end := bounds(node); node.Name != nil {
				s.functions = append(s.functions, function{name: node.Name.Value, params: positional, start: start, end: end})
			}
		case *syntax.Assign:
			if node.Name != nil {
				s.bind(node.Name.Value, read(node.Value)...)
			}
		case *syntax.WordIter:
			s.bind(node.Name.Value, read(node.Items...)...)
		case *syntax.CallExpr:
			s.addCall(read(node.Args...))
		}
		return true
	})
	return true
}

var positional = strings.Split("1 2 3 4 5 6 7 8 9", " ")

// addCall also reads the scripts that a call is given as one word, as by `sh -c`.
func (s *source) addCall(words []word) {
	if len(words) == 0 || talking.MatchString(words[0].text) {
		return
	}
	s.calls = append(s.calls, call{words: words})
	for i, w := range words[1:] {
		quote := s.content[w.start]
		runs := slices.Contains([]string{"-c", "-ec", "-lc", "-xc", "eval", "watch"}, words[i].text)
		if runs && (quote == '"' || quote == '\'') && w.end-w.start > 2 && s.content[w.end-1] == quote {
			s.readShell(w.start+1, w.end-1, escapeMask)
		}
	}
}

var (
	makeAssignment = regexp.MustCompile(`^(?:export\s+|override\s+)?(\w+)\s*[:?]*=[ \t]*([^#\r\n]*?)\s*(?:#.*)?$`)
	makeMasks      = []mask{
		{regexp.MustCompile(`^\t\s*[@+-]+`), asBlanks},
		{regexp.MustCompile(`\$\$\(`), func(string) string { return " $(" }},
		{regexp.MustCompile(`\$\$(?:\w+|\{[^}]*\})|\$\([\w.-]+\)`), asVariable},
	}
)

func (s *source) readMakefile() {
	for _, line := range logicalLine.FindAllStringIndex(s.content, -1) {
		start, end := line[0], line[1]
		if s.content[start] == '\t' {
			s.readShell(start, end, makeMasks...)
		} else if at := makeAssignment.FindStringSubmatchIndex(s.content[start:end]); at != nil {
			s.bind(s.content[start+at[2]:start+at[3]], s.wordAt(start+at[4], start+at[5]))
		}
	}
}
