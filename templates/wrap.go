package templates

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var margin = regexp.MustCompile(`^ *(?:- )?`)

// wrap breaks long lines between words, and keeps each under its own indent or bullet.
func wrap(text string, width int) string {
	var out strings.Builder
	for source := range strings.Lines(text) {
		if columns(source) <= width+1 {
			out.WriteString(source)
			continue
		}
		lead := margin.FindString(source)
		out.WriteString(lead)
		column := len(lead)
		for i, word := range strings.Split(strings.TrimSuffix(source[len(lead):], "\n"), " ") {
			if i > 0 && column+1+columns(word) > width {
				out.WriteString("\n" + strings.Repeat(" ", len(lead)))
				column = len(lead)
			} else if i > 0 {
				out.WriteByte(' ')
				column++
			}
			out.WriteString(word)
			column += columns(word)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func columns(text string) int {
	return utf8.RuneCountInString(colour.ReplaceAllString(text, ""))
}
