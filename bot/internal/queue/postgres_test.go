//go:build integration

package queue

import (
	"context"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/rig"
)

func TestPostgres(t *testing.T) {
	for name, test := range contract {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, rig.Postgres(t))
		})
	}
}

func TestReplicasShareTheLanes(t *testing.T) {
	database, j := rig.Postgres(t), newJournal(t)
	j.fill(start(t, database, j.work), start(t, database, j.work))
}

func TestAReplicaThatLosesItsSessionGivesUpItsJobs(t *testing.T) {
	database, begun, done := rig.Postgres(t), make(chan struct{}), make(chan error)
	first := open(t, database, func(ctx context.Context, _ Job, attempt int) error {
		if attempt == 1 {
			close(begun)
		}
		<-ctx.Done()
		return ctx.Err()
	})
	go func() { done <- first.Run(t.Context()) }()
	add(t, first, "delivery", 1, 1)
	<-begun

	const endSession = `SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1`
	if _, err := first.store.db.ExecContext(t.Context(), endSession); err != nil {
		t.Fatal(err)
	}
	if err := <-done; err == nil || !strings.Contains(err.Error(), "lost the database session") {
		t.Errorf("the replica ends with %v", err)
	}
	awaitDepth(t, start(t, database, func(context.Context, Job, int) error { return nil }), 0)
}

func TestASilentReplicasJobIsTaken(t *testing.T) {
	t.Parallel()
	database := rig.Postgres(t)
	silent := open(t, database, nil) // it holds its lock, and sends no heartbeat
	add(t, silent, "delivery", 1, 1)
	const begin = `UPDATE river_job SET state = 'running', queue = 'default', attempt = 1, attempted_at = now(), attempted_by = ARRAY[$1]`
	if _, err := silent.store.db.ExecContext(t.Context(), begin, silent.store.clientID); err != nil {
		t.Fatal(err)
	}
	awaitDepth(t, start(t, database, func(ctx context.Context, _ Job, _ int) error {
		if silent.store.heartbeat(ctx) == nil {
			t.Error("the job was taken from a replica that still has its session")
		}
		return nil
	}), 0)
}

func TestAPasswordStaysOutOfErrors(t *testing.T) {
	for _, address := range []string{"postgres://app:hunter%2@127.0.0.1/db", "postgres://app:hunter2@/db?host=" + t.TempDir()} {
		if _, err := Open(t.Context(), Options{Database: address}); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("the error is %v", err)
		}
	}
}
