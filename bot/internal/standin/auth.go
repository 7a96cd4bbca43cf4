package standin

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v60/github"
)

type token struct {
	login       string
	repos       []*Repo
	permissions map[string]string
}

func (t *token) allows(permission string, write bool) bool {
	level := t.permissions[permission]
	return level == "write" || (level == "read" && !write)
}

// Tokens returns every token that is still valid, with the names of the repositories that it opens.
func (g *GitHub) Tokens() map[string][]string {
	return locked(g, func() map[string][]string {
		scopes := map[string][]string{}
		for secret, t := range g.tokens {
			for _, repo := range t.repos {
				scopes[secret] = append(scopes[secret], repo.FullName)
			}
		}
		return scopes
	})
}

// ExpireTokens makes every token that was issued so far invalid.
func (g *GitHub) ExpireTokens() { g.do(func() { clear(g.tokens) }) }

// Withhold takes a permission from later tokens, as where an owner has yet to approve it.
func (g *GitHub) Withhold(permission string) {
	g.do(func() {
		g.manifest.Permissions = maps.Clone(g.manifest.Permissions)
		delete(g.manifest.Permissions, permission)
	})
}

// Approve gives later tokens a permission at another level than the App's manifest asks for.
func (g *GitHub) Approve(permission, level string) {
	g.do(func() {
		g.manifest.Permissions = maps.Clone(g.manifest.Permissions)
		g.manifest.Permissions[permission] = level
	})
}

// Token returns a token for the repository that acts as login, as a workflow's or a person's does.
func (r *Repo) Token(login string) string {
	return locked(r.hub, func() string { return r.hub.issue(&token{login, []*Repo{r}, r.hub.manifest.Permissions}) })
}

// ForkToken returns the token of a workflow that a fork's pull request has started. It can only read.
func (r *Repo) ForkToken(login string) string {
	return locked(r.hub, func() string {
		permissions := map[string]string{}
		for name := range r.hub.manifest.Permissions {
			permissions[name] = "read"
		}
		return r.hub.issue(&token{login, []*Repo{r}, permissions})
	})
}

// issue makes a token in GitHub's long form, which holds dots and dashes.
func (g *GitHub) issue(t *token) string {
	secret := fmt.Sprintf("ghs_%d_%s.%s-%s", AppID, rand.Text(), strings.Repeat(rand.Text(), 17), rand.Text())
	g.tokens[secret] = t
	return secret
}

func credential(r *http.Request) string {
	if name, password, found := r.BasicAuth(); found && name == "x-access-token" {
		return password
	}
	_, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return secret
}

func badCredentials() reply { return refusal(http.StatusUnauthorized, "Bad credentials") }

func notAccessible() reply {
	return refusal(http.StatusForbidden, "Resource not accessible by integration")
}

func (g *GitHub) asApp(serve func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		var claims jwt.RegisteredClaims
		key := func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil }
		_, err := jwt.ParseWithClaims(credential(c.Request), &claims, key, jwt.WithValidMethods([]string{"RS256"}))
		if err != nil || claims.Issuer != strconv.Itoa(AppID) || claims.ExpiresAt == nil || time.Until(claims.ExpiresAt.Time) > 10*time.Minute {
			return refusal(http.StatusUnauthorized, "A JSON web token could not be decoded")
		}
		return serve(c)
	}
}

func (g *GitHub) inRepo(permission string, serve func(*Repo, *call) reply) func(*call) reply {
	return func(c *call) reply {
		repo, denial := g.authorize(c.Request, permission, c.Method != http.MethodGet)
		if repo == nil {
			return denial
		}
		c.login = g.tokens[credential(c.Request)].login
		return serve(repo, c)
	}
}

// authorize returns the repository that a request names, or else the refusal.
func (g *GitHub) authorize(r *http.Request, permission string, write bool) (*Repo, reply) {
	t := g.tokens[credential(r)]
	repo := g.repos[r.PathValue("owner")+"/"+strings.TrimSuffix(r.PathValue("repo"), ".git")]
	switch {
	case t == nil:
		return nil, badCredentials()
	case !slices.Contains(t.repos, repo):
		return nil, notFound()
	case !t.allows(permission, write):
		return nil, notAccessible()
	}
	return repo, reply{}
}

func (g *GitHub) getApp(*call) reply {
	return ok(github.App{ID: new(int64(AppID)), Slug: new(appSlug)})
}

func (g *GitHub) getOwnUser(c *call) reply {
	switch t := g.tokens[credential(c.Request)]; {
	case t == nil:
		return badCredentials()
	case strings.HasSuffix(t.login, "[bot]"):
		return notAccessible()
	default:
		return ok(user(t.login))
	}
}

func (g *GitHub) getUser(c *call) reply { return ok(user(c.PathValue("login"))) }

func (g *GitHub) createToken(c *call) reply {
	var want github.InstallationTokenOptions
	if c.body != nil {
		want = decode[github.InstallationTokenOptions](c)
	}
	asked := len(want.Repositories) + len(want.RepositoryIDs)
	t := &token{login: BotLogin, permissions: g.manifest.Permissions}
	for _, repo := range g.repos {
		named := slices.Contains(want.Repositories, repo.name) || slices.Contains(want.RepositoryIDs, repo.id)
		if g.owners[repo.owner] == c.number("id") && (named || asked == 0) {
			t.repos = append(t.repos, repo)
		}
	}
	if len(t.repos) < max(asked, 1) {
		return unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	expiry := github.Timestamp{Time: time.Now().Add(time.Hour)}
	var permissions github.InstallationPermissions
	check(json.Unmarshal(must(json.Marshal(t.permissions)), &permissions))
	return created(github.InstallationToken{Token: new(g.issue(t)), ExpiresAt: &expiry, Permissions: &permissions})
}
