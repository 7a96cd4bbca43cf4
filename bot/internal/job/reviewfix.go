package job

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// The files that are known to bear on no review. Any other may.
var (
	idleEndings = []string{
		".md", ".rst", ".adoc", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".ico", ".webp", ".css", ".html", ".sum", ".lock", "_test.go",
	}
	idleNames = []string{"LICENSE", "NOTICE", "OWNERS", "OWNERS_ALIASES", "CODEOWNERS", "MAINTAINERS", "AUTHORS", ".gitignore", "dependabot.yml"}
)

func relevant(change gh.Change) bool {
	return !change.Complete || slices.ContainsFunc(change.Paths, func(name string) bool {
		idle := slices.Contains(idleNames, path.Base(name)) || strings.HasPrefix(name, ".github/ISSUE_TEMPLATE/") ||
			slices.ContainsFunc(idleEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
		// A template is rendered whatever it is called.
		return !idle || strings.Contains("/"+name, "/templates/")
	})
}

// fetchEnds needs no token for a fork, whose commits this repository also holds.
func (j *job) fetchEnds(ctx context.Context, change gh.Change, commit string) (before, head *clone.Snapshot, err error) {
	if before, err = j.remote.Fetch(ctx, change.MergeBase); err == nil {
		head, err = j.remote.Fetch(ctx, commit)
	}
	return before, head, err
}

// fixClicked answers the Fix button.
func (j *job) fixClicked(ctx context.Context, r request, on gh.Pull) (result, error) {
	if on.State != "open" {
		return answer(templates.Notice{Name: "not open"}), nil
	}
	res, found, err := j.fixReview(ctx, r, on)
	if !found {
		res = answer(templates.Notice{Name: "review clean"})
	}
	return res, err
}

// fixWithoutError answers a command that has no error in sight. On a pull request that gets a
// check, it means what the button does.
func (j *job) fixWithoutError(ctx context.Context, r request, on gh.Pull, onHead bool) (result, error) {
	res := answer()
	if onHead && r.into == nil && j.settings.Review.Enabled {
		checked, err := j.repo.MayMakeChecks(ctx)
		if err != nil {
			return res, err
		}
		if checked {
			if fixed, found, err := j.fixReview(ctx, r, on); found || err != nil {
				return fixed, err
			}
			res.add(templates.Notice{Name: "review clean"})
		}
	}
	res.explain(r.inputs, &plan.Plan{}, r.command)
	res.add(templates.Notice{Name: "no links"})
	return res, nil
}

// fixReview fixes the findings that a pull request brings, and reports whether there are any.
func (j *job) fixReview(ctx context.Context, r request, on gh.Pull) (res result, found bool, err error) {
	change, err := j.repo.ChangeSince(ctx, on.Base.Name, on.Head.Commit)
	if err != nil || !relevant(change) {
		return res, false, err
	}
	var head *clone.Snapshot
	if r.before, head, err = j.fetchEnds(ctx, change, on.Head.Commit); err != nil {
		return res, false, err
	}
	r.audits = j.Engine.AuditNames()
	full, err := j.plan(ctx, head, r.inputs)
	if err != nil || len(full.Findings) == 0 {
		return res, false, err
	}
	if on.FromFork() && len(full.Changes) > 0 {
		res.suggest(templates.Notice{Name: "fork"}, r.inputs, full.Plan, r.command)
		return res, true, nil
	}
	res, err = j.proposePlan(ctx, r, head, full)
	return res, true, err
}
