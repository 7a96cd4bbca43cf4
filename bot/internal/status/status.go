// Package status writes the App's comments on an issue or a pull request. Each command has an
// answer of its own. All that nobody asked for shares one comment, which is edited in place.
package status

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/stamp"
	"github.com/fixperms/fixperms/templates"
)

// MaxComments is the limit on a thread's length.
const MaxComments = 1000

// remembered bounds the notices that a comment knows it has given.
const remembered = 100

// A state is hidden in each comment. A later release must still read it.
type state struct {
	// Answered names the requests that are done with.
	Answered []string `json:"answered,omitempty"`
	Pulls    []int    `json:"pulls,omitempty"`
	// For names the command to which the comment belongs, if any.
	For string `json:"for,omitempty"`
	// Aside is set on help and hints, which say nothing of the thread's errors.
	Aside bool `json:"aside,omitempty"`
}

// isAnswer also knows the comments of the first release, which have no For.
func (s state) isAnswer() bool {
	return s.For != "" || slices.ContainsFunc(s.Answered, func(request string) bool {
		return strings.HasPrefix(request, "comment ") || strings.HasPrefix(request, "label ")
	})
}

// An ownComment is a comment of the App's. Its id is 0 until it is written.
type ownComment struct {
	id int64
	state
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

	repo    commenter
	issue   int
	own     []ownComment
	refused bool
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
		t.own = append(t.own, ownComment{comment.ID, state})
	} else if _, found := refusalStamp.Read(comment.Body); own && found {
		t.refused = true
	} else {
		t.Comments = append(t.Comments, comment)
	}
}

// HasStatus reports whether the App has spoken of the errors here.
func (t *Thread) HasStatus() bool {
	return slices.ContainsFunc(t.own, func(c ownComment) bool { return !c.Aside })
}

// Answered reports whether a request has had its answer, or a notice has been given.
func (t *Thread) Answered(request string) bool {
	return slices.ContainsFunc(t.own, func(c ownComment) bool { return slices.Contains(c.Answered, request) })
}

// Answer gives a command its answer. The request is a name that is the same at each delivery.
func (t *Thread) Answer(ctx context.Context, request string, reply templates.Reply) error {
	c := t.find(func(s state) bool { return s.For == request })
	c.For, c.Answered = request, []string{request}
	c.Aside = slices.ContainsFunc(reply.Notices, func(n templates.Notice) bool { return n.Name == "help" || n.Name == "hint" })
	return t.write(ctx, c, reply)
}

// Delay tells of a command that is not done yet, in the comment that its answer will replace.
func (t *Thread) Delay(ctx context.Context, request string, reply templates.Reply) error {
	c := t.find(func(s state) bool { return s.For == request })
	c.For = request
	return t.write(ctx, c, reply)
}

// Notify gives a named notice that nobody asked for, unless it has been given.
func (t *Thread) Notify(ctx context.Context, name string, reply templates.Reply) error {
	if t.Answered(name) {
		return nil
	}
	c := t.find(func(s state) bool { return !s.isAnswer() })
	c.Answered = append(c.Answered[max(len(c.Answered)+1-remembered, 0):], name)
	return t.write(ctx, c, reply)
}

// find returns the latest comment that fits, or else a new one.
func (t *Thread) find(fits func(state) bool) ownComment {
	for _, c := range slices.Backward(t.own) {
		if fits(c.state) {
			return c
		}
	}
	return ownComment{}
}

// write keeps the pull requests that the comment named before linked below it.
func (t *Thread) write(ctx context.Context, c ownComment, reply templates.Reply) error {
	reply.EarlierPulls = slices.Clone(c.Pulls)
	for _, notice := range reply.Notices {
		if notice.Pull != 0 && notice.Pull != t.issue && !slices.Contains(c.Pulls, notice.Pull) {
			c.Pulls = append(c.Pulls, notice.Pull)
		}
	}
	body := reply.Markdown() + statusStamp.Make(c.state)
	if c.id != 0 {
		if err := t.repo.EditComment(ctx, c.id, body); gh.StatusOf(err) != http.StatusNotFound { // else someone has deleted it
			return err
		}
	}
	return t.repo.CreateComment(ctx, t.issue, body)
}

// Refuse tells someone without write access so, unless anyone here has been told already.
func (t *Thread) Refuse(ctx context.Context, reply templates.Reply) error {
	if t.refused {
		return nil
	}
	return t.repo.CreateComment(ctx, t.issue, reply.Markdown()+refusalStamp.Make(struct{}{}))
}
