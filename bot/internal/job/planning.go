package job

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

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
		hints: plan.Hints{
			Install:   cmp.Or(later.hints.Install, in.hints.Install),
			Owner:     cmp.Or(later.hints.Owner, in.hints.Owner),
			Container: cmp.Or(later.hints.Container, in.hints.Container),
			Path:      cmp.Or(later.hints.Path, in.hints.Path),
			Verbs:     cmp.Or(later.hints.Verbs, in.hints.Verbs),
		},
	}
}

// recall returns the inputs of a pull request.
func (j *job) recall(ctx context.Context, record pull.Record) (inputs, error) {
	sources, err := j.reader.Recall(ctx, record.Sources)
	return inputs{sources, record.Audits, record.Hints}, err
}

// A planned is a plan with the causes that it was told to leave out.
type planned struct {
	*plan.Plan
	skipped []string
}

func (j *job) plan(ctx context.Context, files fs.FS, in inputs, skip ...string) (planned, error) {
	run, texts := j.Engine.Fix, in.reports()
	if in.isAudit() {
		run, texts = j.Engine.Audit, in.audits
	}
	p, err := run(ctx, files, texts, plan.Options{Policy: j.settings.Policy, Hints: in.hints, Skip: skip})
	if err != nil && ctx.Err() == nil {
		err = retry.Final(err) // the engine is deterministic
	}
	return planned{Plan: p, skipped: skip}, err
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
	record.KeepOpen = record.KeepOpen || len(p.skipped) > 0
	record.Causes, record.Grants = nil, nil
	for _, finding := range pull.Changing(p.Plan) {
		record.Causes = append(record.Causes, pull.Cause(record.Base, finding))
		record.Grants = append(record.Grants, pull.GrantNames(finding)...)
	}
	return pull.Proposal{Plan: p.Plan, Origins: in.origins(), Record: record}
}
