package fixers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/plan"
)

const ignoreWord = "fixperms:ignore"

// ignoreComment matches the code before a comment, and the reason in it. It knows the comments of
// Go, Groovy, YAML, shell and Helm.
var ignoreComment = regexp.MustCompile(`^(.*?)(?://|#|(?:\{\{-?\s*)?/\*)\s*` + ignoreWord + `:?\s+(.*?)\s*(?:\*/.*)?$`)

// suppress reports whether the repository has chosen to live with a finding, and notes it if so.
// A failure that someone has reported is never suppressed.
func (p *planner) suppress(f plan.Finding) bool {
	if f.Audit == "" {
		return false
	}
	found, suppressed := ignoredAt(p.original.Repo, f)
	settings := p.original.Policy.Suppress
	if i := slices.IndexFunc(settings, func(s plan.Suppression) bool { return s.Cause == f.Cause }); i >= 0 {
		found, suppressed = settings[i], true
	}
	if suppressed && !slices.Contains(p.suppressed, found) {
		p.suppressed = append(p.suppressed, found)
	}
	return suppressed
}

// ignoredAt looks for a comment with a reason on one of a finding's lines, or alone on the line above.
func ignoredAt(repo *install.Repo, f plan.Finding) (plan.Suppression, bool) {
	for _, place := range f.Locations() {
		content := repo.Text(place.Path)
		if !strings.Contains(content, ignoreWord) {
			continue
		}
		lines := strings.Split(content, "\n")
		last := place.Line
		if len(f.Places) == 0 {
			last++ // an edit falls between two lines, and a comment can tip it to either
		}
		for line := min(last, len(lines)); line >= max(place.Line-1, 1); line-- {
			comment := ignoreComment.FindStringSubmatch(lines[line-1])
			if comment != nil && comment[2] != "" && (line >= place.Line || strings.TrimSpace(comment[1]) == "") {
				return plan.Suppression{Cause: f.Cause, Reason: comment[2], Path: place.Path, Line: line}, true
			}
		}
	}
	return plan.Suppression{}, false
}
