package webhook

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/standin"
)

const commented = `{"action": "created", "comment": {"body": "/fix-perms"}, "installation": {"id": 7}, "repository": {"id": 1, "owner": {"login": "Acme"}}}`

func TestReceive(t *testing.T) {
	header := func(name, value string) func(*Handler, *http.Request) {
		return func(_ *Handler, r *http.Request) { r.Header.Set(name, value) }
	}
	weak := hmac.New(sha1.New, []byte(standin.WebhookSecret))
	weak.Write([]byte(commented))
	huge := commented + strings.Repeat(" ", MaxBody)
	for name, c := range map[string]struct {
		body   string
		change func(*Handler, *http.Request)
		want   int
	}{
		"JSON":             {want: http.StatusAccepted},
		"a form":           {"payload=" + url.QueryEscape(commented), header("Content-Type", "application/x-www-form-urlencoded"), http.StatusAccepted},
		"no signature":     {"", header("X-Hub-Signature-256", ""), http.StatusUnauthorized},
		"a bad signature":  {"", header("X-Hub-Signature-256", standin.Sign([]byte("other"))), http.StatusUnauthorized},
		"SHA-1":            {"", header("X-Hub-Signature-256", fmt.Sprintf("sha1=%x", weak.Sum(nil))), http.StatusUnauthorized},
		"no secret":        {"", func(h *Handler, _ *http.Request) { h.Secret = nil }, http.StatusUnauthorized},
		"too large":        {huge, nil, http.StatusRequestEntityTooLarge},
		"too large, later": {huge, func(_ *Handler, r *http.Request) { r.ContentLength = -1 }, http.StatusRequestEntityTooLarge},
		"not JSON":         {"{", nil, http.StatusBadRequest},
		"no delivery id":   {"", header("X-GitHub-Delivery", ""), http.StatusBadRequest},
		"a ping":           {"", header("X-GitHub-Event", "ping"), http.StatusOK},
		"no installation":  {strings.Replace(commented, "installation", "other", 1), nil, http.StatusOK},
		"an allowed owner": {"", func(h *Handler, _ *http.Request) { h.AllowedOwners = []string{"other", "acme"} }, http.StatusAccepted},
		"another owner":    {"", func(h *Handler, _ *http.Request) { h.AllowedOwners = []string{"other"} }, http.StatusOK},
		"a full disk": {"", func(h *Handler, _ *http.Request) {
			h.Store = func(context.Context, string, *event.Event) (bool, error) { return false, errors.New("full") }
		}, http.StatusServiceUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			stored := false
			handler := &Handler{
				Secret: []byte(standin.WebhookSecret), Count: func(string, Result) {}, Log: slog.New(slog.DiscardHandler),
				Store: func(context.Context, string, *event.Event) (bool, error) { stored = true; return true, nil },
			}
			body := cmp.Or(c.body, commented)
			request := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(body))
			request.Header.Set("X-GitHub-Event", "issue_comment")
			request.Header.Set("X-GitHub-Delivery", "guid")
			request.Header.Set("X-Hub-Signature-256", standin.Sign([]byte(body)))
			if c.change != nil {
				c.change(handler, request)
			}
			response := httptest.NewRecorder()
			handler.ServeHTTP(response, request)
			if response.Code != c.want || stored != (c.want == http.StatusAccepted) {
				t.Errorf("the answer is %d %q, and stored is %v; want %d", response.Code, response.Body, stored, c.want)
			}
		})
	}
}
