package standin

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v60/github"
)

// A Registration is an App as a browser proposed it through the manifest flow.
type Registration struct {
	Manifest
	Name        string `json:"name"`
	URL         string `json:"url"`
	Public      bool   `json:"public"`
	RedirectURL string `json:"redirect_url"`
	Hook        *struct {
		URL string `json:"url"`
	} `json:"hook_attributes"`
	// Organization is empty where a person owns the App.
	Organization string `json:"-"`
}

// A Registrar plays GitHub's part in the manifest flow. Its state is under the stand-in's lock.
type Registrar struct {
	hub        *GitHub
	pending    map[string]Registration // by code
	registered []Registration
}

// AcceptRegistrations serves the manifest flow in place of any [GitHub.Intercept]. A registration
// yields the credentials of the one App that the stand-in knows, and replaces its manifest.
func (g *GitHub) AcceptRegistrations() *Registrar {
	r := &Registrar{hub: g, pending: map[string]Registration{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /settings/apps/new", r.propose)
	mux.HandleFunc("POST /organizations/{organization}/settings/apps/new", r.propose)
	mux.Handle("POST "+apiRoot+"/app-manifests/{code}/conversions", g.handler(r.convert))
	g.Intercept(func(request *http.Request) Fault {
		if _, pattern := mux.Handler(request); pattern == "" {
			return nil
		}
		return func(w http.ResponseWriter, request *http.Request, _ http.Handler) { mux.ServeHTTP(w, request) }
	})
	return r
}

// Registered lists the Apps whose codes were exchanged.
func (r *Registrar) Registered() []Registration {
	return locked(r.hub, func() []Registration { return slices.Clone(r.registered) })
}

// propose answers with the page on which a person confirms.
func (r *Registrar) propose(w http.ResponseWriter, request *http.Request) {
	app := Registration{Organization: request.PathValue("organization")}
	err := json.Unmarshal([]byte(request.PostFormValue("manifest")), &app)
	if err != nil || app.URL == "" || app.Hook != nil && app.Hook.URL == "" {
		http.Error(w, `Invalid GitHub App configuration: "url" wasn't supplied.`, http.StatusUnprocessableEntity)
		return
	}
	code := rand.Text()
	r.hub.do(func() { r.pending[code] = app })
	back := app.RedirectURL + "?" + url.Values{"code": {code}, "state": {request.FormValue("state")}}.Encode()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, `<!doctype html><a id="create" href="%s">Create GitHub App</a>`, html.EscapeString(back))
}

func (r *Registrar) convert(c *call) reply {
	app, found := r.pending[c.PathValue("code")]
	if !found {
		return notFound()
	}
	delete(r.pending, c.PathValue("code"))
	r.registered = append(r.registered, app)
	r.hub.manifest = app.Manifest
	return created(github.AppConfig{
		ID:            new(int64(AppID)),
		Slug:          new(appSlug),
		Name:          &app.Name,
		HTMLURL:       new(r.hub.URL() + "/github-apps/" + appSlug),
		PEM:           new(string(r.hub.PrivateKey())),
		WebhookSecret: new(WebhookSecret),
	})
}
