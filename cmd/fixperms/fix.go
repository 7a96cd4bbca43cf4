package main

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

func newFixCommand() *cobra.Command {
	var local localRun
	var reportPath string
	cmd := &cobra.Command{
		Use:   "fix",
		Short: "Explain a failure and fix it in a local folder",
		Long: `Read an error or a whole log, find the cause in the repository, and show the
smallest edit that cures it in every live copy. No file changes without --write.

Exit status: 0 if a change was planned or written, 3 if there is nothing to
change, 1 on failure and 2 on wrong usage.`,
		Example: `  kubectl logs deploy/my-operator | fixperms fix
  fixperms fix --repo ~/src/my-operator --report error.log --write`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("fix takes no arguments: give the error with --report FILE or on standard input")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := local.run(cmd, func(files fs.FS, opts plan.Options) (*plan.Plan, error) {
				report, err := readReport(cmd, reportPath)
				if err != nil {
					return nil, fmt.Errorf("reading the report: %w", err)
				}
				return fixers.Fix(cmd.Context(), files, []string{report}, opts)
			})
			if err == nil && len(p.Changes) == 0 {
				return errUnfixed
			}
			return err
		},
	}
	cmd.Flags().StringVar(&reportPath, "report", "-", "the `FILE` that holds the error, or - for standard input")
	local.addFlags(cmd)
	return cmd
}

func readReport(cmd *cobra.Command, path string) (string, error) {
	type result struct {
		report string
		err    error
	}
	// A read from a terminal or a pipe cannot be cancelled, and Ctrl-C must still work.
	done := make(chan result, 1)
	go func() {
		report, err := readReportFrom(cmd, path)
		done <- result{report, err}
	}()
	select {
	case read := <-done:
		return read.report, read.err
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	}
}

func readReportFrom(cmd *cobra.Command, path string) (string, error) {
	log := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		log = file
	} else if _, isTerminal := terminalOf(log); isTerminal {
		cmd.PrintErrln("Paste the error, then press Enter and Ctrl-D. To read a file, use --report FILE.")
	}
	return fixers.ReadReport(log)
}
