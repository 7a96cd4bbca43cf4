package main

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/bot"
)

func newEventCommand() *cobra.Command {
	var botLogin string
	cmd := &cobra.Command{
		Use:   "event",
		Short: "Handle one event inside GitHub Actions",
		Long: `Handle one event inside GitHub Actions, as the App would, with no server.

It reads GITHUB_TOKEN, which the workflow must pass, and the runner's own GITHUB_EVENT_NAME,
GITHUB_EVENT_PATH, GITHUB_API_URL, GITHUB_RUN_ID and GITHUB_STEP_SUMMARY.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range []string{"GITHUB_TOKEN", "GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH"} {
				if os.Getenv(name) == "" {
					return usagef("%s is not set", name)
				}
			}
			payload, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
			if err != nil {
				return err
			}
			summary, err := os.OpenFile(cmp.Or(os.Getenv("GITHUB_STEP_SUMMARY"), os.DevNull), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
			if err != nil {
				return err
			}
			defer summary.Close()
			return bot.HandleEvent(cmd.Context(), bot.Event{
				Name:     os.Getenv("GITHUB_EVENT_NAME"),
				Payload:  payload,
				ID:       cmp.Or(os.Getenv("GITHUB_RUN_ID"), rand.Text()),
				APIURL:   cmp.Or(os.Getenv("GITHUB_API_URL"), "https://api.github.com"),
				Token:    os.Getenv("GITHUB_TOKEN"),
				BotLogin: botLogin,
				Summary:  summary,
				Commands: cmd.OutOrStdout(),
			}, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
		},
	}
	cmd.Flags().StringVar(&botLogin, "bot-login", "github-actions[bot]", "the `account` of the token, where it is an App's")
	return cmd
}
