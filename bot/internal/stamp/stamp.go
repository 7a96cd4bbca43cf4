// Package stamp keeps the App's own data in a text on GitHub, where no reader sees it. That makes
// GitHub the record of what has been done. Trust a stamp only in a text that the App wrote.
package stamp

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

const opener, closer = "<!-- fixperms:", " -->"

// A Kind is a kind of stamp, which holds a T.
type Kind[T any] string

// Make returns the stamp, to be put at the end of a text. In base64, nothing in it can end the
// comment, mention anyone or close an issue.
func (k Kind[T]) Make(value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // T is plain data
	}
	return "\n" + opener + string(k) + " " + base64.StdEncoding.EncodeToString(data) + closer + "\n"
}

// Read returns what the last such stamp in a text holds.
func (k Kind[T]) Read(text string) (value T, found bool) {
	_, encoded, _ := k.cut(text)
	data, err := base64.StdEncoding.DecodeString(encoded)
	found = err == nil && json.Unmarshal(data, &value) == nil
	return value, found
}

// Replace returns a text with a new stamp for its last.
func (k Kind[T]) Replace(text string, value T) string {
	before, _, after := k.cut(text)
	return strings.TrimRight(before+after, "\r\n") + "\n" + k.Make(value)
}

func (k Kind[T]) cut(text string) (before, encoded, after string) {
	prefix := opener + string(k) + " "
	start := strings.LastIndex(text, prefix)
	if start < 0 {
		return text, "", ""
	}
	encoded, after, _ = strings.Cut(text[start+len(prefix):], closer)
	return text[:start], encoded, after
}
