package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/fixperms/fixperms/bot/internal/command"
	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/status"
	"github.com/fixperms/fixperms/config"
	"github.com/fixperms/fixperms/templates"
)

// delayedAt is the attempt whose failure is the first that the person who asked hears of.
const delayedAt = 4

// An order is a command, as a comment, the label or a check's button.
type order struct {
	// name is the same each time that the order is delivered.
	name      string
	arguments string
	// nearMiss is the hint for a comment that was only meant to be a command.
	nearMiss string
	at       time.Time
	origin   templates.Origin
}

func readOrder(e *event.Event, delivery string) (order, bool) {
	if e.Trigger == event.Clicked {
		return order{name: "button " + delivery, at: e.Received, origin: templates.Origin{Author: e.Sender.Login, Place: "the Fix button"}}, true
	}
	if e.Trigger == event.Labelled {
		origin := templates.Origin{Author: e.Sender.Login, Place: "the `" + event.Label + "` label"}
		return order{name: fmt.Sprint("label ", e.Issue.Updated.Unix()), at: e.Issue.Updated, origin: origin}, true
	}
	origin := templates.Origin{Author: e.Sender.Login, Place: "the command", URL: e.Comment.URL}
	o := order{name: fmt.Sprint("comment ", e.Comment.ID), at: e.Comment.Created, origin: origin}
	var found bool
	if o.arguments, found = command.Find(e.Comment.Body); !found {
		o.nearMiss, found = command.NearMiss(e.Comment.Body)
	}
	return o, found
}

// serveCommand sees to it that a command gets one answer, whatever becomes of its work.
func (j *job) serveCommand(ctx context.Context) (Outcome, error) {
	o, found := readOrder(j.event, j.delivery)
	if !found {
		return Ignored, nil
	}
	if err := j.connect(ctx); err != nil {
		return Failed, err
	}
	if j.event.Trigger == event.Commented && o.nearMiss == "" {
		if err := j.repo.React(ctx, j.event.Comment.ID, "eyes"); err != nil {
			j.log.Warn("reacting to the command", "error", templates.Mask(err.Error())) // not worth an attempt
		}
	}
	thread, err := status.Load(ctx, j.repo, j.event.Issue.Number, o.at)
	if err != nil || thread.Answered(o.name) {
		return Ignored, err
	}

	var res result
	workErr := j.guard(ctx, func(ctx context.Context) (err error) {
		res, err = j.obey(ctx, o, thread)
		return err
	})
	if workErr != nil {
		if _, limited := retry.RateLimited(gh.WithRateLimit(workErr)); limited {
			return Retried, workErr
		}
		if !gh.Final(workErr) && j.attempt < j.Patience {
			return Retried, errors.Join(workErr, j.reportDelay(ctx, o, thread, workErr))
		}
		res, workErr = failure(workErr), retry.Final(workErr)
	}

	switch res.outcome {
	case Ignored:
	case Refused:
		err = thread.Refuse(ctx, res.Reply)
	default:
		err = deliver(ctx, o, thread, res.Reply)
	}
	if err != nil {
		return Retried, err
	}
	return res.outcome, workErr
}

// deliver posts an answer, or a short one in its place if GitHub will not take that text.
func deliver(ctx context.Context, o order, thread *status.Thread, reply templates.Reply) error {
	reply.To = o.origin
	err := thread.Answer(ctx, o.name, reply)
	if !gh.Refused(err) || gh.StatusOf(err) != http.StatusUnprocessableEntity {
		return err
	}
	short := templates.Notice{Name: "unsendable", Text: gh.Explain(err)}
	for _, notice := range reply.Notices {
		short.Pull = cmp.Or(short.Pull, notice.Pull)
	}
	return thread.Answer(ctx, o.name, templates.Reply{To: o.origin, Notices: []templates.Notice{short}})
}

func (j *job) reportDelay(ctx context.Context, o order, thread *status.Thread, cause error) error {
	if j.attempt != delayedAt || !j.mayCommand { // a stranger gets no comment of their own
		return nil
	}
	notice := templates.Notice{Name: "delayed", Text: gh.Explain(cause)}
	if err := thread.Delay(ctx, o.name, templates.Reply{To: o.origin, Notices: []templates.Notice{notice}}); !gh.Final(err) {
		return err
	}
	return nil
}

func (j *job) obey(ctx context.Context, o order, thread *status.Thread) (result, error) {
	labelled := j.event.Trigger == event.Labelled
	switch canWrite, err := j.repo.CanWrite(ctx, j.event.Sender.Login); {
	case err != nil:
		return result{}, err
	case !canWrite && labelled: // an issue template may have added it
		return result{outcome: Ignored}, nil
	case !canWrite && o.nearMiss != "":
		return result{outcome: Ignored}, nil
	case !canWrite:
		return result{Refused, answer(templates.Notice{Name: "no access"}).Reply}, nil
	}
	j.mayCommand, j.reader.WithoutFailingLogs = true, j.attempt > delayedAt
	if o.nearMiss != "" {
		return answer(templates.Notice{Name: "hint", Text: o.nearMiss}), nil
	}

	help := templates.Notice{Name: "help", List: j.Engine.AuditNames()}
	c, err := command.Parse(o.arguments, j.Engine.AuditNames())
	if err != nil {
		return answer(templates.Notice{Name: "hint", Text: err.Error()}, help), nil
	}
	if c.Action == command.Help {
		return answer(help), nil
	}
	if err := j.loadSettings(ctx); err != nil {
		return result{}, err
	}
	mode := j.settings.Triggers.Command
	if labelled {
		mode = j.settings.Triggers.Label
	}
	switch {
	case mode == config.Off && labelled:
		return result{outcome: Ignored}, nil
	case mode == config.Off, mode == config.Suggest && c.Action == command.Rebase:
		return answer(templates.Notice{Name: "off", Text: string(mode)}), nil
	case c.Action == command.Rebase:
		return j.rebase(ctx)
	}
	return j.fixAsked(ctx, o, c, mode, thread)
}
