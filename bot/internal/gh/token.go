package gh

import (
	"context"
	"fmt"
	"net/http"

	"golang.org/x/oauth2"
)

// TokenRepo returns a client that acts with a given token, as inside GitHub Actions.
// botLogin names the account where the token is an App's, which GitHub will not say.
func TokenRepo(ctx context.Context, apiURL string, tokens oauth2.TokenSource, botLogin string, repository Repository) (*Repo, error) {
	api, err := parseRoot(apiURL)
	if err != nil {
		return nil, err
	}
	repo := newRepo(access{api, &pause{}, func(Repository) credentials { return givenToken{tokens} }}, repository, botLogin)
	switch user, _, err := repo.client.Users.Get(ctx, ""); {
	case err == nil:
		repo.login = user.GetLogin()
	case StatusOf(err) != http.StatusForbidden:
		return nil, fmt.Errorf("asking GitHub whose the token is: %w", err)
	}
	return repo, nil
}

type givenToken struct{ source oauth2.TokenSource }

func (g givenToken) token(*http.Request) (string, error) {
	token, err := g.source.Token()
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

func (givenToken) reject() {}
