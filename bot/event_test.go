package bot

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

// recordEvents has the stand-in keep its events, with no server to act on them.
func (s *site) recordEvents() {
	sink := httptest.NewServer(http.NotFoundHandler())
	s.tb.Cleanup(sink.Close)
	s.SetWebhook(sink.URL)
}

// lastEvent returns the latest event as a workflow gets it: with a token, and no installation.
func (s *site) lastEvent(repo *standin.Repo, login string) Event {
	last := s.Deliveries()[len(s.Deliveries())-1]
	payload := strings.Replace(string(last.Payload), `"installation"`, `"absent"`, 1)
	event := Event{Name: last.Event, Payload: []byte(payload), ID: last.GUID, APIURL: s.APIURL(), Token: repo.Token(login), BotLogin: "github-actions[bot]"}
	if strings.HasSuffix(login, "[bot]") {
		event.BotLogin = login
	}
	return event
}

func TestEventWorksWithAToken(t *testing.T) {
	for _, login := range []string{"github-actions[bot]", "machine-user"} {
		t.Run(login, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.recordEvents()
			repo := s.toyRepo("acme/operator")
			run := func() error {
				return handleEvent(t.Context(), s.lastEvent(repo, login), slog.New(slog.DiscardHandler), toy.Engine{})
			}
			var once sync.Once
			s.Intercept(func(r *http.Request) (fault standin.Fault) {
				if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls") {
					once.Do(func() { fault = standin.LoseReply })
				}
				return fault
			})

			issue := ask(repo, "denied: pods")
			s.check(run())
			s.check(run()) // its own answer is an event too
			wantFixed(t, repo, issue)

			repo.Comment(issue, maintainer, "/fix-perms rebase")
			s.check(run())
			if status := repo.Issue(issue).Comments[3]; status.Author != login || !strings.Contains(status.Body, "Rebuilt") {
				t.Errorf("the status is %+v", status)
			}

			repo.Comment(issue, maintainer, "/fix-perms\ndenied: "+toy.TooBig)
			if err := run(); err == nil || !strings.Contains(repo.Issue(issue).Comments[5].Body, "past a limit") {
				t.Errorf("a job that fails must answer and fail the step, but the error is %v", err)
			}
		})
	}
}
