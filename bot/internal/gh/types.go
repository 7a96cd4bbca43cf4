package gh

import (
	"slices"
	"time"
)

// These types hold the few fields that the App reads, from webhooks and from REST alike.
// go-github v60's own fail to decode where a repository has a list among its custom properties,
// or a check has a malformed time in a field that does not matter here.

// A User is a person, an organisation or a bot.
type User struct {
	Login string `json:"login"`
	Type  string `json:"type,omitempty"`
}

// A Repository names a repository. Only its ID survives a rename.
type Repository struct {
	ID            int64  `json:"id"`
	Name          string `json:"name"`
	Owner         User   `json:"owner"`
	DefaultBranch string `json:"default_branch"`
	CloneURL      string `json:"clone_url"`
	// SignOff is set where the repository demands a sign-off of the commits that are made on GitHub.
	SignOff bool `json:"web_commit_signoff_required,omitempty"`
}

// FullName returns OWNER/NAME.
func (r Repository) FullName() string { return r.Owner.Login + "/" + r.Name }

// An Issue is an issue, or a pull request in its role as one.
type Issue struct {
	Number  int       `json:"number"`
	URL     string    `json:"html_url"`
	User    User      `json:"user"`
	Body    string    `json:"body"`
	State   string    `json:"state"`
	Updated time.Time `json:"updated_at"`
	Closed  time.Time `json:"closed_at"`
	// Pull is nil unless this is a pull request.
	Pull *PullLink `json:"pull_request"`
}

// A PullLink marks an issue as a pull request.
type PullLink struct {
	Merged time.Time `json:"merged_at"`
}

// A Comment is a comment on an issue, or in the conversation of a pull request.
type Comment struct {
	ID      int64     `json:"id"`
	URL     string    `json:"html_url"`
	User    User      `json:"user"`
	Body    string    `json:"body"`
	Created time.Time `json:"created_at"`
	Updated time.Time `json:"updated_at"`
}

// A Pull is a pull request.
type Pull struct {
	Issue
	NodeID string    `json:"node_id"`
	Draft  bool      `json:"draft"`
	Merged time.Time `json:"merged_at"`
	Base   Branch    `json:"base"`
	Head   Branch    `json:"head"`
}

// FromFork reports whether the head is in another repository, which may have been deleted.
func (p Pull) FromFork() bool { return p.Head.Repository.ID != p.Base.Repository.ID }

// A Branch is one end of a pull request.
type Branch struct {
	Name       string     `json:"ref"`
	Commit     string     `json:"sha"`
	Repository Repository `json:"repo"`
}

// A Conclusion says how a check, a workflow run or a commit status ended.
type Conclusion string

// Failed reports whether the conclusion is one of the kinds of failure.
func (c Conclusion) Failed() bool {
	return slices.Contains([]Conclusion{"failure", "timed_out", "startup_failure", "error"}, c)
}

// MayHaveFailed also holds of a cancellation, for that is how a job in Actions ends at its timeout.
func (c Conclusion) MayHaveFailed() bool { return c.Failed() || c == "cancelled" }

// A CheckRun is one check.
type CheckRun struct {
	ID         int64      `json:"id"`
	Name       string     `json:"name"`
	URL        string     `json:"html_url"`
	Commit     string     `json:"head_sha"`
	Conclusion Conclusion `json:"conclusion"`
	ExternalID string     `json:"external_id,omitempty"`
	// Completed is in RFC 3339 form, where it is well formed.
	Completed string `json:"completed_at"`
	App       struct {
		Slug string `json:"slug"`
	} `json:"app"`
	Suite struct {
		ID int64 `json:"id"`
		// Branch is empty for a fork's commit.
		Branch string `json:"head_branch"`
	} `json:"check_suite"`
	Output struct {
		Title       string `json:"title"`
		Summary     string `json:"summary"`
		Text        string `json:"text"`
		Annotations int    `json:"annotations_count"`
	} `json:"output"`
}

// InActions reports whether the check is a job in GitHub Actions.
func (c CheckRun) InActions() bool { return c.App.Slug == "github-actions" }

// MayHaveFailed reports whether the check failed, or has an annotation that may tell of a timeout.
func (c CheckRun) MayHaveFailed() bool {
	return c.Conclusion.Failed() || c.Conclusion.MayHaveFailed() && c.InActions() && c.Output.Annotations > 0
}

// A WorkflowRun is one run of a workflow in Actions.
type WorkflowRun struct {
	ID         int64      `json:"id"`
	Event      string     `json:"event"`
	Conclusion Conclusion `json:"conclusion"`
	// Branch is a tag's name where a tag was pushed.
	Branch         string     `json:"head_branch"`
	Commit         string     `json:"head_sha"`
	HeadRepository Repository `json:"head_repository"`
}

// A Status is a commit status.
type Status struct {
	Name        string     `json:"context"`
	State       Conclusion `json:"state"`
	Description string     `json:"description"`
	Updated     time.Time  `json:"updated_at"`
}
