package main

import (
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

func newFixCommand() *cobra.Command {
	var local localRun
	var reports []string
	cmd := &cobra.Command{
		Use:   "fix",
		Short: "Explain a failure and fix it in a local folder",
		Long: `Read an error or a whole log, find the cause in the repository, and show the
smallest edit that cures it in every live copy. No file changes without --write.

Exit status: 0 if a change was planned or written, 3 if there is nothing to
change, 1 on failure and 2 on wrong usage.`,
		Example: `  kubectl logs deploy/my-operator | fixperms fix
  fixperms fix --repo ~/src/my-operator --report error.log --write
  fixperms fix --report manager.log.gz --report must-gather/`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && !cmd.Flags().Changed("report") { // a shell makes several of --report *.log
				return usagef("fix takes no arguments: give the error with --report FILE or on standard input")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, more []string) error {
			p, err := local.run(cmd, local.withOwnSettings(func(files fs.FS, opts plan.Options) (*plan.Plan, error) {
				report, err := readReport(cmd, append(reports, more...))
				if err != nil {
					return nil, fmt.Errorf("reading the report: %w", err)
				}
				return fixers.Fix(cmd.Context(), files, []string{report}, opts)
			}))
			if err == nil && len(p.Changes) == 0 {
				return errUnfixed
			}
			return err
		},
	}
	cmd.Flags().StringArrayVar(&reports, "report", []string{"-"}, "a `FILE`, archive or folder of logs, or - for standard input; may be repeated")
	local.addFlags(cmd)
	cmd.Flags().StringVar(&local.hints.Verbs, "verbs", "", "a `LIST` of further verbs to grant on the refused resource, as in create,delete")
	return cmd
}
