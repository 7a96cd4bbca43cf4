package yamldoc

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// Replace gives a scalar another String or Raw value, in the same quotes.
func (n *Node) Replace(value Value) (text.Edit, error) {
	if err := n.editable(); err != nil {
		return text.Edit{}, err
	}
	if n.yaml.Kind != yaml.ScalarNode {
		return text.Edit{}, ErrShape
	}
	written := styleNear(n).flow(value, n, "")
	if n.omitted() {
		written = " " + written
	}
	return n.splice(n.Start(), n.End(), written), nil
}

// Merge makes a node hold the value: it adds missing keys at any depth, appends a List's items,
// and replaces scalars that differ.
func (n *Node) Merge(value Value) ([]text.Edit, error) {
	var edit text.Edit
	var err error
	switch value := value.(type) {
	case Map:
		return n.mergeFields(value)
	case List:
		edit, err = n.Append(value...)
	default:
		if value == String(n.Value()) || value == Raw(n.Value()) {
			return nil, nil
		}
		edit, err = n.Replace(value)
	}
	return []text.Edit{edit}, err
}

func (n *Node) mergeFields(fields Map) ([]text.Edit, error) {
	var edits []text.Edit
	var missing Map
	for _, f := range fields {
		existing := n.Get(f.Key)
		if existing == nil {
			missing = append(missing, f)
			continue
		}
		inner, err := existing.Merge(f.Value)
		if err != nil {
			return nil, err
		}
		edits = append(edits, inner...)
	}
	if len(missing) == 0 {
		return edits, nil
	}
	added, err := n.Add(missing...)
	return append(edits, added...), err
}

// Remove deletes entries or items of one mapping or list. One left with nothing becomes {} or [].
func (n *Node) Remove(children ...*Node) ([]text.Edit, error) {
	if err := n.editable(); err != nil {
		return nil, err
	}
	all := n.children()
	doomed := func(i int) bool { return slices.ContainsFunc(children, all[i].Is) }
	var edits []text.Edit
	for first := 0; first < len(all); first++ {
		if !doomed(first) {
			continue
		}
		last := first
		for last+1 < len(all) && doomed(last+1) && all[last+1].Block() == all[first].Block() {
			last++
		}
		edits = append(edits, n.removeRun(all, first, last)...)
		first = last
	}
	return edits, nil
}

func (n *Node) removeRun(all []*Node, first, last int) []text.Edit {
	content := n.doc.content
	start, end := all[first].entryStart(), all[last].End()
	ownLine := strings.TrimSpace(content[text.LineStart(content, start):start]) == ""
	switch {
	case first == 0 && last == len(all)-1:
		return n.empty(start, end)
	case !n.flow() && ownLine && start > n.doc.Start+all[first].column():
		return []text.Edit{n.removeLines(start, all[last].endOfLines())}
	case last < len(all)-1:
		return []text.Edit{n.splice(start, all[last+1].entryStart(), "")}
	}
	return []text.Edit{n.splice(all[first-1].End(), end, "")}
}

// removeLines deletes whole lines with the line break above them, so the file's ending stays as it is.
func (n *Node) removeLines(start, end int) text.Edit {
	above := strings.TrimSuffix(n.doc.content[:text.LineStart(n.doc.content, start)], "\n")
	return n.splice(len(strings.TrimSuffix(above, "\r")), end, "")
}

func (n *Node) empty(start, end int) []text.Edit {
	brackets := "{}"
	if n.IsList() {
		brackets = "[]"
	}
	if n.flow() || n.key == nil {
		return []text.Edit{n.splice(n.Start(), n.End(), brackets)}
	}
	colon := n.afterColon()
	return []text.Edit{n.splice(colon, colon, " "+brackets), n.removeLines(start, n.lineEnd(end))}
}

// AppendDocuments adds documents below this one, in its style.
func (d *Doc) AppendDocuments(documents ...Map) (text.Edit, error) {
	root := d.Root()
	if !root.IsMap() || root.flow() {
		return text.Edit{}, ErrShape
	}
	var written strings.Builder
	for _, document := range documents {
		written.WriteString("\n---\n" + styleNear(root).block(document, nil, 0))
	}
	entries := root.Entries()
	end := entries[len(entries)-1].endOfLines()
	return root.splice(end, end, written.String()), nil
}

// Format writes a value on one line, for a person to copy.
func Format(value Value) string { return style{}.flow(value, nil, "") }

// FormatBlock writes a List or Map as Kubernetes' generators do, starting at the column.
func FormatBlock(value Value, column int) string {
	return style{mapIndent: 2}.block(value, nil, column)
}
