package setup

import (
	_ "embed" // for app.yml
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Go embeds nothing from a parent folder, so this is a copy, which a test keeps true.
//
//go:generate cp ../../../app.yml app.yml
//go:embed app.yml
var appYAML string

// A manifest is app.yml, and what only the person who runs the App can say.
type manifest struct {
	Name        string            `yaml:"name" json:"name"`
	Description string            `yaml:"description" json:"description"`
	URL         string            `yaml:"url" json:"url"`
	Public      bool              `yaml:"public" json:"public"`
	Events      []string          `yaml:"default_events" json:"default_events"`
	Permissions map[string]string `yaml:"default_permissions" json:"default_permissions"`
	RedirectURL string            `yaml:"-" json:"redirect_url"`
	Hook        struct {
		URL string `json:"url"`
	} `yaml:"-" json:"hook_attributes"`
}

func loadManifest() (manifest, error) {
	var m manifest
	decoder := yaml.NewDecoder(strings.NewReader(appYAML))
	decoder.KnownFields(true) // a new key must not be dropped unseen
	err := decoder.Decode(&m)
	return m, err
}

// A site is one GitHub.
type site struct{ api, web *url.URL }

// siteOf finds the web pages from the REST root, which is HOST/api/v3 or else api.HOST.
func siteOf(apiURL string) (site, error) {
	api, err := url.Parse(strings.TrimSuffix(apiURL, "/") + "/")
	if err != nil || !isWeb(api) {
		return site{}, fmt.Errorf("the REST root %q is not a URL such as https://HOST/api/v3", apiURL)
	}
	web := *api
	if root, found := strings.CutSuffix(api.Path, "api/v3/"); found {
		web.Path = root
	} else {
		web.Host = strings.TrimPrefix(api.Host, "api.")
	}
	return site{api, &web}, nil
}

var organizationName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// registrationURL is where the browser posts the manifest.
func (s site) registrationURL(organization, state string) (string, error) {
	page := s.web
	if organization != "" {
		if !organizationName.MatchString(organization) {
			return "", fmt.Errorf("%q is not an organisation's login, which is the name in its address", organization)
		}
		page = page.JoinPath("organizations", organization)
	}
	return page.JoinPath("settings/apps/new").String() + "?state=" + state, nil
}

// webhookURL completes the server's address.
func (s site) webhookURL(address string) (string, error) {
	hook, err := url.Parse(address)
	if err != nil || !isWeb(hook) {
		return "", fmt.Errorf("the webhook address %q is not a URL such as https://fixperms.example.com/webhook", address)
	}
	if isLoopback(hook.Hostname()) && !isLoopback(s.web.Hostname()) {
		return "", errors.New("GitHub cannot reach a loopback address: give the public address of the server or of a tunnel to it")
	}
	if hook.Path == "" || hook.Path == "/" {
		hook.Path = "/webhook"
	}
	return hook.String(), nil
}

func isWeb(u *url.URL) bool {
	return u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
