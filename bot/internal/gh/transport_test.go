package gh

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/standin"
)

// repoAt returns a client for a server that is played by serve.
func repoAt(t *testing.T, serve http.HandlerFunc) *Repo {
	t.Helper()
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	api, err := parseRoot(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	token := givenToken{oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "token"})}
	return newRepo(access{api, &pause{}, func(Repository) credentials { return token }}, Repository{Owner: User{Login: "acme"}, Name: "operator"}, "bot")
}

func TestGitRoot(t *testing.T) {
	for api, want := range map[string]string{
		"https://api.github.com":               "github.com",
		"https://api.acme.ghe.com/":            "acme.ghe.com",
		"https://git.example.com:8443/api/v3":  "git.example.com:8443",
		"https://api.corp.example.com/api/v3/": "api.corp.example.com",
	} {
		if root, err := parseRoot(api); err != nil || gitRoot(root).Host != want {
			t.Errorf("git for %s is at %v, %v; want %s", api, gitRoot(root), err, want)
		}
	}
}

func TestATokenGoesToNoOtherHost(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went elsewhere") }))
	defer elsewhere.Close()
	repo := repoAt(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) })
	if _, err := repo.Issue(t.Context(), 1); !retry.IsFinal(err) {
		t.Errorf("a redirect gives %v", err)
	}
	_, git := repo.Git()
	response, err := git.Get(elsewhere.URL)
	if err == nil {
		response.Body.Close()
	}
	if !retry.IsFinal(err) {
		t.Errorf("a clone address on another host gives %v", err)
	}
}

func TestRateLimitsHoldLaterCallsBack(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour)
	for _, status := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
		for name, c := range map[string]struct {
			fault standin.Fault
			want  time.Duration
		}{
			"retry-after": {standin.SecondaryLimit(status, 10*time.Minute), 10 * time.Minute},
			"reset":       {standin.PrimaryLimit(status, inAnHour), time.Hour},
			"no time":     {standin.Refuse(status, "You have exceeded a secondary rate limit."), time.Minute},
		} {
			var calls atomic.Int32
			repo := repoAt(t, func(w http.ResponseWriter, r *http.Request) { calls.Add(1); c.fault(w, r, nil) })
			for range 2 {
				_, err := repo.Issue(t.Context(), 1)
				if wait, _ := retry.RateLimited(err); wait > c.want || wait < c.want/2 || Final(err) || calls.Load() != 1 {
					t.Errorf("%d with %s: wait %v after %d calls, for %v", status, name, wait, calls.Load(), err)
				}
			}
		}
	}
}

func TestALimitThatNamesNoTimeBacksOff(t *testing.T) {
	repo := repoAt(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
	for _, want := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		repo.access.pause.until = time.Time{}
		if wait, _ := retry.RateLimited(repo.CreateComment(t.Context(), 1, "text")); wait > want || wait <= want/2 {
			t.Errorf("the wait is %v, want %v", wait, want)
		}
	}
}

func TestASpentAllowanceIsARateLimit(t *testing.T) {
	repo := repoAt(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Ratelimit-Remaining", "0")
		w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
	})
	if _, err := repo.Issue(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	_, err := repo.Issue(t.Context(), 1)
	if wait, _ := retry.RateLimited(WithRateLimit(err)); wait < 30*time.Minute {
		t.Errorf("the wait is %v, for %v", wait, err)
	}
}

func TestAMissingPermissionIsNoRateLimit(t *testing.T) {
	const message = "Resource not accessible by integration"
	repo := repoAt(t, func(w http.ResponseWriter, r *http.Request) { standin.Refuse(http.StatusForbidden, message)(w, r, nil) })
	if _, err := repo.Issue(t.Context(), 1); !Refused(err) || !strings.Contains(Explain(err), message) {
		t.Errorf("the error is %v", err)
	}
}

func TestALogsSignedAddressStaysOutOfErrors(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer storage.Close()
	repo := repoAt(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, storage.URL+"?sig=signed", http.StatusFound)
	})
	if _, _, err := repo.JobLog(t.Context(), 1); err == nil || Final(err) || strings.Contains(err.Error(), "signed") {
		t.Errorf("the error is %v", err)
	}
}
