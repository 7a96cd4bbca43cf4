package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/command"
	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/source"
	"github.com/fixperms/fixperms/bot/internal/status"
	"github.com/fixperms/fixperms/config"
	"github.com/fixperms/fixperms/templates"
)

var errNoSuchComment = errors.New("`from=` must link to an earlier comment here")

// fixAsked carries out /fix-perms, /fix-perms audit and the Fix button.
func (j *job) fixAsked(ctx context.Context, o order, c command.Command, mode config.Mode, thread *status.Thread) (result, error) {
	r := request{issue: j.event.Issue, base: j.event.Repository.DefaultBranch, by: o.origin.Author, at: o.at, command: again(c)}
	var on gh.Pull
	if r.issue.Pull != nil || j.event.Trigger == event.Clicked {
		var err error
		if on, err = j.repo.Pull(ctx, r.issue.Number); err != nil {
			return result{}, err
		}
		r.issue.Pull = cmp.Or(r.issue.Pull, &gh.PullLink{})
		r.aimAt(on, pull.Recognize(on, j.repo.Login()))
	}
	if mode == config.Suggest {
		r.suggestOnly = "suggest only"
	} else if c.DryRun {
		r.suggestOnly = "dry run"
	}

	if j.event.Trigger == event.Clicked {
		return j.fixClicked(ctx, r, on)
	}
	reading, err := j.gather(ctx, &r, c, thread, on)
	if errors.Is(err, errNoSuchComment) {
		return answer(templates.Notice{Name: "hint", Text: err.Error()}), nil
	}
	if err != nil {
		return result{}, err
	}
	res, err := j.fixOrPatch(ctx, r, c, on)
	if len(reading.Others) > 0 {
		res.add(templates.Notice{Name: "others", Origins: reading.Others})
	}
	if len(reading.Edited) > 0 {
		res.add(templates.Notice{Name: "edited", Origins: reading.Edited})
	}
	if len(j.reader.Unread) > 0 {
		res.Notices = append(res.Notices, templates.Notice{Name: "remarks", List: j.reader.Unread})
	}
	return res, err
}

// again returns the comment that asks for the same in earnest.
func again(c command.Command) string {
	words := slices.DeleteFunc(slices.Clone(c.Words), func(word string) bool { return strings.EqualFold(word, "dry-run") })
	return strings.Join(append([]string{command.Name}, words...), " ")
}

// aimAt points a request that was made on a pull request at the branch that it means.
func (r *request) aimAt(on gh.Pull, own *pull.Own) {
	r.base, r.into = on.Base.Name, own
	if own != nil {
		r.issue.Body = "" // it only quotes the errors
	} else if on.State == "open" && !on.FromFork() {
		r.base = on.Head.Name
	}
}

// gather gives a request its inputs. It returns the thread's reading, for what that left out.
func (j *job) gather(ctx context.Context, r *request, c command.Command, thread *status.Thread, on gh.Pull) (reading source.Reading, err error) {
	r.hints = c.Hints
	if c.Action == command.Audit {
		r.audits, r.keepOpen = c.Audits, true
		if len(r.audits) == 0 {
			r.audits = j.Engine.AuditNames()
		}
		return reading, nil
	}
	t := source.Thread{Issue: r.issue, Comments: thread.Comments, At: r.at, Command: j.event.Comment}
	if r.sources = j.reader.Own(t); len(r.sources) > 0 && c.From == 0 {
		return reading, nil
	}
	if thread.TooLong {
		return reading, retry.Finalf("this thread is longer than the limit of %d comments: paste the error below the command, in the same comment", status.MaxComments)
	}
	if c.From != 0 {
		reading, found := j.reader.ReadOne(t, c.From)
		if r.sources = reading.Sources; !found {
			return reading, errNoSuchComment
		}
		return reading, nil
	}
	if reading, err = j.reader.Read(ctx, t); err != nil || on.Number == 0 {
		r.sources = reading.Sources
		return reading, err
	}

	checks, err := j.reader.Commit(ctx, on.Head.Commit, r.at)
	if r.sources = slices.Concat(reading.Sources, checks); err != nil || r.into == nil || on.State == "open" {
		return reading, err
	}
	// A command on a closed pull request of the App's raises it again.
	earlier, err := j.recall(ctx, r.into.Record)
	r.inputs = earlier.plus(r.inputs)
	r.issue, r.keepOpen = gh.Issue{Number: r.into.Record.Issue}, r.into.Record.KeepOpen
	return reading, err
}

func (j *job) fixOrPatch(ctx context.Context, r request, c command.Command, on gh.Pull) (result, error) {
	onHead := on.State == "open" && c.Base == ""
	switch {
	case !r.isAudit() && len(r.sources) == 0:
		return j.fixWithoutError(ctx, r, on, onHead && c.From == 0)
	case onHead && on.FromFork():
		return j.patchFork(ctx, r)
	}
	// A branch's name may hold a comma, so the whole is tried first.
	r.base = cmp.Or(c.Base, r.base)
	base, err := j.remote.Branch(ctx, r.base)
	if errors.Is(err, clone.ErrNoRef) && strings.Contains(c.Base, ",") {
		return j.fixEach(ctx, r, c.Bases())
	}
	return j.fixOn(ctx, r, base, err)
}

// fixOn takes the results of fetching the request's base as they come.
func (j *job) fixOn(ctx context.Context, r request, base *clone.Snapshot, err error) (result, error) {
	switch {
	case errors.Is(err, clone.ErrNoRef):
		return answer(templates.Notice{Name: "no branch", Text: r.base}), nil
	case err != nil:
		return result{}, err
	case r.isAudit():
		return j.proposeByKind(ctx, r, base)
	}
	return j.propose(ctx, r, base)
}

// fixEach plans each branch on its own files. One that cannot be fixed does not stop the others.
func (j *job) fixEach(ctx context.Context, r request, bases []string) (result, error) {
	all := answer()
	for _, r.base = range bases {
		j.remote.Memory.Release() // the last clone is done with
		base, err := j.remote.Branch(ctx, r.base)
		res, err := j.fixOn(ctx, r, base, err)
		if gh.Final(err) {
			res = failure(err)
		} else if err != nil {
			return all, err
		}
		all.join(templates.Notice{Name: "branch", Text: r.base}, res)
	}
	return all, nil
}

// patchFork plans on a fork's commit, which this repository also holds, and so needs no other token.
func (j *job) patchFork(ctx context.Context, r request) (result, error) {
	res := answer()
	head, err := j.remote.Fetch(ctx, fmt.Sprintf("refs/pull/%d/head", r.issue.Number))
	if err != nil {
		return res, err
	}
	p, err := j.plan(ctx, head, r.inputs)
	if err != nil || len(p.Changes) == 0 {
		res.explain(r.inputs, p.Plan, r.command)
		return res, err
	}
	res.suggest(templates.Notice{Name: "fork"}, r.inputs, p.Plan, r.command)
	return res, nil
}
