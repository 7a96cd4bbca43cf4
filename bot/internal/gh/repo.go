package gh

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

const pageSize = 100

// A Repo makes calls on one repository, for one job.
type Repo struct {
	access      access
	client      *github.Client
	repository  Repository
	owner, name string
	login       string
}

// access is what it takes to reach the repositories of one installation.
type access struct {
	api         *url.URL
	pause       *pause
	credentials func(Repository) credentials
}

func newRepo(a access, repository Repository, login string) *Repo {
	client := newClient(a.api, fence{a.api, a.pause, authorizer{credentials: a.credentials(repository)}})
	return &Repo{a, client, repository, repository.Owner.Login, repository.Name, login}
}

// Login names the account that the calls are made as.
func (r *Repo) Login() string { return r.login }

// Git returns the repository's address for git, and a client that is let in there.
func (r *Repo) Git() (string, *http.Client) {
	authorized := authorizer{r.access.credentials(r.repository), true}
	return r.repository.CloneURL, &http.Client{Transport: fence{gitRoot(r.access.api), r.access.pause, authorized}}
}

// CanWrite reports whether someone has write access. An author_association would not tell.
func (r *Repo) CanWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := r.client.Repositories.GetPermissionLevel(ctx, r.owner, r.name, url.PathEscape(login))
	if StatusOf(err) == http.StatusNotFound { // a bot, or an account that is gone
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

// File reads a file from a branch, or from the default one if that is empty.
func (r *Repo) File(ctx context.Context, branch, path string) (content string, found bool, err error) {
	file, _, _, err := r.client.Repositories.GetContents(ctx, r.owner, r.name, path, &github.RepositoryContentGetOptions{Ref: branch})
	if StatusOf(err) == http.StatusNotFound {
		return "", false, nil
	}
	if err != nil || file == nil {
		return "", false, err
	}
	if file.GetEncoding() == "none" {
		return "", false, retry.Finalf("`%s` is too large to read", path)
	}
	content, err = file.GetContent()
	return content, true, err
}

// OwnerFile reads a file from the owner's .github repository, with a token for that one alone.
func (r *Repo) OwnerFile(ctx context.Context, path string) (content string, found bool, err error) {
	shared := newRepo(r.access, Repository{Owner: r.repository.Owner, Name: ".github"}, r.login)
	content, found, err = shared.File(ctx, "", path)
	if Refused(err) { // there is no such repository, or the App is not installed on it
		return "", false, nil
	}
	return content, found, err
}

// Signature returns the "Name <address>" that GitHub links to the account.
func (r *Repo) Signature(ctx context.Context) (string, error) {
	user, _, err := r.client.Users.Get(ctx, url.PathEscape(r.login))
	host := gitRoot(r.access.api).Hostname()
	return fmt.Sprintf("%s <%d+%s@users.noreply.%s>", r.login, user.GetID(), r.login, host), err
}

// send makes a call on a path below the repository's, and decodes the answer into result.
func (r *Repo) send(ctx context.Context, method, path string, body, result any) (*github.Response, error) {
	request, err := r.client.NewRequest(method, strings.TrimSuffix("repos/"+r.repository.FullName()+"/"+path, "/"), body)
	if err != nil {
		return nil, err
	}
	return r.client.Do(ctx, request, result)
}

func get[T any](ctx context.Context, r *Repo, path string) (T, error) {
	var result T
	_, err := r.send(ctx, http.MethodGet, path, nil, &result)
	return result, err
}

// maxListed bounds the lists that have no limit of their own.
const maxListed = 5000

// list reads a list whose pages are plain arrays.
func list[T any](ctx context.Context, r *Repo, path string, query url.Values) ([]T, error) {
	return pages(ctx, r, path, query, maxListed, func(page []T) []T { return page })
}

// pages follows a list's links until it ends or has given more than limit items.
func pages[Page, T any](ctx context.Context, r *Repo, path string, query url.Values, limit int, items func(Page) []T) ([]T, error) {
	if query == nil {
		query = url.Values{}
	}
	query.Set("per_page", strconv.Itoa(pageSize))
	var all []T
	for len(all) <= limit {
		var page Page
		response, err := r.send(ctx, http.MethodGet, path+"?"+query.Encode(), nil, &page)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
		if response.NextPage == 0 {
			break
		}
		query.Set("page", strconv.Itoa(response.NextPage))
		if response.After != "" {
			query.Set("after", response.After)
		}
	}
	return all, nil
}
