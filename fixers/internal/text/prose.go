package text

import (
	"strconv"
	"strings"
)

// Code marks a name for the prose of a plan, whatever characters it holds.
func Code(name string) string {
	name = strings.Join(strings.Fields(strings.ReplaceAll(name, "`", "'")), " ")
	if name == "" {
		name = `""`
	}
	return "`" + name + "`"
}

// Place marks a file and line for the prose of a plan.
func Place(path string, line int) string {
	return Code(path + ":" + strconv.Itoa(line))
}

// Codes marks each name, and joins them as "`a`, `b` and `c`". A long list ends in a count.
func Codes(names ...string) string {
	const most = 8
	var marked []string
	for _, name := range names[:min(len(names), most)] {
		marked = append(marked, Code(name))
	}
	if len(names) > most {
		marked = append(marked, strconv.Itoa(len(names)-most)+" more")
	}
	return Join(marked...)
}

// Join lists phrases as "a, b and c".
func Join(phrases ...string) string {
	if len(phrases) < 2 {
		return strings.Join(phrases, "")
	}
	return strings.Join(phrases[:len(phrases)-1], ", ") + " and " + phrases[len(phrases)-1]
}

// Sentence gives a phrase its capital letter.
func Sentence(phrase string) string {
	if phrase == "" || phrase[0] < 'a' || phrase[0] > 'z' {
		return phrase
	}
	return strings.ToUpper(phrase[:1]) + phrase[1:]
}
