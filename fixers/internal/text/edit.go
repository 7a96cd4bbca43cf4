// Package text splices bytes into files, and words the names that explanations quote.
package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// An Edit replaces the bytes from Start up to End of the file at Path.
type Edit struct {
	Path       string
	Start, End int
	Text       string
}

// Apply makes the edits of one file, whose offsets all refer to content. Repeats of an edit count
// once, insertions at one offset keep their order, and edits that overlap are an error.
func Apply(content string, edits []Edit) (string, error) {
	var out strings.Builder
	at := 0
	for _, edit := range ordered(edits) {
		if edit.Start < at || edit.End < edit.Start || edit.End > len(content) {
			return "", fmt.Errorf("%s: the edit at byte %d overlaps another or leaves the file", edit.Path, edit.Start)
		}
		out.WriteString(content[at:edit.Start])
		out.WriteString(edit.Text)
		at = edit.End
	}
	return out.String() + content[at:], nil
}

// OffsetBefore maps an offset in the edited file to the same place in the file as it was.
func OffsetBefore(offset int, edits []Edit) int {
	for _, edit := range ordered(edits) {
		if offset <= edit.Start {
			break
		}
		if offset < edit.Start+len(edit.Text) {
			return edit.Start
		}
		offset += edit.End - edit.Start - len(edit.Text)
	}
	return offset
}

func ordered(edits []Edit) []Edit {
	var distinct []Edit
	for _, edit := range edits {
		if !slices.Contains(distinct, edit) {
			distinct = append(distinct, edit)
		}
	}
	slices.SortStableFunc(distinct, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return distinct
}

// Rewrite returns the edits, in whole lines, that turn the text before at offset start into after.
func Rewrite(path string, start int, before, after string) []Edit {
	var edits []Edit
	for _, e := range udiff.Lines(before, after) {
		edits = append(edits, Edit{Path: path, Start: start + e.Start, End: start + e.End, Text: e.New})
	}
	return edits
}
