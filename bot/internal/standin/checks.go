package standin

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/google/go-github/v60/github"
)

// A Check is a check that has ended.
type Check struct {
	Name string
	// Conclusion is "failure" unless set.
	Conclusion string
	Output     string
	Annotation string
	// TimedOut ends a job in Actions as `timeout-minutes` does: cancelled, with an annotation.
	TimedOut bool
	// Log is the job log of a check in Actions. It is served as the runner writes it: after a BOM,
	// with a time on each line.
	Log string
	// LogPadding is a number of bytes that are added to the log.
	LogPadding int64
}

// A Run says what checks ran on.
type Run struct {
	Branch string
	// Commit is the branch's head unless set.
	Commit string
	// Event is what started a workflow: "push" unless set.
	Event string
	Fork  bool
}

type checkRun struct {
	Check
	json  *github.CheckRun
	runID int64
	// jobID is not the check run's id, as GitHub does not promise that it is.
	jobID int64
	// made is set for a check that was made through the API.
	made *Review
}

// RunWorkflow ends a run in Actions, which raises an event for each check and one for the run.
func (r *Repo) RunWorkflow(run Run, checks ...Check) {
	r.hub.do(func() {
		workflow := &github.WorkflowRun{
			ID: new(r.hub.nextID()), CheckSuiteID: new(r.hub.nextID()), Event: new(cmp.Or(run.Event, "push")),
			HeadBranch: &run.Branch, HeadSHA: new(r.commitOf(run)), Conclusion: new("success"),
			HeadRepository: &github.Repository{ID: &r.id},
		}
		if run.Fork {
			workflow.HeadRepository.ID = new(r.forkID())
		}
		r.runs = append(r.runs, workflow)
		for _, check := range checks {
			added := r.addCheck(run, check, "github-actions", workflow.GetCheckSuiteID())
			added.runID, added.jobID = workflow.GetID(), r.hub.nextID()
			if added.json.GetConclusion() != "success" {
				workflow.Conclusion = added.json.Conclusion
			}
		}
		r.raise("workflow_run", "runner", payload{Action: "completed", WorkflowRun: workflow})
	})
}

// RunCheck ends a check of another CI system.
func (r *Repo) RunCheck(run Run, check Check) {
	r.hub.do(func() { r.addCheck(run, check, "other-ci", r.hub.nextID()) })
}

// FailStatus sets a commit status to failure.
func (r *Repo) FailStatus(run Run, name, description, targetURL string) {
	r.hub.do(func() {
		commit := r.commitOf(run)
		status := &github.RepoStatus{
			ID: new(r.hub.nextID()), State: new("failure"), Context: &name,
			Description: &description, TargetURL: &targetURL, UpdatedAt: new(r.hub.tick()),
		}
		r.statuses[commit] = append(r.statuses[commit], status)
		var branches []*github.Branch
		for branch := range strings.FieldsSeq(must(r.git("branch", "--format=%(refname:short)", "--contains", commit))) {
			branches = append(branches, &github.Branch{Name: &branch, Commit: &github.RepositoryCommit{SHA: new(r.revision(branch))}})
		}
		r.raise("status", "runner", payload{SHA: commit, Branches: branches, RepoStatus: status})
	})
}

func (r *Repo) commitOf(run Run) string { return cmp.Or(run.Commit, r.revision(run.Branch)) }

func (r *Repo) addCheck(run Run, check Check, app string, suite int64) *checkRun {
	if check.TimedOut {
		check.Conclusion, check.Annotation = "cancelled", "The job has exceeded the maximum execution time of 30m0s"
	} else if check.Conclusion == "cancelled" {
		check.Annotation = cmp.Or(check.Annotation, "The run was canceled by @someone.")
	}
	id := r.hub.nextID()
	added := &checkRun{Check: check, json: &github.CheckRun{
		ID: &id, Name: &check.Name, HeadSHA: new(r.commitOf(run)), HTMLURL: new(fmt.Sprintf("%s/runs/%d", r.URL(), id)),
		Status: new("completed"), Conclusion: new(cmp.Or(check.Conclusion, "failure")), CompletedAt: new(r.hub.tick()),
		App: &github.App{Slug: &app}, CheckSuite: &github.CheckSuite{ID: &suite},
		Output: &github.CheckRunOutput{Text: &check.Output, AnnotationsCount: new(min(len(check.Annotation), 1))},
	}}
	if !run.Fork {
		added.json.CheckSuite.HeadBranch = &run.Branch
	}
	r.checks = append(r.checks, added)
	r.raise("check_run", "runner", payload{Action: "completed", CheckRun: added.json})
	return added
}
