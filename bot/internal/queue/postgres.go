package queue

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

// The advisory locks that all replicas share. Their two-number form cannot meet a client id.
const (
	migrationLock = "1718188144, 1"
	dispatchLock  = "1718188144, 2"
)

// A replica gives up its jobs after heartbeatTimeout without an answer. That is well before the
// server ends its silent session, and so lets the others take them.
const (
	heartbeatTimeout = 5 * time.Second
	sessionTimeout   = "15s"
)

// openPostgres shows that this replica lives by holding an advisory lock, whose number is its
// client id, in a session of its own. The server frees the lock when the process dies.
func openPostgres(ctx context.Context, address string) (*store, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the URL cannot be read") // pgx's error could quote the password
	}
	// A replica that hangs while it dispatches must not stop the others for ever.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = sessionTimeout
	session, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(10)
	db.SetMaxIdleConns(10)
	clientID := strconv.FormatInt(rand.Int64(), 10)
	s := &store{
		db:        db,
		driver:    riverdatabasesql.New(db),
		clientID:  clientID,
		poll:      50 * time.Millisecond,
		now:       `now()`,
		lock:      `SELECT pg_advisory_xact_lock(` + dispatchLock + `)`,
		abandoned: `pg_try_advisory_xact_lock(attempted_by[cardinality(attempted_by)]::bigint)`,
		heartbeat: func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), heartbeatTimeout)
			defer cancel()
			return session.Ping(ctx)
		},
		close: func() error { return errors.Join(db.Close(), session.PgConn().Conn().Close()) },
	}
	if err := join(ctx, session, s); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// join brings the tables up to date, one replica at a time, and then takes this replica's lock.
func join(ctx context.Context, session *pgx.Conn, s *store) error {
	if _, err := session.Exec(ctx, `SELECT pg_advisory_lock(`+migrationLock+`)`); err != nil {
		return err
	}
	if err := migrate(ctx, s.driver); err != nil {
		return err
	}
	_, err := session.Exec(ctx, fmt.Sprintf(`SELECT pg_advisory_unlock(%s), pg_advisory_lock(%s); SET idle_session_timeout = '%s'`,
		migrationLock, s.clientID, sessionTimeout))
	return err
}
