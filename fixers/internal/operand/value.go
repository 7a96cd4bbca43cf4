package operand

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// A Form says what is known of a value.
type Form int

// The forms of a Value. Those that are not exported exist only while the code runs.
const (
	// Unset is the zero value of any type.
	Unset Form = iota
	// Constant is a number, a boolean, or a string that may have holes.
	Constant
	Struct
	List
	// Choice is one of several values, by a condition that is decided at run time.
	Choice
	// Unknown is a value that was not followed.
	Unknown
	// Input comes from a custom resource, which may leave it out.
	Input
	// Override comes from a custom resource, and is used only where that gives it.
	Override
	pointer
	function
	tuple
	position // of an item, as a loop counts it
)

// A Site is a piece of code in one call of its function.
type Site struct {
	Func *gocode.Func
	Node ast.Node
	// Caller is the call that led here, or nil.
	Caller *Site
}

// Place returns the file and line.
func (s *Site) Place() gocode.Place { return s.Func.Place(s.Node) }

// A Value is all that an expression may be. It never changes.
type Value struct {
	Form     Form
	Constant constant.Value
	// Type is the name of a struct's type in the Kubernetes API, such as "Container".
	Type string
	// Origin made the struct, list or constant. It is nil for a struct that only assignments fill.
	Origin *Site
	Fields map[string]Field
	Items  []Item
	// Rest stands for the fields or items that are not listed. It is nil where there are none.
	Rest *Value

	options []*Value // of a choice, or the parts of a tuple
	named   *types.Named
	target  place
	closure *closure
}

// A Field is a struct's field, and the writes that may be the last to set it.
type Field struct {
	Value  *Value
	Writes []Write
}

// A Write is a key-value pair, an assignment or a With call. Appending to the field is none.
// The zero Write stands for leaving the field out.
type Write struct {
	Site *Site
	// Value is what was written. Only its forms and constants can be read.
	Value *Value
}

// WritesOf returns what may be the last to set a struct's field.
func (v *Value) WritesOf(name string) []Write {
	if writes := v.Fields[name].Writes; len(writes) > 0 {
		return writes
	}
	return []Write{{}}
}

// An Item is an element of a list.
type Item struct {
	Value *Value
	// Optional is set where only some runs have the item.
	Optional bool
	// Added is the list's literal, or the call that appended the item.
	Added *Site

	cell *cell  // holds the value while the code runs
	key  string // in a map
}

var (
	unset    = &Value{Form: Unset}
	unknown  = &Value{Form: Unknown}
	input    = &Value{Form: Input}
	override = &Value{Form: Override}
)

// Options lists what the value may be. None of them is a Choice.
func (v *Value) Options() []*Value {
	if v.Form == Choice {
		return v.options
	}
	return []*Value{v}
}

// May reports whether the value can have any of the forms.
func (v *Value) May(forms ...Form) bool {
	return slices.ContainsFunc(v.Options(), func(option *Value) bool { return slices.Contains(forms, option.Form) })
}

func (v *Value) isOpen() bool { return v.Form == Unknown || v.Form == Input || v.Form == Override }

// each returns the choice of what the function makes of each option.
func (v *Value) each(change func(*Value) *Value) *Value {
	var all *Value
	for _, option := range v.Options() {
		all = join(all, change(option))
	}
	if all == nil {
		return unknown
	}
	return all
}

// Get returns a part of the value, by the names of Go's fields.
func (v *Value) Get(names ...string) *Value {
	for _, name := range names {
		v = v.each(func(option *Value) *Value { return option.field(name) })
	}
	return v
}

func (v *Value) field(name string) *Value {
	switch given, ok := v.Fields[name]; {
	case ok:
		return given.Value
	case v.Form == pointer:
		return v.target.read().Get(name)
	case v.Form == Struct && v.Rest != nil:
		return v.Rest.field(name)
	case v.Form == Struct, v.Form == Unset:
		return unset
	case v.Form == Input:
		return input
	case v.Form == Override:
		return override
	}
	return unknown
}

// with returns the value with a part replaced. A nil site keeps the record of who wrote it.
func (v *Value) with(path []string, part *Value, at *Site) *Value {
	if len(path) == 0 {
		return part
	}
	return v.each(func(option *Value) *Value {
		changed := Value{Form: Struct}
		if option.Form == Struct {
			changed = *option
		} else if option.isOpen() {
			changed.Rest = option
		}
		field := Field{option.field(path[0]).with(path[1:], part, at), option.Fields[path[0]].Writes}
		if len(path) == 1 && at != nil {
			field.Writes = []Write{{at, deref(part)}}
		}
		changed.Fields = map[string]Field{}
		maps.Copy(changed.Fields, option.Fields)
		changed.Fields[path[0]] = field
		return &changed
	})
}

// All lists the items of every list that the value may be.
func (v *Value) All() []Item {
	var items []Item
	for _, option := range v.Options() {
		items = append(items, option.Items...)
	}
	return items
}

// IsOpenEnded reports whether a list may have items that are not known.
func (v *Value) IsOpenEnded() bool { return restOf(v) != nil }

// Texts lists the strings that the value may be, with holes. An unset one is left out.
func (v *Value) Texts() []string {
	var texts []string
	for _, option := range v.Options() {
		if text := option.text(); text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// Text returns the string that the value may be of which most is known, or nothing.
func (v *Value) Text() string {
	best := ""
	for _, text := range v.Texts() {
		if best == "" || hasHole(best) && !hasHole(text) || best == gocode.Hole {
			best = text
		}
	}
	return best
}

func (v *Value) text() string {
	switch {
	case v.Form == Unset:
		return ""
	case v.Form != Constant:
		return gocode.Hole
	case v.Constant.Kind() == constant.String:
		return constant.StringVal(v.Constant)
	}
	return v.Constant.String()
}

func hasHole(text string) bool { return strings.Contains(text, gocode.Hole) }
