package gocode

import (
	"bytes"
	"path"
	"strings"
)

// withoutCopying returns what is worth parsing of a file. The generated deep copies are much of an
// API package, and a trace looks through them, so only the signatures that others use are kept.
// Offsets do not change.
func withoutCopying(name, content string) string {
	if !strings.HasPrefix(path.Base(name), "zz_generated.deepcopy") {
		return content
	}
	var kept bytes.Buffer
	kept.Grow(len(content))
	inFunction := false
	for line := range strings.Lines(content) {
		signature, opens := strings.CutSuffix(strings.TrimRight(line, "\r\n"), " {")
		shown := line
		switch {
		case opens && strings.HasPrefix(line, "func ") && strings.Contains(line, ") DeepCopy"):
			if inFunction, shown = true, signature; strings.Contains(line, ") DeepCopyInto(") {
				shown = ""
			}
		case inFunction:
			inFunction, shown = !strings.HasPrefix(line, "}"), ""
		}
		kept.WriteString(shown)
		if len(shown) < len(line) {
			kept.WriteString(strings.Repeat(" ", len(line)-len(shown)-1) + "\n")
		}
	}
	return kept.String()
}
