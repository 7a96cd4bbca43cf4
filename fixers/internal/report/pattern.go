package report

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// A Pattern matches a message wherever its lines were wrapped, even inside a word.
type Pattern struct {
	expression string
	// Both are made on first use, since making all would add a fifth to the start of every process.
	re     func() *regexp.Regexp
	parsed func() *syntax.Regexp
}

// Wrapped compiles a regular expression that ignores all white space: the spaces in it are there
// for the reader, and it is matched against the text without any. To match white space, use a
// plain regexp on Report.Text.
func Wrapped(expression string) Pattern {
	expression = strings.Join(strings.Fields(expression), "")
	return Pattern{
		expression: expression,
		re:         sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) }),
		parsed: sync.OnceValue(func() *syntax.Regexp {
			parsed, err := syntax.Parse(expression, syntax.Perl)
			if err != nil {
				panic(err)
			}
			return parsed
		}),
	}
}

func (p Pattern) findAll(text string) [][]int {
	if !hasLiterals(p.parsed(), text) {
		return nil
	}
	return p.re().FindAllStringSubmatchIndex(text, -1)
}

// hasLiterals reports whether a text holds the fixed words without which an expression cannot
// match. Looking for those is a hundred times quicker than running it.
func hasLiterals(expression *syntax.Regexp, text string) bool {
	switch expression.Op {
	case syntax.OpLiteral:
		return expression.Flags&syntax.FoldCase != 0 || strings.Contains(text, string(expression.Rune))
	case syntax.OpAlternate:
		return slices.ContainsFunc(expression.Sub, func(sub *syntax.Regexp) bool { return hasLiterals(sub, text) })
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(expression.Sub, func(sub *syntax.Regexp) bool { return !hasLiterals(sub, text) })
	}
	return true
}
