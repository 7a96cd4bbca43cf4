package gh

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

// plain carries no credential. A reply that never starts must not hold a job until its deadline.
var plain = func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = 30 * time.Second
	transport.MaxIdleConnsPerHost = 16
	return transport
}()

// gitRoot returns the host that serves git for a REST root.
func gitRoot(api *url.URL) *url.URL {
	if strings.Trim(api.Path, "/") != "" {
		return api // GitHub Enterprise Server has one host for both
	}
	return &url.URL{Scheme: api.Scheme, Host: strings.TrimPrefix(api.Host, "api.")}
}

// A fence lets requests go to one origin only, whatever a redirect or a payload says, and only
// while no rate limit holds. It stands before whatever adds a credential.
type fence struct {
	origin *url.URL
	pause  *pause
	next   http.RoundTripper
}

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != f.origin.Scheme || !strings.EqualFold(request.URL.Host, f.origin.Host) {
		return nil, retry.Finalf("%s is not the configured GitHub host, so it gets no credential", request.URL.Host)
	}
	if err := f.pause.err(); err != nil {
		return nil, err
	}
	response, err := f.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if f.pause.observe(response) {
		_ = response.Body.Close()
		return nil, f.pause.err()
	}
	return response, nil
}

// A pause holds back all of an installation's requests once one has met a rate limit.
type pause struct {
	mu    sync.Mutex
	until time.Time
	// strikes counts the limits in a row that named no time.
	strikes int
}

func (p *pause) err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().Before(p.until) {
		return &retry.RateLimitError{Until: p.until}
	}
	return nil
}

// observe reports whether the response is a rate limit's refusal, and if so starts the pause.
func (p *pause) observe(response *http.Response) bool {
	limited := isRateLimit(response)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !limited {
		if response.Request.Method != http.MethodGet { // limits on writes let reads through
			p.strikes = 0
		}
		return false
	}
	wait, named := namedWait(response.Header)
	if !named {
		wait = time.Minute << min(p.strikes, 5)
		p.strikes++
	}
	if until := time.Now().Add(max(wait, time.Second)); until.After(p.until) {
		p.until = until
	}
	return true
}

func isRateLimit(response *http.Response) bool {
	switch response.StatusCode {
	case http.StatusForbidden:
		// Without a header, only the message tells a secondary limit from a missing permission.
		_, named := namedWait(response.Header)
		return named || bodyHolds(response, "rate limit")
	case http.StatusUnprocessableEntity:
		return bodyHolds(response, "was submitted too quickly")
	}
	return response.StatusCode == http.StatusTooManyRequests
}

// bodyHolds leaves the body to be read again.
func bodyHolds(response *http.Response, phrase string) bool {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	_ = response.Body.Close()
	message := string(body)
	response.Body = io.NopCloser(strings.NewReader(message))
	return strings.Contains(message, phrase)
}

func namedWait(header http.Header) (time.Duration, bool) {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	return time.Until(time.Unix(reset, 0)), err == nil && header.Get("X-Ratelimit-Remaining") == "0"
}

// credentials gives the token for one repository.
type credentials interface {
	token(request *http.Request) (string, error)
	// reject says that GitHub no longer takes the token.
	reject()
}

// An authorizer adds a token to each request.
type authorizer struct {
	credentials
	// forGit sends the token as a password, which is the only form that git takes.
	forGit bool
}

func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := a.token(request)
	if err != nil {
		return nil, fmt.Errorf("getting a token: %w", err)
	}
	request = request.Clone(request.Context())
	if a.forGit {
		request.SetBasicAuth("x-access-token", token)
	} else {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := plain.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		a.reject()
	}
	return response, err
}
