package yamldoc

import (
	"encoding/json"
	"iter"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// A Node is a value in a document. The methods that read it accept a nil Node, as something absent.
type Node struct {
	doc    *Doc
	yaml   *yaml.Node
	parent *Node
	key    *yaml.Node // set where parent is a mapping
	merged bool       // reached through a << key
}

// Doc returns the document that holds the node.
func (n *Node) Doc() *Doc { return n.doc }

// Parent returns the mapping or list that holds the node.
func (n *Node) Parent() *Node {
	if n == nil {
		return nil
	}
	return n.parent
}

// Key returns the key under which the node stands in its mapping.
func (n *Node) Key() string {
	if n == nil || n.key == nil {
		return ""
	}
	return n.key.Value
}

// Is reports whether both are the same node of the same document.
func (n *Node) Is(other *Node) bool { return n != nil && other != nil && n.yaml == other.yaml }

// target is the node itself, or what it is an alias of.
func (n *Node) target() *yaml.Node {
	if n == nil {
		return &yaml.Node{}
	}
	if n.yaml.Alias != nil {
		return n.yaml.Alias
	}
	return n.yaml
}

// IsMap reports whether the node is a mapping.
func (n *Node) IsMap() bool { return n.target().Kind == yaml.MappingNode }

// IsList reports whether the node is a list.
func (n *Node) IsList() bool { return n.target().Kind == yaml.SequenceNode }

// IsAlias reports whether the node is written as an alias. The other methods look through it.
func (n *Node) IsAlias() bool { return n != nil && n.yaml.Alias != nil }

// IsNull reports whether the node is absent, left empty or null.
func (n *Node) IsNull() bool { return n == nil || n.target().ShortTag() == yaml.NodeTagNull }

// Get follows keys through nested mappings. Of repeated keys it takes the first.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if !n.IsMap() {
			return nil
		}
		n = n.lookup(n.target(), key, map[*yaml.Node]bool{})
	}
	return n
}

func (n *Node) lookup(mapping *yaml.Node, key string, visited map[*yaml.Node]bool) *Node {
	var merges []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		switch name, value := mapping.Content[i], mapping.Content[i+1]; name.Value {
		case key:
			return &Node{doc: n.doc, yaml: value, parent: n, key: name, merged: mapping != n.target()}
		case "<<":
			merges = append(append(merges, value), value.Content...)
		}
	}
	for _, merge := range merges {
		if merge.Alias != nil && merge.Alias.Kind == yaml.MappingNode && !visited[merge.Alias] {
			visited[merge.Alias] = true
			if found := n.lookup(merge.Alias, key, visited); found != nil {
				return found
			}
		}
	}
	return nil
}

// Entries returns a mapping's values in order. A template's branches may repeat a key.
func (n *Node) Entries() []*Node {
	var entries []*Node
	for content := n.target().Content; n.IsMap() && len(content) >= 2; content = content[2:] {
		entries = append(entries, &Node{doc: n.doc, yaml: content[1], parent: n, key: content[0]})
	}
	return entries
}

// Items returns a list's items.
func (n *Node) Items() []*Node {
	if !n.IsList() {
		return nil
	}
	items := make([]*Node, len(n.target().Content))
	for i, item := range n.target().Content {
		items[i] = &Node{doc: n.doc, yaml: item, parent: n}
	}
	return items
}

func (n *Node) children() []*Node { return append(n.Items(), n.Entries()...) }

// All yields the node and everything in it, parents first. It does not enter aliases.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { _ = n == nil || n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	if n.yaml.Alias == nil {
		for _, child := range n.children() {
			if !child.walk(yield) {
				return false
			}
		}
	}
	return true
}

// Value returns a scalar's text, with any template actions as they are written.
func (n *Node) Value() string {
	if n.target().Kind != yaml.ScalarNode || n.IsNull() {
		return ""
	}
	if n.doc.templated && n.yaml.Alias == nil && n.doc.actions().overlaps(n.Start(), n.End()) {
		written := n.Source()
		if n.yaml.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			return written[1 : len(written)-1]
		}
		return written
	}
	return n.target().Value
}

// Strings returns the values of a list of scalars.
func (n *Node) Strings() []string {
	var values []string
	for _, item := range n.Items() {
		values = append(values, item.Value())
	}
	return values
}

// StringMap returns a mapping of scalars, such as labels.
func (n *Node) StringMap() map[string]string {
	values := map[string]string{}
	for _, entry := range n.Entries() {
		values[entry.Key()] = entry.Value()
	}
	return values
}

// Source returns the node as it is written.
func (n *Node) Source() string { return n.doc.content[n.Start():n.End()] }

// Line returns the line, from 1, on which the node or its key stands. It is 0 for nil.
func (n *Node) Line() int {
	if n == nil {
		return 0
	}
	return text.Line(n.doc.content, n.entryStart())
}

// Block returns the innermost template block that holds the node's key or dash, if any.
func (n *Node) Block() *Block {
	if n == nil || !n.doc.templated {
		return nil
	}
	return n.doc.actions().blockAt(n.entryStart())
}

// Action returns the template actions that give a value to a key that has none in the structure,
// as in `volumes:` above `{{- toYaml .Values.volumes | nindent 8 }}`.
func (n *Node) Action() string {
	if n == nil || !n.doc.templated || n.yaml.Kind != yaml.ScalarNode {
		return ""
	}
	if !n.IsNull() {
		if strings.HasPrefix(n.Source(), "{{") {
			return n.Source()
		}
		return ""
	}
	end := n.End()
	rest := n.doc.view[end-n.doc.Start:]
	return strings.TrimSpace(n.doc.content[end : end+len(rest)-len(strings.TrimLeft(rest, " \t\r\n"))])
}

// Decode fills a value of a Kubernetes type, by its JSON tags. An absent node leaves it as it is.
func (n *Node) Decode(into any) error {
	if n.IsNull() {
		return nil
	}
	var plain any
	if err := n.target().Decode(&plain); err != nil {
		return err
	}
	encoded, err := json.Marshal(plain)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}
