package queue

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// A bell makes River fetch now, and not at its next poll. River does that only after an insert,
// so a bell is a job that is inserted and never stored.
type bell struct{ Job }

// withoutListener makes River tell its own workers of an insert. Its listener for SQLite would only poll a table.
type withoutListener struct{ riverdriver.Driver[*sql.Tx] }

func (withoutListener) SupportsListener() bool { return false }

func (q *Queue) ring(ctx context.Context) error {
	_, err := q.client.Insert(context.WithoutCancel(ctx), bell{}, nil) // as in transact
	return err
}

func dropBells(ctx context.Context, jobs []*rivertype.JobInsertParams, insert func(context.Context) ([]*rivertype.JobInsertResult, error)) ([]*rivertype.JobInsertResult, error) {
	if _, rings := jobs[0].Args.(bell); rings {
		return []*rivertype.JobInsertResult{{Job: &rivertype.JobRow{Queue: river.QueueDefault}}}, nil
	}
	return insert(ctx)
}
