package queue

import (
	"context"
	"database/sql/driver"
)

// maxPrepared is well above the number of statements that River and the dispatcher repeat.
const maxPrepared = 200

// A preparingConnector gives connections that keep their statements. Neither River nor the SQLite
// driver does, and parsing them again took nearly half of the queue's processor time.
type preparingConnector struct{ driver.Connector }

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
	driver.Pinger
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type preparingConn struct {
	sqliteConn
	prepared map[string]sqliteStmt
}

// A keptStmt outlives its user's call of Close.
type keptStmt struct{ sqliteStmt }

func (keptStmt) Close() error { return nil }

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparingConn{conn.(sqliteConn), map[string]sqliteStmt{}}, nil
}

// PrepareContext sees every statement, since the connection offers no other way to run one.
func (c *preparingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if c.prepared[query] == nil {
		statement, err := c.sqliteConn.PrepareContext(ctx, query)
		if err != nil || len(c.prepared) == maxPrepared {
			return statement, err
		}
		c.prepared[query] = statement.(sqliteStmt)
	}
	return keptStmt{c.prepared[query]}, nil
}

func (c *preparingConn) Close() error {
	for _, statement := range c.prepared {
		_ = statement.Close() // It can only repeat its last error.
	}
	return c.sqliteConn.Close()
}
