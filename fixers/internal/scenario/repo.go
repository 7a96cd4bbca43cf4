package scenario

import (
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Open opens a repository that is written as a txtar archive, until the test ends.
func Open(tb testing.TB, policy plan.Policy, archive string) *install.Repo {
	tb.Helper()
	files := fstest.MapFS{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	repo, err := install.Open(tb.Context(), files, policy)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(repo.Close)
	return repo
}
