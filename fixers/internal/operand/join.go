package operand

import (
	"cmp"
	"slices"
)

// What lies past these bounds is unknown.
const (
	mostOptions = 12
	// mostMerges bounds the fields that one join compares.
	mostMerges = 5000
)

// A joiner counts the work of one join.
type joiner struct{ merges int }

// join returns what holds after either of two branches. Nil stands for no value at all.
func join(a, b *Value) *Value { return new(joiner).join(a, b) }

func (j *joiner) join(a, b *Value) *Value {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	if j.merges++; j.merges > mostMerges {
		return unknown
	}
	options := slices.Clone(a.Options())
next:
	for _, option := range b.Options() {
		for i, known := range options {
			if merged := j.merge(known, option); merged != nil {
				options[i] = merged
				continue next
			}
		}
		if len(options) < mostOptions {
			options = append(options, option)
		} else if !slices.Contains(options, unknown) {
			options = append(options, unknown)
		}
	}
	if len(options) == 1 {
		return options[0]
	}
	return &Value{Form: Choice, options: options}
}

// merge joins two states of one thing, and returns nil for two things.
func (j *joiner) merge(a, b *Value) *Value {
	switch {
	case a == b:
		return a
	case a.Form == List && b.Form == Unset, a.Form == Unset && b.Form == List:
		return mergeLists(a, b)
	case a.Form == Struct && a.Origin == nil && b == cmp.Or(a.Rest, unset), b.Form == Struct && b.Origin == nil && a == cmp.Or(b.Rest, unset):
		return j.mergeStructs(a, b)
	case a.Form != b.Form:
	case a.Form == Constant && a.Constant.Kind() == b.Constant.Kind() && a.text() == b.text():
		return a
	case a.Form == pointer && a.target.cell == b.target.cell && slices.Equal(a.target.path, b.target.path):
		return a
	case a.Form == Struct && a.Origin == b.Origin && (a.Origin != nil || a.Rest == b.Rest):
		return j.mergeStructs(a, b)
	case a.Form == List && (len(a.Items) == 0 || len(b.Items) == 0 || a.Items[0].cell == b.Items[0].cell || a.Items[0].Optional || b.Items[0].Optional):
		return mergeLists(a, b)
	}
	return nil
}

func (j *joiner) mergeStructs(a, b *Value) *Value {
	if a.Form != Struct {
		a, b = b, a
	}
	merged := *a
	merged.Fields, merged.Rest = map[string]Field{}, cmp.Or(a.Rest, b.Rest)
	for _, fields := range []map[string]Field{a.Fields, b.Fields} {
		for name := range fields {
			if _, done := merged.Fields[name]; done {
				continue
			}
			writes := slices.Clip(a.WritesOf(name))
			for _, write := range b.WritesOf(name) {
				if !slices.Contains(writes, write) {
					writes = append(writes, write)
				}
			}
			merged.Fields[name] = Field{j.join(a.field(name), b.field(name)), writes}
		}
	}
	return &merged
}

// longestList bounds a list.
const longestList = 100

func bounded(list *Value) *Value {
	if len(list.Items) > longestList {
		list.Items, list.Rest = list.Items[:longestList], unknown
	}
	return list
}

func mergeLists(a, b *Value) *Value {
	merged := &Value{Form: List, Origin: cmp.Or(a.Origin, b.Origin), Rest: join(a.Rest, b.Rest)}
	inB := map[*cell]Item{}
	for _, item := range b.Items {
		inB[item.cell] = item
	}
	for _, item := range a.Items {
		other, inBoth := inB[item.cell]
		item.Optional = item.Optional || other.Optional || !inBoth
		merged.Items = append(merged.Items, item)
		delete(inB, item.cell)
	}
	for _, item := range b.Items {
		if _, left := inB[item.cell]; left {
			item.Optional = true
			merged.Items = append(merged.Items, item)
		}
	}
	return bounded(merged)
}
