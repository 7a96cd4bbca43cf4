// Fixperms turns a Kubernetes permission failure into an explained fix, on the command line or as
// a GitHub App.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/templates"
)

// The exit statuses besides 0.
const (
	exitFailure = 1
	exitUsage   = 2
	exitUnfixed = 3
)

// errUnfixed ends a command that has already said why it fixed nothing.
var errUnfixed = errors.New("nothing was fixed")

// A usageError is a mistake on the command line that cobra cannot see.
type usageError struct{ error }

func main() {
	fixers.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	// Most runs are over before collecting garbage would pay. These pages are never touched, so they
	// take no memory, and only put off the first collections.
	ballast := make([]byte, 32<<20)
	status := execute(ctx, newRootCommand())
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "fixperms",
		Short:         "Turn a Kubernetes permission failure into an explained fix",
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("fixperms {{.Version}}\n")
	root.AddCommand(
		newFixCommand(),
		newAuditCommand(),
		newNeedsCommand(),
		newReviewCommand(),
		newSetupCommand(),
		newServeCommand(),
		newEventCommand(),
		newConfigCommand(),
		newVersionCommand(),
	)
	return root
}

// execute runs the command line, reports any error and returns the exit status.
func execute(ctx context.Context, root *cobra.Command) int {
	// Cobra's own errors have no type. They are those that come before a command starts.
	started := false
	onStart(root, func() { started = true })
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, errUnfixed) {
		return exitUnfixed
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	root.PrintErrln("fixperms:", templates.Printable(err.Error()))
	if !started || errors.Is(err, fixers.ErrUsage) || errors.As(err, new(usageError)) {
		root.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailure
}

func onStart(cmd *cobra.Command, notify func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			notify()
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		onStart(sub, notify)
	}
}

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}
