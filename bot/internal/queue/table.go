package queue

import (
	"context"
	"database/sql"
	"errors"
)

// This file holds all the SQL on River's table. River has no call that moves a job to another
// queue, takes it from a dead process, or groups and counts jobs. A test pins the schema.

// ours leaves alone the jobs of any other program that shares the database. The concatenation keeps
// SQLite off the index on kind, through which it would read every finished job.
const ours = `kind || '' = '` + jobKind + `'`

// A placedJob is a job that is not finished.
type placedJob struct {
	id       int64
	priority int
	// ready is set where it waits only for a worker.
	ready bool
	lane
}

func (j placedJob) asked() bool { return j.priority == askedPriority }

// active lists the jobs that River has.
func (s *store) active(ctx context.Context, tx *sql.Tx) ([]placedJob, error) {
	return s.placed(ctx, tx, `state IN ('available', 'running', 'retryable', 'scheduled')`)
}

// heads lists the oldest due job of each priority in each lane, commands first.
func (s *store) heads(ctx context.Context, tx *sql.Tx) ([]placedJob, error) {
	return s.placed(ctx, tx, `id IN (SELECT min(id) FROM river_job
		WHERE state = 'pending' AND scheduled_at <= `+s.now+` GROUP BY queue, priority) ORDER BY priority, id`)
}

func (s *store) placed(ctx context.Context, tx *sql.Tx, condition string) ([]placedJob, error) {
	rows, err := tx.QueryContext(ctx, `SELECT id, priority, state = 'available' AND scheduled_at <= `+s.now+`,
		metadata->>'lane', CAST(metadata->>'installation' AS bigint) FROM river_job WHERE `+ours+` AND `+condition)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var jobs []placedJob
	for rows.Next() {
		var job placedJob
		if err := rows.Scan(&job.id, &job.priority, &job.ready, &job.Name, &job.Installation); err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, rows.Err()
}

// release hands a job to River, which takes those of one priority in the order of scheduled_at.
func (s *store) release(ctx context.Context, tx *sql.Tx, id int64) error {
	_, err := tx.ExecContext(ctx, `UPDATE river_job SET state = 'available', queue = 'default', scheduled_at = `+s.now+` WHERE id = $1`, id)
	return err
}

const backToLane = `UPDATE river_job SET state = 'pending', queue = metadata->>'lane' WHERE ` + ours

// recall puts a job back in its lane, unless a worker has it.
func (s *store) recall(ctx context.Context, tx *sql.Tx, id int64) (bool, error) {
	result, err := tx.ExecContext(ctx, backToLane+` AND id = $1 AND state IN ('available', 'retryable', 'scheduled')`, id)
	if err != nil {
		return false, err
	}
	changed, err := result.RowsAffected()
	return changed > 0, err
}

func (s *store) freeLanes(ctx context.Context, tx *sql.Tx) error {
	// River alone would wait an hour before it took a job's process for dead. CASE keeps the planner
	// from asking that of any other job, for on PostgreSQL the question takes a lock.
	_, err := tx.ExecContext(ctx, `UPDATE river_job SET state = 'available'
		WHERE state = 'running' AND CASE WHEN state = 'running' AND `+ours+` THEN `+s.abandoned+` END`)
	if err != nil {
		return err
	}
	// River gives these states to jobs that wait more than a few seconds for their next attempt.
	_, err = tx.ExecContext(ctx, backToLane+` AND state IN ('retryable', 'scheduled')`)
	return err
}

// Depth counts the jobs that are not finished, in every process.
func (q *Queue) Depth(ctx context.Context) (depth int, err error) {
	const query = `SELECT count(*) FROM river_job WHERE ` + ours + ` AND state IN ('pending', 'available', 'running', 'retryable', 'scheduled')`
	err = q.store.db.QueryRowContext(ctx, query).Scan(&depth)
	return depth, err
}

// transact commits what work does, unless it fails. The transaction does not end with ctx, which
// would cost SQLite its one connection.
func (s *store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
