package bot

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/job"
	"github.com/fixperms/fixperms/bot/internal/retry"
)

// eventPatience is the attempts that an event gets. They span half a minute, as a runner costs money.
const eventPatience = 6

// eventMemory, in MiB, has room for two commits of the largest size. A runner has only this job.
const eventMemory = 3072

// An Event is one event, to be handled with a token and no server.
type Event struct {
	// Name is the webhook event's, such as "issue_comment", and Payload is its JSON.
	Name    string
	Payload []byte
	// ID stands for the event in logs. It must differ from one event to the next.
	ID string
	// APIURL is the REST root, used as given.
	APIURL string
	Token  string
	// BotLogin is the account of a token that is an App's, such as "github-actions[bot]".
	BotLogin string
	// Summary and Commands take a review where the token may not make a check run: the first as
	// Markdown, and the second as the workflow commands that make annotations. Either may be nil.
	Summary, Commands io.Writer
}

// HandleEvent does what the server would do for one event, and tries again after a passing fault.
func HandleEvent(ctx context.Context, given Event, log *slog.Logger) error {
	return handleEvent(ctx, given, log, engine{})
}

func handleEvent(ctx context.Context, given Event, log *slog.Logger, engine job.Engine) error {
	e, err := event.Parse(strings.TrimSuffix(given.Name, "_target"), given.Payload)
	if err != nil {
		return fmt.Errorf("the event's payload cannot be read: %w", err)
	}
	if e == nil {
		log.Info("nothing to do", "event", given.Name)
		return nil
	}
	tokens := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: given.Token})
	runner := job.Runner{
		Engine: engine, Limits: clone.DefaultLimits, Memory: newBudget(eventMemory),
		Patience: eventPatience, Log: log, Fallback: given.show,
		Connect: func(ctx context.Context, e *event.Event) (*gh.Repo, error) {
			return gh.TokenRepo(ctx, given.APIURL, tokens, given.BotLogin, e.Repository)
		},
	}
	for attempt := 1; ; {
		_, err := runner.Run(ctx, given.ID, e, attempt)
		wait, limited := retry.RateLimited(err)
		if !limited {
			if err == nil || retry.IsFinal(err) || attempt == eventPatience {
				return err
			}
			wait = retry.Backoff(attempt)
			attempt++
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(wait):
		}
	}
}
