package queue

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

type worker struct {
	river.WorkerDefaults[Job]
	queue *Queue
}

func (w *worker) Work(ctx context.Context, job *river.Job[Job]) error {
	err := w.queue.options.Work(ctx, job.Args, job.Attempt)
	if wait, limited := retry.RateLimited(err); limited {
		return river.JobSnooze(wait)
	}
	if retry.IsFinal(err) {
		return river.JobCancel(err)
	}
	if err != nil {
		return err
	}
	// River would record the end a moment later, in a batch, while the lane's next job waited.
	defer w.queue.nudge()
	return w.queue.transact(ctx, func(tx *sql.Tx) error {
		_, err := river.JobCompleteTx[riverdriver.Driver[*sql.Tx]](ctx, tx, job)
		return err
	})
}

func (w *worker) NextRetry(job *river.Job[Job]) time.Time {
	return time.Now().Add(retry.Backoff(job.Attempt))
}
