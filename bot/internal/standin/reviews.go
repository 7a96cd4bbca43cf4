package standin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/go-github/v60/github"
)

// A Review is a check run that was made through the API.
type Review struct {
	ID           int64
	Name, Commit string
	// Conclusion is empty while it runs.
	Conclusion     string
	Title, Summary string
	Annotations    []*github.CheckRunAnnotation
	Buttons        []*github.CheckRunAction
}

// Reviews returns copies of the check runs that were made through the API, oldest first.
func (r *Repo) Reviews() []Review {
	return locked(r.hub, func() (all []Review) {
		for _, check := range r.checks {
			if check.made != nil {
				all = append(all, *check.made)
			}
		}
		return all
	})
}

// Click presses a check run's first button.
func (r *Repo) Click(review Review, login string) {
	r.actOn(review, login, payload{Action: "requested_action", RequestedAction: &github.RequestedAction{Identifier: review.Buttons[0].Identifier}})
}

// Rerun asks for a check to be run again.
func (r *Repo) Rerun(review Review, login string) {
	r.actOn(review, login, payload{Action: "rerequested"})
}

// actOn raises an event that names no pull request, as for a fork's commit.
func (r *Repo) actOn(review Review, login string, p payload) {
	r.hub.do(func() {
		p.CheckRun = r.checks[slices.IndexFunc(r.checks, func(c *checkRun) bool { return c.json.GetID() == review.ID })].json
		r.raise("check_run", login, p)
	})
}

func (r *Repo) createCheckRun(c *call) reply {
	want := decode[github.CreateCheckRunOptions](c)
	slug, isApp := strings.CutSuffix(c.login, "[bot]")
	if !isApp {
		return refusal(http.StatusForbidden, "You must authenticate via a GitHub App.")
	}
	if _, err := r.commit(want.HeadSHA); err != nil {
		return unprocessable("No commit found for SHA: " + want.HeadSHA)
	}
	if fault := faultIn(want); fault != "" {
		return unprocessable(fault)
	}
	id := r.hub.nextID()
	added := &checkRun{made: &Review{ID: id, Name: want.Name, Commit: want.HeadSHA}, json: &github.CheckRun{
		ID: &id, Name: &want.Name, HeadSHA: &want.HeadSHA, ExternalID: want.ExternalID, Status: want.Status,
		App: &github.App{Slug: &slug}, CheckSuite: &github.CheckSuite{ID: new(r.hub.nextID())},
	}}
	for _, pull := range r.issues {
		if pull.isPull() && !pull.fork && r.resolve(pull.headRef()) == want.HeadSHA {
			added.json.CheckSuite.HeadBranch = &pull.Head
		}
	}
	r.checks = append(r.checks, added)
	r.revise(added, want, c.login)
	return created(added.json)
}

func (r *Repo) updateCheckRun(c *call) reply {
	check, want := r.checkAt(c), decode[github.CreateCheckRunOptions](c)
	if check == nil {
		return notFound()
	}
	if check.made == nil || check.json.GetApp().GetSlug()+"[bot]" != c.login {
		return notAccessible()
	}
	if fault := faultIn(want); fault != "" {
		return unprocessable(fault)
	}
	r.revise(check, want, c.login)
	return ok(check.json)
}

// revise adds the annotations to those that the check has.
func (r *Repo) revise(check *checkRun, want github.CreateCheckRunOptions, login string) {
	made := check.made
	if output := want.Output; output != nil {
		made.Title, made.Summary, made.Annotations = output.GetTitle(), output.GetSummary(), slices.Concat(made.Annotations, output.Annotations)
		check.json.Output = &github.CheckRunOutput{Title: output.Title, Summary: output.Summary, AnnotationsCount: new(len(made.Annotations))}
	}
	if want.Actions != nil {
		made.Buttons = want.Actions
	}
	if want.Conclusion != nil {
		made.Conclusion = *want.Conclusion
		check.json.Status, check.json.Conclusion, check.json.CompletedAt = new("completed"), want.Conclusion, new(r.hub.tick())
		r.raise("check_run", login, payload{Action: "completed", CheckRun: check.json})
	}
}

// faultIn says which of GitHub's limits a request is past.
func faultIn(want github.CreateCheckRunOptions) string {
	for _, button := range want.Actions {
		if len(button.Label) > 20 || len(button.Description) > 40 || len(button.Identifier) > 20 {
			return "Invalid request: an action's text is too long."
		}
	}
	output := want.Output
	switch {
	case output == nil:
		return ""
	case output.GetTitle() == "" || output.GetSummary() == "":
		return `Invalid request: "summary", "title" weren't supplied.`
	case len(output.GetSummary()) > 65535:
		return "Only 65535 characters are allowed."
	case len(output.Annotations) > 50:
		return fmt.Sprintf("No more than 50 items are allowed; %d were supplied.", len(output.Annotations))
	case slices.ContainsFunc(output.Annotations, func(a *github.CheckRunAnnotation) bool {
		return a.GetStartLine() < 1 || a.GetEndLine() < a.GetStartLine() || a.GetMessage() == "" || utf8.RuneCountInString(a.GetTitle()) > 255
	}):
		return "Invalid request: an annotation is invalid."
	}
	return ""
}
