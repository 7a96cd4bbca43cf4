package command

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

var commandLine = regexp.MustCompile(`(?im)^\x{FEFF}? {0,3}` + Name + `(?:[\t\pZ]+(.*?))?\r?$`)

// Possible reports whether a comment may hold a command. It is quick on any text, as [Find] is not.
func Possible(comment string) bool { return commandLine.MatchString(comment) }

// Find returns the arguments of a comment's first command: one that starts a line, outside
// quotes, code and HTML.
func Find(comment string) (arguments string, found bool) {
	source := []byte(strings.TrimPrefix(comment, "\uFEFF"))
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Blockquote, *ast.CodeSpan, *ast.Image:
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
