// Package standin is a stateful stand-in for GitHub, for the tests and the demo.
//
// It serves the REST calls that the App makes and real git over HTTP, on loopback. It checks JWTs,
// tokens and permissions, pages its lists, and refuses in GitHub's words. The methods of [Repo]
// act as people do, and return once the resulting webhooks have been delivered. They panic where
// the stand-in itself breaks.
package standin

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/google/go-github/v60/github"
)

// The one App that the stand-in knows.
const (
	AppID         = 4242
	BotLogin      = appSlug + "[bot]"
	BotUserID     = 900001
	WebhookSecret = "stand-in webhook secret"

	appSlug = "fixperms"
)

// A Manifest is the part of app.yml that the stand-in enforces.
type Manifest struct {
	Events      []string          `json:"default_events"`
	Permissions map[string]string `json:"default_permissions"`
}

// GitHub is a running stand-in.
type GitHub struct {
	dir    string
	server *httptest.Server
	// storage plays the other host, to which requests for job logs are redirected.
	storage *httptest.Server

	mu         sync.Mutex
	manifest   Manifest
	lastID     int64
	clock      time.Time
	repos      map[string]*Repo
	owners     map[string]int64 // installation ids
	tokens     map[string]*token
	webhookURL string
	deliveries []*Delivery
	outbox     []*Delivery
	intercept  func(*http.Request) Fault
	leaks      int
}

var appKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

// Start serves a stand-in that keeps its repositories under dir.
func Start(dir string, manifest Manifest) *GitHub {
	g := &GitHub{
		dir:      dir,
		manifest: manifest,
		lastID:   1000,
		repos:    map[string]*Repo{},
		owners:   map[string]int64{},
		tokens:   map[string]*token{},
	}
	g.server = httptest.NewServer(g.withFaults(g.routes()))
	g.storage = httptest.NewServer(http.HandlerFunc(g.serveLog))
	return g
}

// Close stops the stand-in.
func (g *GitHub) Close() {
	g.server.CloseClientConnections()
	g.server.Close()
	g.storage.Close()
}

// URL is the root of the web pages and of git.
func (g *GitHub) URL() string { return g.server.URL }

// APIURL is the REST root, laid out as on GitHub Enterprise Server.
func (g *GitHub) APIURL() string { return g.server.URL + apiRoot }

// PrivateKey returns the App's key in PEM form.
func (g *GitHub) PrivateKey() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
}

// do runs a change of state under the lock, and then delivers the webhooks that it raised.
func (g *GitHub) do(change func()) {
	var raised []*Delivery
	func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		change()
		raised, g.outbox = g.outbox, nil
	}()
	for _, delivery := range raised {
		g.send(delivery)
	}
}

func locked[T any](g *GitHub, act func() T) (result T) {
	g.do(func() { result = act() })
	return result
}

func (g *GitHub) nextID() int64 {
	g.lastID++
	return g.lastID
}

// tick returns a time in whole seconds, as GitHub's are, that is later than any before it.
func (g *GitHub) tick() github.Timestamp {
	if g.clock.IsZero() {
		g.clock = time.Now().UTC().Truncate(time.Second)
	}
	g.clock = g.clock.Add(time.Second)
	return github.Timestamp{Time: g.clock}
}

func user(login string) *github.User {
	if login == BotLogin {
		return &github.User{Login: &login, Type: new("Bot"), ID: new(int64(BotUserID))}
	}
	return &github.User{Login: &login, Type: new("User")}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic("stand-in: " + err.Error())
	}
}
