package main

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/cmd/fixperms/internal/checkout"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// A localRun is what fix, audit and review share: they plan on a folder, perhaps write, and explain.
type localRun struct {
	audit  bool
	repo   string
	write  bool
	format format
	hints  plan.Hints
	// review is set once a review has been made.
	review *plan.Review
}

func (l *localRun) addFlags(cmd *cobra.Command) {
	l.format = formatText
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&l.repo, "repo", ".", "the `DIR` that holds the repository")
	flags.BoolVar(&l.write, "write", false, "change the files")
	if l.audit {
		flags.Var(findingsFormat{&l.format}, "format", "text, diff, markdown, json or sarif")
	} else {
		flags.Var(&l.format, "format", "text, diff, markdown or json")
	}
	flags.StringVar(&l.hints.Install, "install", "", "a `PATH` in the product that failed, where several fit")
	flags.StringVar(&l.hints.Owner, "owner", "", "the `KIND` that owns the refused object")
	flags.StringVar(&l.hints.Container, "container", "", "the `NAME` of the container that failed")
	flags.StringVar(&l.hints.Path, "path", "", "the `DIR` in the container that must be writable")
}

// options reads the settings file among the files.
func (l *localRun) options(files fs.FS) (plan.Options, error) {
	settings, _, err := repositorySettings(files)
	return plan.Options{Policy: settings.Policy, Hints: l.hints}, err
}

// withOwnSettings plans on a folder under its own settings file.
func (l *localRun) withOwnSettings(makePlan func(fs.FS, plan.Options) (*plan.Plan, error)) func(*os.Root) (*plan.Plan, error) {
	return func(root *os.Root) (*plan.Plan, error) {
		opts, err := l.options(root.FS())
		if err != nil {
			return nil, err
		}
		return makePlan(checkout.Files(root), opts)
	}
}

func (l *localRun) writes(p *plan.Plan) bool {
	return l.write && len(p.Changes) > 0
}

func (l *localRun) run(cmd *cobra.Command, makePlan func(*os.Root) (*plan.Plan, error)) (*plan.Plan, error) {
	// Every read and write goes through the root, so no link can lead out of the folder.
	root, err := os.OpenRoot(l.repo)
	if err != nil {
		return nil, fmt.Errorf("--repo: %w", err)
	}
	defer root.Close()

	p, err := makePlan(root)
	if err != nil {
		return nil, err
	}
	if l.writes(p) {
		if err := writeChanges(root, p.Changes); err != nil {
			return nil, err
		}
	}
	diagnosis := templates.Diagnosis{Plan: p, Audit: l.audit, CommandLine: true, Written: l.writes(p), Patch: true}
	var permissions []plan.Difference
	if l.review != nil {
		diagnosis.Review, permissions = true, l.review.Permissions
	}
	return p, l.format.print(cmd, diagnosis, permissions)
}

// runAudit is run for a command that ends with status 3 while findings remain.
func (l *localRun) runAudit(cmd *cobra.Command, makePlan func(*os.Root) (*plan.Plan, error)) error {
	p, err := l.run(cmd, makePlan)
	if err == nil && len(p.Findings) > 0 && !l.writes(p) {
		return errUnfixed
	}
	return err
}
