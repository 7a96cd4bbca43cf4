package job

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// publish makes a pull request of a fix, or adds it to one, unless it may only be suggested.
func (j *job) publish(ctx context.Context, r request, ledger pull.Ledger, base *clone.Snapshot, fix planned, res *result) error {
	allowed, withheld := pull.Split(fix.Plan)
	switch {
	case len(allowed)+len(withheld) == 0:
		res.explain(r.inputs, fix.Plan, r.command)
		return nil
	case len(allowed) == 0:
		res.suggest(templates.Notice{Name: "only workflows"}, r.inputs, fix.Plan, r.command)
		return nil
	case r.by == "" && fix.Sensitive():
		res.suggest(templates.Notice{Name: "sensitive", Text: r.command}, r.inputs, fix.Plan, r.command)
		return nil
	}
	if own := sibling(r, ledger, fix.Plan); own != nil {
		if extended, err := j.extend(ctx, r, own, base, fix, res); extended || err != nil {
			return err
		}
	}
	if r.by == "" && ledger.Full() {
		res.suggest(templates.Notice{Name: "too many", Text: r.command}, r.inputs, fix.Plan, r.command)
		res.outcome = Held
		return nil
	}

	record := pull.Record{Base: r.base, Issue: r.issue.Number, KeepOpen: j.leavesOpen(r, r.inputs), RequestedBy: r.by, OpenedFor: j.delivery, Audited: r.audited}
	number, opened, err := j.publisher.Open(ctx, base, proposal(record, r.inputs, fix))
	if err != nil {
		return err
	}
	if !opened {
		res.link(number)
		return nil
	}
	return j.announce(ctx, number, res)
}

// announce finishes a pull request that this job opened, in this attempt or an earlier one.
func (j *job) announce(ctx context.Context, number int, res *result) error {
	res.outcome = Opened
	res.add(templates.Notice{Name: "opened", Pull: number})
	missing, err := j.publisher.Decorate(ctx, number)
	if _, limited := retry.RateLimited(gh.WithRateLimit(err)); err != nil && !limited && j.attempt >= j.Patience {
		err = nil
	}
	if len(missing) > 0 {
		res.add(templates.Notice{Name: "remarks", List: missing})
	}
	return err
}

// sibling returns the open pull request from the same issue or check, or from the same kind of audit.
// One denial hides the next, so a further error belongs with the first.
func sibling(r request, ledger pull.Ledger, fix *plan.Plan) *pull.Own {
	fits := func(own *pull.Own) bool {
		switch {
		case !own.Targets(r.base), (r.before != nil) != (own.Record.Before != ""):
			return false
		case r.isAudit():
			return slices.ContainsFunc(r.audits, func(name string) bool { return slices.Contains(own.Record.Audits, name) })
		}
		return len(own.Record.Audits) == 0
	}
	if here := pull.First(ledger.Open, func(own *pull.Own) bool { return r.into != nil && r.into.Number == own.Number && fits(own) }); here != nil {
		return here
	}
	return pull.First(ledger.Open, func(own *pull.Own) bool {
		sameTopic := func(f plan.Finding) bool { return own.Record.Concerns(r.sources[f.Report].Topic) }
		return fits(own) && (r.isAudit() || slices.ContainsFunc(pull.Changing(fix), sameTopic))
	})
}

// extend adds a fix to a pull request. It reports false where the branch has gone so far its own
// way that the fix cannot be made there.
func (j *job) extend(ctx context.Context, r request, own *pull.Own, base *clone.Snapshot, fix planned, res *result) (bool, error) {
	head, err := j.remote.Branch(ctx, own.Head.Name)
	if err != nil {
		return false, err
	}
	further := r.inputs
	further.since = base
	step, err := j.plan(ctx, head, further, fix.skipped...)
	if err != nil {
		return false, err
	}
	fresh := among(pull.Changing(fix.Plan))
	stuck := func(f plan.Finding) bool {
		return fresh(f) && f.Outcome == plan.Declined && f.Reason != plan.AlreadyRight
	}
	if slices.ContainsFunc(step.Findings, stuck) || r.by == "" && step.Sensitive() {
		return false, nil
	}

	earlier, err := j.recall(ctx, own.Record)
	if err != nil {
		return false, err
	}
	all := earlier.plus(r.inputs)
	whole, err := j.planOnly(ctx, base, all, func(f plan.Finding) bool { return fresh(f) || own.Record.Fixes(f) })
	if err != nil {
		return false, err
	}
	record := own.Record
	record.ExtendedFor, record.RequestedBy = j.delivery, cmp.Or(record.RequestedBy, r.by)
	record.Audited = cmp.Or(r.audited, record.Audited)
	if record.Issue == r.issue.Number {
		record.KeepOpen = j.leavesOpen(r, all)
	}
	err = j.publisher.Extend(ctx, own, head, step.Plan, proposal(record, all, whole))
	if errors.Is(err, gh.ErrNotConverted) { // nothing was pushed, and a new one can be a draft
		return false, nil
	}
	if err != nil {
		return false, err
	}
	res.outcome = Updated
	res.add(templates.Notice{Name: "extended", Pull: own.Number})
	return true, nil
}

// leavesOpen reports whether merging must not close the issue, however whole the plan: it is a
// pull request, or its body holds an error that the plan was not given.
func (j *job) leavesOpen(r request, in inputs) bool {
	if r.keepOpen || r.issue.Pull != nil {
		return true
	}
	if slices.Contains(in.reports(), r.issue.Body) {
		return false
	}
	given := j.Engine.Recognize(strings.Join(in.reports(), "\n\n"))
	unseen := func(failure plan.Failure) bool { return !slices.Contains(given, failure) }
	return slices.ContainsFunc(j.Engine.Recognize(r.issue.Body), unseen)
}
