package fixers_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

var update = flag.Bool("update", false, "rewrite each scenario's want, and never its expect; read the diff afterwards")

func TestMain(m *testing.M) {
	fixers.Init()
	os.Exit(m.Run())
}

const scenarios = "../testdata/scenarios/"

func planFor(t *testing.T, s *scenario.Scenario, files fstest.MapFS) *plan.Plan {
	t.Helper()
	var p *plan.Plan
	var err error
	if s.Audits != nil {
		p, err = fixers.Audit(t.Context(), files, s.Audits, s.Options)
	} else {
		p, err = fixers.Fix(t.Context(), files, []string{s.Report}, s.Options)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Each scenario must get its plan, explain it, need no second run, and get the same from Windows files.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob(scenarios + "*/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(path, scenarios), ".txtar"), func(t *testing.T) {
			t.Parallel()
			s := scenario.Read(t, path)
			p := planFor(t, s, s.Files)
			if err := s.Verify(p); err != nil {
				t.Error(err)
			}
			if got := scenario.Describe(p); *update {
				s.Update(t, got)
			} else if got != s.Want {
				t.Errorf("the plan differs:\n%s", udiff.Unified("want", "got", s.Want, got))
			}
			for _, f := range p.Findings {
				requireExplanation(t, f)
			}
			if len(p.Changes) == 0 {
				return
			}
			if again := planFor(t, s, scenario.Apply(s.Files, p)); len(again.Changes) > 0 {
				t.Errorf("a second run changes more:\n%s", again.Diff())
			}
			requireSameOnWindows(t, s, p)
		})
	}
}

var placeholders = regexp.MustCompile(`anyrelease|anynamespace|RELEASE|Account:\*`)

func requireExplanation(t *testing.T, f plan.Finding) {
	t.Helper()
	if f.Title == "" || len(f.Diagnosis) == 0 || f.Cause == f.Fixer+" " || (f.Outcome == plan.Declined) != (f.Reason != "") {
		t.Errorf("a finding lacks its title, diagnosis, cause or reason: %+v", f)
	}
	told := f
	told.Cause = "" // its spelling is fixed, since it names a branch
	if placeholder := placeholders.FindString(fmt.Sprintf("%+v", told)); placeholder != "" {
		t.Errorf("%q shows a reader %q", f.Title, placeholder)
	}
	if f.Outcome != plan.Declined && len(f.Copies) > 0 && len(f.Checks) == 0 {
		t.Errorf("%q says nothing on what was checked", f.Title)
	}
	if slices.ContainsFunc(f.Grants, func(g plan.Grant) bool { return g.Why == "" }) ||
		slices.ContainsFunc(f.Copies, func(c plan.Copy) bool { return c.Note == "" || c.Path == "" }) {
		t.Errorf("%q has a grant or a copy with no reason", f.Title)
	}
}

func asWindowsSavesIt(name, content string) string {
	content = strings.ReplaceAll(content, "\n", "\r\n")
	if ext := filepath.Ext(name); (ext == ".yaml" || ext == ".yml") && !strings.HasPrefix(content, "\ufeff") {
		return "\ufeff" + content
	}
	return content
}

func requireSameOnWindows(t *testing.T, s *scenario.Scenario, clean *plan.Plan) {
	t.Helper()
	files := fstest.MapFS{}
	for name, file := range s.Files {
		files[name] = &fstest.MapFile{Data: []byte(asWindowsSavesIt(name, string(file.Data)))}
	}
	got, want := scenario.Apply(files, planFor(t, s, files)), scenario.Apply(s.Files, clean)
	for name, file := range want {
		if want, got := asWindowsSavesIt(name, string(file.Data)), string(got[name].Data); got != want {
			t.Errorf("with CRLF and a BOM, %s differs:\n%s", name, udiff.Unified("want", "got", want, got))
		}
	}
}

func TestSkippedCausesAreLeftOut(t *testing.T) {
	t.Parallel()
	s := scenario.Read(t, scenarios+"rbac/shared-rule.txtar")
	both := planFor(t, s, s.Files)
	s.Options.Skip = []string{both.Findings[0].Cause}
	if p := planFor(t, s, s.Files); len(p.Findings) != 1 || p.Findings[0].Cause != both.Findings[1].Cause || strings.Contains(p.Diff(), "delete") {
		t.Errorf("got\n%s", scenario.Describe(p))
	}
}
