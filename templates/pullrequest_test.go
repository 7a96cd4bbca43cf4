package templates

import (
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
	manyFindings.Findings = slices.Repeat(manyFindings.Findings, 100)
	for name, p := range map[string]*plan.Plan{"copies": manyCopies, "findings": manyFindings, "text": planSaying(strings.Repeat("<&", 1500))} {
		for _, limit := range []int{0, 20_000} {
			request := PullRequest{Plan: p, Issue: 7, Withheld: p.Changes[:1], Limit: limit}
			body := request.Body()
			if len(body) > 65_536 || limit > 0 && len(body) > limit || len(request.Title()) > 256 {
				t.Errorf("%s: %d bytes, with a title of %d", name, len(body), len(request.Title()))
			}
			for _, want := range []string{"Refs #7", "sensitive access", "Made by fixperms"} {
				if !strings.Contains(body, want) {
					t.Errorf("%s: %q is lost at limit %d", name, want, limit)
				}
			}
			if strings.Count(body, "<details>") != strings.Count(body, "</details>") {
				t.Errorf("%s: a fold is left open", name)
			}
		}
	}
}
