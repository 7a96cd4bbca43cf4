package gh

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

// mutate runs a GraphQL mutation. GraphQL refuses with status 200, and such a refusal is final.
func mutate[Variables any](ctx context.Context, r *Repo, query string, variables Variables) error {
	// GraphQL is at /graphql beside a REST root of /, and at /api/graphql beside /api/v3.
	request, err := r.client.NewRequest(http.MethodPost, "../graphql", struct {
		Query     string    `json:"query"`
		Variables Variables `json:"variables"`
	}{query, variables})
	if err != nil {
		return err
	}
	var answer struct {
		Errors []struct{ Type, Message string }
	}
	if _, err = r.client.Do(ctx, request, &answer); err != nil || len(answer.Errors) == 0 {
		return err
	}
	first := answer.Errors[0]
	err = errors.New("GitHub answered: " + first.Message)
	if first.Type == "RATE_LIMITED" || strings.HasPrefix(first.Message, "Something went wrong") {
		return err
	}
	return retry.Final(err)
}

// MakeDraft turns an open pull request into a draft, which only GraphQL can do.
func (r *Repo) MakeDraft(ctx context.Context, pull Pull) error {
	const query = "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }"
	switch err := mutate(ctx, r, query, map[string]string{"id": pull.NodeID}); {
	case !Final(err):
		return err
	case strings.Contains(strings.ToLower(Explain(err)), "not supported"):
		return ErrNoDrafts
	}
	return ErrNotConverted
}

type refUpdate struct {
	Name   string `json:"name"`
	Before string `json:"beforeOid"`
	After  string `json:"afterOid"`
	Force  bool   `json:"force"`
}

type updateRefsInput struct {
	Repository string      `json:"repositoryId"`
	Updates    []refUpdate `json:"refUpdates"`
}

// ReplaceBranch moves a branch to any commit, but only if it is still at old. REST cannot make
// that a condition of a forced update.
func (r *Repo) ReplaceBranch(ctx context.Context, branch, old, commit string) error {
	repository, err := get[struct {
		NodeID string `json:"node_id"`
	}](ctx, r, "")
	if err != nil {
		return err
	}
	const query = "mutation($input: UpdateRefsInput!) { updateRefs(input: $input) { clientMutationId } }"
	input := updateRefsInput{repository.NodeID, []refUpdate{{"refs/heads/" + branch, old, commit, true}}}
	return blameWorkflows(mutate(ctx, r, query, map[string]updateRefsInput{"input": input}))
}
