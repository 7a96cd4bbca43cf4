package yamldoc

import (
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// The parser gives the line and column at which a node starts, and nothing on where it ends.
// Functions of Doc here work in offsets of its view; methods of Node give offsets in the file.

// Start returns the offset in the file at which the node begins.
func (n *Node) Start() int {
	if n.omitted() {
		return n.End()
	}
	return n.doc.Start + n.doc.offset(n.yaml)
}

// End returns the offset in the file just past the node.
func (n *Node) End() int {
	d := n.doc
	at := d.offset(n.yaml)
	switch {
	case n.omitted() && n.key != nil:
		return n.afterColon()
	case n.yaml.Kind == yaml.AliasNode:
		at += len("*") + len(n.yaml.Value)
	case n.yaml.Kind == yaml.ScalarNode:
		at = d.scalarEnd(n.yaml, at, n.column())
		if d.templated { // an action that was folded goes on below the scalar that stands in for it
			return min(d.actions().endOfAction(d.Start+at), d.End)
		}
	default:
		return n.collectionEnd(at)
	}
	return d.Start + at
}

// afterColon returns the offset in the file just past the node's key and its colon.
func (n *Node) afterColon() int {
	d := n.doc
	at := d.scalarEnd(n.key, d.offset(n.key), 0)
	if colon := d.skipBlanks(at); colon < len(d.view) && d.view[colon] == ':' {
		at = colon + 1
	}
	return d.Start + at
}

func (n *Node) collectionEnd(start int) int {
	d := n.doc
	at := d.skipProperties(start)
	bracketed := n.flow() && at < len(d.view) && strings.IndexByte("[{", d.view[at]) >= 0
	if children := n.children(); len(children) > 0 {
		at = children[len(children)-1].End() - d.Start
	} else {
		at++
	}
	if bracketed {
		if at = d.skipBlanks(at); at < len(d.view) && d.view[at] == ',' {
			at = d.skipBlanks(at + 1)
		}
		at++
	}
	return d.Start + min(at, len(d.view))
}

// omitted reports whether nothing at all is written for the node, as in `key:`.
func (n *Node) omitted() bool {
	return n.yaml.Kind == yaml.ScalarNode && n.yaml.Value == "" && n.yaml.Style == 0 && n.yaml.Anchor == ""
}

func (n *Node) flow() bool { return n != nil && n.yaml.Style&yaml.FlowStyle != 0 }

// entryStart returns the offset in the file of the node's key, or of its dash in a block list.
func (n *Node) entryStart() int {
	d := n.doc
	if n.key != nil {
		return d.Start + d.offset(n.key)
	}
	at := d.offset(n.yaml)
	if n.parent != nil && !n.parent.flow() {
		for end := at; end > 0; end = text.LineStart(d.view, end) - 1 {
			start := text.LineStart(d.view, end)
			code, _, _ := strings.Cut(d.view[start:end], "#")
			if code = strings.TrimRight(code, " \t\r"); strings.HasSuffix(code, "-") {
				return d.Start + start + len(code) - 1
			}
		}
	}
	return d.Start + at
}

// column returns how far the node's key or dash stands from the margin.
func (n *Node) column() int {
	at := n.entryStart() - n.doc.Start
	return at - text.LineStart(n.doc.view, at)
}

func (d *Doc) offset(node *yaml.Node) int {
	if d.lines == nil {
		d.lines = []int{0}
		for i, r := range d.view {
			if r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' { // as the parser counts
				d.lines = append(d.lines, i+utf8.RuneLen(r))
			}
		}
	}
	if node.Line > len(d.lines) {
		return len(d.view)
	}
	at := d.lines[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.view[at:])
		at += size
	}
	return at
}

// skipBlanks passes over white space and comments.
func (d *Doc) skipBlanks(at int) int {
	for at < len(d.view) {
		switch d.view[at] {
		case ' ', '\t', '\r', '\n':
			at++
		case '#':
			at = text.NextLine(d.view, at)
		default:
			return at
		}
	}
	return at
}

// skipProperties passes over a node's anchor and tag.
func (d *Doc) skipProperties(at int) int {
	for at < len(d.view) && (d.view[at] == '&' || d.view[at] == '!') {
		length := strings.IndexAny(d.view[at:], " \t\r\n")
		if length < 0 {
			return len(d.view)
		}
		at = d.skipBlanks(at + length)
	}
	return at
}

func (d *Doc) scalarEnd(node *yaml.Node, at, column int) int {
	if node.Value == "" && node.Style&^yaml.TaggedStyle == 0 {
		if node.Anchor == "" && node.Style == 0 {
			return at
		}
		return text.LineEnd(d.view, at)
	}
	at = d.skipProperties(at)
	switch {
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return d.quotedEnd(at)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return d.blockScalarEnd(at, column, node.Value)
	}
	for word := range strings.FieldsSeq(node.Value) { // folding changes only the white space
		at += max(strings.Index(d.view[at:], word), 0) + len(word)
		at = min(at, len(d.view))
	}
	return at
}

func (d *Doc) quotedEnd(start int) int {
	for at := start + 1; at < len(d.view); at++ {
		quote := d.view[start]
		if quote == '"' && d.view[at] == '\\' || quote == '\'' && strings.HasPrefix(d.view[at:], "''") {
			at++
		} else if d.view[at] == quote {
			return at + 1
		}
	}
	return len(d.view)
}

// blockScalarEnd returns the end of the last line of a | or > scalar.
func (d *Doc) blockScalarEnd(start, column int, value string) int {
	end := text.LineEnd(d.view, start)
	keepsBlankLines := strings.HasSuffix(value, "\n\n")
	for at := text.NextLine(d.view, start); at < len(d.view); at = text.NextLine(d.view, at) {
		empty := strings.TrimSpace(d.view[at:text.LineEnd(d.view, at)]) == ""
		if !empty && len(text.Indent(d.view, at)) <= column {
			break
		}
		if !empty || keepsBlankLines {
			end = text.LineEnd(d.view, at)
		}
	}
	return end
}
