// Package gh is the App's client for GitHub: credentials, rate limits, and the calls that it makes.
//
// A token opens one repository, is held only in memory, and is sent only to the configured host.
package gh

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v60/github"
)

// An App acts as the GitHub App itself, and hands out clients for its repositories.
type App struct {
	api    *url.URL
	client *github.Client

	mu     sync.Mutex
	login  string
	tokens map[scope]*github.InstallationToken
	pauses map[int64]*pause // by installation
}

// NewApp returns an App for a REST root and a private key in PEM form. It makes no request.
func NewApp(apiURL string, id int64, privateKey []byte) (*App, error) {
	api, err := parseRoot(apiURL)
	if err != nil {
		return nil, err
	}
	signer, err := ghinstallation.NewAppsTransport(plain, id, privateKey)
	if err != nil {
		return nil, err
	}
	return &App{
		api:    api,
		client: newClient(api, fence{api, &pause{}, signer}),
		tokens: map[scope]*github.InstallationToken{},
		pauses: map[int64]*pause{},
	}, nil
}

func parseRoot(apiURL string) (*url.URL, error) {
	return url.Parse(strings.TrimSuffix(apiURL, "/") + "/")
}

// newClient avoids WithEnterpriseURLs, which guesses at a path to add.
func newClient(api *url.URL, transport http.RoundTripper) *github.Client {
	client := github.NewClient(&http.Client{Transport: transport, Timeout: time.Minute})
	client.BaseURL, client.UserAgent = api, "fixperms"
	return client
}

// Repo returns a client for one repository of an installation.
func (a *App) Repo(ctx context.Context, installation int64, repository Repository) (*Repo, error) {
	login, err := a.botLogin(ctx)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pauses[installation] == nil {
		a.pauses[installation] = &pause{}
	}
	return newRepo(access{a.api, a.pauses[installation], func(r Repository) credentials {
		return installationToken{a, scope{installation, r.ID, r.Name}}
	}}, repository, login), nil
}

func (a *App) botLogin(ctx context.Context) (string, error) {
	a.mu.Lock()
	login := a.login
	a.mu.Unlock()
	if login != "" {
		return login, nil
	}
	app, _, err := a.client.Apps.Get(ctx, "")
	if err != nil {
		return "", fmt.Errorf("asking GitHub who the App is: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.login = app.GetSlug() + "[bot]"
	return a.login, nil
}

// A scope is one repository, known by its id or, where that is 0, by its name.
type scope struct {
	installation, id int64
	name             string
}

type installationToken struct {
	app   *App
	scope scope
}

func (t installationToken) token(request *http.Request) (string, error) {
	token, err := t.current(request.Context())
	return token.GetToken(), err
}

func (t installationToken) current(ctx context.Context) (*github.InstallationToken, error) {
	t.app.mu.Lock()
	token := t.app.tokens[t.scope]
	t.app.mu.Unlock()
	if !stale(token) {
		return token, nil
	}

	// It names no permissions: asking for one that an owner has yet to approve fails the whole request.
	narrow := &github.InstallationTokenOptions{RepositoryIDs: []int64{t.scope.id}}
	if t.scope.id == 0 {
		narrow = &github.InstallationTokenOptions{Repositories: []string{t.scope.name}}
	}
	token, _, err := t.app.client.Apps.CreateInstallationToken(ctx, t.scope.installation, narrow)
	if err != nil {
		return nil, err
	}
	t.app.mu.Lock()
	defer t.app.mu.Unlock()
	t.app.tokens[t.scope] = token
	return token, nil
}

func stale(token *github.InstallationToken) bool {
	return time.Until(token.GetExpiresAt().Time) < 5*time.Minute
}

func (t installationToken) reject() {
	t.app.mu.Lock()
	defer t.app.mu.Unlock()
	delete(t.app.tokens, t.scope)
}
