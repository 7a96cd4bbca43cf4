package operand

import (
	"cmp"
	"maps"
	"slices"
)

// A cell is a variable, an element, or what a pointer points to.
type cell struct {
	value *Value // nil in a branch that did not make the cell
	// shared is set once a pointer or a closure can reach it, and gone once nothing can.
	shared, gone bool
}

// A place is a cell, or a field at some depth in it.
type place struct {
	cell *cell
	path []string
}

func (p place) read() *Value { return cmp.Or(p.cell.value, unknown).Get(p.path...) }

func (p place) at(name string) place { return place{p.cell, append(slices.Clip(p.path), name)} }

// memory keeps a journal of its writes, so that each branch can start from the same state.
type memory struct {
	journal []change
	// steps counts the work done.
	steps int
}

type change struct {
	cell   *cell
	before *Value
}

// An outcome is the cells that one way through some code has changed.
type outcome map[*cell]*Value

func (m *memory) set(c *cell, v *Value) {
	m.journal = append(m.journal, change{c, c.value})
	c.value = v
}

func (m *memory) newCell(v *Value) *cell {
	c := &cell{}
	m.set(c, v)
	return c
}

func (m *memory) pointerTo(v *Value) *Value {
	return &Value{Form: pointer, target: place{cell: m.newCell(v)}}
}

func (m *memory) write(p place, v *Value, at *Site) {
	m.set(p.cell, cmp.Or(p.cell.value, unknown).with(p.path, v, at))
}

// A junction is where several ways through the code meet again, such as the end of a loop.
type junction struct {
	mark     int // in the journal
	outcomes []outcome
}

// arrive notes that the present way leads to the junction.
func (m *memory) arrive(j *junction) {
	changed := outcome{}
	for _, c := range m.journal[j.mark:] {
		if !c.cell.gone {
			changed[c.cell] = c.cell.value
		}
	}
	m.steps += (len(m.journal) - j.mark) / 4
	j.outcomes = append(j.outcomes, changed)
}

func (m *memory) undo(mark int) {
	for _, c := range slices.Backward(m.journal[mark:]) {
		c.cell.value = c.before
	}
	m.journal = m.journal[:mark]
}

// meet joins the ways that have arrived, and reports whether there is any.
func (m *memory) meet(j *junction) bool {
	m.undo(j.mark)
	changed := outcome{}
	for _, way := range j.outcomes {
		maps.Copy(changed, way)
	}
	for c := range changed {
		var joined *Value
		var work joiner
		for _, way := range j.outcomes {
			joined = work.join(joined, cmp.Or(way[c], c.value))
		}
		m.set(c, joined)
		m.steps += work.merges
	}
	m.steps += len(changed) * len(j.outcomes) / 4
	return len(j.outcomes) > 0
}

// either runs each branch from the present state, and joins those that reach their end.
func (m *memory) either(branches ...func() bool) bool {
	if len(branches) == 1 {
		return branches[0]()
	}
	j := &junction{mark: len(m.journal)}
	for _, branch := range branches {
		if branch() {
			m.arrive(j)
		}
		m.undo(j.mark)
	}
	return m.meet(j)
}

// until runs code that may jump to its own end, and reports whether any way gets there.
func (m *memory) until(run func(end *junction) bool) bool {
	j := &junction{mark: len(m.journal)}
	if run(j) {
		if len(j.outcomes) == 0 {
			return true
		}
		m.arrive(j)
	}
	return m.meet(j)
}

func skip() bool { return true }

// deref looks through pointers.
func deref(v *Value) *Value {
	if !v.May(pointer) {
		return v
	}
	return v.each(func(option *Value) *Value {
		if option.Form == pointer {
			return option.target.read()
		}
		return option
	})
}

// deepest ends the walk of a structure that holds itself.
const deepest = 24

// freeze returns the value as it is now, with no pointer or cell left in it.
func (m *memory) freeze(v *Value) *Value { return m.duplicate(v, 0, true) }

// duplicate copies all that the value reaches.
func (m *memory) duplicate(v *Value, depth int, frozen bool) *Value {
	if m.steps++; depth > deepest || v == nil || m.steps > 2*mostSteps {
		return unknown
	}
	copied := *v
	switch v.Form {
	case Choice:
		return v.each(func(option *Value) *Value { return m.duplicate(option, depth, frozen) })
	case pointer:
		target := m.duplicate(v.target.read(), depth+1, frozen)
		if frozen {
			return target
		}
		return m.pointerTo(target)
	case Struct:
		copied.Fields = make(map[string]Field, len(v.Fields))
		for name, field := range v.Fields {
			copied.Fields[name] = Field{m.duplicate(field.Value, depth+1, frozen), field.Writes}
		}
	case List:
		copied.Items = slices.Clone(v.Items)
		for i, item := range v.Items {
			if element := m.duplicate(item.cell.value, depth+1, frozen); frozen {
				copied.Items[i].Value = element
			} else {
				copied.Items[i].cell = m.newCell(element)
			}
		}
	default:
		return v
	}
	return &copied
}
