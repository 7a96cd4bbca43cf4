package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

type worker struct {
	river.WorkerDefaults[Job]
	queue *Queue
}

// mostInterruptions keeps a stream of commands from putting a job off for ever.
const mostInterruptions = 20

func (w *worker) Work(ctx context.Context, job *river.Job[Job]) error {
	var history struct{ Snoozes int }
	if err := json.Unmarshal(job.Metadata, &history); err != nil {
		return river.JobCancel(err)
	}
	interruptible := job.Priority != askedPriority && (job.Args.Yields || history.Snoozes < mostInterruptions)
	work, end := w.queue.running.begin(ctx, job.ID, interruptible)
	defer end()
	err := w.queue.options.Work(work, job.Args, job.Attempt)
	if err != nil && errors.Is(context.Cause(work), errInterrupted) {
		return river.JobSnooze(time.Second) // time for the dispatcher to give its place away
	}
	if wait, limited := retry.RateLimited(err); limited {
		return river.JobSnooze(wait)
	}
	if retry.IsFinal(err) {
		return river.JobCancel(err)
	}
	if err != nil {
		return err
	}
	// River records the end too, but up to a quarter of a second later, while the lane's next job waits.
	err = w.queue.store.transact(ctx, func(tx *sql.Tx) error {
		_, err := river.JobCompleteTx[riverdriver.Driver[*sql.Tx]](ctx, tx, job)
		return err
	})
	if err == nil {
		w.queue.nudge()
	}
	return nil
}

func (w *worker) NextRetry(job *river.Job[Job]) time.Time {
	return time.Now().Add(retry.Backoff(job.Attempt))
}
