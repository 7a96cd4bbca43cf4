// Package source gathers the texts that report failures, and decides which of them to believe.
package source

import (
	"context"
	"fmt"
	"io"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// A Source is a text that holds at least one known failure.
type Source struct {
	Ref
	Text string
}

// A Ref says where a text is. Pull requests keep it, so a later release must still read it.
type Ref struct {
	Kind Kind `json:"kind"`
	// ID is an issue's number, or the id of a comment or a check.
	ID int64 `json:"id,omitempty"`
	// Job is the id of a check's job in Actions, if it has one.
	Job int64 `json:"job,omitempty"`
	// Topic is the issue or the named check. Errors with one topic share a pull request.
	Topic  string           `json:"topic"`
	Origin templates.Origin `json:"origin"`
}

// A Kind is a kind of place.
type Kind string

// The kinds.
const (
	IssueBody    Kind = "issue"
	Comment      Kind = "comment"
	Check        Kind = "check"
	CommitStatus Kind = "status"
)

// IssueTopic returns the topic of everything that is posted on an issue or a pull request.
func IssueTopic(number int) string { return fmt.Sprintf("issue %d", number) }

type github interface {
	CanWrite(ctx context.Context, login string) (bool, error)
	Issue(ctx context.Context, number int) (gh.Issue, error)
	Comment(ctx context.Context, id int64) (gh.Comment, error)
	CheckRun(ctx context.Context, id int64) (gh.CheckRun, error)
	CheckRuns(ctx context.Context, commit string) ([]gh.CheckRun, error)
	Annotations(ctx context.Context, check int64) ([]gh.Annotation, error)
	Statuses(ctx context.Context, commit string) ([]gh.Status, error)
	WorkflowRuns(ctx context.Context, suite int64) ([]gh.WorkflowRun, error)
	Jobs(ctx context.Context, run int64) ([]gh.Job, error)
	JobLog(ctx context.Context, job int64) (io.ReadCloser, int64, error)
}

// A Recognizer is the part of the engine that reads reports.
type Recognizer interface {
	Recognize(report string) []plan.Failure
	ReadReport(log io.Reader) (string, error)
}

// A Reader reads one repository's texts, for one job. It fetches no address that a text holds.
type Reader struct {
	// WithoutFailingLogs passes over a log that cannot be had now, where someone has waited long enough.
	WithoutFailingLogs bool
	Repo               github
	Engine             Recognizer
	// Unread gathers prose on the checks that could not be read whole.
	Unread []string
}

// known keeps the sources that hold a known failure.
func (r *Reader) known(sources ...Source) []Source {
	var kept []Source
	for _, s := range sources {
		if len(r.Engine.Recognize(s.Text)) > 0 {
			kept = append(kept, s)
		}
	}
	return kept
}
