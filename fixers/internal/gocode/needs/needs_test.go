package needs_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

var wantComment = regexp.MustCompile(`// want (.*)`)

// Each archive in testdata is a program at the root. Every line with a need says so in a comment:
// `// want VERBS TARGET [NOTES]; …`, where the target of an unresolved call is `?` and its kind.
// The archive's own comment may give `crd: GROUP PLURAL KIND`, `granted: PLURAL.GROUP` and `run: ARGS`.
func TestPrograms(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no programs", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, code := open(t.Context(), t, path)
			known, arguments := settings(archive)
			result, err := needs.Of(code, ".", arguments, known)
			if err != nil || result.CutShort || len(code.Files().Skipped()) > 0 {
				t.Fatal(err, result.CutShort, code.Files().Skipped())
			}
			got := describe(result)
			for _, file := range archive.Files {
				for i, line := range strings.Split(string(file.Data), "\n") {
					want, place := "", gocode.Place{Path: file.Name, Line: i + 1}
					if found := wantComment.FindStringSubmatch(line); found != nil {
						want = found[1]
					}
					if got[place] != want {
						t.Errorf("%s: %s\n got %s", place, strings.TrimSpace(line), got[place])
					}
				}
			}
		})
	}
}

func TestEndedContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, code := open(ctx, t, "testdata/client.txtar")
	cancel()
	if _, err := needs.Of(code, ".", nil, needs.Known{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLimitsOfARequest(t *testing.T) {
	_, code := open(t.Context(), t, "testdata/limits.txtar")
	result, err := needs.Of(code, ".", nil, needs.Known{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, n := range result.Needs {
		got = append(got, fmt.Sprintf("%s %s: namespace %t, one %t %s", n.Verb, n.Resource, n.InNamespace, n.OneObject, n.Object))
	}
	want := []string{
		"get secrets: namespace true, one true token",
		"list pods: namespace true, one false ",
		"list services: namespace false, one false ",
		"create configmaps: namespace true, one false ",
		"delete configmaps: namespace true, one true ",
		"list endpoints: namespace false, one false ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func open(ctx context.Context, t *testing.T, path string) (*txtar.Archive, *gocode.Code) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	listed, err := tree.Open(ctx, files)
	if err != nil {
		t.Fatal(err)
	}
	return archive, gocode.Of(listed)
}

func settings(archive *txtar.Archive) (known needs.Known, arguments []string) {
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(line, ": ")
		switch words := strings.Fields(value); key {
		case "crd":
			known.CRDs = append(known.CRDs, kube.Resource{Group: words[0], Plural: words[1], Kind: words[2]})
		case "granted":
			known.Granted = append(known.Granted, schema.ParseGroupResource(words[0]))
		case "run":
			arguments = words
		}
	}
	return known, arguments
}

func describe(result needs.Result) map[gocode.Place]string {
	verbs := map[gocode.Place]map[string][]string{}
	add := func(place gocode.Place, target string, more ...string) {
		if verbs[place] == nil {
			verbs[place] = map[string][]string{}
		}
		verbs[place][target] = append(verbs[place][target], more...)
	}
	for _, n := range result.Needs {
		target := n.Target()
		if n.Condition != nil {
			target += " if " + n.Condition.Written
		}
		add(n.Place, target, n.Verb)
	}
	for _, u := range result.Unresolved {
		add(u.Place, "?"+u.Kind, u.Verbs...)
	}
	described := map[gocode.Place]string{}
	for place, byTarget := range verbs {
		var parts []string
		for _, target := range slices.Sorted(maps.Keys(byTarget)) {
			slices.Sort(byTarget[target])
			parts = append(parts, strings.Join(slices.Compact(byTarget[target]), ",")+" "+target)
		}
		described[place] = strings.Join(parts, "; ")
	}
	return described
}
