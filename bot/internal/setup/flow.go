package setup

import (
	"context"
	"crypto/subtle"
	_ "embed" // for the pages
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v60/github"
)

const callbackPath = "/callback"

//go:embed pages.html
var pagesHTML string

var pages = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pagesHTML)) })

// A flow is one run of the manifest flow.
type flow struct {
	opts     Options
	site     site
	manifest manifest
	files    credentials
	// state is known only to whoever can read the terminal. Every page demands it, so that neither
	// another web site nor another user of the machine can slip in an App of their own.
	state      string
	registered chan registration

	mu sync.Mutex
	// app is kept once it is known: a code works once, and a failed save can be tried again.
	app   *github.AppConfig
	saved bool
}

type registration struct {
	credentials
	Name, InstallURL string
}

func (f *flow) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /start/{state}", f.start)
	mux.HandleFunc("GET "+callbackPath, f.callback)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w) })
	return mux
}

func (f *flow) knows(state string) bool {
	return subtle.ConstantTimeCompare([]byte(state), []byte(f.state)) == 1
}

func refuse(w http.ResponseWriter) {
	show(w, http.StatusForbidden, "problem", "This address is not part of this run. Open the one that fixperms setup printed.")
}

// start asks for what the options left open, and then offers the manifest for review.
func (f *flow) start(w http.ResponseWriter, r *http.Request) {
	if !f.knows(r.PathValue("state")) {
		refuse(w)
		return
	}
	page := struct {
		Webhook, Organization, Problem string
		Host, Action, JSON             string
		Manifest                       manifest
	}{Webhook: f.opts.WebhookURL, Organization: f.opts.Organization, Host: f.site.web.Host, Manifest: f.manifest}
	if answers := r.URL.Query(); answers.Has("webhook") {
		page.Webhook, page.Organization = strings.TrimSpace(answers.Get("webhook")), strings.TrimSpace(answers.Get("organization"))
	}
	if page.Webhook == "" {
		show(w, http.StatusOK, "ask", page)
		return
	}

	var badHook, badOwner error
	page.Manifest.Hook.URL, badHook = f.site.webhookURL(page.Webhook)
	page.Action, badOwner = f.site.registrationURL(page.Organization, f.state)
	encoded, err := json.Marshal(page.Manifest)
	if err = errors.Join(badHook, badOwner, err); err != nil {
		page.Problem = err.Error()
		show(w, http.StatusBadRequest, "ask", page)
		return
	}
	page.JSON = string(encoded)
	show(w, http.StatusOK, "review", page)
}

func (f *flow) callback(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if !f.knows(query.Get("state")) || query.Get("code") == "" {
		refuse(w)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	// A closed tab must not cancel the one request that returns the key.
	if err := f.finish(context.WithoutCancel(r.Context()), query.Get("code")); err != nil {
		problem := fmt.Sprintf("The credentials are not saved: %v. Reload the page to try again.", err)
		fmt.Fprintln(f.opts.Out, problem)
		show(w, http.StatusBadGateway, "problem", problem)
		return
	}
	done := registration{f.files, f.app.GetName(), f.app.GetHTMLURL() + "/installations/new"}
	show(w, http.StatusOK, "done", done)
	select {
	case f.registered <- done:
	default: // a reload
	}
}

func (f *flow) finish(ctx context.Context, code string) error {
	if f.saved {
		return nil
	}
	if f.app == nil {
		client := github.NewClient(&http.Client{Timeout: time.Minute})
		client.BaseURL = f.site.api
		app, _, err := client.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
		if err != nil {
			// The error names the address, and the code in it may still be worth the key.
			return errors.New(strings.ReplaceAll(err.Error(), "app-manifests/"+url.PathEscape(code), "app-manifests/CODE"))
		}
		f.app = app
	}
	err := f.files.save(f.app, strings.TrimSuffix(f.opts.GitHubAPIURL, "/"))
	f.saved = err == nil
	return err
}

func show[Page any](w http.ResponseWriter, status int, name string, page Page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = pages().ExecuteTemplate(w, name, page) // the browser may have gone
}
