// Package report turns an error, as people really paste it, into text that fixers can match.
package report

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// A Report is one issue, comment or log. It is not safe for concurrent use.
type Report struct {
	// Text is the report without colours, quote marks, boxes, links, emphasis, entities and escapes.
	Text string

	squeezed string  // Text without white space and backticks
	origin   []int32 // the offset in Text of each byte of squeezed
	claimed  []Span
	// found holds each pattern's matches, since several fixers look for denials.
	found map[string][][]int
}

// A Span is a stretch of a Report's Text.
type Span struct{ Start, End int }

// New normalises a report.
func New(raw string) *Report {
	r := &Report{Text: normalize(raw), found: map[string][][]int{}}
	squeezed := make([]byte, 0, len(r.Text))
	r.origin = make([]int32, 0, len(r.Text))
	for i := range len(r.Text) {
		if c := r.Text[i]; c > ' ' && c != '`' {
			squeezed = append(squeezed, c)
			r.origin = append(r.origin, int32(i))
		}
	}
	r.squeezed = string(squeezed)
	return r
}

// Claim hides spans from later calls of Find, because another fixer answers for them.
func (r *Report) Claim(spans ...Span) { r.claimed = append(r.claimed, spans...) }

// A Match is one place where a Pattern matched.
type Match struct {
	Span
	report  *Report
	pattern Pattern
	at      []int
}

// Find returns the matches that no fixer has claimed.
func (r *Report) Find(pattern Pattern) []Match {
	all, searched := r.found[pattern.expression]
	if !searched {
		all = pattern.findAll(r.squeezed)
		r.found[pattern.expression] = all
	}
	var matches []Match
	for _, at := range all {
		if at[0] == at[1] {
			continue
		}
		span := r.span(at[0], at[1])
		if !slices.ContainsFunc(r.claimed, func(c Span) bool { return c.Start < span.End && span.Start < c.End }) {
			matches = append(matches, Match{Span: span, report: r, pattern: pattern, at: at})
		}
	}
	return matches
}

func (r *Report) span(start, end int) Span {
	return Span{int(r.origin[start]), int(r.origin[end-1]) + 1}
}

// bounds returns the offsets in squeezed of the first group of that name that took part.
func (m Match) bounds(name string) (start, end int, ok bool) {
	for i, group := range m.pattern.re().SubexpNames() {
		if group == name && m.at[2*i] >= 0 {
			return m.at[2*i], m.at[2*i+1], true
		}
	}
	return 0, 0, false
}

// Has reports whether the named group took part in the match.
func (m Match) Has(name string) bool {
	_, _, ok := m.bounds(name)
	return ok
}

// Group returns what the named group matched, without any white space.
func (m Match) Group(name string) string {
	start, end, _ := m.bounds(name)
	return m.report.squeezed[start:end]
}

// Words returns what the named group matched, with one space for each run of white space.
func (m Match) Words(name string) string {
	start, end, _ := m.bounds(name)
	if start == end {
		return ""
	}
	span := m.report.span(start, end)
	return strings.Join(strings.Fields(m.report.Text[span.Start:span.End]), " ")
}

// Before returns up to the given number of bytes of the text above the span.
func (r *Report) Before(span Span, bytes int) string {
	return r.Text[max(span.Start-bytes, 0):span.Start]
}

// Evidence quotes the span on one line, with some of the words around it on its own lines.
func (r *Report) Evidence(span Span) string {
	const before, after, longest = 160, 80, 2000
	lineStart, lineEnd := text.LineStart(r.Text, span.Start), text.LineEnd(r.Text, span.End)
	start, end := max(lineStart, span.Start-before), min(lineEnd, span.End+after, span.Start+longest)
	var head, tail string
	if start > lineStart {
		head = "… "
		start += strings.IndexByte(r.Text[start:span.Start], ' ') + 1
	}
	if end < lineEnd {
		tail = " …"
		if cut := strings.LastIndexByte(r.Text[:end], ' '); cut >= span.End {
			end = cut
		}
	}
	quoted := strings.Join(strings.Fields(strings.ToValidUTF8(r.Text[start:end], "")), " ")
	return head + strings.Trim(strings.TrimPrefix(quoted, "- "), "` ") + tail
}

// Record returns the log entry that holds the span: its lines, and those around them that are
// indented or follow an indented one, as in pretty-printed JSON and wrapped text.
func (r *Report) Record(span Span) string {
	const reach = 1500
	continues := func(lineStart int) bool { return text.Indent(r.Text, lineStart) != "" }
	start, end := text.LineStart(r.Text, span.Start), text.NextLine(r.Text, span.End)
	for start > 0 && span.Start-start < reach && continues(start) {
		start = text.LineStart(r.Text, start-1)
	}
	for end < len(r.Text) && end-span.End < reach && continues(end) {
		end = text.NextLine(r.Text, end)
	}
	return r.Text[max(start, span.Start-reach):min(end, span.End+reach)]
}
