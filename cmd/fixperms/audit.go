package main

import (
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

func newAuditCommand() *cobra.Command {
	local := localRun{audit: true}
	cmd := &cobra.Command{
		Use:   "audit [NAME...]",
		Short: "Find faults that nobody has reported yet",
		Long: `Look for faults in the repository's files, with no error to go on. No file
changes without --write. With no NAME, every audit runs:

  ` + strings.Join(fixers.AuditNames(), ", ") + `

Exit status: 0 if it is clean or --write changed something, 3 if findings
remain, 1 on failure and 2 on wrong usage.`,
		Example: `  fixperms audit
  fixperms audit drift --write`,
		ValidArgs: fixers.AuditNames(),
		RunE: func(cmd *cobra.Command, names []string) error {
			return local.runAudit(cmd, local.withOwnSettings(func(files fs.FS, opts plan.Options) (*plan.Plan, error) {
				return fixers.Audit(cmd.Context(), files, names, opts)
			}))
		},
	}
	local.addFlags(cmd)
	return cmd
}
