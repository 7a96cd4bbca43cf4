package yamldoc

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// Why a node cannot be edited.
var (
	ErrShared    = errors.New("it is shared through a YAML anchor or alias")
	ErrDuplicate = errors.New("its key is given twice")
	ErrComputed  = errors.New("ytt computes its value")
	ErrShape     = errors.New("it is not written as the expected list or mapping")
)

// editable refuses a node whose edit would also change, or might not change, another place.
func (n *Node) editable() error {
	if n == nil {
		return ErrShape
	}
	for at := n; at != nil; at = at.parent {
		if at.merged || at.yaml.Alias != nil || at.yaml.Anchor != "" && strings.Contains(n.doc.view, "*"+at.yaml.Anchor) {
			return ErrShared
		}
		if at.Computed() {
			return ErrComputed
		}
		for _, other := range at.parent.Entries() {
			if other.Key() == at.Key() && !other.Is(at) && other.Block() == at.Block() {
				return ErrDuplicate
			}
		}
	}
	return nil
}

// Computed reports whether a ytt annotation stands in place of the node's value.
func (n *Node) Computed() bool {
	if n == nil || !n.IsNull() {
		return false
	}
	start := n.entryStart()
	return strings.Contains(n.doc.content[start:n.lineEnd(start)], "#@ ")
}

func (n *Node) splice(start, end int, lines string) text.Edit {
	eol := text.EOL(n.doc.content, start)
	return text.Edit{Path: n.doc.path, Start: start, End: end, Text: strings.ReplaceAll(lines, "\n", eol)}
}

// Append adds items to the end of a list, which may be empty or null.
// In a template they go outside the conditions that guard single items.
func (n *Node) Append(values ...Value) (text.Edit, error) {
	items := n.Items()
	for len(items) > 0 && items[len(items)-1].Block() != n.Block() {
		items = items[:len(items)-1]
	}
	return n.Insert(len(items), values...)
}

// Insert adds items to a list, before the one at the index. In a template they share the
// conditions of the item above them.
func (n *Node) Insert(index int, values ...Value) (text.Edit, error) {
	if err := n.editable(); err != nil {
		return text.Edit{}, err
	}
	items, s := n.Items(), styleNear(n)
	if len(items) == 0 {
		return n.fill(List(values))
	}
	model := itemModel(n)
	if neighbour := items[max(index-1, 0)]; neighbour.IsMap() {
		model = neighbour
	}
	var entries []string
	for _, value := range values {
		if n.flow() {
			entries = append(entries, s.flow(value, model, text.Indent(n.doc.content, model.Start())))
		} else {
			entries = append(entries, s.item(value, model, items[0].column()))
		}
	}
	return n.insertEntries(index, entries), nil
}

// Add gives a mapping, which may be empty or null, fields that it lacks. Where its keys are in
// alphabetical order, as generators write them, they stay so.
func (n *Node) Add(fields ...Field) ([]text.Edit, error) {
	if err := n.editable(); err != nil {
		return nil, err
	}
	entries, s := n.Entries(), styleNear(n)
	if len(entries) == 0 {
		edit, err := n.fill(Map(fields))
		return []text.Edit{edit}, err
	}
	var edits []text.Edit
	for _, f := range fields {
		if existing := n.Get(f.Key); existing != nil && !existing.merged {
			return nil, ErrDuplicate
		}
		written := s.field(f.Key, f.Value, nil, entries[0].column())
		if n.flow() {
			written = s.scalar(f.Key, nil) + ": " + s.flow(f.Value, nil, "")
		}
		edits = append(edits, n.insertEntries(n.placeFor(f.Key), []string{written}))
	}
	return edits, nil
}

// placeFor returns the index at which a new key goes: in order if there is one, else last, and in
// a template neither under an entry's condition nor between a key and the action that fills it.
func (n *Node) placeFor(key string) int {
	entries := n.Entries()
	index := len(entries)
	if len(entries) > 1 && slices.IsSortedFunc(entries, func(a, b *Node) int { return strings.Compare(a.Key(), b.Key()) }) {
		index, _ = slices.BinarySearchFunc(entries, key, func(e *Node, key string) int { return strings.Compare(e.Key(), key) })
	}
	for index > 0 && (entries[index-1].Block() != n.Block() || entries[index-1].openEnded()) {
		index--
	}
	return index
}

// openEnded reports whether a template action below the node may add to it.
func (n *Node) openEnded() bool {
	if !n.doc.templated || n.flow() || n.yaml.Kind == yaml.ScalarNode && !n.omitted() {
		return false
	}
	end, limit := n.lineEnd(n.End()), n.doc.End
	if block := n.Block(); block != nil && !strings.HasPrefix(strings.TrimLeft(n.doc.content[block.End:], "{%- "), "el") {
		limit = max(min(limit, block.End), end) // the action that closes its own block adds nothing
	}
	return strings.HasPrefix(strings.TrimSpace(n.doc.content[end:limit]), "{")
}

// insertEntries puts written items or fields before the child at the index.
func (n *Node) insertEntries(index int, entries []string) text.Edit {
	children := n.children()
	separator := margin(children[0].column())
	if n.flow() {
		separator = n.separator()
		if _, spread := n.spread(); spread {
			separator = ",\n" + text.Indent(n.doc.content, children[0].entryStart())
		}
	}
	written := strings.Join(entries, separator)
	switch {
	case index > 0 && n.flow():
		end := children[index-1].End()
		return n.splice(end, end, separator+written)
	case index > 0:
		end := children[index-1].endOfLines()
		return n.splice(end, end, separator+written)
	case !n.flow() && children[0].Block() != n.Block():
		end := n.lineEnd(n.entryStart())
		return n.splice(end, end, separator+written)
	}
	start := children[0].entryStart()
	return n.splice(start, start, written+separator)
}

func (n *Node) lineEnd(offset int) int { return min(text.LineEnd(n.doc.content, offset), n.doc.End) }

// endOfLines returns the end of the node's last line, past the template blocks that open inside it.
func (n *Node) endOfLines() int {
	end := n.lineEnd(n.End())
	for n.doc.templated {
		inner := n.doc.actions().blockAt(end)
		if inner == n.Block() || !inner.Within(n.Block()) || inner.End >= n.doc.End {
			break
		}
		end = n.lineEnd(inner.End)
	}
	return end
}

// spread reports whether a flow collection has a line for each child, and their added indentation.
func (n *Node) spread() (indent string, ok bool) {
	if !n.flow() || len(n.yaml.Content) == 0 || n.yaml.Content[0].Line == n.yaml.Line {
		return "", false
	}
	content := n.doc.content
	return strings.TrimPrefix(text.Indent(content, n.children()[0].entryStart()), text.Indent(content, n.Start())), true
}

// separator returns what stands between the children of a flow collection on one line.
func (n *Node) separator() string {
	if children := n.children(); n.flow() && len(children) > 1 && children[0].End()+1 == children[1].entryStart() {
		return ","
	}
	return ", "
}

var actionIndent = regexp.MustCompile(`indent (\d+)`)

// fill gives content to a key whose value is left out, null, [] or {}.
func (n *Node) fill(value Value) (text.Edit, error) {
	_, list := value.(List)
	if !n.IsNull() && (len(n.yaml.Content) > 0 || n.IsList() != list || n.IsMap() == list) {
		return text.Edit{}, ErrShape
	}
	s := styleNear(n)
	if n.key == nil || n.parent.flow() {
		written := s.flow(value, nil, "")
		if n.omitted() {
			written = " " + written
		}
		return n.splice(n.Start(), n.End(), written), nil
	}
	if indent := actionIndent.FindStringSubmatch(n.Action()); indent != nil {
		column, _ := strconv.Atoi(indent[1])
		s.listIndent = max(column-n.column(), 0)
		s.mapIndent = max(s.listIndent, 1)
	}
	end := n.lineEnd(n.End())
	comment := n.doc.content[n.End():end]
	return n.splice(n.afterColon(), end, comment+s.afterKey(value, nil, n.column())), nil
}
