// Package scenario reads the txtar files in testdata/scenarios, each a small repository with a
// report and the plan that it must get.
//
// The comment says what the scenario shows. Its lines `install: X`, `owner: X`, `container: X`,
// `path: X` and `verbs: X` are hints, `audit: NAME` runs an audit, and `ignore: GLOB`, `live: GLOB`,
// `allow: GROUP RESOURCE VERB [cluster]` and `deny: GROUP RESOURCE [VERB]` are policy ("core" is
// the core group). The file "report" is the report, "expect" what must come of it (see
// [Scenario.Verify]) and "want" the whole plan as last recorded; the rest is the repository.
package scenario

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"github.com/fixperms/fixperms/fixers/plan"
)

// A Scenario is one txtar file.
type Scenario struct {
	Files   fstest.MapFS
	Report  string
	Audits  []string
	Options plan.Options
	Want    string

	expect  string
	path    string
	archive *txtar.Archive
}

// Read reads a scenario.
func Read(tb testing.TB, path string) *Scenario {
	tb.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	s := &Scenario{Files: fstest.MapFS{}, path: path, archive: archive}
	for _, file := range archive.Files {
		switch file.Name {
		case "report":
			s.Report = string(file.Data)
		case "expect":
			s.expect = string(file.Data)
		case "want":
			s.Want = string(file.Data)
		default:
			s.Files[file.Name] = &fstest.MapFile{Data: file.Data, Mode: 0o644}
		}
	}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		s.set(key, value)
	}
	return s
}

func (s *Scenario) set(key, value string) {
	hints, policy := &s.Options.Hints, &s.Options.Policy
	if hint := map[string]*string{"install": &hints.Install, "owner": &hints.Owner, "container": &hints.Container, "path": &hints.Path, "verbs": &hints.Verbs}[key]; hint != nil {
		*hint = value
	}
	if list := map[string]*[]string{"audit": &s.Audits, "ignore": &policy.Ignore, "live": &policy.Live}[key]; list != nil {
		*list = append(*list, value)
	}
	if rules := map[string]*[]plan.GrantRule{"allow": &policy.Allow, "deny": &policy.Deny}[key]; rules != nil {
		value, clusterWide := strings.CutSuffix(value, " cluster")
		words := strings.Fields(value)
		*rules = append(*rules, plan.GrantRule{Group: strings.TrimPrefix(words[0], "core"), Resource: words[1], Verbs: words[2:], ClusterWide: clusterWide})
	}
}

// Update writes the scenario back with another "want".
func (s *Scenario) Update(tb testing.TB, want string) {
	tb.Helper()
	updated := &txtar.Archive{Comment: s.archive.Comment}
	for _, file := range s.archive.Files {
		if file.Name != "want" {
			updated.Files = append(updated.Files, file)
		}
	}
	updated.Files = append(updated.Files, txtar.File{Name: "want", Data: []byte(want)})
	if err := os.WriteFile(s.path, txtar.Format(updated), 0o600); err != nil {
		tb.Fatal(err)
	}
}

// Apply returns the files with the plan's changes made.
func Apply(files fstest.MapFS, p *plan.Plan) fstest.MapFS {
	changed := maps.Clone(files)
	for _, change := range p.Changes {
		changed[change.Path] = &fstest.MapFile{Data: []byte(change.After), Mode: 0o644}
	}
	return changed
}

// Describe writes out all that a plan says, and its diff.
func Describe(p *plan.Plan) string {
	var out strings.Builder
	line := func(label, format string, args ...any) {
		out.WriteString(strings.TrimSpace(label+": "+fmt.Sprintf(format, args...)) + "\n")
	}
	for _, f := range p.Findings {
		line(outcome(f), "%s", f.Title)
		line("cause", "%s", f.Cause)
		for _, paragraph := range f.Diagnosis {
			line("why", "%s", paragraph)
		}
		for _, g := range f.Grants {
			line("grant", "%s %s %q %s %v cluster-wide=%t: %s %s", g.Account, g.Verb, g.Group, g.Resource, g.Names, g.ClusterWide, g.Why, g.Danger)
		}
		for _, c := range f.Copies {
			line(string(c.Status), "%s:%d %s", c.Path, c.Line, c.Note)
		}
		for _, c := range f.Checks {
			line(string(c.Status), "%s", c.What)
		}
		for _, warning := range f.Warnings {
			line("warning", "%s", warning)
		}
		for _, next := range f.Next {
			line("next", "%s", next)
		}
		if f.Choice != nil {
			line("choose", "%s=%v", f.Choice.Option, f.Choice.Candidates)
		}
		out.WriteString("\n")
	}
	for _, skipped := range p.Skipped {
		line("skipped", "%s %s", skipped.Path, skipped.Why)
	}
	if p.ChangesProgram() {
		line("draft", "changes program code")
	}
	return out.String() + p.Diff()
}
