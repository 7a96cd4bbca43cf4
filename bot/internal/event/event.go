// Package event picks, from a webhook's payload, what a job needs. Most deliveries need no job.
package event

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/fixperms/fixperms/bot/internal/command"
	"github.com/fixperms/fixperms/bot/internal/gh"
)

// Label is the label that counts as the command.
const Label = "fix-perms"

// A Trigger is a reason to set to work.
type Trigger string

// The triggers.
const (
	Commented      Trigger = "command"
	Labelled       Trigger = "label"
	IssueOpened    Trigger = "issue"
	CheckFailed    Trigger = "check_run"
	WorkflowFailed Trigger = "workflow_run"
	StatusFailed   Trigger = "status"
	Pushed         Trigger = "push"
	PullChanged    Trigger = "pull_request"
	Clicked        Trigger = "button"
)

// Asked reports whether a person waits for an answer.
func (t Trigger) Asked() bool { return t == Commented || t == Labelled || t == Clicked }

// An Event is a job's input. It waits in the queue as JSON, so a later release must still read it.
// Its texts are as they stood when the event happened.
type Event struct {
	Trigger      Trigger `json:"trigger"`
	Installation struct {
		ID int64 `json:"id"`
	} `json:"installation"`
	Repository gh.Repository `json:"repository"`
	Sender     gh.User       `json:"sender"`

	Issue       gh.Issue       `json:"issue,omitzero"`
	Comment     gh.Comment     `json:"comment,omitzero"`
	CheckRun    gh.CheckRun    `json:"check_run,omitzero"`
	WorkflowRun gh.WorkflowRun `json:"workflow_run,omitzero"`
	Status      gh.Status      `json:"commit_status,omitzero"`
	// Branch is where a push or a status happened, and Commit is what a status or a review is on.
	Branch string `json:"on_branch,omitempty"`
	Commit string `json:"sha,omitempty"`
	// Received is when a click arrived, for its payload has no time.
	Received time.Time `json:"received,omitzero"`
}

type payload struct {
	Event
	Action string `json:"action"`
	Label  struct {
		Name string `json:"name"`
	} `json:"label"`
	Ref      string   `json:"ref"`
	Deleted  bool     `json:"deleted"`
	Branches []branch `json:"branches"`
	Pull     gh.Pull  `json:"pull_request"`
	Changes  struct {
		Base *struct{} `json:"base"`
	} `json:"changes"`
	Button struct {
		Identifier string `json:"identifier"`
	} `json:"requested_action"`
}

type branch struct {
	Name   string `json:"name"`
	Commit struct {
		SHA string `json:"sha"`
	} `json:"commit"`
}

// Names lists the webhook events that can need a job.
var Names = []string{"issue_comment", "issues", "check_run", "workflow_run", "status", "push", "pull_request"}

// Parse reads the payload of the named webhook event. It returns nil where there is nothing to do.
func Parse(name string, body []byte) (*Event, error) {
	if !slices.Contains(Names, name) {
		return nil, nil
	}
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return nil, err
	}
	switch name {
	case "status":
		if err := json.Unmarshal(body, &p.Status); err != nil {
			return nil, err
		}
		p.Branch = p.statusBranch()
	case "pull_request":
		p.Issue, p.Commit = gh.Issue{Number: p.Pull.Number, Updated: p.Pull.Updated}, p.Pull.Head.Commit
	case "check_run":
		if p.Issue.Number = p.CheckRun.Reviews(); p.Issue.Number != 0 {
			p.Commit, p.CheckRun, p.Received = p.CheckRun.Commit, gh.CheckRun{}, time.Now()
		}
	case "push":
		if branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/"); isBranch && !p.Deleted {
			p.Branch = branch
		}
	}
	if p.Trigger = p.trigger(name); p.Trigger == "" || p.Repository.ID == 0 {
		return nil, nil
	}
	return &p.Event, nil
}

// newHead lists the actions after which a pull request has a commit to check.
var newHead = []string{"opened", "reopened", "synchronize"}

func (p *payload) trigger(name string) Trigger {
	byPerson := p.Sender.Type != "Bot"
	switch action := name + " " + p.Action; {
	case action == "issue_comment created" && byPerson && command.Possible(p.Comment.Body):
		return Commented
	case action == "issues labeled" && strings.EqualFold(p.Label.Name, Label):
		return Labelled
	case action == "issues opened" && p.Issue.Body != "":
		return IssueOpened
	case name == "pull_request" && p.Pull.State == "open" && (slices.Contains(newHead, p.Action) || p.Changes.Base != nil):
		return PullChanged
	case action == "check_run rerequested" && p.Issue.Number != 0:
		return PullChanged
	case action == "check_run requested_action" && p.Issue.Number != 0 && p.Button.Identifier == gh.FixButton:
		return Clicked
	case action == "check_run completed" && p.CheckRun.MayHaveFailed():
		return CheckFailed
	case action == "workflow_run completed" && p.WorkflowRun.Conclusion.MayHaveFailed():
		return WorkflowFailed
	case name == "status" && p.Status.State.Failed() && p.Branch != "":
		return StatusFailed
	case name == "push" && p.Branch != "":
		return Pushed
	}
	return ""
}

// statusBranch picks the branch that failed from those that hold the commit, or "" in doubt.
// A fork's commit is on none.
func (p *payload) statusBranch() string {
	candidates := slices.DeleteFunc(slices.Clone(p.Branches), func(b branch) bool { return b.Commit.SHA != p.Commit })
	if len(candidates) == 0 {
		candidates = p.Branches // every branch has moved on
	}
	switch {
	case slices.ContainsFunc(candidates, func(b branch) bool { return b.Name == p.Repository.DefaultBranch }):
		return p.Repository.DefaultBranch
	case len(candidates) == 1:
		return candidates[0].Name
	}
	return ""
}
