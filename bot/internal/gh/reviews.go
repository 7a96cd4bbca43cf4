package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-github/v60/github"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

const (
	// ReviewName is the name of the App's check run. Branch rules may require it, so it must never change.
	ReviewName = "fixperms review"
	// FixButton identifies its button.
	FixButton = "fix"

	// reviewID holds a pull request's number, which the events of a fork's checks lack, and a delivery.
	reviewID = "fixperms pull %d delivery %s"
	// notesAtOnce is GitHub's limit, and mostNotes keeps a review to a few requests.
	notesAtOnce, mostNotes = 50, 250
)

// ErrNoChecks says that the token may not make check runs.
var ErrNoChecks = retry.Finalf("fixperms has no permission to make check runs")

// Reviews returns the number of the pull request of which this is the App's review, or 0.
func (c CheckRun) Reviews() (pull int) {
	if _, err := fmt.Sscanf(c.ExternalID, reviewID, &pull, new(string)); err != nil || c.Name != ReviewName {
		return 0
	}
	return pull
}

// A Verdict is how a review ends.
type Verdict struct {
	Conclusion     Conclusion
	Title, Summary string
	Notes          []Note
	Button         bool
}

// A Note is an annotation to be made.
type Note struct {
	Path           string
	Line           int
	Title, Message string
}

// MayMakeChecks is false where an installation has yet to approve that. Of another token it is not known.
func (r *Repo) MayMakeChecks(ctx context.Context) (bool, error) {
	installation, isApp := r.access.credentials(r.repository).(installationToken)
	if !isApp {
		return true, nil
	}
	token, err := installation.current(ctx)
	return token.GetPermissions() == nil || token.GetPermissions().GetChecks() == "write", err
}

// FindReview returns the check run that an earlier attempt at a delivery made, or else one with no ID.
func (r *Repo) FindReview(ctx context.Context, pull int, commit, delivery string) (*CheckRun, error) {
	want := CheckRun{Name: ReviewName, Commit: commit, ExternalID: fmt.Sprintf(reviewID, pull, delivery)}
	checks, err := r.CheckRuns(ctx, commit)
	if i := slices.IndexFunc(checks, func(c CheckRun) bool { return c.ExternalID == want.ExternalID && c.App.Slug+"[bot]" == r.login }); i >= 0 {
		return &checks[i], nil
	}
	if Refused(err) {
		err = nil
	}
	return &want, err
}

// StartReview shows a check as running, unless it has been made.
func (r *Repo) StartReview(ctx context.Context, check *CheckRun) error {
	if check.ID != 0 {
		return nil
	}
	return r.saveCheck(ctx, check, checkRequest{Status: "in_progress"})
}

// FinishReview adds the annotations that a check lacks, and concludes it with the last of them.
func (r *Repo) FinishReview(ctx context.Context, check *CheckRun, v Verdict) error {
	level := "warning"
	if v.Conclusion.Failed() {
		level = "failure"
	}
	notes := v.Notes[:min(len(v.Notes), mostNotes)]
	for notes = notes[min(check.Output.Annotations, len(notes)):]; ; notes = notes[notesAtOnce:] {
		request := checkRequest{Status: "in_progress", Output: &github.CheckRunOutput{Title: &v.Title, Summary: &v.Summary}}
		for _, note := range notes[:min(len(notes), notesAtOnce)] {
			request.Output.Annotations = append(request.Output.Annotations, &github.CheckRunAnnotation{
				Path: &note.Path, StartLine: &note.Line, EndLine: &note.Line, AnnotationLevel: &level, Title: &note.Title, Message: &note.Message,
			})
		}
		last := len(notes) <= notesAtOnce
		if last {
			request.Status, request.Conclusion = "completed", v.Conclusion
		}
		if last && v.Button {
			request.Actions = []github.CheckRunAction{{Label: "Fix", Description: "Propose the fix for these findings", Identifier: FixButton}}
		}
		if err := r.saveCheck(ctx, check, request); err != nil || last {
			return err
		}
	}
}

type checkRequest struct {
	Name       string                  `json:"name,omitempty"`
	Commit     string                  `json:"head_sha,omitempty"`
	ExternalID string                  `json:"external_id,omitempty"`
	Status     string                  `json:"status"`
	Conclusion Conclusion              `json:"conclusion,omitempty"`
	Output     *github.CheckRunOutput  `json:"output,omitempty"`
	Actions    []github.CheckRunAction `json:"actions,omitempty"`
}

func (r *Repo) saveCheck(ctx context.Context, check *CheckRun, request checkRequest) error {
	method, path := http.MethodPatch, fmt.Sprintf("check-runs/%d", check.ID)
	if check.ID == 0 {
		method, path = http.MethodPost, "check-runs"
		request.Name, request.Commit, request.ExternalID = check.Name, check.Commit, check.ExternalID
	}
	_, err := r.send(ctx, method, path, request, check)
	if StatusOf(err) == http.StatusForbidden {
		return errors.Join(ErrNoChecks, err)
	}
	return err
}
