package templates

import (
	"regexp"
	"strings"

	"github.com/fixperms/fixperms/fixers/plan"
)

// maxTitle is GitHub's limit.
const maxTitle = 256

// A PullRequest is what the title and body of one are made from.
type PullRequest struct {
	// Plan is the whole plan, the withheld changes included.
	Plan *plan.Plan
	// Origins has one entry for each report that was given to the engine.
	Origins []Origin
	// RequestedBy is the login of whoever gave the command, and empty if nobody did.
	RequestedBy string
	// Issue is the number of the issue that reported the failure, or 0.
	Issue int
	// KeepOpen makes it "Refs" even for a whole fix, as where Issue is a pull request or holds
	// errors that the plan was not given.
	KeepOpen bool
	// Withheld holds the changes that the App may not commit. They are offered as a patch.
	Withheld []plan.Change
	// Prefix starts the title, as in "fix:".
	Prefix string
	// Limit is the most bytes that the body may take. The default is 60,000.
	Limit int
}

// Title returns one line.
func (pr PullRequest) Title() string {
	return subject(pr.Prefix, pr.Plan)
}

// Body returns Markdown, with long lists shortened as far as the limit demands.
func (pr PullRequest) Body() string {
	withheld := newPatchView(pr.Withheld)
	whole := pr.Plan.Whole() && withheld == nil
	return fit(pr.Limit, func(level detail) string {
		return render("pullrequest.md.tmpl", struct {
			view
			Request  PullRequest
			Whole    bool
			Files    int
			Withheld *patchView
		}{newView(pr.Plan, pr.Origins, voice{}, level), pr, whole, len(pr.Plan.Changes) - len(pr.Withheld), withheld.at(level)})
	})
}

// A Commit is what a commit message is made from.
type Commit struct {
	Plan *plan.Plan
	// Prefix starts the subject, as in "fix:".
	Prefix string
	// SignOff is the "Name <address>" of a Signed-off-by trailer, or empty for none.
	SignOff string
}

// Message returns the subject and the body. It quotes no report, since history cannot be edited.
func (c Commit) Message() string {
	const width, findings = 72, 20
	message := render("commit.txt.tmpl", struct {
		Subject  string
		Findings list[plan.Finding]
	}{subject(c.Prefix, c.Plan), first(findings, changing(c.Plan))})
	head, body, _ := strings.Cut(message, "\n")
	message = head + "\n" + split(wrap(body, width), command)
	if c.SignOff != "" {
		message += "\nSigned-off-by: " + line(c.SignOff) + "\n"
	}
	return message
}

func subject(prefix string, p *plan.Plan) string {
	title, rest := "Fix permissions", ""
	if findings := changing(p); len(findings) > 0 {
		title = strings.ReplaceAll(findings[0].Title, "`", "")
		if len(findings) > 1 {
			rest = ", and " + count(len(findings)-1, "more fix", "more fixes")
		}
	}
	return clip(inert(withCharts(prefix, p.Charts)+" "+title), maxTitle-len(rest)) + rest
}

// chartPart matches {chart} with its brackets, or else with the rest of its word.
var chartPart = regexp.MustCompile(`[\[(][^\[\]()]*\{chart\}[^\[\]()]*[\])]|[^\s\[(]*\{chart\}\S*`)

// withCharts fills in a prefix's {chart}, or drops it where no chart changes.
func withCharts(prefix string, charts []string) string {
	if len(charts) == 0 {
		return chartPart.ReplaceAllString(prefix, "")
	}
	return strings.ReplaceAll(prefix, "{chart}", strings.Join(charts, ","))
}
