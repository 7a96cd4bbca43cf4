package templates

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A pattern is a regular expression that is run only on text that holds one of its clues. Every
// value in a text meets every pattern, and few have anything to find.
type pattern struct {
	compiled func() *regexp.Regexp
	// Each match holds one of these, in some letter case.
	clues []string
}

func newPattern(expression string, clues ...string) pattern {
	return pattern{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) }), clues}
}

func (p pattern) mayMatch(text string) bool {
	// Upper case first, so that "ſ" becomes "s" as it does for (?i).
	folded := strings.ToLower(strings.ToUpper(text))
	return slices.ContainsFunc(p.clues, func(clue string) bool { return strings.Contains(folded, clue) })
}

func (p pattern) replace(text, replacement string) string {
	if !p.mayMatch(text) {
		return text
	}
	return p.compiled().ReplaceAllString(text, replacement)
}
