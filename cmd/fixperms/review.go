package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/cmd/fixperms/internal/checkout"
	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

func newReviewCommand() *cobra.Command {
	local := localRun{audit: true}
	var base string
	cmd := &cobra.Command{
		Use:   "review --base REVISION|DIR",
		Short: "Show what a change does to permissions, and the faults that it brings",
		Long: `Compare the repository's files with an earlier state: the commit at which HEAD
left a revision, or another folder. List the permissions that each account gains
and loses, and what the audits find now and did not then. The settings are
the base's. No file changes without --write.

Exit status: 0 if there is no new finding or --write changed something, 3 if new
findings remain, 1 on failure and 2 on wrong usage.`,
		Example: `  fixperms review --base origin/main
  fixperms review --base ../last-release --format sarif`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if base == "" {
				return usagef("review needs --base: a revision such as origin/main, or a folder")
			}
			return local.runAudit(cmd, func(folder *os.Root) (*plan.Plan, error) {
				head := checkout.Files(folder)
				var before fs.FS
				if root := openBaseFolder(local.repo, base); root != nil {
					defer root.Close()
					before = checkout.Files(root)
				} else if commit, err := checkout.MergeBase(local.repo, base, head); err == nil {
					before = commit
				} else {
					return nil, usagef("--base %s is no folder, and %w", base, err)
				}
				// A change may not set the rules by which it is judged.
				opts, err := local.options(before)
				if err != nil {
					return nil, fmt.Errorf("in the base, %w", err)
				}
				review, err := fixers.Review(cmd.Context(), before, head, opts)
				if err != nil {
					return nil, err
				}
				local.review = review
				return review.Plan, nil
			})
		},
	}
	cmd.Flags().StringVar(&base, "base", "", "the `REVISION` that the change will be merged into, or a folder with the earlier files")
	local.addFlags(cmd)
	return cmd
}

// openBaseFolder returns nil unless base names a folder. A branch or a tag wins over a folder of
// the same name, which ./NAME spells.
func openBaseFolder(repo, base string) *os.Root {
	if !filepath.IsAbs(base) && !strings.HasPrefix(base, ".") && checkout.HasReference(repo, base) {
		return nil
	}
	root, _ := os.OpenRoot(base)
	return root
}
