package job

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/source"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// inputs is what a plan is made from, besides the files: either sources or the names of audits.
type inputs struct {
	sources []source.Source
	audits  []string
	hints   plan.Hints
	// before narrows audits to a review: what they do not find in this commit.
	before *clone.Snapshot
	// cites is the issue that a changelog fragment names, or 0.
	cites int
	// since is the base branch, where the files are those of a pull request into it.
	since fs.FS
}

func (in inputs) isAudit() bool { return len(in.audits) > 0 }

func (in inputs) reports() []string {
	reports := make([]string, len(in.sources))
	for i, s := range in.sources {
		reports[i] = s.Text
	}
	return reports
}

func (in inputs) origins() []templates.Origin {
	origins := make([]templates.Origin, len(in.sources))
	for i, s := range in.sources {
		origins[i] = s.Origin
	}
	return origins
}

// plus joins two sets of inputs. The later hints win.
func (in inputs) plus(later inputs) inputs {
	return inputs{
		sources: slices.Concat(in.sources, later.sources),
		audits:  slices.Compact(slices.Sorted(slices.Values(slices.Concat(in.audits, later.audits)))),
		before:  cmp.Or(later.before, in.before),
		cites:   cmp.Or(in.cites, later.cites),
		hints: plan.Hints{
			Install:   cmp.Or(later.hints.Install, in.hints.Install),
			Owner:     cmp.Or(later.hints.Owner, in.hints.Owner),
			Container: cmp.Or(later.hints.Container, in.hints.Container),
			Path:      cmp.Or(later.hints.Path, in.hints.Path),
			Verbs:     cmp.Or(later.hints.Verbs, in.hints.Verbs),
			Sure:      later.hints.Sure || in.hints.Sure && !later.isAudit(),
		},
	}
}

// recall returns the inputs of a pull request.
func (j *job) recall(ctx context.Context, record pull.Record) (inputs, error) {
	sources, err := j.reader.Recall(ctx, record.Sources)
	in := inputs{sources: sources, audits: record.Audits, hints: record.Hints, cites: record.Issue}
	if err == nil && record.Before != "" {
		in.before, err = j.remote.Fetch(ctx, record.Before)
	}
	return in, err
}

// A planned is a plan with the causes that it was told to leave out.
type planned struct {
	*plan.Plan
	skipped []string
}

func (j *job) plan(ctx context.Context, files fs.FS, in inputs, skip ...string) (planned, error) {
	options := plan.Options{Policy: j.settings.Policy, Hints: in.hints, Skip: skip, Issue: in.cites, Base: in.since}
	if in.before != nil {
		review, err := j.compare(ctx, in.before, files, options)
		if err != nil {
			return planned{}, err
		}
		return planned{Plan: review.Plan, skipped: skip}, nil
	}
	run, texts := j.Engine.Fix, in.reports()
	if in.isAudit() {
		run, texts = j.Engine.Audit, in.audits
	}
	p := planned{skipped: skip}
	err := j.remote.Memory.Plan(ctx, func(ctx context.Context, reserve func(int64, bool)) (err error) {
		options.Reserve = reserve
		p.Plan, err = run(ctx, files, texts, options)
		return engineError(ctx, err)
	})
	return p, err
}

func (j *job) compare(ctx context.Context, base, head fs.FS, options plan.Options) (review *plan.Review, err error) {
	err = j.remote.Memory.Plan(ctx, func(ctx context.Context, reserve func(int64, bool)) (err error) {
		options.Reserve = reserve
		review, err = j.Engine.Review(ctx, base, head, options)
		return engineError(ctx, err)
	})
	return review, err
}

// engineError is final, since the engine is deterministic, unless it was stopped.
func engineError(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		return retry.Final(err)
	}
	return err
}

// narrow plans again without the changes of findings that are not wanted.
func (j *job) narrow(ctx context.Context, files fs.FS, in inputs, full planned, wanted func(plan.Finding) bool) (planned, error) {
	var skip []string
	for _, finding := range pull.Changing(full.Plan) {
		if !wanted(finding) {
			skip = append(skip, finding.Cause)
		}
	}
	if len(skip) == 0 {
		return full, nil
	}
	return j.plan(ctx, files, in, skip...)
}

// planOnly plans for some of the causes in the inputs.
func (j *job) planOnly(ctx context.Context, files fs.FS, in inputs, wanted func(plan.Finding) bool) (planned, error) {
	full, err := j.plan(ctx, files, in)
	if err != nil {
		return full, err
	}
	return j.narrow(ctx, files, in, full, wanted)
}

// proposal completes a record from a plan against the base branch.
func proposal(record pull.Record, in inputs, p planned) pull.Proposal {
	record.Sources, record.Audits, record.Hints = source.Remember(in.sources, p.Findings), in.audits, in.hints
	if in.before != nil {
		record.Before = in.before.Commit
	}
	record.KeepOpen = record.KeepOpen || len(p.skipped) > 0
	record.Causes, record.Grants = nil, nil
	for _, finding := range pull.Changing(p.Plan) {
		record.Causes = append(record.Causes, pull.Cause(record.Base, finding))
		record.Grants = append(record.Grants, pull.GrantNames(finding)...)
	}
	return pull.Proposal{Plan: p.Plan, Origins: in.origins(), Record: record}
}
