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

// Possible reports whether a comment may hold a command or a near miss, without reading its Markdown.
func Possible(comment string) bool {
	for line := range strings.Lines(comment) {
		if line = strings.TrimSuffix(line, "\n"); commandLine.MatchString(line) || misspelling(line) != "" {
			return true
		}
	}
	return false
}

// Find returns the arguments of a comment's first command: one that starts a line, outside
// quotes, code and HTML.
func Find(comment string) (arguments string, found bool) {
	for _, line := range shownLines(comment) {
		if match := commandLine.FindStringSubmatch(line.text); match != nil && !line.underQuote {
			return strings.TrimSpace(match[1]), true
		}
	}
	return "", false
}

// A shownLine is a line of a comment that starts with plain text.
type shownLine struct {
	text string
	// underQuote is set where it has no quote mark, but Markdown counts it as part of the quote above.
	underQuote bool
}

func shownLines(comment string) []shownLine {
	comment = deepNesting.ReplaceAllString(strings.TrimPrefix(comment, "\uFEFF"), "$1")
	source := []byte(closedHTML.ReplaceAllString(comment, "$0\n"))
	var lines []shownLine
	quotes := 0
	_ = ast.Walk(markdown.Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Blockquote:
			if entering {
				quotes++
			} else {
				quotes--
			}
		case *ast.Text: // code blocks and HTML hold none
			before := bytes.TrimRight(source[:node.Segment.Start], " ")
			if entering && (len(before) == 0 || before[len(before)-1] == '\n') {
				line, _, _ := bytes.Cut(source[len(before):], []byte("\n"))
				lines = append(lines, shownLine{string(line), quotes > 0})
			}
		}
		return ast.WalkContinue, nil
	})
	return lines
}
