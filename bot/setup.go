package bot

import (
	"context"

	"github.com/fixperms/fixperms/bot/internal/setup"
)

// SetupOptions says which App [Setup] registers, and where.
type SetupOptions = setup.Options

// ErrSetupOption is wrapped by the errors of [Setup] that are about a bad option.
var ErrSetupOption = setup.ErrOption

// Setup registers the App through GitHub's manifest flow. It serves a page on loopback until the
// credentials are saved or the context ends.
func Setup(ctx context.Context, opts SetupOptions) error {
	return setup.Run(ctx, opts)
}
