package standin

import (
	"fmt"
	"slices"

	"github.com/google/go-github/v60/github"
)

// An Issue is an issue, or else a pull request, in which case it has a Base.
type Issue struct {
	Number      int
	URL         string
	Author      string
	Title, Body string
	Closed      bool
	Labels      []string
	Comments    []Comment

	Base, Head    string
	Draft, Merged bool
	Reviewers     []string

	fork              bool
	updated, closedAt github.Timestamp
}

// A Comment is a comment on an issue or a pull request.
type Comment struct {
	ID     int64
	URL    string
	Author string
	Body   string
	// Earlier holds what the comment said before each edit.
	Earlier   []string
	Reactions []string

	created, updated github.Timestamp
}

// OpenIssue files an issue, and returns its number.
func (r *Repo) OpenIssue(login, title, body string) int {
	return locked(r.hub, func() int { return r.openIssue(login, title, body).Number })
}

// EditIssue replaces the body of an issue or a pull request.
func (r *Repo) EditIssue(number int, login, body string) {
	r.hub.do(func() {
		issue := r.issues[number-1]
		issue.Body, issue.updated = body, r.hub.tick()
		r.raise("issues", login, payload{Action: "edited", Issue: issue.json()})
	})
}

// Label adds a label to an issue.
func (r *Repo) Label(number int, login, label string) {
	r.hub.do(func() {
		issue := r.issues[number-1]
		issue.Labels, issue.updated = append(issue.Labels, label), r.hub.tick()
		r.raise("issues", login, payload{Action: "labeled", Issue: issue.json(), Label: &github.Label{Name: &label}})
	})
}

// Close closes an issue, or a pull request without merging it.
func (r *Repo) Close(number int) { r.hub.do(func() { r.close(r.issues[number-1]) }) }

// Comment adds a comment.
func (r *Repo) Comment(number int, login, body string) Comment {
	return locked(r.hub, func() Comment { return r.comment(r.issues[number-1], login, body) })
}

// EditComment replaces the body of a comment.
func (r *Repo) EditComment(id int64, login, body string) {
	r.hub.do(func() { r.rewrite(id, login, body) })
}

// Issue returns a copy of an issue or a pull request.
func (r *Repo) Issue(number int) Issue {
	return locked(r.hub, func() Issue { return r.issues[number-1].copy() })
}

// Issues returns copies of the issues that are not pull requests, oldest first.
func (r *Repo) Issues() []Issue { return r.copies(false) }

func (r *Repo) copies(pulls bool) []Issue {
	return locked(r.hub, func() (all []Issue) {
		for _, issue := range r.issues {
			if issue.isPull() == pulls {
				all = append(all, issue.copy())
			}
		}
		return all
	})
}

func (r *Repo) add(issue *Issue, kind string) *Issue {
	r.issues = append(r.issues, issue)
	issue.Number, issue.updated = len(r.issues), r.hub.tick()
	issue.URL = fmt.Sprintf("%s/%s/%d", r.URL(), kind, issue.Number)
	return issue
}

func (r *Repo) openIssue(login, title, body string) *Issue {
	issue := r.add(&Issue{Author: login, Title: title, Body: body}, "issues")
	r.raise("issues", login, payload{Action: "opened", Issue: issue.json()})
	return issue
}

func (r *Repo) close(issue *Issue) { issue.Closed, issue.closedAt = true, r.hub.tick() }

func (r *Repo) comment(issue *Issue, login, body string) Comment {
	issue.updated = r.hub.tick()
	comment := Comment{ID: r.hub.nextID(), Author: login, Body: body, created: issue.updated, updated: issue.updated}
	comment.URL = fmt.Sprintf("%s#issuecomment-%d", issue.URL, comment.ID)
	issue.Comments = append(issue.Comments, comment)
	r.raise("issue_comment", login, payload{Action: "created", Issue: issue.json(), Comment: comment.json()})
	return comment
}

func (r *Repo) rewrite(id int64, login, body string) *Comment {
	issue, comment := r.findComment(id)
	if comment != nil {
		comment.Earlier = append(comment.Earlier, comment.Body)
		comment.Body, comment.updated = body, r.hub.tick()
		r.raise("issue_comment", login, payload{Action: "edited", Issue: issue.json(), Comment: comment.json()})
	}
	return comment
}

func (r *Repo) findComment(id int64) (*Issue, *Comment) {
	for _, issue := range r.issues {
		if i := slices.IndexFunc(issue.Comments, func(c Comment) bool { return c.ID == id }); i >= 0 {
			return issue, &issue.Comments[i]
		}
	}
	return nil, nil
}

func (i *Issue) isPull() bool { return i.Base != "" }

func (i *Issue) copy() Issue {
	issue := *i
	issue.Comments = slices.Clone(i.Comments)
	return issue
}

func (i *Issue) state() string {
	if i.Closed {
		return "closed"
	}
	return "open"
}

func (i *Issue) json() *github.Issue {
	issue := &github.Issue{
		Number: &i.Number, HTMLURL: &i.URL, User: user(i.Author), Title: &i.Title, State: new(i.state()),
		Comments: new(len(i.Comments)), UpdatedAt: &i.updated,
		// This says nothing about access, whatever it seems to say.
		AuthorAssociation: new("MEMBER"),
	}
	if i.Body != "" {
		issue.Body = &i.Body
	}
	if i.Closed {
		issue.ClosedAt = &i.closedAt
	}
	if i.isPull() {
		issue.PullRequestLinks = &github.PullRequestLinks{HTMLURL: &i.URL}
		if i.Merged {
			issue.PullRequestLinks.MergedAt = &i.closedAt
		}
	}
	return issue
}

func (c Comment) json() *github.IssueComment {
	return &github.IssueComment{
		ID: &c.ID, HTMLURL: &c.URL, User: user(c.Author), Body: &c.Body,
		CreatedAt: &c.created, UpdatedAt: &c.updated, AuthorAssociation: new("MEMBER"),
	}
}
