// Package status keeps the App's one comment on an issue or a pull request, and edits it in place.
package status

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/stamp"
	"github.com/fixperms/fixperms/templates"
)

// MaxComments is the limit on a thread's length.
const MaxComments = 1000

// remembered bounds the requests that a status comment knows it has answered.
const remembered = 100

type state struct {
	Answered []string `json:"answered,omitempty"`
	Pulls    []int    `json:"pulls,omitempty"`
}

const (
	statusStamp  = stamp.Kind[state]("status")
	refusalStamp = stamp.Kind[struct{}]("refusal")
)

type commenter interface {
	Login() string
	Comments(ctx context.Context, issue int, since time.Time, limit int) ([]gh.Comment, error)
	CreateComment(ctx context.Context, issue int, body string) error
	EditComment(ctx context.Context, id int64, body string) error
}

// A Thread is the comments of one issue, as they were when it was loaded. Write to it only once.
type Thread struct {
	// Comments leaves out the App's own.
	Comments []gh.Comment
	// TooLong is set where there are more than MaxComments, and so some are missing.
	TooLong bool

	repo      commenter
	issue     int
	commentID int64
	state     state
	refused   bool
}

// Load reads a thread. Of one that is too long it reads the start, and what has changed since a time.
func Load(ctx context.Context, repo commenter, issue int, since time.Time) (*Thread, error) {
	comments, err := repo.Comments(ctx, issue, time.Time{}, MaxComments)
	if err != nil {
		return nil, err
	}
	t := &Thread{repo: repo, issue: issue, TooLong: len(comments) > MaxComments}
	if t.TooLong {
		recent, err := repo.Comments(ctx, issue, since, MaxComments)
		if err != nil {
			return nil, err
		}
		comments = append(comments, recent...)
	}
	for _, comment := range comments {
		t.add(comment)
	}
	return t, nil
}

func (t *Thread) add(comment gh.Comment) {
	own := comment.User.Login == t.repo.Login()
	if state, found := statusStamp.Read(comment.Body); own && found {
		t.commentID, t.state = comment.ID, state
	} else if _, found := refusalStamp.Read(comment.Body); own && found {
		t.refused = true
	} else {
		t.Comments = append(t.Comments, comment)
	}
}

// HasStatus reports whether the App has a status comment here.
func (t *Thread) HasStatus() bool { return t.commentID != 0 }

// Answered reports whether a request has had its answer.
func (t *Thread) Answered(request string) bool { return slices.Contains(t.state.Answered, request) }

// Answer gives the answer to a request, which is any name that is the same each time it is delivered.
func (t *Thread) Answer(ctx context.Context, request string, reply templates.Reply) error {
	t.state.Answered = append(t.state.Answered[max(len(t.state.Answered)+1-remembered, 0):], request)
	return t.Say(ctx, reply)
}

// Say makes reply the status. Pull requests that earlier replies named stay linked below it.
func (t *Thread) Say(ctx context.Context, reply templates.Reply) error {
	reply.EarlierPulls = slices.Clone(t.state.Pulls)
	for _, notice := range reply.Notices {
		if notice.Pull != 0 && notice.Pull != t.issue && !slices.Contains(t.state.Pulls, notice.Pull) {
			t.state.Pulls = append(t.state.Pulls, notice.Pull)
		}
	}
	body := reply.Markdown() + statusStamp.Make(t.state)
	if t.HasStatus() {
		if err := t.repo.EditComment(ctx, t.commentID, body); gh.StatusOf(err) != http.StatusNotFound { // else someone has deleted it
			return err
		}
	}
	return t.repo.CreateComment(ctx, t.issue, body)
}

// Refuse tells someone without write access so, unless anyone here has been told already.
// It leaves the status comment alone.
func (t *Thread) Refuse(ctx context.Context, reply templates.Reply) error {
	if t.refused {
		return nil
	}
	return t.repo.CreateComment(ctx, t.issue, reply.Markdown()+refusalStamp.Make(struct{}{}))
}
