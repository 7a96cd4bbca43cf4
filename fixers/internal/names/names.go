// Package names tells whether a name, parts of which an installer or a custom resource fills, can be another.
package names

import (
	"slices"
	"strings"
	"unicode"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// Charts are rendered with these, so a rendered name shows which part the installer chooses.
const (
	Release   = "anyrelease"
	Namespace = "anynamespace"
)

var chosenParts = strings.NewReplacer(Release, "{{}}", Namespace, "{{}}")

// A Pattern is the fixed parts of a name. Between each two is a hole.
type Pattern []string

// Parse finds the holes in a name: template actions, variables, and a Helm release's name and namespace.
func Parse(name string) Pattern { return yamldoc.Literals(chosenParts.Replace(name)) }

// Literal reports whether the name has no hole.
func (p Pattern) Literal() bool { return len(p) == 1 }

// Fixed counts the characters outside the holes.
func (p Pattern) Fixed() int { return len(strings.Join(p, "")) }

// Matches reports whether the holes can be filled so as to give the name.
func (p Pattern) Matches(name string) bool {
	if p.Literal() {
		return p[0] == name
	}
	rest, ok := strings.CutPrefix(name, p[0])
	for _, part := range p[1 : len(p)-1] {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		ok = ok && found
	}
	return ok && strings.HasSuffix(rest, p[len(p)-1])
}

// Same reports whether two names differ only in how their holes are written.
func Same(a, b string) bool { return a == b || slices.Equal(Parse(a), Parse(b)) }

// Fit reports whether an object can have had the reported name, and how many of its characters the
// repository then accounts for. chart is the name of the object's chart, if any.
func Fit(name, chart, reported string) (fixed int, ok bool) {
	if name == reported || chart != "" && InOwnRelease(name, chart) == reported {
		return len(reported), true
	}
	if pattern := Parse(name); pattern.Matches(reported) {
		return pattern.Fixed(), true
	}
	// Helm's usual full name is the release's alone where that holds the chart's name.
	suffix, usual := strings.CutPrefix(name, Release+"-"+chart)
	release, ok := strings.CutSuffix(reported, suffix)
	return len(suffix), chart != "" && usual && ok && strings.Contains(release, chart)
}

// InOwnRelease returns a name, or prose that holds names, as in a release named after its chart.
func InOwnRelease(name, chart string) string {
	if !strings.Contains(name, Release) {
		return name
	}
	return strings.NewReplacer(Release+"-"+chart, chart, Release, chart).Replace(name)
}

// IsCut reports whether a rendered name seems to hold only the beginning of its chart's.
func IsCut(name, chart string) bool {
	rest, released := strings.CutPrefix(name, Release+"-")
	word, _, _ := strings.Cut(rest, "-")
	return released && strings.HasPrefix(chart, word) && !strings.HasPrefix(rest, chart)
}

// scaffoldWords are in the names of every operator's accounts and workloads.
var scaffoldWords = strings.Fields("controller manager operator sa service account serviceaccount default system rbac")

// Stem returns, in order, the words of a name that no scaffold gives. A name with none says
// nothing of whose object it is.
func Stem(name string) []string {
	words := strings.FieldsFunc(strings.Join(Parse(name), "-"), func(r rune) bool { return r == '-' || r == '.' || r == '_' })
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(scaffoldWords, word) })
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// IsChosen reports whether a namespace is left to the installer: it is empty, has a hole, or is a
// word that a scaffold or a script replaces.
func IsChosen(namespace string) bool {
	return namespace == "" || namespace == "system" || namespace == "placeholder" || !Parse(namespace).Literal() ||
		strings.ContainsFunc(namespace, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// Index returns where the text first holds the name as a whole, and not as part of a longer one, or -1.
func Index(text, name string) int {
	inName := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at] == '-' || text[at] == '_' || unicode.IsLetter(rune(text[at])) || unicode.IsDigit(rune(text[at])))
	}
	for from := 0; name != ""; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		if from += at; !inName(from-1) && !inName(from+len(name)) {
			return from
		}
		from++
	}
	return -1
}
