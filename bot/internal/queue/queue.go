// Package queue holds deliveries from their answer until their work is done. It is River, on
// SQLite for one process or on PostgreSQL for several.
//
// River has no notion of jobs that must not run together. So a job waits, pending, in its
// repository's lane, and a dispatcher hands River one job of each lane at a time.
// A command goes ahead of work that nobody asked for, and interrupts it if need be.
package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
	"golang.org/x/sync/singleflight"
)

const (
	jobTimeout = 10 * time.Minute
	// drainTimeout ends before Kubernetes' default grace period does.
	drainTimeout = 25 * time.Second
	// maxAttempts spans about a day.
	maxAttempts = 150
	// retention is how long a finished job stays, to tell that a delivery is a duplicate.
	retention = time.Hour
	// pingTimeout ends before the readiness probe does.
	pingTimeout = 3 * time.Second
)

const jobKind = "delivery"

// The priorities, in River's numbers. The first release gave every job the first.
const (
	askedPriority   = 1
	unaskedPriority = 2
)

// A Job is one delivery's work.
type Job struct {
	Delivery     string `json:"delivery" river:"unique"`
	Installation int64  `json:"installation"`
	Repository   int64  `json:"repository"`
	// Payload is bytes, since PostgreSQL's JSON cannot hold every text.
	Payload []byte `json:"payload"`
	// Unasked is set where nobody waits for an answer. Such work may be interrupted, and run again.
	Unasked bool `json:"-"`
	// Yields is set where it gives way to commands however often they come.
	Yields bool `json:"yields,omitempty"`
}

// Kind implements [river.JobArgs].
func (Job) Kind() string { return jobKind }

// Options says where a queue lives and what it does.
type Options struct {
	// Database is the path of a SQLite file, or a postgres:// URL.
	Database string
	Workers  int
	// Work must be safe to repeat. Attempts count from 1. Its error is stored, and means another
	// attempt unless it is final in the sense of package retry.
	Work func(ctx context.Context, job Job, attempt int) error
	Log  *slog.Logger
}

// A Queue stores jobs and runs them.
type Queue struct {
	options Options
	store   *store
	client  *river.Client[*sql.Tx]
	intake  intake
	running running
	// released is set by a round of the dispatcher that hands River a job.
	released bool
	pings    singleflight.Group
	wake     chan struct{}
}

// A store is a database, and all that differs between the two kinds.
type store struct {
	db     *sql.DB
	driver riverdriver.Driver[*sql.Tx]
	// clientID marks the jobs that this process runs.
	clientID string
	poll     time.Duration
	// now is SQL for the present time.
	now string
	// lock is a statement that makes a transaction the only dispatcher, if there can be others.
	lock string
	// abandoned is a condition that holds of a running job whose process has died.
	abandoned string
	// heartbeat fails once other processes may take this one for dead.
	heartbeat func(context.Context) error
	close     func() error
}

// Open opens the database, and brings its tables up to date.
func Open(ctx context.Context, options Options) (*Queue, error) {
	open := openSQLite
	if strings.HasPrefix(options.Database, "postgres://") || strings.HasPrefix(options.Database, "postgresql://") {
		open = openPostgres
	} else if strings.Contains(options.Database, "://") {
		return nil, errors.New("a URL must start with postgres://")
	}
	store, err := open(ctx, options.Database)
	if err != nil {
		return nil, err
	}
	return newQueue(options, store)
}

func newQueue(options Options, store *store) (_ *Queue, err error) {
	q := &Queue{options: options, store: store, running: running{jobs: map[int64]*runningJob{}}, wake: make(chan struct{}, 1)}
	workers := river.NewWorkers()
	river.AddWorker(workers, &worker{queue: q})
	q.client, err = river.NewClient(withoutListener{store.driver}, &river.Config{
		ID:                          store.clientID,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: options.Workers}},
		Workers:                     workers,
		Middleware:                  []rivertype.Middleware{river.JobInsertMiddlewareFunc(dropBells)},
		PollOnly:                    true,
		FetchCooldown:               5 * time.Millisecond,
		FetchPollInterval:           store.poll,
		JobTimeout:                  jobTimeout,
		SoftStopTimeout:             drainTimeout,
		MaxAttempts:                 maxAttempts,
		CompletedJobRetentionPeriod: retention,
		Logger:                      slog.New(warningsOnly{options.Log.Handler()}),
	})
	if err != nil {
		return nil, errors.Join(err, store.close())
	}
	return q, nil
}

func migrate(ctx context.Context, driver riverdriver.Driver[*sql.Tx]) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

// Run works jobs until ctx ends, and then lets those that are running finish. The rest stay stored.
// It fails if other processes may have taken this one's jobs.
func (q *Queue) Run(ctx context.Context) error {
	// Draining needs the heartbeat, so this context outlives ctx.
	alive, die := context.WithCancelCause(context.WithoutCancel(ctx))
	defer die(nil)
	if err := q.client.Start(alive); err != nil {
		return err
	}
	go func() { die(q.beat(alive)) }()

	q.dispatchUntil(alive, ctx.Done())
	if alive.Err() == nil {
		_ = q.client.Stop(alive) // It fails only if alive ends.
	}
	lost := context.Cause(alive)
	return errors.Join(lost, q.client.StopAndCancel(context.WithoutCancel(ctx)))
}

func (q *Queue) beat(ctx context.Context) error {
	for range time.Tick(time.Second) {
		if ctx.Err() != nil {
			break
		}
		if err := q.store.heartbeat(ctx); err != nil {
			return fmt.Errorf("lost the database session that keeps other replicas off this one's jobs: %w", err)
		}
	}
	return nil
}

// Ping reports whether jobs can be stored. A database that is full or read-only still answers, so
// it stores one and deletes it again. Callers at the same time share the write.
func (q *Queue) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	select {
	case probe := <-q.pings.DoChan("", func() (any, error) { return nil, q.probe(context.WithoutCancel(ctx)) }):
		return probe.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *Queue) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return q.store.transact(ctx, func(tx *sql.Tx) error {
		stored, err := q.client.InsertTx(ctx, tx, Job{}, &river.InsertOpts{Pending: true})
		if err == nil {
			_, err = q.client.JobDeleteTx(ctx, tx, stored.Job.ID)
		}
		return err
	})
}

// Close closes the database.
func (q *Queue) Close() error { return q.store.close() }

// warningsOnly drops River's running commentary.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
