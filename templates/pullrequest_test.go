package templates

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/plan"
)

func TestOnlyAWholeFixClosesItsIssue(t *testing.T) {
	whole, partial := wholePlan(), wholePlan()
	partial.Findings[0].Outcome = plan.Partial
	for name, test := range map[string]struct {
		request PullRequest
		want    string
	}{
		"whole":     {PullRequest{Plan: whole}, "Fixes #7"},
		"partial":   {PullRequest{Plan: partial}, "Refs #7"},
		"withheld":  {PullRequest{Plan: whole, Withheld: whole.Changes}, "Refs #7"},
		"kept open": {PullRequest{Plan: whole, KeepOpen: true}, "Refs #7"},
	} {
		test.request.Issue = 7
		if body := test.request.Body(); !strings.Contains(body, test.want) || strings.Count(body, "#7") != 1 {
			t.Errorf("%s: want %s in:\n%s", name, test.want, body)
		}
	}
}

func TestAHugePlanFitsAndKeepsItsWarning(t *testing.T) {
	manyCopies, manyFindings := partialPlan(), partialPlan()
	manyCopies.Findings[1].Copies = slices.Repeat(manyCopies.Findings[1].Copies, 100)
	manyFindings.Findings = slices.Repeat(manyFindings.Findings, 30)
	for name, request := range map[string]PullRequest{
		"copies":   {Plan: manyCopies},
		"findings": {Plan: manyFindings, Limit: 20_000},
		"text":     {Plan: planSaying(strings.Repeat("<&", 300)), Limit: 2000},
	} {
		request.Issue, request.Withheld = 7, request.Plan.Changes[:1]
		body, title := request.Body(), request.Title()
		if len(body) > cmp.Or(request.Limit, 65_536) || len(title) > 256 {
			t.Errorf("%s: %d bytes, with a title of %d", name, len(body), len(title))
		}
		for _, want := range []string{"Refs #7", "sensitive access", "Made by fixperms"} {
			if !strings.Contains(body, want) {
				t.Errorf("%s: %q is lost", name, want)
			}
		}
		if strings.Count(body, "<details>") != strings.Count(body, "</details>") {
			t.Errorf("%s: a fold is left open", name)
		}
	}
}
