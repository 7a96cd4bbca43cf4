package source

import (
	"context"
	"fmt"
	"time"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/templates"
)

// A Thread is an issue as a command found it.
type Thread struct {
	// Issue has the body that it had at the time of the command.
	Issue gh.Issue
	// Comments are as they are now.
	Comments []gh.Comment
	At       time.Time
	// Command is the comment that holds the command, as it was written. A label leaves it zero.
	Command gh.Comment
}

// A Reading is the errors of a thread, sorted by whether a command covers them.
type Reading struct {
	Sources []Source
	// Others are from people who are neither the issue's author nor have write access.
	Others []templates.Origin
	// Edited have changed since the command.
	Edited []templates.Origin
}

// Body returns the issue's body, if it holds a known failure.
func (r *Reader) Body(issue gh.Issue) []Source {
	origin := templates.Origin{Author: issue.User.Login, Place: "the issue", URL: issue.URL}
	if issue.Pull != nil {
		origin.Place = "the pull request"
	}
	return r.known(Source{Ref{Kind: IssueBody, ID: int64(issue.Number), Topic: IssueTopic(issue.Number), Origin: origin}, issue.Body})
}

func (r *Reader) comment(issue int, comment gh.Comment) []Source {
	origin := templates.Origin{Author: comment.User.Login, Place: "a comment", URL: comment.URL}
	return r.known(Source{Ref{Kind: Comment, ID: comment.ID, Topic: IssueTopic(issue), Origin: origin}, comment.Body})
}

// Own returns the command's own comment, if it holds a known failure.
func (r *Reader) Own(t Thread) []Source { return r.comment(t.Issue.Number, t.Command) }

// Read takes the errors of the body, and of comments by the author and by people with write access.
func (r *Reader) Read(ctx context.Context, t Thread) (Reading, error) {
	reading := Reading{Sources: r.Body(t.Issue)}
	trusted := map[string]bool{t.Issue.User.Login: true}
	for _, comment := range t.Comments {
		if !t.precedes(comment) {
			continue
		}
		for _, found := range r.comment(t.Issue.Number, comment) {
			login := comment.User.Login
			if _, asked := trusted[login]; !asked {
				canWrite, err := r.Repo.CanWrite(ctx, login)
				if err != nil {
					return Reading{}, fmt.Errorf("asking whether %s has write access: %w", login, err)
				}
				trusted[login] = canWrite
			}
			reading.add(t, comment, found, trusted[login])
		}
	}
	return reading, nil
}

// ReadOne takes the errors of one comment, whoever wrote it. It reports whether the thread had it.
func (r *Reader) ReadOne(t Thread, id int64) (reading Reading, found bool) {
	for _, comment := range t.Comments {
		if comment.ID == id && t.precedes(comment) {
			for _, s := range r.comment(t.Issue.Number, comment) {
				reading.add(t, comment, s, true)
			}
			return reading, true
		}
	}
	return reading, false
}

func (r *Reading) add(t Thread, comment gh.Comment, s Source, trusted bool) {
	// Times are in whole seconds, so an edit in the command's own second may have come after it.
	edited := comment.Updated.After(comment.Created) && !comment.Updated.Before(t.At)
	switch {
	case !trusted:
		r.Others = append(r.Others, s.Origin)
	case edited:
		r.Edited = append(r.Edited, s.Origin)
	default:
		r.Sources = append(r.Sources, s)
	}
}

// precedes reports whether a comment was written before the command.
func (t Thread) precedes(comment gh.Comment) bool {
	if t.Command.ID != 0 {
		return comment.ID < t.Command.ID
	}
	return comment.Created.Before(t.At)
}
