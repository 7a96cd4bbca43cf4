package yamldoc

import "slices"

// A Value is something to write: a String, a Raw, a List or a Map.
type Value interface{ isValue() }

// A String is text. It is quoted as its neighbours are, and always where YAML needs it.
type String string

// A Raw is written as it is: a boolean, a number or a template action.
type Raw string

// A List is a YAML sequence.
type List []Value

// A Map is a YAML mapping. Its fields take the order of a neighbour's, or else stay in theirs.
type Map []Field

// A Field is one entry of a Map.
type Field struct {
	Key   string
	Value Value
}

func (String) isValue() {}
func (Raw) isValue()    {}
func (List) isValue()   {}
func (Map) isValue()    {}

// StringList makes a List of Strings.
func StringList(values ...string) List {
	list := make(List, len(values))
	for i, value := range values {
		list[i] = String(value)
	}
	return list
}

// Nest wraps a value in one Map for each key.
func Nest(keys []string, value Value) Value {
	for _, v := range slices.Backward(keys) {
		value = Map{{Key: v, Value: value}}
	}
	return value
}
