package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/templates"
)

// MaxLog is the size limit of a job's log. A log is streamed, and only its errors are held.
const MaxLog = 256 << 20

var errLongLog = retry.Finalf("it is larger than the limit of %d MiB", MaxLog>>20)

// RunsOwnCode reports whether a workflow run had only the repository's own code and no stranger's
// text to work on. Any trigger that is not known to be so counts as not.
func RunsOwnCode(run gh.WorkflowRun, repository int64) bool {
	return run.HeadRepository.ID == repository && run.Branch != "" &&
		slices.Contains([]string{"push", "pull_request", "schedule", "workflow_dispatch"}, run.Event)
}

// Failed reports whether a check failed. Of a cancelled job, only an annotation says whether it ran
// out of time, or was stopped by a person or a later run.
func (r *Reader) Failed(ctx context.Context, check gh.CheckRun) (bool, error) {
	if check.Conclusion.Failed() || !check.MayHaveFailed() {
		return check.Conclusion.Failed(), nil
	}
	annotations, err := r.Repo.Annotations(ctx, check.ID)
	timedOut := slices.ContainsFunc(annotations, func(a gh.Annotation) bool {
		return strings.Contains(a.Message, "has exceeded the maximum execution time")
	})
	return timedOut, r.tolerate("The annotations", check.Name, err)
}

// RunOf returns the workflow run of a check in Actions, or the zero run.
func (r *Reader) RunOf(ctx context.Context, check gh.CheckRun) (gh.WorkflowRun, error) {
	runs, err := r.Repo.WorkflowRuns(ctx, check.Suite.ID)
	if len(runs) != 1 {
		return gh.WorkflowRun{}, r.tolerate("The workflow run", check.Name, err)
	}
	return runs[0], nil
}

// Run reads each failed job of a workflow run.
func (r *Reader) Run(ctx context.Context, run gh.WorkflowRun) ([]Source, error) {
	jobs, err := r.Repo.Jobs(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	var sources []Source
	for _, job := range jobs {
		if !job.Conclusion.MayHaveFailed() {
			continue
		}
		check, err := r.Repo.CheckRun(ctx, job.CheckRunID())
		if gh.Refused(err) { // the log alone may do
			check = gh.CheckRun{ID: job.CheckRunID(), Name: job.Name, URL: job.URL}
		} else if err != nil {
			return nil, err
		}
		check.Conclusion = job.Conclusion
		if failed, err := r.Failed(ctx, check); err != nil {
			return nil, err
		} else if !failed {
			continue
		}
		found, err := r.readCheck(ctx, check, job.ID)
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	return sources, nil
}

// Check reads a check's output and annotations, and its log if it is a job of run.
func (r *Reader) Check(ctx context.Context, check gh.CheckRun, run gh.WorkflowRun) ([]Source, error) {
	job, err := r.JobOf(ctx, check, run)
	if err != nil {
		return nil, err
	}
	return r.readCheck(ctx, check, job)
}

// JobOf returns the id of the run's job that the check stands for, or 0. Any workflow can file a
// check of its own making under another's run.
func (r *Reader) JobOf(ctx context.Context, check gh.CheckRun, run gh.WorkflowRun) (int64, error) {
	if run.ID == 0 {
		return 0, nil
	}
	jobs, err := r.Repo.Jobs(ctx, run.ID)
	if i := slices.IndexFunc(jobs, func(job gh.Job) bool { return job.CheckRunID() == check.ID }); i >= 0 {
		return jobs[i].ID, nil
	}
	return 0, err
}

// Status reads a commit status, which carries nothing but its description.
func (r *Reader) Status(status gh.Status) []Source {
	origin := templates.Origin{Place: fmt.Sprintf("the status `%s`", status.Name)}
	return r.known(Source{Ref{Kind: CommitStatus, Topic: "check " + status.Name, Origin: origin}, status.Description})
}

// Commit reads the checks and statuses of a commit that had failed by a given time.
func (r *Reader) Commit(ctx context.Context, commit string, by time.Time) ([]Source, error) {
	checks, err := r.Repo.CheckRuns(ctx, commit)
	if err := r.tolerate("The checks", commit, err); err != nil {
		return nil, err
	}
	var sources []Source
	for _, check := range checks {
		completed, err := time.Parse(time.RFC3339, check.Completed)
		if err != nil || completed.After(by) || check.Reviews() != 0 {
			continue
		}
		if failed, err := r.Failed(ctx, check); err != nil {
			return nil, err
		} else if !failed {
			continue
		}
		var run gh.WorkflowRun
		if check.InActions() {
			if run, err = r.RunOf(ctx, check); err != nil {
				return nil, err
			}
		}
		found, err := r.Check(ctx, check, run)
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	statuses, err := r.Repo.Statuses(ctx, commit)
	for _, status := range statuses {
		if status.State.Failed() && !status.Updated.After(by) {
			sources = append(sources, r.Status(status)...)
		}
	}
	return sources, r.tolerate("The statuses", commit, err)
}

func (r *Reader) readCheck(ctx context.Context, check gh.CheckRun, job int64) ([]Source, error) {
	parts := []string{check.Output.Title, check.Output.Summary, check.Output.Text}
	if check.Output.Annotations > 0 {
		annotations, err := r.Repo.Annotations(ctx, check.ID)
		if err := r.tolerate("The annotations", check.Name, err); err != nil {
			return nil, err
		}
		for _, annotation := range annotations {
			parts = append(parts, annotation.Message, annotation.Details)
		}
	}
	if job != 0 {
		log, err := r.readLog(ctx, job)
		if _, limited := retry.RateLimited(gh.WithRateLimit(err)); err != nil && !limited && r.WithoutFailingLogs {
			err = retry.Final(err)
		}
		if err := r.tolerate("The log", check.Name, err); err != nil {
			return nil, err
		}
		parts = append(parts, log)
	}
	origin := templates.Origin{Place: fmt.Sprintf("the check `%s`", check.Name), URL: check.URL}
	ref := Ref{Kind: Check, ID: check.ID, Job: job, Topic: "check " + check.Name, Origin: origin}
	return r.known(Source{ref, strings.TrimLeft(strings.Join(parts, "\n\n"), "\n")}), nil
}

func (r *Reader) readLog(ctx context.Context, job int64) (string, error) {
	log, size, err := r.Repo.JobLog(ctx, job)
	if err != nil {
		return "", err
	}
	defer log.Close()
	if size > MaxLog {
		return "", errLongLog
	}
	text, err := r.Engine.ReadReport(http.MaxBytesReader(nil, log, MaxLog))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return "", errLongLog
	case errors.Is(err, fixers.ErrLimit):
		return "", retry.Final(err)
	case err != nil:
		return "", err
	}
	return strings.TrimPrefix(text, "\uFEFF"), nil
}

// tolerate notes a part that can never be read, such as an expired log, and returns any other error.
func (r *Reader) tolerate(part, of string, err error) error {
	if !gh.Final(err) {
		return err
	}
	r.Unread = append(r.Unread, fmt.Sprintf("%s of `%s` could not be read: %s.", part, of, strings.TrimSuffix(gh.Explain(err), ".")))
	return nil
}
