// Package project follows a repository's own rules for a change: sign-offs, changelog fragments,
// who sets a chart's version, and what must be generated again.
package project

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Follow adds to a plan what the repository asks of anyone who makes such changes.
func Follow(repo *install.Repo, p *plan.Plan, opts plan.Options) {
	if len(p.Changes) == 0 {
		return
	}
	p.SignOff = asksForSignOff(repo)
	for _, chart := range chartsOf(repo, p.Changes) {
		p.Charts = append(p.Charts, chart.ChartName())
	}
	p.Charts = slices.Compact(slices.Sorted(slices.Values(p.Charts)))

	targets, scheme := readTargets(repo), findScheme(repo, opts.Policy.Changelog)
	var said []string
	for i := range p.Findings {
		f := &p.Findings[i]
		changes := changesOf(p, *f)
		if len(changes) == 0 {
			continue
		}
		notes := stale(repo, targets, p, changes)
		switch {
		case opts.Policy.Changelog.Off:
		case scheme != nil:
			notes = append(notes, addFragment(repo, scheme, p, f, opts.Issue)...)
		default:
			notes = append(notes, demandedChangelogs(repo, changes)...)
		}
		for _, note := range notes {
			if !slices.Contains(said, note) {
				said, f.Next = append(said, note), append(f.Next, note)
			}
		}
	}
	slices.SortFunc(p.Changes, func(a, b plan.Change) int { return strings.Compare(a.Path, b.Path) })
}

func changesOf(p *plan.Plan, f plan.Finding) []plan.Change {
	var changes []plan.Change
	for _, change := range p.Changes {
		if slices.ContainsFunc(f.Copies, func(c plan.Copy) bool { return c.Path == change.Path && c.Status == plan.Changed }) {
			changes = append(changes, change)
		}
	}
	return changes
}

// chartsOf lists the charts that hold a changed file.
func chartsOf(repo *install.Repo, changes []plan.Change) []*install.Install {
	return slices.DeleteFunc(repo.Installs(), func(i *install.Install) bool {
		return !i.HasValues || !slices.ContainsFunc(changes, func(c plan.Change) bool { return i.Uses(c.Path) && tree.Inside(c.Path, i.Path) })
	})
}

// guides lists what a contributor is told to read, in the folders where GitHub looks for it.
func guides(repo *install.Repo) []string {
	return slices.DeleteFunc(slices.Clone(repo.Paths()), func(name string) bool {
		if folder := path.Dir(name); folder != "." && folder != ".github" && folder != "docs" {
			return true
		}
		base := strings.ToLower(path.Base(name))
		return !strings.HasPrefix(base, "contributing") && !strings.HasPrefix(base, "pull_request_template")
	})
}

var (
	dcoInGuide    = regexp.MustCompile(`\bDCO\b|(?i:signed-off-by|certificate\s+of\s+origin|git commit (-s\b|--signoff))`)
	dcoInWorkflow = regexp.MustCompile(`(?im)^[\s-]*uses:\s*\S*\bdco\b`)
)

func asksForSignOff(repo *install.Repo) bool {
	matches := func(pattern *regexp.Regexp) func(string) bool {
		return func(name string) bool { return pattern.MatchString(repo.Text(name)) }
	}
	return slices.ContainsFunc([]string{"DCO", "DCO.md", "DCO.txt", ".github/dco.yml"}, repo.Exists) ||
		slices.ContainsFunc(guides(repo), matches(dcoInGuide)) ||
		slices.ContainsFunc(repo.Under(".github/workflows"), matches(dcoInWorkflow))
}
