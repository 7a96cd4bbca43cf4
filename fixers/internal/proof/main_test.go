//go:build integration

// Package proof shows on a real API server that each fixer cures the server's own error.
package proof

import (
	"os"
	"testing"

	"github.com/fixperms/fixperms/fixers"
)

func TestMain(m *testing.M) {
	fixers.Init()
	os.Exit(m.Run())
}
