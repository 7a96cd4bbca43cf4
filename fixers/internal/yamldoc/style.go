package yamldoc

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A style writes values in the manner of one document. Each method takes a model, which may be
// nil: an existing node that plays the same part as the new value. Lines are separated by "\n",
// and all but the first carry their indentation.
type style struct {
	mapIndent, listIndent int
	json                  bool
}

// styleNear learns indentation from the nodes around n, the nearest first.
func styleNear(n *Node) style {
	s := style{mapIndent: -1, listIndent: -1}
	for scope := n; scope != nil && (s.mapIndent < 0 || s.listIndent < 0); scope = scope.parent {
		for node := range scope.All() {
			if node.key == nil || node.flow() || node.yaml.Alias != nil || len(node.yaml.Content) == 0 {
				continue
			}
			indent := node.children()[0].column() - node.column()
			if node.IsList() && s.listIndent < 0 {
				s.listIndent = indent
			} else if node.IsMap() && s.mapIndent < 0 {
				s.mapIndent = indent
			}
			if s.mapIndent >= 0 && s.listIndent >= 0 {
				break
			}
		}
	}
	if s.mapIndent <= 0 {
		s.mapIndent = 2
	}
	s.listIndent = max(s.listIndent, 0)
	root := n.doc.Root()
	s.json = root.flow() && len(root.yaml.Content) > 0 && (root.IsList() || root.yaml.Content[0].Style == yaml.DoubleQuotedStyle)
	return s
}

func margin(column int) string { return "\n" + strings.Repeat(" ", column) }

// inline reports whether the value stands on the line of its key or dash.
func inline(value Value, model *Node) bool {
	filled := model.flow() && len(model.yaml.Content) > 0
	switch value := value.(type) {
	case List:
		return len(value) == 0 || filled
	case Map:
		return len(value) == 0 || filled
	}
	return true
}

// field writes `key: value` for a key at the column.
func (s style) field(key string, value Value, model *Node, column int) string {
	return s.scalar(key, nil) + ":" + s.afterKey(value, model, column)
}

func (s style) afterKey(value Value, model *Node, column int) string {
	if inline(value, model) {
		return " " + s.flow(value, model, "")
	}
	indent := s.mapIndent
	if _, ok := value.(List); ok {
		indent = s.listIndent
	}
	return margin(column+indent) + s.block(value, model, column+indent)
}

// item writes `- value` for a dash at the column.
func (s style) item(value Value, model *Node, column int) string {
	if inline(value, model) {
		return "- " + s.flow(value, model, "")
	}
	return "- " + s.block(value, model, column+len("- "))
}

func (s style) block(value Value, model *Node, column int) string {
	var lines []string
	switch value := value.(type) {
	case List:
		for _, item := range value {
			lines = append(lines, s.item(item, itemModel(model), column))
		}
	case Map:
		for _, f := range orderLike(value, model) {
			lines = append(lines, s.field(f.Key, f.Value, fieldModel(model, f), column))
		}
	}
	return strings.Join(lines, margin(column))
}

// flow writes a value in brackets. Where the model spans lines it does too, below the given indent.
func (s style) flow(value Value, model *Node, indent string) string {
	inner, spread := model.spread()
	inner = indent + inner
	var parts []string
	opening, closing := "[", "]"
	switch value := value.(type) {
	case String:
		return s.scalar(string(value), model)
	case Raw:
		return string(value)
	case List:
		for _, item := range value {
			parts = append(parts, s.flow(item, itemModel(model), inner))
		}
	case Map:
		opening, closing = "{", "}"
		for _, f := range orderLike(value, model) {
			parts = append(parts, s.scalar(f.Key, nil)+": "+s.flow(f.Value, fieldModel(model, f), inner))
		}
	}
	switch {
	case len(parts) == 0:
		return opening + closing
	case spread && s.json:
		return opening + "\n" + inner + strings.Join(parts, ",\n"+inner) + "\n" + indent + closing
	case model.flow() && strings.HasPrefix(model.Source(), opening+" "):
		return opening + " " + strings.Join(parts, model.separator()) + " " + closing
	}
	return opening + strings.Join(parts, model.separator()) + closing
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z/][\w./-]*(:[\w./-]+)*$`)
	otherType = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

func (s style) scalar(value string, model *Node) string {
	quoting := model.target().Style
	if plain := model.target().Value; quoting != 0 && !plainText.MatchString(plain) && plainText.MatchString(value) && !model.Parent().flow() {
		quoting = 0 // the model is quoted because it must be
	}
	switch {
	case s.json || quoting == yaml.DoubleQuotedStyle || strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }):
		return strconv.Quote(value)
	case quoting == yaml.SingleQuotedStyle && (value != "" || model.target().Value != "*") || quoting == 0 && strings.HasPrefix(value, "*"):
		return "'" + strings.ReplaceAll(value, "'", "''") + "'"
	case plainText.MatchString(value) && (len(value) > len("false") || !otherType.MatchString(value)):
		return value
	}
	return strconv.Quote(value)
}

// itemModel picks the item that best shows a list's style: the last that had a choice of quotes.
func itemModel(list *Node) *Node {
	items := list.Items()
	for _, item := range slices.Backward(items) {
		if item.yaml.Kind != yaml.ScalarNode || plainText.MatchString(item.yaml.Value) {
			return item
		}
	}
	if len(items) == 0 {
		return nil
	}
	return items[len(items)-1]
}

// fieldModel picks the model's entry of the same key, or else a list as the model of a list.
func fieldModel(mapping *Node, f Field) *Node {
	if same := mapping.Get(f.Key); same != nil {
		return same
	}
	if _, ok := f.Value.(List); ok {
		for _, entry := range slices.Backward(mapping.Entries()) {
			if entry.IsList() {
				return entry
			}
		}
	}
	return nil
}

// orderLike gives the fields that the model has too the model's order.
func orderLike(fields Map, model *Node) Map {
	ordered := slices.Clone(fields)
	var shared Map
	for _, entry := range model.Entries() {
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == entry.Key() })
		if i >= 0 && model.Get(entry.Key()).Is(entry) {
			shared = append(shared, fields[i])
		}
	}
	next := 0
	for i, f := range fields {
		if slices.ContainsFunc(shared, func(s Field) bool { return s.Key == f.Key }) {
			ordered[i] = shared[next]
			next++
		}
	}
	return ordered
}
