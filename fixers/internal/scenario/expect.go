package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixperms/fixperms/fixers/plan"
)

// Verify compares a plan with the scenario's "expect", which a person writes and nothing rewrites.
// Its lines, and the items of a list with commas, may come in any order:
//
//	OUTCOME [REASON]: CAUSE                  one for each finding
//	no findings                              where there is none
//	grant: ACCOUNT VERB,… RESOURCE[.GROUP][/SUBRESOURCE] [named NAME,…] cluster|namespace
//	changes: PATH                            one for each file
//	sensitive: VERB,… RESOURCE[.GROUP]…      optional; then one for each, or "sensitive: none"
//	says: REGEXP                             optional; it must match what Describe writes
//	# a comment
func (s *Scenario) Verify(p *plan.Plan) error {
	var want []string
	withSensitive := false
	for line := range strings.Lines(s.expect) {
		line = strings.TrimSpace(line)
		switch label, value, _ := strings.Cut(line, ": "); {
		case line == "" || strings.HasPrefix(line, "#"):
		case label == "says":
			if err := says(p, value); err != nil {
				return err
			}
		case label == "grant" || label == "sensitive":
			withSensitive = withSensitive || label == "sensitive"
			want = append(want, sortLists(line))
		default:
			want = append(want, line)
		}
	}
	got := summary(p)
	if len(want) == 0 {
		return fmt.Errorf("the scenario has no file \"expect\"; if this is right, put it there:\n%s", strings.Join(got, "\n"))
	}
	if withSensitive {
		got = append(got, sensitiveLines(p)...)
	}
	if diff := udiff.Unified("expect", "got", sortedText(want), sortedText(got)); diff != "" {
		return fmt.Errorf("the plan is not what is expected:\n%s", diff)
	}
	return nil
}

func says(p *plan.Plan, pattern string) error {
	re, err := regexp.Compile("(?m)" + pattern)
	if err != nil {
		return fmt.Errorf("says: %w", err)
	}
	if !re.MatchString(Describe(p)) {
		return fmt.Errorf("the plan does not say %q:\n%s", pattern, Describe(p))
	}
	return nil
}

// summary returns the lines that every expectation must have.
func summary(p *plan.Plan) []string {
	if len(p.Findings) == 0 && len(p.Changes) == 0 {
		return []string{"no findings"}
	}
	var lines []string
	for _, f := range p.Findings {
		lines = append(lines, strings.TrimSpace(outcome(f)+": "+f.Cause))
	}
	lines = append(lines, grantLines(p, func(g plan.Grant) (string, string) {
		return "grant: " + g.Account, resource(g) + " " + reach(g)
	})...)
	for _, change := range p.Changes {
		lines = append(lines, "changes: "+change.Path)
	}
	return lines
}

func sensitiveLines(p *plan.Plan) []string {
	if !p.Sensitive() {
		return []string{"sensitive: none"}
	}
	return grantLines(p, func(g plan.Grant) (string, string) {
		if g.Danger == "" {
			return "", ""
		}
		return "sensitive:", resource(g)
	})
}

// grantLines writes one line for the grants that have the same text around their verbs.
// It leaves out those that have none.
func grantLines(p *plan.Plan, around func(plan.Grant) (before, after string)) []string {
	type frame struct{ before, after string }
	verbs := map[frame][]string{}
	for _, f := range p.Findings {
		for _, g := range f.Grants {
			if before, after := around(g); before != "" {
				key := frame{before, after}
				verbs[key] = append(verbs[key], g.Verb)
			}
		}
	}
	var lines []string
	for key := range verbs {
		lines = append(lines, sortLists(key.before+" "+strings.Join(verbs[key], ",")+" "+key.after))
	}
	slices.Sort(lines)
	return lines
}

func resource(g plan.Grant) string {
	if g.Group == "" {
		return g.Resource
	}
	if name, sub, ok := strings.Cut(g.Resource, "/"); ok {
		return name + "." + g.Group + "/" + sub
	}
	return g.Resource + "." + g.Group
}

func reach(g plan.Grant) string {
	scope := "namespace"
	if g.ClusterWide {
		scope = "cluster"
	}
	if len(g.Names) == 0 {
		return scope
	}
	return "named " + strings.Join(g.Names, ",") + " " + scope
}

func sortLists(line string) string {
	words := strings.Fields(line)
	for i, word := range words {
		items := slices.Sorted(strings.SplitSeq(word, ","))
		words[i] = strings.Join(slices.Compact(items), ",")
	}
	return strings.Join(words, " ")
}

func sortedText(lines []string) string {
	return strings.Join(slices.Sorted(slices.Values(lines)), "\n") + "\n"
}

func outcome(f plan.Finding) string {
	return strings.TrimSpace(string(f.Outcome) + " " + string(f.Reason))
}
