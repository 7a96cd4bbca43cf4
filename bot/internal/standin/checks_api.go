package standin

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/go-github/v60/github"
)

// LeakedCredentials counts the requests that brought a credential to the host that stores job logs.
func (g *GitHub) LeakedCredentials() int { return locked(g, func() int { return g.leaks }) }

func (r *Repo) checkAt(c *call) *checkRun {
	for _, check := range r.checks {
		if check.json.GetID() == c.number("id") {
			return check
		}
	}
	return nil
}

func (r *Repo) getCheckRun(c *call) reply {
	if check := r.checkAt(c); check != nil {
		return ok(check.json)
	}
	return notFound()
}

func (r *Repo) listCheckRuns(c *call) reply {
	var found []*github.CheckRun
	for _, check := range r.checks {
		if check.json.GetHeadSHA() == c.PathValue("sha") {
			found = append(found, check.json)
		}
	}
	return ok(github.ListCheckRunsResults{Total: new(len(found)), CheckRuns: page(c, found)})
}

func (r *Repo) listAnnotations(c *call) reply {
	if check := r.checkAt(c); check != nil {
		return ok([]github.CheckRunAnnotation{{Message: &check.Annotation}})
	}
	return notFound()
}

func (r *Repo) getCombinedStatus(c *call) reply {
	return ok(github.CombinedStatus{Statuses: page(c, r.statuses[c.PathValue("sha")])})
}

func (r *Repo) listRuns(c *call) reply {
	var found []*github.WorkflowRun
	for _, run := range r.runs {
		if suite := c.URL.Query().Get("check_suite_id"); suite == "" || suite == strconv.FormatInt(run.GetCheckSuiteID(), 10) {
			found = append(found, run)
		}
	}
	return ok(github.WorkflowRuns{TotalCount: new(len(found)), WorkflowRuns: page(c, found)})
}

func (r *Repo) listJobs(c *call) reply {
	var found []*github.WorkflowJob
	for _, check := range r.checks {
		if check.runID == c.number("id") {
			found = append(found, &github.WorkflowJob{
				ID: &check.jobID, RunID: &check.runID, Name: &check.Name, Conclusion: check.json.Conclusion,
				CheckRunURL: new(fmt.Sprintf("%s/repos/%s/check-runs/%d", r.hub.APIURL(), r.FullName, check.json.GetID())),
			})
		}
	}
	return ok(github.Jobs{TotalCount: new(len(found)), Jobs: page(c, found)})
}

func (r *Repo) redirectToLog(c *call) reply {
	if check := r.hub.findJob(c.PathValue("id")); check == nil || check.Log == "" {
		return refusal(http.StatusGone, "Server Error") // as for a log that has expired
	}
	c.header.Set("Location", r.hub.storage.URL+"/?sig=signed-for-one-minute&job="+c.PathValue("id"))
	return reply{status: http.StatusFound}
}

func (g *GitHub) findJob(id string) *checkRun {
	for _, repo := range g.repos {
		for _, check := range repo.checks {
			if strconv.FormatInt(check.jobID, 10) == id {
				return check
			}
		}
	}
	return nil
}

func (g *GitHub) serveLog(w http.ResponseWriter, r *http.Request) {
	job := locked(g, func() *checkRun {
		if r.Header.Get("Authorization") != "" {
			g.leaks++
		}
		return g.findJob(r.URL.Query().Get("job"))
	})
	log := []byte("\uFEFF")
	for line := range strings.Lines(job.Log) {
		log = append(log, "2026-01-02T03:04:05.1234567Z "+line...)
	}
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("Content-Length", strconv.FormatInt(int64(len(log))+job.LogPadding, 10))
	_, err := w.Write(log)
	filler := bytes.Repeat([]byte("ok\n"), 1<<14)
	for left := job.LogPadding; left > 0 && err == nil; left -= int64(len(filler)) {
		_, err = w.Write(filler[:min(left, int64(len(filler)))])
	}
}
