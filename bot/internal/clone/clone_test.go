package clone

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/bot/internal/memory"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
)

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.SetBasicAuth("x-access-token", string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func serve(t *testing.T, files standin.Files) (*standin.Repo, Remote) {
	t.Helper()
	hub, err := rig.GitHub(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	repo := hub.NewRepo("acme/operator", files)
	return repo, Remote{repo.URL(), &http.Client{Transport: withToken(repo.Token(standin.BotLogin))}, DefaultLimits, memory.NewBudget(1<<30, 0).Lease()}
}

func fetch(t *testing.T, files standin.Files) *Snapshot {
	t.Helper()
	_, remote := serve(t, files)
	snapshot, err := remote.Branch(t.Context(), "main")
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

// alike returns files of a size that git will send as deltas of one another.
func alike(count, size int) standin.Files {
	files := standin.Files{}
	for i := range count {
		files[fmt.Sprintf("alike/%d.yaml", i)] = strings.Repeat("a: b\n", size/5) + fmt.Sprintln(i)
	}
	return files
}

func TestASnapshotIsAFileSystem(t *testing.T) {
	files := alike(20, 5000)
	maps.Copy(files, standin.Files{"a/b/données.yaml": "é", "a.b": "", "a-b": "#!/bin/sh\n", "chart/crds": "-> ../a/b", "link": "-> chart/crds/données.yaml"})
	snapshot := fetch(t, files)
	if err := fstest.TestFS(snapshot, "a/b/données.yaml", "a.b", "a-b", "link"); err != nil {
		t.Error(err)
	}
	files["link"], files["chart/crds/données.yaml"] = "é", "é"
	delete(files, "chart/crds")
	for path, want := range files {
		if got, err := fs.ReadFile(snapshot, path); err != nil || string(got) != want {
			t.Errorf("%s holds %q, %v", path, got, err)
		}
	}
	if target, err := fs.ReadLink(snapshot, "chart/crds"); target != "../a/b" {
		t.Errorf("the link leads to %q, %v", target, err)
	}
}

func TestNoLinkLeadsOutOfTheTree(t *testing.T) {
	snapshot := fetch(t, standin.Files{"etc/passwd": "ours", "absolute": "-> /etc/passwd", "up": "-> ../etc/passwd", "loop": "-> loop", "root": "-> .."})
	for _, path := range []string{"absolute", "up", "loop", "root/etc/passwd"} {
		if content, err := fs.ReadFile(snapshot, path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s holds %q, %v", path, content, err)
		}
	}
}

func TestLimits(t *testing.T) {
	sameFolders := standin.Files{}
	for i := range 100 {
		sameFolders[fmt.Sprintf("%d/%d/file", i/10, i%10)] = "same"
	}
	for name, c := range map[string]struct {
		files standin.Files
		want  string
	}{
		"one file that packs small": {alike(1, 2<<20), "limit of 1 MiB"},
		"deltas":                    {alike(10, 200<<10), "limit of 1 MiB"},
		"many files":                {alike(60, 0), "limit of 50 files"},
		"one tree many times":       {sameFolders, "limit of 50 files"},
	} {
		_, remote := serve(t, c.files)
		remote.Limits = Limits{Bytes: 1 << 20, Files: 50}
		if _, err := remote.Branch(t.Context(), "main"); !retry.IsFinal(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the error is %v, want %q", name, err, c.want)
		}
	}
}
