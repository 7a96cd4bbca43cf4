package job

import (
	"context"
	"errors"
	"sync"

	"github.com/fixperms/fixperms/bot/internal/event"
)

var errPushed = errors.New("the pull request has another commit")

// reviews holds those that this process is making. The queue runs one job of a repository at a time.
type reviews struct{ byRepository sync.Map }

type runningReview struct {
	*event.Event
	stop context.CancelCauseFunc
}

// watch returns a context that ends at another push to the pull request, and a function to call when done.
func (r *reviews) watch(ctx context.Context, e *event.Event) (context.Context, func()) {
	ctx, stop := context.WithCancelCause(ctx)
	running := &runningReview{e, stop}
	r.byRepository.Store(e.Repository.ID, running)
	return ctx, func() {
		r.byRepository.CompareAndDelete(e.Repository.ID, running)
		stop(nil)
	}
}

// Heed is told of each event as it arrives. A push to a pull request stops the review of its other commit.
func (r *Runner) Heed(e *event.Event) {
	value, _ := r.reviews.byRepository.Load(e.Repository.ID)
	running, found := value.(*runningReview)
	if found && e.Trigger == event.PullChanged && e.Issue.Number == running.Issue.Number && e.Commit != running.Commit {
		running.stop(errPushed)
	}
}
