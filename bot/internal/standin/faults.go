package standin

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"
)

// A Fault takes the place of the usual handling of a request, which is next.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Intercept has choose see every later request to the API or to git, perhaps several at once.
// Where it returns nil, the request is served as usual.
func (g *GitHub) Intercept(choose func(*http.Request) Fault) {
	g.do(func() { g.intercept = choose })
}

func (g *GitHub) withFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if choose := locked(g, func() func(*http.Request) Fault { return g.intercept }); choose != nil {
			if fault := choose(r); fault != nil {
				fault(w, r, next)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// Refuse answers with an error, and does nothing.
func Refuse(status int, message string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { writeJSON(w, refusal(status, message)) }
}

// LoseReply does what was asked, and then drops the connection.
func LoseReply(_ http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// SecondaryLimit answers that a secondary rate limit was hit. GitHub's status is 403 or 429.
func SecondaryLimit(status int, retryAfter time.Duration) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", strconv.Itoa(int(retryAfter.Seconds())))
		writeJSON(w, refusal(status, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."))
	}
}

// PrimaryLimit answers that the hourly allowance is spent. GitHub's status is 403 or 429.
func PrimaryLimit(status int, reset time.Time) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("X-Ratelimit-Remaining", "0")
		w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(reset.Unix(), 10))
		writeJSON(w, refusal(status, "API rate limit exceeded for installation."))
	}
}

// TooQuickly answers with the rate limit that GitHub words as a failed validation.
func TooQuickly(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	writeJSON(w, validationFailed("was submitted too quickly"))
}

// UnknownNode answers as GitHub may for a pull request that was made a moment ago.
func UnknownNode(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	writeJSON(w, unknownNode("PR_kwDOAbc"))
}

func unknownNode(id string) reply {
	return validationFailed("Could not resolve to a node with the global id of '" + id + "'.")
}
