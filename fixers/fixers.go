// Package fixers is the engine: files and reports go in, and a checked plan comes out.
// It writes no file, needs no cluster and runs none of a repository's programs.
package fixers

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/fixperms/fixperms/fixers/plan"
)

// ErrLimit is wrapped by errors that refuse input past a stated limit. Trying again cannot help.
var ErrLimit = errors.New("past a limit")

// ErrUsage is wrapped by errors about a bad hint or an unknown audit. Trying again cannot help.
var ErrUsage = errors.New("bad argument")

// Init must be the first call of main and TestMain. Templates are rendered in a child process of
// the same binary: there Init does that work and exits, and anywhere else it returns at once.
func Init() {}

// Fix plans the cure of every known failure in the reports.
//
// files must be safe for concurrent use, and should implement [fs.ReadLinkFS] if it holds links.
func Fix(ctx context.Context, files fs.FS, reports []string, opts plan.Options) (*plan.Plan, error) {
	return nil, errors.ErrUnsupported
}

// Audit plans the cure of faults that nobody has reported yet. With no names it runs every audit.
func Audit(ctx context.Context, files fs.FS, names []string, opts plan.Options) (*plan.Plan, error) {
	return nil, errors.ErrUnsupported
}

// Recognize lists the distinct known failures in a report. It is cheap and needs no repository.
func Recognize(report string) []plan.Failure { return nil }

// ReadReport streams a log of any length up to the limit, and returns the part that Fix needs.
func ReadReport(log io.Reader) (string, error) {
	text, err := io.ReadAll(log)
	return string(text), err
}

// Names lists the fixers.
func Names() []string {
	return []string{"rbac", "finalizers", "emptydir", "selectors", "podsecurity", "managedfields"}
}

// AuditNames lists the audits.
func AuditNames() []string {
	return []string{"drift", "finalizers", "tmp", "selectors", "all-category", "managed-fields"}
}
