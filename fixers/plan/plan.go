// Package plan is the vocabulary in which fixperms says what it found and what it would change.
//
// Fields documented as prose hold plain sentences in which names stand between backticks. They
// carry no other markup. They quote repositories and reports, so escape them before display.
package plan

import "slices"

// A Plan is the whole answer to a report or an audit. It is data: making one changes no file.
type Plan struct {
	// Findings has one entry for each distinct cause. It is empty where no known error was found.
	Findings []Finding `json:"findings"`
	// Changes has one entry for each file that changes, ordered by path.
	Changes []Change `json:"changes"`
	// Skipped names the files that could not be read and may matter.
	Skipped []Skipped `json:"skipped,omitempty"`
	// Suppressed lists the findings of audits that the repository has chosen to live with.
	Suppressed []Suppression `json:"suppressed,omitempty"`
	// Charts names the Helm charts that change.
	Charts []string `json:"charts,omitempty"`
	// SignOff is set where there are changes, and the repository asks that commits be signed off.
	SignOff bool `json:"signOff,omitempty"`
}

// Whole reports whether every failure is cured, and checked, in every live copy.
func (p *Plan) Whole() bool {
	return len(p.Findings) > 0 && !slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.Outcome != Fixed })
}

// Sensitive reports whether the plan makes a grant that only a maintainer may ask for.
func (p *Plan) Sensitive() bool {
	return slices.ContainsFunc(p.Findings, func(f Finding) bool {
		return slices.ContainsFunc(f.Grants, func(g Grant) bool { return g.Danger != "" })
	})
}

// ChangesProgram reports whether the plan edits program code, which is neither compiled nor tested.
func (p *Plan) ChangesProgram() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Program })
}

// Skipped is a file that was left out of the analysis.
type Skipped struct {
	Path string `json:"path"`
	Why  string `json:"why"` // prose
}
