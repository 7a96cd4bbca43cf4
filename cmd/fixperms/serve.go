package main

import (
	"cmp"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/bot"
	"github.com/fixperms/fixperms/config"
	"github.com/fixperms/fixperms/fixers"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `Run the GitHub App: take webhooks at POST /webhook, and open pull requests.

Each flag can also be a key of the settings file, or a variable such as FIXPERMS_APP_ID.
A flag wins over a variable, and a variable over the file.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := config.LoadServer(cmd.Flags())
			if err != nil {
				return usageError{err}
			}
			if os.Getenv("GOMEMLIMIT") == "" { // else garbage may take as much again as the jobs hold
				debug.SetMemoryLimit(int64(cmp.Or(settings.MemoryBudget, config.DefaultMemoryBudget)) << 20)
			}
			if os.Getenv("GOGC") == "" { // the limit is what matters, and an idle server's heap is small
				debug.SetGCPercent(400)
			}
			log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: settings.LogLevel}))
			fixers.KeepWarm(cmd.Context())
			return bot.Serve(cmd.Context(), settings, log)
		},
	}
	config.AddServerFlags(cmd.Flags())
	return cmd
}
