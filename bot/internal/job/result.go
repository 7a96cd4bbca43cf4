package job

import (
	"errors"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// A result is what a job did, and what there is to say about it. Each notice's name is that of a
// text in templates/reply.md.tmpl.
type result struct {
	outcome Outcome
	templates.Reply
}

func answer(notices ...templates.Notice) result {
	return result{Answered, templates.Reply{Notices: notices}}
}

// add appends a notice, unless it has been given already for the same pull request.
func (r *result) add(notice templates.Notice) {
	for _, given := range r.Notices {
		if given.Name == notice.Name && given.Pull == notice.Pull {
			return
		}
	}
	r.Notices = append(r.Notices, notice)
}

// join appends one part of a request's result, under a heading. The weightiest outcome stands for all.
func (r *result) join(heading templates.Notice, part result) {
	weights := []Outcome{Existing, Held, Suggested, Failed, Updated, Opened}
	if slices.Index(weights, part.outcome) > slices.Index(weights, r.outcome) {
		r.outcome = part.outcome
	}
	r.Notices = slices.Concat(r.Notices, []templates.Notice{heading}, part.Notices)
	if part.Diagnosis != nil {
		r.Notices = append(r.Notices, templates.Notice{Name: "diagnosis", Diagnosis: part.Diagnosis})
	}
}

// link points to a pull request that was there before this job.
func (r *result) link(number int) {
	if r.outcome == Answered {
		r.outcome = Existing
	}
	r.add(templates.Notice{Name: "existing", Pull: number})
}

// explain adds the diagnosis of a plan, with its patch.
func (r *result) explain(in inputs, p *plan.Plan, command string) {
	r.Diagnosis = &templates.Diagnosis{Plan: p, Origins: in.origins(), Audit: in.isAudit(), Review: in.before != nil, Command: command, Patch: true}
}

// suggest offers a plan in words, and says why it is no pull request.
func (r *result) suggest(why templates.Notice, in inputs, p *plan.Plan, command string) {
	r.outcome = Suggested
	r.add(why)
	r.explain(in, p, command)
}

// failure is the answer to a request that could not be carried out.
func failure(err error) result {
	notice := templates.Notice{Name: "failed", Text: gh.Explain(err)}
	if gh.RefusedForWorkflows(err) {
		notice.Text += " The branch's workflows differ from the default branch's, and fixperms has no `workflows` permission."
	}
	if bad, found := errors.AsType[settingsError](err); found {
		notice = templates.Notice{Name: "bad settings", Text: bad.repository, List: strings.Split(bad.Error(), "\n")}
	}
	return result{Failed, answer(notice).Reply}
}

// notPublished says why a fix is no pull request, and blames only what GitHub's answer shows.
func notPublished(err error) templates.Notice {
	notice := templates.Notice{Name: "not published", Text: gh.Explain(err)}
	switch {
	case gh.RefusedForWorkflows(err):
		notice.Name = "refused for workflows"
	case gh.RefusedByRule(err):
		notice.Name = "refused by a rule"
	}
	return notice
}
