package queue

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

func TestRiversSchemaIsTheOneThatTheSQLWasWrittenFor(t *testing.T) {
	for want, driver := range map[string]riverdriver.Driver[*sql.Tx]{
		"d014d088e04d6c82": riversqlite.New(nil),
		"b88fde707d405525": riverdatabasesql.New(nil),
	} {
		migrator, err := rivermigrate.New(driver, nil)
		if err != nil {
			t.Fatal(err)
		}
		var schema []byte
		for _, migration := range migrator.AllVersions() {
			schema = append(schema, migration.SQLUp...)
		}
		if got := fmt.Sprintf("%.8x", sha256.Sum256(schema)); got != want {
			t.Errorf("River's migrations for %T have changed. Check table.go against them, and then put %s for %s.", driver, got, want)
		}
	}
}

func execute(t *testing.T, q *Queue, statement string) {
	t.Helper()
	if _, err := q.store.db.ExecContext(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

func testOtherKinds(t *testing.T, database string) {
	q := start(t, database, func(context.Context, Job, int) error { return nil })
	states := []string{"pending", "running", "retryable"}
	for _, state := range states {
		execute(t, q, `INSERT INTO river_job (kind, queue, state, args, max_attempts, scheduled_at)
			VALUES ('mail', 'mail', '`+state+`', '{}', 1, '2999-01-01 00:00:00')`)
	}
	execute(t, q, `UPDATE river_job SET scheduled_at = `+q.store.now+` WHERE state = 'pending'`)
	if err := q.exclusively(t.Context(), q.tidy); err != nil {
		t.Fatal(err)
	}
	add(t, q, "ours", 1, 1)
	awaitDepth(t, q, 0)
	for _, state := range states {
		var count int
		row := q.store.db.QueryRowContext(t.Context(), `SELECT count(*) FROM river_job WHERE queue = 'mail' AND state = '`+state+`'`)
		if err := row.Scan(&count); err != nil || count != 1 {
			t.Errorf("%d of the other jobs are %s: %v", count, state, err)
		}
	}
}

func testPing(t *testing.T, database string) {
	q := open(t, database, nil)
	q.store.db.SetMaxOpenConns(1) // the settings below are a connection's
	readOnly := "PRAGMA query_only = "
	if strings.HasPrefix(database, "postgres") {
		readOnly = "SET default_transaction_read_only = "
	}
	for _, setting := range []string{"off", "on", "off"} {
		execute(t, q, readOnly+setting)
		if err := q.Ping(t.Context()); (err == nil) != (setting == "off") {
			t.Errorf("with read-only %s, the error is %v", setting, err)
		}
	}
	awaitDepth(t, q, 0)
}
