package command

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var commandLine = regexp.MustCompile(`(?im)^\x{FEFF}? {0,3}` + Name + `(?:[\t\pZ]+(.*?))?\r?$`)

// Anyone can write a comment, and links and deep nesting take a Markdown parser quadratic time.
// So this one knows only the inline markup that hides a line, and nesting is cut short.
var (
	markdown = parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewRawHTMLParser(), 200)),
	)
	// closedHTML ends a pasted log or picture. Markdown counts the next line as HTML too, but shows it as text.
	closedHTML  = regexp.MustCompile(`(?mi)^(?:</details>|<img [^<>\n]*>|<!--[^<>\n]*-->)[ \t\r]*\n`)
	deepNesting = regexp.MustCompile(`(?m)^([ \t>*+\d.)-]{100})[ \t>*+\d.)-]+`)
)

// Possible reports whether a comment may hold a command, without reading its Markdown.
func Possible(comment string) bool { return commandLine.MatchString(comment) }

// Find returns the arguments of a comment's first command: one that starts a line, outside
// quotes, code and HTML.
func Find(comment string) (arguments string, found bool) {
	comment = deepNesting.ReplaceAllString(strings.TrimPrefix(comment, "\uFEFF"), "$1")
	source := []byte(closedHTML.ReplaceAllString(comment, "$0\n"))
	_ = ast.Walk(markdown.Parse(text.NewReader(source)), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Blockquote, *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text: // code blocks and HTML hold none
			if arguments, found = commandAt(source, node.Segment.Start); found {
				return ast.WalkStop, nil
			}
		}
		return ast.WalkContinue, nil
	})
	return arguments, found
}

func commandAt(source []byte, offset int) (arguments string, found bool) {
	before := bytes.TrimRight(source[:offset], " ")
	if len(before) > 0 && before[len(before)-1] != '\n' {
		return "", false
	}
	line, _, _ := bytes.Cut(source[len(before):], []byte("\n"))
	match := commandLine.FindSubmatch(line)
	if match == nil {
		return "", false
	}
	return strings.TrimSpace(string(match[1])), true
}
