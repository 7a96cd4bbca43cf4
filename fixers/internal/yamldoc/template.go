package yamldoc

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// filler stands in for each byte of an action that is part of a scalar.
const filler = '_'

// A Block is one branch of a template's control structure, such as the body of an `if`.
type Block struct {
	Keyword    string // if, else, range, with, for, define or block
	Condition  string // the opening action; for an else, those of the earlier branches too
	Start, End int    // its body in the file
	Parent     *Block
}

// Within reports whether b is outer or lies inside it. Everything lies inside nil.
func (b *Block) Within(outer *Block) bool {
	for b != nil && b != outer {
		b = b.Parent
	}
	return b == outer
}

type span struct{ start, end int }

// A template is the actions of Go templates and Jinja in a source, and of Go's string formatting.
type template struct {
	*source
	spans  []span
	blocks []*Block // ordered by Start
	masked map[masking]string
}

var (
	action   = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}|\{\{.*?\}\}|\{%.*?%\}|\{# .*?#\}`)
	goAction = regexp.MustCompile(action.String() + "|`\\s*\\+[^`]*\\+\\s*`|%(?:\\[\\d\\])?[sdvqt]")
	keyword  = regexp.MustCompile(`^\{[{%][-+]?\s*(if|else|elif|range|with|for|define|block|end|endif|endfor|endblock)\b`)
)

func (s *source) actions() *template {
	if s.template != nil {
		return s.template
	}
	t := &template{source: s, masked: map[masking]string{}}
	s.template = t
	pattern := action
	if strings.HasSuffix(s.path, ".go") {
		pattern = goAction
	}
	var open *Block
	for _, at := range pattern.FindAllStringIndex(s.content[s.start:s.end], -1) {
		found := span{s.start + at[0], s.start + at[1]}
		t.spans = append(t.spans, found)
		if word := keyword.FindStringSubmatch(s.content[found.start:found.end]); word != nil {
			open = t.step(open, word[1], found)
		}
	}
	return t
}

// Blocks returns the template blocks of the document's whole file, in order.
func (d *Doc) Blocks() []*Block { return d.actions().blocks }

// step follows one control action, and returns the block that is open after it.
func (t *template) step(open *Block, word string, at span) *Block {
	next := &Block{Keyword: word, Condition: t.content[at.start:at.end], Start: at.end, End: t.end, Parent: open}
	closes := strings.HasPrefix(word, "end")
	if closes || word == "else" || word == "elif" {
		if open == nil {
			return nil
		}
		open.End = at.start
		if closes {
			return open.Parent
		}
		next.Keyword, next.Condition, next.Parent = "else", open.Condition+next.Condition, open.Parent
	}
	t.blocks = append(t.blocks, next)
	return next
}

// blockAt returns the innermost block whose body holds the offset.
func (t *template) blockAt(offset int) *Block {
	i := sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].Start > offset })
	if i == 0 {
		return nil
	}
	block := t.blocks[i-1]
	for block != nil && block.End < offset {
		block = block.Parent
	}
	return block
}

// overlaps reports whether any action lies between the offsets.
func (t *template) overlaps(start, end int) bool {
	i := sort.Search(len(t.spans), func(i int) bool { return t.spans[i].end > start })
	return i < len(t.spans) && t.spans[i].start < end
}

// endOfAction returns the end of the action that the offset lies inside, or else the offset.
func (t *template) endOfAction(offset int) int {
	i := sort.Search(len(t.spans), func(i int) bool { return t.spans[i].end > offset })
	if i < len(t.spans) && t.spans[i].start < offset {
		return t.spans[i].end
	}
	return offset
}

// A masking is a way to make a template parse. Each keeps every offset.
type masking int

const (
	everyBranch   masking = iota // blank the lines that hold only actions, and fill the other actions
	firstBranches                // also blank else branches, and actions that may begin a nested block
)

func (t *template) mask(how masking) string {
	if masked, ok := t.masked[how]; ok {
		return masked
	}
	blanked := []byte(t.content[t.start:t.end])
	for _, s := range t.spans {
		blank(blanked[s.start-t.start : s.end-t.start])
	}
	bare, masked := string(blanked), slices.Clone(blanked)
	for _, s := range t.spans {
		start, end := s.start-t.start, s.end-t.start
		before := strings.TrimSpace(bare[text.LineStart(bare, start):start])
		after := strings.TrimSpace(bare[end:text.LineEnd(bare, end)])
		written := t.content[s.start:s.end]
		alone := before == "" && (after == "" || after[0] == '#')
		trailing := after == "" && (keyword.MatchString(written) && strings.ContainsAny(before[max(len(before)-1, 0):], `"']}`) ||
			how == firstBranches && (strings.HasSuffix(before, ":") || before == "-") && strings.Contains(written, "indent"))
		if alone || trailing {
			continue
		}
		for i := start; i < min(end, text.LineEnd(bare, start)); i++ {
			masked[i] = filler
		}
	}
	for _, block := range t.blocks {
		if how == firstBranches && block.Keyword == "else" && !strings.Contains(t.content[block.Start:block.End], "kind:") {
			blank(masked[block.Start-t.start : block.End-t.start])
		}
	}
	t.masked[how] = string(masked)
	return t.masked[how]
}

func blank(bytes []byte) {
	for i, b := range bytes {
		if b != '\n' && b != '\r' {
			bytes[i] = ' '
		}
	}
}

// Literals returns the parts of a value that stand outside template actions and $VARIABLES.
// It has one element where the value holds neither.
func Literals(value string) []string {
	if !strings.ContainsAny(value, "{`%$") {
		return []string{value}
	}
	return placeholder.Split(value, -1)
}

var placeholder = regexp.MustCompile(`(?:` + goAction.String() + `|\$\{[^}]*\}|\$\([^)]*\)|\$[A-Za-z_]\w*)+`)
