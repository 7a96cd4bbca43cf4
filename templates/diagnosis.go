package templates

import (
	"strings"

	"github.com/fixperms/fixperms/fixers/plan"
)

// A Diagnosis explains a plan outside a pull request: what would change, or why nothing should.
type Diagnosis struct {
	Plan *plan.Plan
	// Origins has one entry for each report that was given to the engine, or none.
	Origins []Origin
	// Audit is set where the plan comes from an audit, so that no findings is good news.
	Audit bool
	// Review is set where it holds only the findings that a change brings.
	Review bool
	// CommandLine spells hints as flags. Otherwise they follow Command.
	CommandLine bool
	// Command is the comment that asks again, such as "/fix-perms audit". The default is "/fix-perms".
	Command string
	// Written is set where the changes have been made.
	Written bool
	// Patch adds the diff.
	Patch bool
	// Limit is the most bytes that the Markdown may take. The default is 60,000.
	Limit int
}

type diagnosisView struct {
	view
	voice
	Audit, Review bool
	Patch         *patchView
	Style         Terminal
}

func (d Diagnosis) view(level detail) diagnosisView {
	how := voice{CommandLine: d.CommandLine, Proposed: !d.Written, Command: d.Command}
	return diagnosisView{view: newView(d.Plan, d.Origins, how, level), voice: how, Audit: d.Audit, Review: d.Review}
}

// Markdown returns the diagnosis for a comment, with long lists shortened as far as the limit demands.
func (d Diagnosis) Markdown() string {
	var diff *patchView
	if d.Patch {
		diff = newPatchView(d.Plan.Changes)
	}
	return fit(d.Limit, func(level detail) string {
		v := d.view(level)
		v.Patch = diff.at(level)
		return render("diagnosis.md.tmpl", v)
	})
}

// A Terminal says how text is shown. The zero value suits a pipe or a file.
type Terminal struct {
	Color bool
	// Width is the column at which the explanation is wrapped, or 0 for none.
	Width int
}

// Text returns a short explanation and a closing line, with any diff between them.
func (d Diagnosis) Text(t Terminal) string {
	v := d.view(everything)
	v.Style = t
	explanation, closing := render("explanation.txt", v), render("closing.txt", v)
	if t.Width > 0 {
		explanation, closing = wrap(explanation, t.Width), wrap(closing, t.Width)
	}
	parts := []string{explanation, "", closing}
	if d.Patch {
		parts[1] = t.Diff(d.Plan)
	}
	return strings.Join(where(parts, func(part string) bool { return strings.TrimSpace(part) != "" }), "\n")
}

// Diff returns the plan's diff for reading: a file's control characters do not reach the terminal.
func (t Terminal) Diff(p *plan.Plan) string {
	var out strings.Builder
	for _, change := range p.Changes {
		inHeader := true
		for row := range strings.Lines(visible(change.Diff())) {
			row = strings.TrimRight(row, "\r\n")
			switch {
			case strings.HasPrefix(row, "@@"):
				row, inHeader = paint(t, "cyan", row), false
			case inHeader:
				row = paint(t, "bold", row)
			case strings.HasPrefix(row, "+"):
				row = paint(t, "green", row)
			case strings.HasPrefix(row, "-"):
				row = paint(t, "red", row)
			}
			out.WriteString(row + "\n")
		}
	}
	return out.String()
}

var styles = map[string]string{"bold": "1", "faint": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}

func paint(t Terminal, style, text string) string {
	if !t.Color {
		return text
	}
	return "\x1b[" + styles[style] + "m" + text + "\x1b[0m"
}
