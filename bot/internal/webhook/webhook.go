// Package webhook receives GitHub's deliveries. It verifies one, has it stored, and only then
// answers. It never calls GitHub on the way.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/fixperms/fixperms/bot/internal/event"
)

// MaxBody is the size limit of a delivery. GitHub sends nothing larger.
const MaxBody = 25 << 20

// A Result says what became of a delivery.
type Result string

// The results.
const (
	Stored    Result = "stored"
	Duplicate Result = "duplicate"
	Ignored   Result = "ignored"
	Rejected  Result = "rejected"
	Failed    Result = "failed"
)

// A Handler serves POST /webhook.
type Handler struct {
	// Secret must not be empty.
	Secret []byte
	// AllowedOwners is empty where every owner is served.
	AllowedOwners []string
	// Store must not return until the event is durable. It reports whether the delivery is new.
	Store func(ctx context.Context, delivery string, e *event.Event) (bool, error)
	// Count is told of each delivery. The name is empty unless it is one of [event.Names].
	Count func(name string, result Result)
	Log   *slog.Logger
}

type answer struct {
	status int
	result Result
	why    string
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, MaxBody)
	a := h.receive(r)
	name := github.WebHookType(r)
	if !slices.Contains(event.Names, name) {
		name = ""
	}
	h.Count(name, a.result)
	level := slog.LevelDebug
	if a.status >= http.StatusBadRequest {
		level = slog.LevelWarn
	}
	h.Log.Log(r.Context(), level, "delivery "+string(a.result), "delivery", fmt.Sprintf("%.64s", github.DeliveryID(r)), "event", name, "why", a.why)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(a.status)
	_, _ = fmt.Fprintln(w, a.why)
}

func (h *Handler) receive(r *http.Request) answer {
	payload, rejection := h.verify(r)
	if rejection != nil {
		return *rejection
	}
	e, err := event.Parse(github.WebHookType(r), payload)
	switch {
	case err != nil:
		return answer{http.StatusBadRequest, Rejected, "the payload cannot be read: " + err.Error()}
	case e == nil:
		return answer{http.StatusOK, Ignored, "nothing to do"}
	case e.Installation.ID == 0:
		return answer{http.StatusOK, Ignored, "the event names no installation, so it is not from the App's own webhook"}
	case !h.serves(e.Repository.Owner.Login):
		return answer{http.StatusOK, Ignored, "the owner is not among allowed-owners"}
	case github.DeliveryID(r) == "":
		return answer{http.StatusBadRequest, Rejected, "X-GitHub-Delivery is missing"}
	}
	switch fresh, err := h.Store(r.Context(), github.DeliveryID(r), e); {
	case err != nil:
		h.Log.Error("storing a delivery", "delivery", github.DeliveryID(r), "error", err)
		return answer{http.StatusServiceUnavailable, Failed, "the delivery could not be stored"}
	case !fresh:
		return answer{http.StatusOK, Duplicate, "already stored"}
	}
	return answer{http.StatusAccepted, Stored, "stored"}
}

// verify returns the JSON of a delivery that GitHub signed. It does not use go-github's
// ValidatePayload, which falls back on SHA-1 and has no limit.
func (h *Handler) verify(r *http.Request) ([]byte, *answer) {
	tooLarge := &answer{http.StatusRequestEntityTooLarge, Rejected, fmt.Sprintf("the body is larger than the limit of %d MiB", MaxBody>>20)}
	unsigned := &answer{http.StatusUnauthorized, Rejected, "X-Hub-Signature-256 is missing or wrong"}
	signature := r.Header.Get(github.SHA256SignatureHeader)
	if r.ContentLength > MaxBody {
		return nil, tooLarge
	}
	if len(h.Secret) == 0 || !strings.HasPrefix(signature, "sha256=") {
		return nil, unsigned
	}
	body, err := io.ReadAll(r.Body)
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge
	case err != nil:
		return nil, &answer{http.StatusRequestTimeout, Failed, "the body did not arrive whole"}
	case github.ValidateSignature(signature, body, h.Secret) != nil:
		return nil, unsigned
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/x-www-form-urlencoded" {
		form, _ := url.ParseQuery(string(body)) // What cannot be read fails as JSON.
		return []byte(form.Get("payload")), nil
	}
	return body, nil
}

func (h *Handler) serves(owner string) bool {
	return len(h.AllowedOwners) == 0 || slices.ContainsFunc(h.AllowedOwners, func(allowed string) bool { return strings.EqualFold(allowed, owner) })
}
