package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/templates"
)

func newNeedsCommand() *cobra.Command {
	var repo string
	output := formatText
	cmd := &cobra.Command{
		Use:   "needs",
		Short: "Show what the Go code asks of the API server",
		Long: `For each account, show what its Go code needs and where, what is missing, what
is granted and was not seen in use, and which calls could not be resolved.
No file changes. 'fixperms audit calls --write' adds what is missing.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if output != formatText && output != formatMarkdown && output != formatJSON {
				return fmt.Errorf("%w: --format: use text, markdown or json", fixers.ErrUsage)
			}
			root, err := os.OpenRoot(repo)
			if err != nil {
				return fmt.Errorf("--repo: %w", err)
			}
			defer root.Close()
			settings, _, err := repositorySettings(root.FS())
			if err != nil {
				return err
			}
			needs, err := fixers.Needs(cmd.Context(), root.FS(), settings.Policy)
			if err != nil {
				return err
			}
			return printNeeds(cmd.OutOrStdout(), output, templates.Needs{Needs: needs})
		},
	}
	cmd.Flags().StringVar(&repo, "repo", ".", "the `DIR` that holds the repository")
	cmd.Flags().Var(&output, "format", "text, markdown or json")
	return cmd
}

func printNeeds(out io.Writer, output format, needs templates.Needs) error {
	if output == formatJSON {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(struct {
			Version int `json:"version"`
			templates.Needs
		}{1, needs})
	}
	text := needs.Text()
	if output == formatMarkdown {
		text = needs.Markdown()
	}
	_, err := io.WriteString(out, text)
	return err
}
