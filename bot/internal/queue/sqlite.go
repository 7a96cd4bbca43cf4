package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"
)

// The exclusive lock keeps a second process out, so any job that another one was running is abandoned.
const sqliteSettings = "?_pragma=busy_timeout(2000)&_pragma=locking_mode(EXCLUSIVE)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"

func openSQLite(ctx context.Context, path string) (*store, error) {
	// Jobs quote private repositories, and SQLite would make a file that anyone can read.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	connector, err := sqlite.NewConnector("file:" + (&url.URL{Path: path}).EscapedPath() + sqliteSettings)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(preparingConnector{connector})
	db.SetMaxOpenConns(1)
	driver := riversqlite.New(db)
	if _, err = db.ExecContext(ctx, `BEGIN EXCLUSIVE; COMMIT`); err == nil {
		err = migrate(ctx, driver)
	}
	if err != nil {
		if failure, found := errors.AsType[*sqlite.Error](err); found && failure.Code() == sqlitecodes.SQLITE_BUSY {
			err = fmt.Errorf("another process is using %s: several replicas need PostgreSQL", path)
		}
		return nil, errors.Join(err, db.Close())
	}
	clientID := rand.Text()
	return &store{
		db:        db,
		driver:    driver,
		clientID:  clientID,
		poll:      100 * time.Millisecond,
		now:       `datetime('now', 'subsec')`,
		lock:      `SELECT 1`,
		abandoned: `attempted_by->>'$[#-1]' <> '` + clientID + `'`,
		heartbeat: func(context.Context) error { return nil },
		close:     db.Close,
	}, nil
}
