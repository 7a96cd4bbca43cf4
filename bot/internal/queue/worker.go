package queue

import (
	"context"
	"time"

	"github.com/riverqueue/river"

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
	// River records the end too, but up to a quarter of a second later, while the lane's next job waits.
	store := w.queue.store
	if _, err := store.db.ExecContext(ctx, `UPDATE river_job SET state = 'completed', finalized_at = `+store.now+` WHERE id = $1`, job.ID); err == nil {
		w.queue.nudge()
	}
	return nil
}

func (w *worker) NextRetry(job *river.Job[Job]) time.Time {
	return time.Now().Add(retry.Backoff(job.Attempt))
}
