package queue

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river"
)

// A lane is where one repository's jobs wait. It is kept in each job's metadata, and while the job
// is pending its name is also the job's queue, which River indexes and no worker serves.
type lane struct {
	Name         string `json:"lane"`
	Installation int64  `json:"installation"`
}

// nudge says that a job may have become ready.
func (q *Queue) nudge() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// dispatchUntil dispatches when nudged, and on a timer for what time or other processes bring.
func (q *Queue) dispatchUntil(ctx context.Context, stop <-chan struct{}) {
	timer := time.Tick(250 * time.Millisecond)
	interrupted, unsubscribe := q.client.Subscribe(river.EventKindJobSnoozed)
	defer unsubscribe()
	for step := q.tidy; ; {
		started := time.Now()
		q.released = false
		err := q.exclusively(ctx, step)
		if err == nil && q.released {
			err = q.ring(ctx)
		}
		if err != nil && ctx.Err() == nil {
			q.options.Log.Warn("dispatching jobs", "error", err)
		}
		// A long backlog makes a round slow, and deliveries need the database too.
		time.Sleep(min(time.Since(started), 100*time.Millisecond))
		select {
		case <-stop:
			return
		case <-ctx.Done():
			return
		case <-q.wake:
			step = q.dispatch
		case <-interrupted:
			step = q.dispatch
		case <-timer:
			step = q.tidy
		}
	}
}

// A load is the jobs that River has.
type load struct {
	byLane map[string]placedJob
	// all and asked count them by installation.
	all, asked map[int64]int
}

func (l load) add(job placedJob) {
	l.byLane[job.Name] = job
	l.all[job.Installation]++
	if job.asked() {
		l.asked[job.Installation]++
	}
}

// rivals counts the jobs of the same installation that a job does not go ahead of.
func (l load) rivals(job placedJob) int {
	if job.asked() {
		return l.asked[job.Installation]
	}
	return l.all[job.Installation]
}

// dispatch hands River the next job of each lane that has none there. One installation gets at
// most half of a process's workers, so that it cannot starve the others.
func (q *Queue) dispatch(ctx context.Context, tx *sql.Tx) error {
	active, err := q.store.active(ctx, tx)
	if err != nil {
		return err
	}
	heads, err := q.store.heads(ctx, tx)
	if err != nil {
		return err
	}
	held := load{map[string]placedJob{}, map[int64]int{}, map[int64]int{}}
	commandWaits := false
	for _, job := range active {
		held.add(job)
		commandWaits = commandWaits || job.asked() && job.ready
	}
	for _, job := range heads {
		if held.rivals(job) >= max(q.options.Workers/2, 1) {
			continue
		}
		if holder, busy := held.byLane[job.Name]; busy {
			if freed, err := q.displace(ctx, tx, holder, job); err != nil {
				return err
			} else if !freed {
				continue
			}
		}
		if err := q.store.release(ctx, tx, job.id); err != nil {
			return err
		}
		held.add(job)
		q.released, commandWaits = true, commandWaits || job.asked()
	}
	if commandWaits {
		q.running.freeWorker(q.options.Workers)
	}
	return nil
}

// displace makes unasked work leave its lane to a command, and reports whether it has left. A job
// that is running is interrupted by the process that runs it, and leaves in a later round.
func (q *Queue) displace(ctx context.Context, tx *sql.Tx, holder, next placedJob) (bool, error) {
	if holder.asked() || !next.asked() {
		return false, nil
	}
	q.running.interrupt(holder.id)
	return q.store.recall(ctx, tx, holder.id)
}

// tidy frees the lanes that are held by jobs that are not at work, and then dispatches.
func (q *Queue) tidy(ctx context.Context, tx *sql.Tx) error {
	if err := q.store.freeLanes(ctx, tx); err != nil {
		return err
	}
	return q.dispatch(ctx, tx)
}

// exclusively runs a step in a transaction, while no other dispatcher runs one.
func (q *Queue) exclusively(ctx context.Context, step func(context.Context, *sql.Tx) error) error {
	return q.store.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, q.store.lock); err != nil {
			return err
		}
		return step(ctx, tx)
	})
}
