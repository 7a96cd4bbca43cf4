package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/bot"
)

func newSetupCommand() *cobra.Command {
	var opts bot.SetupOptions
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Register the GitHub App and save its credentials",
		Long: `Serve a page on this machine that registers the App with GitHub, and save the
credentials for "fixperms serve". Existing credentials are never overwritten.`,
		Example: `  fixperms setup --org acme --webhook-url https://fixperms.example.com/webhook`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.Out = cmd.OutOrStdout()
			err := bot.Setup(cmd.Context(), opts)
			if errors.Is(err, bot.ErrSetupOption) {
				return usageError{err}
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&opts.WebhookURL, "webhook-url", "", "the `URL` at which GitHub reaches the server (default: the page asks)")
	flags.StringVar(&opts.Organization, "org", "", "the organisation's `LOGIN` (default: your own account owns the App)")
	flags.StringVar(&opts.Name, "name", "", "the App's `NAME`, which GitHub also lets you change")
	flags.BoolVar(&opts.Public, "public", false, "let accounts other than the owner install the App")
	flags.StringVar(&opts.Dir, "dir", "fixperms-credentials", "the `DIR` that receives the credentials")
	flags.StringVar(&opts.GitHubAPIURL, "github-api-url", cmp.Or(os.Getenv("FIXPERMS_GITHUB_API_URL"), "https://api.github.com"),
		"the REST root `URL`: https://HOST/api/v3 for GitHub Enterprise Server")
	flags.Uint16Var(&opts.Port, "port", 0, "the page's `PORT` on loopback (default: any)")
	return cmd
}
