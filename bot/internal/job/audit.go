package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/command"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/templates"
)

// auditInterval is the least time between two audits on a push.
const auditInterval = 7 * 24 * time.Hour

// proposeByKind gives each audit that finds something a pull request of its own. A dry run keeps
// to one patch, since those of two kinds may not both apply.
func (j *job) proposeByKind(ctx context.Context, r request, base *clone.Snapshot) (result, error) {
	r.cites, r.hints.Sure = r.issue.Number, len(r.audits) > 1 // each kind is planned alone below
	full, err := j.plan(ctx, base, r.inputs)
	if err != nil {
		return answer(), err
	}
	var kinds []string
	for _, finding := range full.Findings {
		if !slices.Contains(kinds, finding.Audit) {
			kinds = append(kinds, finding.Audit)
		}
	}
	if len(kinds) == 1 {
		r.audits = kinds
	}
	if len(kinds) <= 1 || r.suggestOnly != "" {
		return j.proposePlan(ctx, r, base, full)
	}
	all := answer()
	for _, kind := range kinds {
		r.audits = []string{kind}
		res, err := j.propose(ctx, r, base)
		if err != nil {
			return all, err
		}
		all.join(templates.Notice{Name: "audit", Text: kind}, res)
	}
	return all, nil
}

// auditIfDue audits the default branch, unasked. An audit that opens nothing leaves no record on
// GitHub, so only this process remembers it.
func (j *job) auditIfDue(ctx context.Context) (Outcome, error) {
	now, repository := j.now(), j.event.Repository.ID
	value, _ := j.audited.Load(repository)
	if last, found := value.(time.Time); found && now.Sub(last) < auditInterval {
		return Ignored, nil
	}
	err := j.loadSettings(ctx)
	if errors.As(err, new(settingsError)) { // most repositories that push want no audit
		j.log.Warn("the settings have a fault", "error", templates.Mask(err.Error()))
		return Ignored, nil
	}
	if err != nil || !j.settings.AuditOnPush {
		return Ignored, err
	}
	if recent, err := pull.AuditedSince(ctx, j.repo, now.Add(-auditInterval), j.delivery); err != nil || recent {
		return Ignored, err
	}
	r := request{inputs: inputs{audits: j.Engine.AuditNames()}, base: j.event.Branch, command: command.Name + " audit", audited: now}
	base, err := j.remote.Branch(ctx, r.base)
	res, err := j.fixOn(ctx, r, base, err)
	if err != nil {
		return Failed, err
	}
	j.audited.Store(repository, now)
	if res.outcome == Answered {
		return Ignored, nil
	}
	return res.outcome, nil
}
