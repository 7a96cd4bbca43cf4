package job

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// A request asks for the fix of some inputs on a branch.
type request struct {
	inputs
	base string
	// issue is where the failure was reported, and zero for a check.
	issue    gh.Issue
	keepOpen bool
	// by and at say who asked, and when. They are zero where nobody did.
	by string
	at time.Time
	// command is the comment that asks again.
	command string
	// suggestOnly names the notice that says why there is to be no pull request, if there is not.
	suggestOnly string
	// into is the App's own pull request, where the command was given on one.
	into *pull.Own
	// audited is the time of an audit that nobody asked for.
	audited time.Time
}

// propose brings the repository to where each fixable cause in a request has one pull request.
func (j *job) propose(ctx context.Context, r request, base *clone.Snapshot) (result, error) {
	r.cites = cmp.Or(r.cites, r.issue.Number)
	full, err := j.plan(ctx, base, r.inputs)
	if err != nil {
		return answer(), err
	}
	return j.proposePlan(ctx, r, base, full)
}

// proposePlan is propose, given the plan for all the request's inputs.
func (j *job) proposePlan(ctx context.Context, r request, base *clone.Snapshot, full planned) (result, error) {
	res := answer()
	if len(full.Changes) == 0 {
		res.explain(r.inputs, full.Plan, r.command)
		return res, nil
	}
	ledger, err := pull.LoadLedger(ctx, j.repo)
	if err != nil {
		return res, err
	}
	fresh, err := j.triage(ctx, r, ledger, full.Plan, &res)
	switch {
	case err != nil:
		return res, err
	case r.suggestOnly != "" && (len(fresh) > 0 || r.by != ""):
		res.suggest(templates.Notice{Name: r.suggestOnly, Text: r.command}, r.inputs, full.Plan, r.command)
		return res, nil
	case len(fresh) == 0:
		if rest := declinedPart(full.Plan); len(rest.Findings) > 0 {
			res.explain(r.inputs, rest, r.command)
		}
		return res, nil
	}
	fix, err := j.narrow(ctx, base, r.inputs, full, among(fresh))
	if err != nil {
		return res, err
	}
	err = j.publish(ctx, r, ledger, base, fix, &res)
	if gh.Final(err) { // a rule or a setting of the repository's, which a person can work around
		res.suggest(notPublished(err), r.inputs, fix.Plan, r.command)
		j.log.Warn("the fix could not be published", "error", templates.Mask(err.Error()))
		return res, nil
	}
	return res, err
}

// triage returns the findings that need a pull request, and notes those that have or had one.
func (j *job) triage(ctx context.Context, r request, ledger pull.Ledger, p *plan.Plan, res *result) (fresh []plan.Finding, err error) {
	for _, finding := range pull.Changing(p) {
		open, declined := ledger.OpenFor(r.base, finding), ledger.DeclinedFor(r.base, finding, r.at)
		switch {
		case open != nil && open.Record.OpenedFor == j.delivery:
			if res.outcome != Opened {
				err = j.announce(ctx, open.Number, res)
			}
		case open != nil && open.Record.ExtendedFor == j.delivery:
			res.outcome = Updated
			res.add(templates.Notice{Name: "extended", Pull: open.Number})
		case open != nil && chooseOtherwise(r.hints, open.Record.Hints):
			res.add(templates.Notice{Name: "other choice", Pull: open.Number})
		case open != nil:
			res.link(open.Number)
		case declined != nil:
			res.add(templates.Notice{Name: "declined", Pull: declined.Number})
		case r.isAudit() && r.by == "" && (&plan.Plan{Findings: []plan.Finding{finding}}).Sensitive():
			// It would hold back the others, and there is nowhere to suggest it.
		default:
			fresh = append(fresh, finding)
		}
	}
	return fresh, err
}

// among returns a test of whether a finding has the cause of one of the findings.
func among(findings []plan.Finding) func(plan.Finding) bool {
	return func(f plan.Finding) bool {
		return slices.ContainsFunc(findings, func(g plan.Finding) bool { return g.Fixer == f.Fixer && g.Cause == f.Cause })
	}
}

func declinedPart(p *plan.Plan) *plan.Plan {
	return &plan.Plan{Findings: slices.DeleteFunc(slices.Clone(p.Findings), func(f plan.Finding) bool { return f.Outcome != plan.Declined })}
}

// chooseOtherwise reports whether both settle something, and not in the same way.
func chooseOtherwise(a, b plan.Hints) bool {
	a.Sure, b.Sure = false, false
	return a != plan.Hints{} && b != plan.Hints{} && a != b
}
