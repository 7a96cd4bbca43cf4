package templates

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/plan"
)

// defaultLimit leaves a caller some of GitHub's 65,536 characters for words of its own.
const defaultLimit = 60_000

// foldAbove is the number of rows beyond which a list is folded away.
const foldAbove = 8

// A detail says how much of a plan is shown.
type detail struct {
	findings, rows       int
	evidenceBytes, patch int
}

var (
	everything = detail{math.MaxInt, math.MaxInt, 2000, math.MaxInt}
	// shrinking is tried in order until the text fits.
	shrinking = []detail{everything, {100, 50, 1000, 30_000}, {50, 12, 500, 15_000}, {20, 8, 500, 0}, {5, 5, 300, 0}, {1, 3, 300, 0}, {0, 1, 0, 0}, {}}
)

// fit returns the fullest text that takes at most limit bytes.
func fit(limit int, write func(detail) string) string {
	limit = cmp.Or(limit, defaultLimit)
	var text string
	for _, level := range shrinking {
		if text = write(level); len(text) <= limit {
			return text
		}
	}
	// Cut between paragraphs, where no code span is open. The last level has no code block.
	return text[:strings.LastIndex(text[:limit], "\n\n")+1]
}

// A list is the rows that are shown, and the number that are not.
type list[T any] struct {
	Rows []T
	More int
}

func first[T any](n int, rows []T) list[T] {
	n = min(n, len(rows))
	return list[T]{rows[:n], len(rows) - n}
}

// Total counts the rows, shown or not.
func (l list[T]) Total() int { return len(l.Rows) + l.More }

// Long reports whether the list is better folded.
func (l list[T]) Long() bool { return len(l.Rows) > foldAbove }

// Brief shortens the list to n rows, for a place where it cannot be folded.
func (l list[T]) Brief(n int) list[T] {
	brief := first(n, l.Rows)
	brief.More += l.More
	return brief
}

// A view is a plan as the templates want it.
type view struct {
	Plan       *plan.Plan
	Findings   list[findingView]
	Dangers    list[plan.Grant]
	Skipped    list[plan.Skipped]
	Suppressed list[plan.Suppression]
	// Reported is set where a finding comes from an error, and not from an audit.
	Reported bool
	// These count the findings with each outcome, and the grants.
	Fixed, Partial, Declined, Grants int
}

// A voice is what depends on where the text is shown.
type voice struct {
	// CommandLine spells hints as flags.
	CommandLine bool
	// Proposed is set where the changes have not been made.
	Proposed bool
	// Command is the comment that asks again, to which a hint is added.
	Command string
}

func newView(p *plan.Plan, origins []Origin, how voice, level detail) view {
	v := view{Plan: p, Skipped: first(level.rows, p.Skipped), Suppressed: first(level.rows, p.Suppressed)}
	var dangers []plan.Grant
	for _, f := range p.Findings {
		switch f.Outcome {
		case plan.Fixed:
			v.Fixed++
		case plan.Partial:
			v.Partial++
		case plan.Declined:
			v.Declined++
		}
		v.Reported = v.Reported || f.Audit == ""
		v.Grants += len(f.Grants)
		dangers = append(dangers, where(f.Grants, func(g plan.Grant) bool { return g.Danger != "" })...)
	}
	v.Dangers = first(level.rows, mergeVerbs(dangers))

	shown := first(level.findings, slices.Concat(changing(p), where(p.Findings, declined)))
	v.Findings.More = shown.More
	for _, f := range shown.Rows {
		v.Findings.Rows = append(v.Findings.Rows, newFindingView(f, origins, how, level))
	}
	return v
}

func declined(f plan.Finding) bool { return f.Outcome == plan.Declined }

// changing lists the findings that the plan's changes come from.
func changing(p *plan.Plan) []plan.Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), declined)
}

func where[T any](rows []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return !keep(row) })
}

// mergeVerbs joins the grants that differ only in their verbs and reasons.
func mergeVerbs(grants []plan.Grant) []plan.Grant {
	return mergeBy(grants, func(g plan.Grant) string { return g.Danger })
}

// mergeReasons joins the grants that differ only in their verbs.
func mergeReasons(grants []plan.Grant) []plan.Grant {
	return mergeBy(grants, func(g plan.Grant) string { return g.Why })
}

func mergeBy(grants []plan.Grant, detail func(plan.Grant) string) []plan.Grant {
	type key struct {
		account, target, detail string
		clusterWide             bool
	}
	var merged []plan.Grant
	places := map[key]int{}
	for _, g := range grants {
		k := key{g.Account, target(g), detail(g), g.ClusterWide}
		if i, seen := places[k]; seen {
			merged[i].Verb += ", " + g.Verb
		} else {
			places[k], merged = len(merged), append(merged, g)
		}
	}
	return merged
}

// target is prose for what a grant applies to, with the resource spelt as kubectl takes it.
func target(g plan.Grant) string {
	name := g.Resource
	if g.Group != "" {
		resource, subresource, _ := strings.Cut(name, "/")
		name = strings.TrimSuffix(resource+"."+g.Group+"/"+subresource, "/")
	}
	if len(g.Names) > 0 {
		return fmt.Sprintf("`%s` named `%s`", name, strings.Join(g.Names, "`, `"))
	}
	return "`" + name + "`"
}

// A patchView is a diff that a person may apply.
type patchView struct {
	// Diff is empty where it is too long to show.
	Diff  string
	Paths list[string]
	// Altered is set where the diff as shown is not the true one.
	Altered bool
}

func newPatchView(changes []plan.Change) *patchView {
	if len(changes) == 0 {
		return nil
	}
	p := patchView{Diff: (&plan.Plan{Changes: changes}).Diff()}
	for _, change := range changes {
		p.Paths.Rows = append(p.Paths.Rows, change.Path)
	}
	p.Altered = safeDiff(p.Diff) != p.Diff
	return &p
}

// at leaves out a diff that is too long, for half a patch is worse than none.
func (p *patchView) at(level detail) *patchView {
	if p == nil {
		return nil
	}
	shown := *p
	shown.Paths = first(level.rows, p.Paths.Rows)
	if len(p.Diff) > level.patch {
		shown.Diff = ""
	}
	return &shown
}
