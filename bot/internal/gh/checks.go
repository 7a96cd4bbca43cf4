package gh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"

	"github.com/google/go-github/v60/github"

	"github.com/fixperms/fixperms/bot/internal/retry"
)

// CheckRun returns a check.
func (r *Repo) CheckRun(ctx context.Context, id int64) (CheckRun, error) {
	return get[CheckRun](ctx, r, fmt.Sprintf("check-runs/%d", id))
}

// CheckRuns lists the latest run of each check on a commit.
func (r *Repo) CheckRuns(ctx context.Context, commit string) ([]CheckRun, error) {
	type page struct {
		Runs []CheckRun `json:"check_runs"`
	}
	return pages(ctx, r, "commits/"+commit+"/check-runs", nil, maxListed, func(p page) []CheckRun { return p.Runs })
}

// An Annotation is a note that a check left on a line.
type Annotation struct {
	Message string `json:"message"`
	Details string `json:"raw_details"`
}

// Annotations lists a check's annotations.
func (r *Repo) Annotations(ctx context.Context, check int64) ([]Annotation, error) {
	return list[Annotation](ctx, r, fmt.Sprintf("check-runs/%d/annotations", check), nil)
}

// Statuses lists the latest commit status of each name on a commit.
func (r *Repo) Statuses(ctx context.Context, commit string) ([]Status, error) {
	type page struct{ Statuses []Status }
	return pages(ctx, r, "commits/"+commit+"/status", nil, maxListed, func(p page) []Status { return p.Statuses })
}

// WorkflowRuns lists the workflow runs of a check suite. There is one, if the suite is from Actions.
func (r *Repo) WorkflowRuns(ctx context.Context, suite int64) ([]WorkflowRun, error) {
	type page struct {
		Runs []WorkflowRun `json:"workflow_runs"`
	}
	query := url.Values{"check_suite_id": {strconv.FormatInt(suite, 10)}}
	return pages(ctx, r, "actions/runs", query, maxListed, func(p page) []WorkflowRun { return p.Runs })
}

// A Job is one job of a workflow run.
type Job struct {
	ID          int64      `json:"id"`
	Name        string     `json:"name"`
	URL         string     `json:"html_url"`
	Conclusion  Conclusion `json:"conclusion"`
	CheckRunURL string     `json:"check_run_url"`
}

// CheckRunID returns the id of the job's check, which GitHub does not promise to be the job's own.
func (j Job) CheckRunID() int64 {
	if id, err := strconv.ParseInt(path.Base(j.CheckRunURL), 10, 64); err == nil {
		return id
	}
	return j.ID
}

// Jobs lists the jobs of a workflow run's latest attempt.
func (r *Repo) Jobs(ctx context.Context, run int64) ([]Job, error) {
	type page struct{ Jobs []Job }
	return pages(ctx, r, fmt.Sprintf("actions/runs/%d/jobs", run), nil, maxListed, func(p page) []Job { return p.Jobs })
}

// JobLog opens a job's log. Its size is -1 where unknown.
func (r *Repo) JobLog(ctx context.Context, job int64) (log io.ReadCloser, size int64, err error) {
	location, answer, err := r.client.Actions.GetWorkflowJobLogs(ctx, r.owner, r.name, job, 1)
	if err != nil {
		if answer != nil {
			err = errors.Join(github.CheckResponse(answer.Response), err)
		}
		return nil, 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, 0, errors.New("GitHub gave a bad address for the log")
	}
	// The log is on another host, which gets no token. Its address is a credential, so no error holds it.
	response, err := (&http.Client{Transport: plain}).Do(request)
	if err != nil {
		return nil, 0, fmt.Errorf("fetching the log: %w", errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, response.ContentLength, nil
	}
	_ = response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, 0, retry.Finalf("the log is gone")
	}
	return nil, 0, fmt.Errorf("fetching the log: %s", response.Status)
}
