// Package bot is the GitHub App: it turns comments, issues, pull requests and failed checks into calls
// of the engine, and plans into pull requests and checks. It knows nothing of Kubernetes.
//
//	webhook ─► event ─► queue ─► job ─► source ─► clone ─► engine ─► pull ─► status
package bot

import (
	"context"
	"io"
	"io/fs"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

// engine is package fixers as a value, so that tests can put a small one in its place.
type engine struct{}

func (engine) Recognize(report string) []plan.Failure   { return fixers.Recognize(report) }
func (engine) ReadReport(log io.Reader) (string, error) { return fixers.ReadReport(log) }
func (engine) AuditNames() []string                     { return fixers.AuditNames() }

func (engine) Fix(ctx context.Context, files fs.FS, reports []string, options plan.Options) (*plan.Plan, error) {
	return fixers.Fix(ctx, files, reports, options)
}

func (engine) Audit(ctx context.Context, files fs.FS, names []string, options plan.Options) (*plan.Plan, error) {
	return fixers.Audit(ctx, files, names, options)
}

func (engine) Review(ctx context.Context, base, head fs.FS, options plan.Options) (*plan.Review, error) {
	return fixers.Review(ctx, base, head, options)
}
