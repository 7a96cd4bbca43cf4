package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func loadServer(t *testing.T, file string, args ...string) (Server, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.yaml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	AddServerFlags(flags)
	if err := flags.Parse(append(args, "--config", path)); err != nil {
		t.Fatal(err)
	}
	return LoadServer(flags)
}

func TestAFlagWinsOverAVariableAndThatOverTheFile(t *testing.T) {
	t.Setenv("FIXPERMS_APP_ID", "2")
	t.Setenv("FIXPERMS_WEBHOOK_SECRET", "from the variable")
	t.Setenv("FIXPERMS_ALLOWED_OWNERS", "acme, other")
	file := "\uFEFFapp-id: 1\r\nwebhook-secret: from the file\r\nprivate-key-file: clé.pem\r\nlog-level: debug\r\n"
	got, err := loadServer(t, file, "--app-id=3")
	want := Server{
		AppID: 3, WebhookSecret: "from the variable", PrivateKeyFile: "clé.pem", AllowedOwners: []string{"acme", "other"}, LogLevel: slog.LevelDebug,
		GitHubAPIURL: "https://api.github.com", Listen: ":8080", Database: "fixperms.db", Workers: 4,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the settings are %+v, %v; want %+v", got, err, want)
	}
}

func TestEachBadServerSettingIsNamed(t *testing.T) {
	for file, names := range map[string][]string{
		"":                    {"FIXPERMS_APP_ID", "FIXPERMS_PRIVATE_KEY_FILE", "FIXPERMS_WEBHOOK_SECRET"},
		"app-id: Iv1.abc":     {"app-id"},
		"webhook_secret: x":   {`unknown key "webhook_secret"`},
		"github-api-url: ghe": {"FIXPERMS_GITHUB_API_URL"},
		"workers: 0":          {"FIXPERMS_WORKERS"},
		"log-level: loud":     {"FIXPERMS_LOG_LEVEL"},
		"[":                   {"settings.yaml"},
	} {
		_, err := loadServer(t, file)
		for _, name := range names {
			if err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%q gives %v, which does not name %s", file, err, name)
			}
		}
	}
}
