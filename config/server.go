package config

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// Server holds the settings of `fixperms serve`. A setting has the same name as a flag and as a
// key of the settings file. Its variable is FIXPERMS_ and the name in capitals, with _ for -.
type Server struct {
	AppID          int64  `mapstructure:"app-id"`
	PrivateKeyFile string `mapstructure:"private-key-file"`
	WebhookSecret  string `mapstructure:"webhook-secret"`
	// GitHubAPIURL is the REST root, used as given.
	GitHubAPIURL string `mapstructure:"github-api-url"`
	Listen       string `mapstructure:"listen"`
	// MetricsListen is empty where no metrics are served.
	MetricsListen string `mapstructure:"metrics-listen"`
	// Database is the path of a SQLite file, or a postgres:// URL.
	Database string `mapstructure:"database"`
	// AllowedOwners is empty where every installation may use the server.
	AllowedOwners []string   `mapstructure:"allowed-owners"`
	Workers       int        `mapstructure:"workers"`
	LogLevel      slog.Level `mapstructure:"-"`
	// MemoryBudget is the MiB that the running jobs may hold together. 0 stands for the default.
	MemoryBudget int `mapstructure:"memory-budget"`
}

// DefaultMemoryBudget, in MiB, fits the 2 GiB limit of the pod in deploy.
const DefaultMemoryBudget = 1536

const leastMemoryBudget, mostMemoryBudget = 384, 1 << 24

// AddServerFlags declares the flags that [LoadServer] reads.
func AddServerFlags(flags *pflag.FlagSet) {
	flags.String("config", "", "settings `file` in YAML, JSON or TOML, with the flags' names as keys")
	flags.Int64("app-id", 0, "the GitHub App's `id`")
	flags.String("private-key-file", "", "`file` that holds the App's private key in PEM form")
	flags.String("webhook-secret", "", "the App's webhook `secret`; other users can see a flag, so prefer the variable")
	flags.String("github-api-url", "https://api.github.com", "the REST root `URL`: https://HOST/api/v3 for GitHub Enterprise Server")
	flags.String("listen", ":8080", "`address` for /webhook, /healthz and /readyz")
	flags.String("metrics-listen", "", "`address` for /metrics (default none)")
	flags.String("database", "fixperms.db", "SQLite `path`, or a postgres:// URL")
	flags.StringSlice("allowed-owners", nil, "the only `owners` whose repositories are served (default all)")
	flags.Int("workers", 4, "`number` of jobs that run at once")
	flags.Int("memory-budget", 0, fmt.Sprintf("`MiB` that the running jobs may hold together (default %d)", DefaultMemoryBudget))
	flags.String("log-level", "info", "`level`: debug, info, warn or error")
}

// LoadServer reads the settings. A flag wins over a variable, and a variable over the file.
// Its error names each setting that is missing or wrong.
func LoadServer(flags *pflag.FlagSet) (Server, error) {
	settings := viper.New()
	settings.SetEnvPrefix("FIXPERMS")
	settings.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	settings.AutomaticEnv()
	if err := settings.BindPFlags(flags); err != nil {
		return Server{}, err
	}
	if file := settings.GetString("config"); file != "" {
		settings.SetConfigFile(file)
		if err := settings.ReadInConfig(); err != nil {
			return Server{}, fmt.Errorf("settings file %s: %w", file, err)
		}
	}

	var server Server
	if err := settings.Unmarshal(&server); err != nil {
		return Server{}, err
	}
	problems := server.problems()
	if server.LogLevel.UnmarshalText([]byte(settings.GetString("log-level"))) != nil {
		problems = append(problems, badSetting("log-level", "must be debug, info, warn or error"))
	}
	for _, key := range settings.AllKeys() {
		if flags.Lookup(key) == nil {
			problems = append(problems, fmt.Errorf("settings file %s: unknown key %q", settings.ConfigFileUsed(), key))
		}
	}
	for i, owner := range server.AllowedOwners {
		server.AllowedOwners[i] = strings.TrimSpace(owner)
	}
	return server, errors.Join(problems...)
}

func (s Server) problems() []error {
	var problems []error
	if s.AppID <= 0 {
		problems = append(problems, badSetting("app-id", "is not set"))
	}
	if s.PrivateKeyFile == "" {
		problems = append(problems, badSetting("private-key-file", "is not set"))
	}
	if strings.TrimSpace(s.WebhookSecret) == "" {
		problems = append(problems, badSetting("webhook-secret", "is not set"))
	}
	if api, err := url.Parse(s.GitHubAPIURL); err != nil || api.Host == "" || (api.Scheme != "https" && api.Scheme != "http") {
		problems = append(problems, badSetting("github-api-url", "must be a URL such as https://api.github.com"))
	}
	if s.Database == "" {
		problems = append(problems, badSetting("database", "is not set"))
	}
	if s.Workers < 1 {
		problems = append(problems, badSetting("workers", "must be at least 1"))
	}
	if s.MemoryBudget != 0 && (s.MemoryBudget < leastMemoryBudget || s.MemoryBudget > mostMemoryBudget) {
		problems = append(problems, badSetting("memory-budget", fmt.Sprintf("must be a number of MiB, and at least %d", leastMemoryBudget)))
	}
	return problems
}

func badSetting(name, problem string) error {
	return fmt.Errorf("FIXPERMS_%s (--%s) %s", strings.ToUpper(strings.ReplaceAll(name, "-", "_")), name, problem)
}
