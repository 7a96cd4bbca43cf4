package templates

import (
	"slices"
	"strings"
)

// A Reply is a comment of the App's.
type Reply struct {
	// To is the request that is answered, if there was one.
	To      Origin
	Notices []Notice
	// Diagnosis follows the notices.
	Diagnosis *Diagnosis
	// EarlierPulls holds the numbers of pull requests that earlier replies on the issue named.
	EarlierPulls []int
}

// A Notice is one fixed text, with the values that it needs.
type Notice struct {
	// Name is that of a template in reply.md.tmpl, less the prefix "notice: ".
	Name    string
	Pull    int
	Text    string
	List    []string
	Origins []Origin
	// Diagnosis follows the text, in a reply that has several.
	Diagnosis *Diagnosis
}

// Markdown returns the comment.
func (r Reply) Markdown() string {
	const rows, room = 10, 56_000
	parts := []string{render("reply opening", r.To)}
	diagnoses := map[int]Diagnosis{} // by their place among the parts
	keepPlace := func(d *Diagnosis) {
		if d != nil {
			diagnoses[len(parts)], parts = *d, append(parts, "")
		}
	}
	for _, notice := range r.Notices {
		parts = append(parts, render("notice: "+notice.Name, struct {
			Notice
			Items  list[string]
			Places list[Origin]
		}{notice, first(rows, notice.List), first(rows, notice.Origins)}))
		keepPlace(notice.Diagnosis)
	}
	keepPlace(r.Diagnosis)
	left := room - len(strings.Join(parts, ""))
	for i, diagnosis := range diagnoses {
		diagnosis.Limit = max(left/len(diagnoses), 1000)
		parts[i] = diagnosis.Markdown()
	}
	parts = append(parts, render("reply closing", where(r.EarlierPulls, func(pull int) bool {
		return !slices.ContainsFunc(r.Notices, func(n Notice) bool { return n.Pull == pull })
	})))
	return strings.Join(where(parts, func(part string) bool { return part != "\n" }), "\n")
}

// Mask hides the credentials in a text that is to be logged or stored.
func Mask(text string) string {
	return mask(text)
}
