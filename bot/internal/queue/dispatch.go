package queue

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// A lane is where one repository's jobs wait. It is kept in each job's metadata, and while the job
// is pending its name is also the job's queue, which River indexes and no worker serves.
type lane struct {
	Name         string `json:"lane"`
	Installation int64  `json:"installation"`
}

type placedJob struct {
	id int64
	lane
}

const selectPlaced = `SELECT id, metadata->>'lane', CAST(metadata->>'installation' AS bigint) FROM river_job WHERE `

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
	for step := q.tidy; ; {
		started := time.Now()
		if err := q.exclusively(ctx, step); err != nil && ctx.Err() == nil {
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
		case <-timer:
			step = q.tidy
		}
	}
}

// dispatch hands River the oldest job of each lane that has none there. One installation gets at
// most half of a process's workers, so that it cannot starve the others.
func (q *Queue) dispatch(ctx context.Context, tx *sql.Tx) error {
	active, err := placed(ctx, tx, `state IN ('available', 'running', 'retryable', 'scheduled')`)
	if err != nil {
		return err
	}
	heads, err := placed(ctx, tx, `id IN (SELECT min(id) FROM river_job
		WHERE state = 'pending' AND scheduled_at <= `+q.store.now+` GROUP BY queue) ORDER BY id`)
	if err != nil {
		return err
	}
	busy, load := map[string]bool{}, map[int64]int{}
	for _, job := range active {
		busy[job.Name] = true
		load[job.Installation]++
	}
	for _, job := range heads {
		if busy[job.Name] || load[job.Installation] >= max(q.options.Workers/2, 1) {
			continue
		}
		load[job.Installation]++
		// River takes jobs in the order of scheduled_at, so this one goes to the back.
		_, err := tx.ExecContext(ctx, `UPDATE river_job SET state = 'available', queue = 'default', scheduled_at = `+q.store.now+` WHERE id = $1`, job.id)
		if err != nil {
			return err
		}
	}
	return nil
}

// tidy frees the lanes that are held by jobs that are not at work, and then dispatches.
func (q *Queue) tidy(ctx context.Context, tx *sql.Tx) error {
	for _, statement := range []string{
		// River alone would wait an hour before it took a job's process for dead.
		`UPDATE river_job SET state = 'available' WHERE state = 'running' AND ` + q.store.abandoned,
		// River gives these states to jobs that wait more than a few seconds for their next attempt.
		`UPDATE river_job SET state = 'pending', queue = metadata->>'lane' WHERE state IN ('retryable', 'scheduled')`,
	} {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return q.dispatch(ctx, tx)
}

func placed(ctx context.Context, tx *sql.Tx, condition string) ([]placedJob, error) {
	rows, err := tx.QueryContext(ctx, selectPlaced+condition)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var jobs []placedJob
	for rows.Next() {
		var job placedJob
		if err := rows.Scan(&job.id, &job.Name, &job.Installation); err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, rows.Err()
}

// exclusively runs a step in a transaction, while no other dispatcher runs one.
func (q *Queue) exclusively(ctx context.Context, step func(context.Context, *sql.Tx) error) error {
	tx, err := q.store.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if _, err = tx.ExecContext(ctx, q.store.lock); err == nil {
		err = step(ctx, tx)
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
