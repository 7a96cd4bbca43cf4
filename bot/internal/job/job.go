// Package job does the work that one event calls for. A job may die at any step and run again, so
// each step looks at GitHub to see what is left to do.
package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/memory"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/source"
	"github.com/fixperms/fixperms/config"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// An Engine plans fixes. Its methods are the functions of package fixers.
type Engine interface {
	source.Recognizer
	Fix(ctx context.Context, files fs.FS, reports []string, options plan.Options) (*plan.Plan, error)
	Audit(ctx context.Context, files fs.FS, names []string, options plan.Options) (*plan.Plan, error)
	Review(ctx context.Context, base, head fs.FS, options plan.Options) (*plan.Review, error)
	AuditNames() []string
}

// An Outcome is what a job came to, for logs and metrics.
type Outcome string

// The outcomes.
const (
	Opened    Outcome = "opened"    // a pull request
	Updated   Outcome = "updated"   // a pull request gained a commit, or was rebuilt
	Closed    Outcome = "closed"    // a pull request had become needless
	Existing  Outcome = "existing"  // the cause has a pull request already
	Suggested Outcome = "suggested" // there is a fix, but only in a comment
	Held      Outcome = "held"      // there is a fix, but too many unrequested pull requests are open
	Answered  Outcome = "answered"  // a command led to no change
	Reviewed  Outcome = "reviewed"  // a pull request got its check
	Cancelled Outcome = "cancelled" // a newer push made a check needless
	Refused   Outcome = "refused"   // the sender has no write access
	Ignored   Outcome = "ignored"
	Retried   Outcome = "retried"
	Failed    Outcome = "failed"
)

const (
	// timeLimit leaves time to report the failure before the queue ends the job.
	timeLimit = 8 * time.Minute
	// From this attempt on, a job is taken to be what kills the process, and its work is not begun.
	hopeless = 30
)

// A Runner runs jobs.
type Runner struct {
	Engine Engine
	Limits clone.Limits
	Memory *memory.Budget
	// Connect returns a client for the event's repository.
	Connect func(context.Context, *event.Event) (*gh.Repo, error)
	// Patience is the number of attempts after which a command is told that it has failed.
	Patience int
	Log      *slog.Logger
	// Fallback, if set, shows a review for which no check run can be made. That is so in Actions,
	// where a check's button would start nothing either.
	Fallback func(gh.Verdict) error
	// Now stands in for the clock, if set.
	Now func() time.Time

	reviews reviews
	// audited holds, by a repository's id, the time of its last audit on a push.
	audited sync.Map
}

func (r *Runner) now() time.Time {
	if r.Now != nil {
		return r.Now()
	}
	return time.Now()
}

type job struct {
	*Runner
	event    *event.Event
	delivery string
	attempt  int
	log      *slog.Logger

	repo      *gh.Repo
	reader    *source.Reader
	remote    clone.Remote
	settings  config.Repository
	publisher *pull.Publisher
	// mayCommand is set once the sender is known to have write access.
	mayCommand bool
}

// Run makes one attempt, counted from 1. Its error holds no credential, and is marked as package
// retry describes.
func (r *Runner) Run(ctx context.Context, delivery string, e *event.Event, attempt int) (Outcome, error) {
	log := r.Log.With("delivery", delivery, "trigger", e.Trigger, "repository", e.Repository.FullName(), "attempt", attempt)
	j := &job{Runner: r, event: e, delivery: delivery, attempt: attempt, log: log, reader: &source.Reader{Engine: r.Engine}}
	j.remote = clone.Remote{Limits: r.Limits, Memory: r.Memory.Lease()}
	defer j.remote.Memory.Release()
	started := time.Now()
	outcome, err := j.run(ctx)
	if err == nil {
		log.Info("job done", "outcome", outcome, "seconds", time.Since(started).Seconds())
		return outcome, nil
	}
	if ctx.Err() != nil {
		log.Info("job interrupted", "why", context.Cause(ctx))
		return Retried, ctx.Err()
	}
	if _, limited := retry.RateLimited(gh.WithRateLimit(err)); limited {
		log.Warn("job waits for a rate limit", "error", templates.Mask(err.Error()))
		return Retried, gh.WithRateLimit(err)
	}
	masked := errors.New(templates.Mask(err.Error()))
	if gh.Final(err) {
		log.Error("job failed", "error", masked)
		return Failed, retry.Final(masked)
	}
	log.Warn("job will be tried again", "error", masked)
	return Retried, masked
}

func (j *job) run(ctx context.Context) (outcome Outcome, err error) {
	var work func(context.Context) (Outcome, error)
	switch j.event.Trigger {
	case event.Commented, event.Labelled, event.Clicked:
		return j.serveCommand(ctx)
	case event.PullChanged:
		return j.checkPull(ctx)
	case event.IssueOpened:
		work = j.diagnoseIssue
	case event.CheckFailed, event.WorkflowFailed, event.StatusFailed:
		work = j.fixCheck
	case event.Pushed:
		work = j.followPush
	default:
		return Failed, retry.Finalf("unknown trigger %q", j.event.Trigger)
	}
	err = j.guard(ctx, func(ctx context.Context) (err error) {
		outcome, err = work(ctx)
		return err
	})
	return outcome, err
}

// guard makes a final error of a panic, of running out of time, and of too many attempts.
func (j *job) guard(ctx context.Context, work func(context.Context) error) (err error) {
	if j.attempt >= hopeless {
		return retry.Finalf("the job did not finish in %d attempts", hopeless-1)
	}
	defer func() {
		if reason := recover(); reason != nil {
			j.log.Error("panic", "stack", string(debug.Stack()))
			err = retry.Finalf("fixperms has a bug: %v", reason)
		}
	}()
	tooSlow := retry.Finalf("the job took longer than the limit of %v", timeLimit)
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, tooSlow)
	defer cancel()
	for err = work(ctx); errors.Is(err, memory.ErrBusy); err = work(ctx) {
		j.log.Info("job waits for memory")
		j.remote.Memory.Release()
		j.reader.Unread = nil
	}
	if err != nil && errors.Is(context.Cause(ctx), tooSlow) {
		return tooSlow
	}
	return err
}

// connect comes after whatever can be decided without GitHub.
func (j *job) connect(ctx context.Context) (err error) {
	if j.repo, err = j.Connect(ctx, j.event); err != nil {
		return err
	}
	j.reader.Repo = j.repo
	j.remote.URL, j.remote.Client = j.repo.Git()
	return nil
}

// A settingsError is a fault in a settings file, which only a person can mend.
type settingsError struct {
	repository string
	error
}

// loadSettings reads the repository's file, else its owner's. With neither, the defaults hold.
func (j *job) loadSettings(ctx context.Context) error { return j.loadSettingsOf(ctx, "") }

// loadSettingsOf prefers the file of a branch to that of the default one.
func (j *job) loadSettingsOf(ctx context.Context, branch string) error {
	holder := j.event.Repository.FullName()
	content, found, err := j.repo.File(ctx, branch, config.RepositoryPath)
	if err == nil && !found && branch != "" && branch != j.event.Repository.DefaultBranch {
		return j.loadSettings(ctx)
	}
	if err == nil && !found {
		holder = j.event.Repository.Owner.Login + "/.github"
		content, _, err = j.repo.OwnerFile(ctx, config.RepositoryPath)
	}
	if err != nil {
		return fmt.Errorf("reading `%s`: %w", config.RepositoryPath, err)
	}
	if j.settings, err = config.ParseRepository([]byte(content)); err != nil {
		return retry.Final(settingsError{holder, err})
	}
	j.publisher = &pull.Publisher{Repo: j.repo, Settings: j.settings, SignOff: j.event.Repository.SignOff}
	return nil
}
