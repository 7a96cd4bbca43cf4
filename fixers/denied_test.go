package fixers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
)

// The App reads a repository only for a text in which Recognize finds something.
func TestADeniedPathIsWorthALookAndDeniedAccessIsNot(t *testing.T) {
	t.Parallel()
	for report, want := range map[string]int{
		"mkdir /srv/data/carts: permission denied":        1,
		"git@example.com: Permission denied (publickey).": 0,
		"bash: /usr/local/bin/run.sh: Permission denied":  0,
		"open /proc/1/environ: permission denied":         0,
	} {
		if got := fixers.Recognize(report); len(got) != want {
			t.Errorf("%q: got %+v", report, got)
		}
	}
}

func TestADeniedPathIsFoundDeepInALog(t *testing.T) {
	t.Parallel()
	s := scenario.Read(t, scenarios+"volume/claim-in-values.txtar")
	var log strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&log, "request %d was served, but then: open /spool/%d/note: permission denied\n", i, i)
	}
	s.Report = log.String() + s.Report
	if p := planFor(t, s, s.Files); len(p.Findings) != 1 || !p.Whole() {
		t.Errorf("got\n%s", scenario.Describe(p))
	}
}
