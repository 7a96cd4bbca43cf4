package job

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/pull"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/config"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

var errReviewsOff = retry.Finalf("the settings turn reviews off")

// checkPull sees to it that a pull request's commit gets one check run, which ends whatever
// becomes of the review. It posts no comment.
func (j *job) checkPull(ctx context.Context) (Outcome, error) {
	if err := j.connect(ctx); err != nil {
		return Failed, err
	}
	if allowed, err := j.repo.MayMakeChecks(ctx); err != nil || !allowed {
		return Ignored, err
	}
	check, err := j.repo.FindReview(ctx, j.event.Issue.Number, j.event.Commit, j.delivery)
	if err != nil || check.Conclusion != "" {
		return Ignored, err
	}

	var verdict gh.Verdict
	workErr := j.guard(ctx, func(ctx context.Context) (err error) {
		verdict, err = j.judge(ctx, check)
		return err
	})
	_, limited := retry.RateLimited(gh.WithRateLimit(workErr))
	switch {
	case errors.Is(workErr, errReviewsOff), errors.Is(workErr, gh.ErrNoChecks):
		return Ignored, nil
	case workErr != nil && (limited || ctx.Err() != nil || !gh.Final(workErr) && j.attempt < j.Patience):
		return Retried, workErr
	case workErr != nil:
		verdict = j.notReviewed(workErr)
	}

	err = j.repo.FinishReview(ctx, check, verdict)
	if errors.Is(err, gh.ErrNoChecks) {
		if j.Fallback == nil {
			return Ignored, nil
		}
		err = j.Fallback(verdict)
	}
	switch {
	case err != nil:
		return Retried, err
	case verdict.Conclusion == "cancelled":
		return Cancelled, nil
	case workErr != nil: // the check has said so, and whether that fails anything is up to the settings
		j.log.Error("the review failed", "error", templates.Mask(workErr.Error()))
		return Failed, nil
	}
	return Reviewed, nil
}

func plainVerdict(conclusion gh.Conclusion, title string, notice templates.Notice) gh.Verdict {
	return gh.Verdict{Conclusion: conclusion, Title: title, Summary: answer(notice).Markdown()}
}

// notReviewed concludes as for a finding, so that no change can pass by being too large to check.
func (j *job) notReviewed(err error) gh.Verdict {
	notice := templates.Notice{Name: "not reviewed", Text: gh.Explain(err)}
	if errors.As(err, new(settingsError)) {
		notice.Text = "`" + config.RepositoryPath + "` has a fault: " + strings.ReplaceAll(notice.Text, "\n", "; ")
	}
	return plainVerdict(gh.Conclusion(cmp.Or(j.settings.Review.Conclusion, "neutral")), "Not checked", notice)
}

// judge starts again when it hears of another push, and so finds out whether that was a later one.
func (j *job) judge(ctx context.Context, check *gh.CheckRun) (gh.Verdict, error) {
	for {
		watched, done := j.reviews.watch(ctx, j.event)
		verdict, err := j.judgeOnce(watched, check)
		if done(); err == nil || !errors.Is(context.Cause(watched), errPushed) {
			return verdict, err
		}
		j.remote.Memory.Release()
		// The request that made the check may have been cut short.
		found, err := j.repo.FindReview(ctx, j.event.Issue.Number, j.event.Commit, j.delivery)
		if err != nil {
			return verdict, err
		}
		*check = *found
	}
}

func (j *job) judgeOnce(ctx context.Context, check *gh.CheckRun) (gh.Verdict, error) {
	on, err := j.repo.Pull(ctx, j.event.Issue.Number)
	if err != nil {
		return gh.Verdict{}, err
	}
	if err := j.loadSettingsOf(ctx, on.Base.Name); err != nil {
		return gh.Verdict{}, err
	}
	if !j.settings.Review.Enabled && check.ID == 0 {
		return gh.Verdict{}, errReviewsOff
	}
	// What GitHub says of a pull request can lag behind its event.
	if (on.State != "open" || on.Head.Commit != check.Commit) && !on.Updated.Before(j.event.Issue.Updated) {
		return plainVerdict("cancelled", "Superseded", templates.Notice{Name: "superseded"}), nil
	}
	change, err := j.repo.ChangeSince(ctx, on.Base.Name, check.Commit)
	if err != nil || !relevant(change) {
		return plainVerdict("success", "Nothing to check", templates.Notice{Name: "irrelevant"}), err
	}
	if err := j.repo.StartReview(ctx, check); err != nil && (j.Fallback == nil || !errors.Is(err, gh.ErrNoChecks)) {
		return gh.Verdict{}, err
	}
	before, head, err := j.fetchEnds(ctx, change, check.Commit)
	if err != nil {
		return gh.Verdict{}, err
	}
	review, err := j.compare(ctx, before, head, plan.Options{Policy: j.settings.Policy})
	if err != nil {
		return gh.Verdict{}, err
	}
	return j.verdictOn(on, review), nil
}

func (j *job) verdictOn(on gh.Pull, review *plan.Review) gh.Verdict {
	text := templates.Review{Permissions: review.Permissions, Diagnosis: templates.Diagnosis{Plan: review.Plan, Review: true, Patch: true}}
	text.Command = len(review.Plan.Changes) > 0 && j.settings.Triggers.Command != config.Off && pull.Recognize(on, j.repo.Login()) == nil
	text.Button = text.Command && j.Fallback == nil
	verdict := gh.Verdict{Conclusion: "success", Title: text.Title(), Summary: text.Markdown(), Button: text.Button}
	if len(review.Plan.Findings) > 0 {
		verdict.Conclusion = gh.Conclusion(j.settings.Review.Conclusion)
	}
	for _, annotation := range text.Annotations() {
		verdict.Notes = append(verdict.Notes, gh.Note(annotation))
	}
	return verdict
}
