// Package setup registers the App through GitHub's manifest flow, and saves its credentials.
//
// A page on loopback has the browser post the manifest to GitHub. GitHub sends the browser back
// with a code, which is exchanged for the App's id, key and webhook secret.
package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// ErrOption is wrapped by errors about a bad option.
var ErrOption = errors.New("bad option")

// Options says which App to register, and where.
type Options struct {
	// GitHubAPIURL is the REST root.
	GitHubAPIURL string
	// WebhookURL is where GitHub reaches the server. If it is empty, the page asks for it.
	WebhookURL string
	// Organization owns the App. If it is empty, the person who is signed in does.
	Organization string
	// Name replaces the name in app.yml.
	Name string
	// Public lets accounts other than the owner install the App.
	Public bool
	// Dir receives the credentials.
	Dir string
	// Port is the page's port on loopback, or 0 for any.
	Port uint16
	// Out receives the instructions.
	Out io.Writer
}

// Run serves the page until the credentials are saved or the context ends.
func Run(ctx context.Context, opts Options) error {
	f, err := newFlow(opts)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", opts.Port))
	if err != nil {
		return err
	}
	origin := "http://" + listener.Addr().String()
	f.manifest.RedirectURL = origin + callbackPath
	server := &http.Server{Handler: f.routes(), ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer shutDown(server)

	fmt.Fprintf(opts.Out, "Open this address in a browser that is signed in to %s:\n\n  %s/start/%s\n\n", f.site.web.Host, origin, f.state)
	select {
	case app := <-f.registered:
		fmt.Fprintf(opts.Out, "Registered %s, and saved its credentials in %s.\n\n", app.Name, opts.Dir)
		fmt.Fprintf(opts.Out, "Start the server:\n\n  fixperms serve --config %q\n\nThen install the App:\n\n  %s\n", app.Settings, app.InstallURL)
		return nil
	case err := <-failed:
		return err
	case <-ctx.Done():
		return errors.New("setup was stopped, and no credentials were saved")
	}
}

func newFlow(opts Options) (*flow, error) {
	f := &flow{opts: opts, state: rand.Text(), registered: make(chan registration, 1)}
	var err error
	if f.manifest, err = loadManifest(); err != nil {
		return nil, err
	}
	f.manifest.Name = cmp.Or(opts.Name, f.manifest.Name)
	f.manifest.Public = f.manifest.Public || opts.Public

	if f.site, err = siteOf(opts.GitHubAPIURL); err == nil {
		_, err = f.site.registrationURL(opts.Organization, f.state)
	}
	if err == nil && opts.WebhookURL != "" {
		_, err = f.site.webhookURL(opts.WebhookURL)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOption, err)
	}
	f.files, err = prepareCredentials(opts.Dir)
	return f, err
}

// shutDown lets the last page reach the browser, but does not wait for its spare connections.
func shutDown(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		server.Close()
	}
}
