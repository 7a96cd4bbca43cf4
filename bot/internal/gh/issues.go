package gh

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/go-github/v60/github"
)

// Issue returns an issue.
func (r *Repo) Issue(ctx context.Context, number int) (Issue, error) {
	return get[Issue](ctx, r, fmt.Sprintf("issues/%d", number))
}

// OwnIssues lists the issues and pull requests that this account opened, in a state: open, closed or all.
func (r *Repo) OwnIssues(ctx context.Context, state string) ([]Issue, error) {
	return list[Issue](ctx, r, "issues", url.Values{"creator": {r.login}, "state": {state}})
}

// CreateIssue opens an issue.
func (r *Repo) CreateIssue(ctx context.Context, title, body string) error {
	_, err := r.send(ctx, http.MethodPost, "issues", github.IssueRequest{Title: &title, Body: &body}, nil)
	return err
}

// Comment returns a comment.
func (r *Repo) Comment(ctx context.Context, id int64) (Comment, error) {
	return get[Comment](ctx, r, fmt.Sprintf("issues/comments/%d", id))
}

// Comments lists an issue's comments, oldest first, and stops once it has more than limit.
// Unless since is zero, it leaves out those last changed before then.
func (r *Repo) Comments(ctx context.Context, issue int, since time.Time, limit int) ([]Comment, error) {
	query := url.Values{}
	if !since.IsZero() {
		query.Set("since", since.UTC().Format(time.RFC3339))
	}
	return pages(ctx, r, fmt.Sprintf("issues/%d/comments", issue), query, limit, func(page []Comment) []Comment { return page })
}

// CreateComment adds a comment to an issue or a pull request.
func (r *Repo) CreateComment(ctx context.Context, issue int, body string) error {
	_, _, err := r.client.Issues.CreateComment(ctx, r.owner, r.name, issue, &github.IssueComment{Body: &body})
	return err
}

// EditComment replaces a comment's text.
func (r *Repo) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := r.client.Issues.EditComment(ctx, r.owner, r.name, id, &github.IssueComment{Body: &body})
	return err
}

// React adds a reaction, such as "eyes", to a comment.
func (r *Repo) React(ctx context.Context, comment int64, reaction string) error {
	_, _, err := r.client.Reactions.CreateIssueCommentReaction(ctx, r.owner, r.name, comment, reaction)
	return err
}

// AddLabels adds labels to an issue or a pull request.
func (r *Repo) AddLabels(ctx context.Context, issue int, labels []string) error {
	_, _, err := r.client.Issues.AddLabelsToIssue(ctx, r.owner, r.name, issue, labels)
	return err
}
