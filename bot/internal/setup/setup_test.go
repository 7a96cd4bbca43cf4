package setup

import (
	"bufio"
	"context"
	"errors"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/config"
)

// A run is a setup in progress against the stand-in.
type run struct {
	hub       *standin.GitHub
	registrar *standin.Registrar
	dir       string
	startURL  string
	ended     chan error
}

func begin(t *testing.T, opts Options) run {
	t.Helper()
	hub := standin.Start(t.TempDir(), standin.Manifest{})
	t.Cleanup(hub.Close)
	r := run{hub: hub, registrar: hub.AcceptRegistrations(), dir: filepath.Join(t.TempDir(), "clés"), ended: make(chan error, 1)}
	terminal, out := io.Pipe()
	opts.GitHubAPIURL, opts.Dir, opts.Out = hub.APIURL(), r.dir, out
	go func() {
		r.ended <- Run(t.Context(), opts)
		out.Close()
	}()
	for lines := bufio.NewScanner(terminal); lines.Scan(); {
		if strings.Contains(lines.Text(), "/start/") {
			r.startURL = strings.TrimSpace(lines.Text())
			go func() { _, _ = io.Copy(io.Discard, terminal) }()
			return r
		}
	}
	t.Fatal(<-r.ended)
	return r
}

// visit gets a page, or posts a form to it.
func visit(t *testing.T, address string, form url.Values, wantStatus int) string {
	t.Helper()
	send := http.Get
	if form != nil {
		send = func(address string) (*http.Response, error) { return http.PostForm(address, form) }
	}
	response, err := send(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != wantStatus {
		t.Fatalf("%s: status %d, want %d: %v\n%s", address, response.StatusCode, wantStatus, err, page)
	}
	return string(page)
}

// confirm acts as the browser up to GitHub's redirect, whose address it returns.
func (r run) confirm(t *testing.T) string {
	t.Helper()
	attribute := func(page, name string) string {
		return html.UnescapeString(regexp.MustCompile(name + `="([^"]*)"`).FindStringSubmatch(page)[1])
	}
	review := visit(t, r.startURL, nil, http.StatusOK)
	return attribute(visit(t, attribute(review, "action"), url.Values{"manifest": {attribute(review, "value")}}, http.StatusOK), "href")
}

// expectCredentials waits for the end, and reads the files as `fixperms serve` does.
func (r run) expectCredentials(t *testing.T) {
	t.Helper()
	if err := <-r.ended; err != nil {
		t.Fatal(err)
	}
	settingsFile := filepath.Join(r.dir, "server.yml")
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	config.AddServerFlags(flags)
	if err := flags.Set("config", settingsFile); err != nil {
		t.Fatal(err)
	}
	server, err := config.LoadServer(flags)
	if err != nil || server.AppID != standin.AppID || server.WebhookSecret != standin.WebhookSecret || server.GitHubAPIURL != r.hub.APIURL() {
		t.Fatalf("got %+v, %v", server, err)
	}
	if key, err := os.ReadFile(server.PrivateKeyFile); string(key) != string(r.hub.PrivateKey()) {
		t.Errorf("the key is not the App's: %v", err)
	}
	for _, name := range []string{settingsFile, server.PrivateKeyFile} {
		if info, err := os.Stat(name); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestTheEmbeddedManifestIsAppYML(t *testing.T) {
	if original, err := os.ReadFile("../../../app.yml"); string(original) != appYAML {
		t.Errorf("the copy is stale: run go generate ./bot/internal/setup (%v)", err)
	}
}

func TestRegistersTheAppAndSavesItsCredentials(t *testing.T) {
	const name = `acme's "fixer" <b>`
	r := begin(t, Options{WebhookURL: "https://fixperms.example.com", Organization: "acme", Name: name, Public: true})
	if page := visit(t, r.confirm(t), nil, http.StatusOK); strings.Contains(page, name) || strings.Contains(page, standin.WebhookSecret) {
		t.Errorf("the page holds raw markup or the secret:\n%s", page)
	}
	r.expectCredentials(t)
	app := r.registrar.Registered()[0]
	if app.Organization != "acme" || app.Name != name || !app.Public || app.Hook.URL != "https://fixperms.example.com/webhook" ||
		app.Permissions["contents"] != "write" || len(app.Events) == 0 {
		t.Errorf("registered %+v", app)
	}
}

func TestEveryPageNeedsTheState(t *testing.T) {
	r := begin(t, Options{WebhookURL: "https://fixperms.example.com"})
	back := r.confirm(t)
	origin, state, _ := strings.Cut(r.startURL, "/start/")
	for _, address := range []string{origin, r.startURL + "x", back + "x", strings.Replace(back, state, "", 1)} {
		if page := visit(t, address, nil, http.StatusForbidden); strings.Contains(page, state) {
			t.Errorf("%s gives the state away", address)
		}
	}
	if len(r.registrar.Registered()) > 0 {
		t.Fatal("the code was exchanged without the state")
	}
	visit(t, back, nil, http.StatusOK)
	r.expectCredentials(t)
}

func TestAFailureLosesNothingAndCanBeRetried(t *testing.T) {
	r := begin(t, Options{WebhookURL: "https://fixperms.example.com"})
	back := r.confirm(t)
	visit(t, strings.Replace(back, "code=", "code=expired", 1), nil, http.StatusBadGateway)

	inTheWay := filepath.Join(r.dir, "server.yml")
	if err := os.WriteFile(inTheWay, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	visit(t, back, nil, http.StatusBadGateway)
	if content, _ := os.ReadFile(inTheWay); string(content) != "mine" {
		t.Fatalf("the file was overwritten with %q", content)
	}
	if err := os.Remove(inTheWay); err != nil {
		t.Fatal(err)
	}
	visit(t, back, nil, http.StatusOK)
	r.expectCredentials(t)

	err := Run(t.Context(), Options{GitHubAPIURL: r.hub.APIURL(), Dir: r.dir})
	if err == nil || !strings.Contains(err.Error(), "never overwritten") {
		t.Errorf("a second run gave %v", err)
	}
}

func TestBadOptionsAreRefusedAtOnce(t *testing.T) {
	const api = "https://github.example/api/v3"
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for want, opts := range map[string]Options{
		"REST root":            {GitHubAPIURL: "github.example"},
		"organisation's login": {GitHubAPIURL: api, Organization: "../acme"},
		"webhook address":      {GitHubAPIURL: api, WebhookURL: "fixperms.example.com"},
		"loopback":             {GitHubAPIURL: api, WebhookURL: "http://localhost:8080"},
	} {
		opts.Dir, opts.Out = t.TempDir(), io.Discard
		if err := Run(stopped, opts); !errors.Is(err, ErrOption) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestTheWebRootFollowsFromTheRESTRoot(t *testing.T) {
	for api, want := range map[string]string{
		"https://api.github.com":             "https://github.com",
		"https://api.acme.ghe.com/":          "https://acme.ghe.com",
		"https://git.example.com/api/v3":     "https://git.example.com",
		"https://api.example.com:444/api/v3": "https://api.example.com:444",
	} {
		s, err := siteOf(api)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := s.registrationURL("", "S"); got != want+"/settings/apps/new?state=S" {
			t.Errorf("%s: got %s", api, got)
		}
	}
}
