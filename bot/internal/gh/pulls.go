package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

// ErrNoDrafts says that the repository cannot have draft pull requests.
var ErrNoDrafts = errors.New("this repository has no draft pull requests")

// ErrNotConverted says that a pull request could not be made a draft, although a new one might be.
var ErrNotConverted = retry.Finalf("GitHub refused to make the pull request a draft")

// Pull returns a pull request.
func (r *Repo) Pull(ctx context.Context, number int) (Pull, error) {
	return get[Pull](ctx, r, fmt.Sprintf("pulls/%d", number))
}

// OpenPulls lists everyone's open pull requests into a branch, or into any if base is empty.
func (r *Repo) OpenPulls(ctx context.Context, base string) ([]Pull, error) {
	query := url.Values{"state": {"open"}}
	if base != "" {
		query.Set("base", base)
	}
	return list[Pull](ctx, r, "pulls", query)
}

// ClosedPulls lists everyone's closed pull requests, the latest first.
func (r *Repo) ClosedPulls(ctx context.Context) ([]Pull, error) {
	return list[Pull](ctx, r, "pulls", url.Values{"state": {"closed"}, "sort": {"updated"}, "direction": {"desc"}})
}

// OpenPullsFrom lists the open pull requests whose head is a branch of this repository.
func (r *Repo) OpenPullsFrom(ctx context.Context, branch string) ([]Pull, error) {
	return list[Pull](ctx, r, "pulls", url.Values{"state": {"open"}, "head": {r.owner + ":" + branch}})
}

// A NewPull is a pull request to be opened.
type NewPull struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Base  string `json:"base"`
	Head  string `json:"head"`
	Draft bool   `json:"draft"`
}

// CreatePull opens a pull request.
func (r *Repo) CreatePull(ctx context.Context, want NewPull) (Pull, error) {
	var pull Pull
	_, err := r.send(ctx, http.MethodPost, "pulls", want, &pull)
	switch {
	case says(err, "Draft pull requests are not supported"):
		return pull, ErrNoDrafts
	case says(err, "A pull request already exists"):
		// This is no refusal: the lists lag behind, and the next attempt will find it there.
		return pull, errors.New(Explain(err))
	}
	return pull, err
}

// A PullEdit is a change to a pull request. Empty fields are left as they are.
type PullEdit struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	State string `json:"state,omitempty"`
}

// EditPull changes a pull request.
func (r *Repo) EditPull(ctx context.Context, number int, edit PullEdit) error {
	_, err := r.send(ctx, http.MethodPatch, fmt.Sprintf("pulls/%d", number), edit, nil)
	return err
}

// ErrUnknownTeam says that the token cannot see a team.
var ErrUnknownTeam = retry.Finalf("GitHub shows fixperms no such team")

// RequestReviews asks people to review a pull request. If GitHub refuses one, it asks none.
func (r *Repo) RequestReviews(ctx context.Context, number int, people []string) error {
	return r.requestReviews(ctx, number, github.ReviewersRequest{Reviewers: people})
}

// RequestTeamReviews asks teams, spelt ORGANISATION/TEAM, in the same way.
func (r *Repo) RequestTeamReviews(ctx context.Context, number int, teams []string) error {
	var want github.ReviewersRequest
	for _, team := range teams {
		want.TeamReviewers = append(want.TeamReviewers, path.Base(team))
	}
	err := r.requestReviews(ctx, number, want)
	// The node that GitHub cannot find is a hidden team, unless it is the new pull request.
	if passes(err) && strings.Contains(Explain(err), unknownNode) && !strings.Contains(Explain(err), "'PR_") {
		return ErrUnknownTeam
	}
	return err
}

func (r *Repo) requestReviews(ctx context.Context, number int, want github.ReviewersRequest) error {
	_, err := r.send(ctx, http.MethodPost, fmt.Sprintf("pulls/%d/requested_reviewers", number), want, nil)
	return err
}
