package job

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/command"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/status"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// rebase rebuilds the App's pull request on which the command was given, or those of the issue.
func (j *job) rebase(ctx context.Context) (result, error) {
	res, here := answer(), j.event.Issue.Number
	open, err := pull.ListOpen(ctx, j.repo, "")
	if err != nil {
		return res, err
	}
	for _, own := range open {
		if own.Number == here || own.Record.Issue == here {
			if err := j.rebuild(ctx, own, &res); err != nil {
				return res, err
			}
			j.remote.Memory.Release() // its clone is done with
		}
	}
	if len(res.Notices) == 0 {
		res.add(templates.Notice{Name: "nothing to rebase"})
	}
	return res, nil
}

func (j *job) rebuild(ctx context.Context, own *pull.Own, res *result) error {
	if untouched, err := j.publisher.Untouched(ctx, own); err != nil || !untouched {
		res.add(templates.Notice{Name: "has commits", Pull: own.Number})
		return err
	}
	base, err := j.remote.Branch(ctx, own.Base.Name)
	if err != nil {
		return err
	}
	in, err := j.recall(ctx, own.Record)
	if err != nil {
		return err
	}
	fix, err := j.planOnly(ctx, base, in, own.Record.Fixes)
	if err != nil {
		return err
	}
	switch allowed, _ := pull.Split(fix.Plan); {
	case j.needless(own.Record, fix.Plan):
		res.outcome = Closed
		res.add(whyNeedless(own, fix.Plan))
		return j.publisher.Close(ctx, own)
	case len(allowed) == 0:
		res.add(templates.Notice{Name: "not rebuilt", Pull: own.Number})
		res.explain(in, fix.Plan, command.Name)
		return nil
	}
	record := own.Record
	record.Base = own.Base.Name // a person may have changed it
	res.outcome = Updated
	res.add(templates.Notice{Name: "rebuilt", Pull: own.Number, Text: own.Base.Name})
	return j.publisher.Rebuild(ctx, own, base, proposal(record, in, fix))
}

// needless reports whether a plan against the base branch shows each of a record's causes to be cured.
func (j *job) needless(record pull.Record, p *plan.Plan) bool {
	cured := 0
	for _, finding := range p.Findings {
		if record.Fixes(finding) {
			if finding.Reason != plan.AlreadyRight {
				return false
			}
			cured++
		}
	}
	// A report that no longer gives its cause proves nothing. An audit is silent about what is right,
	// but also about what it did not look at.
	sawAll := len(p.Skipped)+len(j.settings.Policy.Disabled) == 0
	return cured == len(record.Causes) || len(record.Audits) > 0 && sawAll
}

// whyNeedless does not claim that the base has a fix which it has only suppressed the need for.
func whyNeedless(own *pull.Own, p *plan.Plan) templates.Notice {
	notice := templates.Notice{Name: "needless", Pull: own.Number, Text: own.Base.Name}
	for _, s := range p.Suppressed {
		if fixer, _, _ := strings.Cut(s.Cause, " "); own.Record.Fixes(plan.Finding{Fixer: fixer, Cause: s.Cause}) {
			notice.Name = "suppressed"
		}
	}
	return notice
}

// followPush closes what a push has made needless, and then runs an audit if one is due.
func (j *job) followPush(ctx context.Context) (Outcome, error) {
	if err := j.connect(ctx); err != nil {
		return Failed, err
	}
	outcome, err := j.closeNeedless(ctx)
	if err != nil || j.event.Branch != j.event.Repository.DefaultBranch {
		return outcome, err
	}
	j.remote.Memory.Release() // its clones are done with
	if audited, err := j.auditIfDue(ctx); err != nil || audited != Ignored {
		return audited, err
	}
	return outcome, nil
}

// closeNeedless closes the pull requests that a push to their base branch has made needless.
func (j *job) closeNeedless(ctx context.Context) (Outcome, error) {
	open, err := pull.ListOpen(ctx, j.repo, j.event.Branch)
	open = slices.DeleteFunc(open, func(own *pull.Own) bool { return own.Base.Name != j.event.Branch })
	if err != nil || len(open) == 0 {
		return Ignored, err
	}
	if err := j.loadSettings(ctx); err != nil {
		return Failed, err
	}
	base, err := j.remote.Branch(ctx, j.event.Branch)
	if errors.Is(err, clone.ErrNoRef) {
		return Ignored, nil
	}
	if err != nil {
		return Failed, err
	}
	outcome := Ignored
	for _, own := range open {
		closed, err := j.closeIfNeedless(ctx, own, base)
		if err != nil {
			return Failed, err
		}
		if closed {
			outcome = Closed
		}
	}
	return outcome, nil
}

func (j *job) closeIfNeedless(ctx context.Context, own *pull.Own, base *clone.Snapshot) (bool, error) {
	if own.Record.Needless {
		return false, nil // a person has reopened it
	}
	in, err := j.recall(ctx, own.Record)
	if err != nil {
		return false, err
	}
	p, err := j.plan(ctx, base, in)
	if err != nil || !j.needless(own.Record, p.Plan) {
		return false, err
	}
	untouched, err := j.publisher.Untouched(ctx, own)
	if err != nil {
		return false, err
	}
	thread, err := status.Load(ctx, j.repo, own.Number, own.Updated)
	if err != nil {
		return false, err
	}
	notice := whyNeedless(own, p.Plan)
	if !untouched {
		notice.Name += " but for commits"
	}
	// The note comes first, since a closed pull request would not be looked at again.
	if err := thread.Notify(ctx, notice.Name, answer(notice).Reply); err != nil || !untouched {
		return false, err
	}
	return true, j.publisher.Close(ctx, own)
}
