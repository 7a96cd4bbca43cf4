package markers

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// Add returns the edit that makes markers of one role, of which there is at least one, give the
// rule too. It extends a marker that is about that resource alone, or else writes a new one below
// the most closely related.
func Add(markers []Marker, rule rbacv1.PolicyRule) text.Edit {
	for _, m := range markers {
		if SameTarget(m.Effective(), rule) {
			return m.addVerbs(rule.Verbs)
		}
	}
	nearest := mostRelated(markers, rule)
	arguments := []string{"urls=" + list(rule.NonResourceURLs)}
	if len(rule.NonResourceURLs) == 0 {
		group := rule.APIGroups[0]
		if group == "" {
			group = coreSpelling(append([]Marker{nearest}, markers...))
		} else if strings.Contains(nearest.written(), `groups="`) && !strings.Contains(nearest.written(), `groups=""`) {
			group = strconv.Quote(group)
		}
		arguments = []string{"groups=" + group, "resources=" + list(rule.Resources)}
	}
	for _, optional := range []struct{ key, value string }{
		{"resourceNames", list(rule.ResourceNames)}, {"namespace", nearest.Namespace}, {"roleName", nearest.RoleName},
	} {
		if optional.value != "" {
			arguments = append(arguments, optional.key+"="+optional.value)
		}
	}
	line := text.Indent(nearest.file.Text, nearest.start) + markerStart.FindString(nearest.written()) +
		strings.Join(append(arguments, "verbs="+list(rule.Verbs)), ",")
	return text.InsertLines(nearest.Path(), nearest.file.Text, nearest.start, line)
}

// Beside keeps the markers of a Go file, or else of its package. Where neither has any, it keeps all.
func Beside(markers []Marker, file string) []Marker {
	for _, near := range []func(Marker) bool{
		func(m Marker) bool { return m.Path() == file },
		func(m Marker) bool { return file != "" && path.Dir(m.Path()) == path.Dir(file) },
	} {
		if kept := slices.DeleteFunc(slices.Clone(markers), func(m Marker) bool { return !near(m) }); len(kept) > 0 {
			return kept
		}
	}
	return markers
}

// SameTarget reports whether two rules differ at most in their verbs.
func SameTarget(a, b rbacv1.PolicyRule) bool {
	return target(tidy(a)) == target(tidy(b)) && (len(a.APIGroups) == 0) == (len(b.APIGroups) == 0) // no group is not the core group
}

func (m Marker) written() string { return m.file.Text[m.start:m.end] }

func (m Marker) addVerbs(verbs []string) text.Edit {
	verbs = slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool { return slices.Contains(m.Rule.Verbs, verb) })
	at, added := m.end, ",verbs="+list(verbs)
	for _, found := range argument.FindAllStringSubmatchIndex(m.written(), -1) {
		if m.written()[found[2]:found[3]] != "verbs" {
			continue
		}
		value := strings.TrimRight(m.written()[found[4]:found[5]], " \t;")
		at, added = m.start+found[4]+len(value), ";"+list(verbs)
		if strings.HasSuffix(value, "}") {
			at, added = at-1, ","+strings.Join(verbs, ",")
		}
	}
	return text.Edit{Path: m.Path(), Start: at, End: at, Text: added}
}

// mostRelated picks the marker beside which a reader would look for the rule: one about the same
// resource, in a file that works with it, of the same group, in the file with the most markers.
func mostRelated(markers []Marker, rule rbacv1.PolicyRule) Marker {
	parent, _, _ := strings.Cut(strings.Join(rule.Resources, ""), "/")
	count, uses := map[*gosrc.File]int{}, map[*gosrc.File]bool{}
	for _, m := range markers {
		if count[m.file]++; count[m.file] == 1 {
			uses[m.file] = strings.Contains(strings.ToLower(m.file.Text), "."+strings.TrimSuffix(parent, "s")+"{")
		}
	}
	closeness := func(m Marker) (score int) {
		for _, related := range []bool{
			slices.ContainsFunc(m.Rule.Resources, func(resource string) bool { return strings.HasPrefix(resource+"/", parent+"/") }),
			uses[m.file],
			len(rule.APIGroups) > 0 && slices.Contains(m.Effective().APIGroups, rule.APIGroups[0]),
		} {
			if score *= 2; related {
				score++
			}
		}
		return score
	}
	nearest := markers[0]
	for _, m := range markers {
		if order := cmp.Or(closeness(m)-closeness(nearest), count[m.file]-count[nearest.file]); order > 0 || order == 0 && m.file == nearest.file {
			nearest = m
		}
	}
	return nearest
}

// coreSpelling returns how the first marker of the core group spells it.
func coreSpelling(markers []Marker) string {
	for _, m := range markers {
		if slices.Contains(m.Rule.APIGroups, "core") {
			return "core"
		}
		if slices.Contains(m.Rule.APIGroups, "") {
			break
		}
	}
	return `""`
}

// list writes a marker's list, and quotes the values that its parser would take for something else.
func list(values []string) string {
	written := slices.Clone(values)
	for i, value := range values {
		if strings.ContainsAny(value, `,;{}:"`) || strings.IndexAny(value, "0123456789") == 0 {
			written[i] = strconv.Quote(value)
		}
	}
	return strings.Join(written, ";")
}
