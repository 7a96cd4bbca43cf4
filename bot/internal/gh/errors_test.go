package gh

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-github/v60/github"
)

func unprocessable(t *testing.T, body string) error {
	t.Helper()
	return github.CheckResponse(&http.Response{
		StatusCode: http.StatusUnprocessableEntity,
		Request:    httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", http.NoBody),
		Body:       io.NopCloser(strings.NewReader(body)),
	})
}

func TestWhich422sAreRefusals(t *testing.T) {
	for body, refused := range map[string]bool{
		`{"message": "Validation Failed", "errors": ["Could not resolve to a node with the global id of 'PR_a'."]}`:              false,
		`{"message": "Validation Failed", "errors": [{"field": "data", "code": "unprocessable", "message": "Issue not found"}]}`: false,
		`{"message": "Validation Failed", "errors": [{"resource": "PullRequest", "field": "head", "code": "invalid"}]}`:          false,
		`{"message": "Reference cannot be updated"}`:                                                                    false,
		`{"message": "Tree SHA does not exist"}`:                                                                        false,
		`{"message": "Sorry, your request timed out. It's likely that your input was too large to process."}`:           false,
		`{"message": "Sorry, your input was too large to process."}`:                                                    true,
		`{"message": "Reference update failed"}`:                                                                        true,
		`{"message": "Validation Failed", "errors": [{"resource": "PullRequest", "field": "base", "code": "invalid"}]}`: true,
	} {
		if got := Refused(unprocessable(t, body)); got != refused {
			t.Errorf("Refused(%s) = %v", body, got)
		}
	}
}

func TestARuleIsBlamedOnlyWhereGitHubNamesOne(t *testing.T) {
	for message, named := range map[string]bool{
		"Repository rule violations found\n\nCannot create ref due to creations being restricted.": true,
		"Cannot update this protected ref.":                                    true,
		"Branch 'refs/heads/fixperms/a' is protected: Cannot force-push to it": true,
		"Reference update failed":                                              false,
	} {
		if got := RefusedByRule(errors.New(message)); got != named {
			t.Errorf("RefusedByRule(%q) = %v", message, got)
		}
	}
}
