// Package config reads the server's settings and a repository's .github/fixperms.yml.
package config

import (
	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

// RepositoryPath is where a repository keeps its settings.
const RepositoryPath = ".github/fixperms.yml"

// MaxRepositoryBytes is the size limit of that file.
const MaxRepositoryBytes = 64 << 10

// A Repository holds the settings of one repository.
type Repository struct {
	Triggers     Triggers
	PullRequests PullRequests
	Commits      Commits
	// NoSignOff is set where the file turns sign-offs off, even if the repository asks for them.
	NoSignOff bool
	Review    Review
	// AuditOnPush asks for an audit of the default branch when it is pushed to, at most weekly.
	AuditOnPush bool
	// Policy is the part that the engine obeys.
	Policy plan.Policy
}

// A Mode says how far the App goes when a trigger fires.
type Mode string

// The modes.
const (
	Off         Mode = "off"
	Suggest     Mode = "suggest"
	PullRequest Mode = "pull-request"
)

// Triggers gives the mode of each thing that can set the App to work.
type Triggers struct {
	Command Mode `mapstructure:"command"` // a /fix-perms comment
	Label   Mode `mapstructure:"label"`   // the fix-perms label
	Issue   Mode `mapstructure:"issue"`   // a new issue that holds a known error
	Check   Mode `mapstructure:"check"`   // a failed check
}

// PullRequests says how pull requests are opened.
type PullRequests struct {
	Labels []string `mapstructure:"labels"`
	// Reviewers holds logins, and teams as "organisation/team", with no leading "@".
	Reviewers []string `mapstructure:"reviewers"`
	// Draft makes every pull request a draft, and not only those that need special care.
	Draft bool `mapstructure:"draft"`
	// BranchPrefix starts each branch's name, and includes its separator.
	BranchPrefix string `mapstructure:"branch-prefix"`
}

// Commits says how commit messages are written.
type Commits struct {
	// Prefix starts each subject and each pull request's title, as in "fix:". It may hold {chart}.
	Prefix  string `mapstructure:"prefix"`
	SignOff bool   `mapstructure:"sign-off"`
}

// Review says how each pull request is checked.
type Review struct {
	Enabled bool `mapstructure:"enabled"`
	// Conclusion is that of a check with a finding: "neutral" or "failure".
	Conclusion string `mapstructure:"conclusion"`
}

// DefaultRepository returns the settings of a repository that has no file.
func DefaultRepository() Repository {
	return Repository{
		Triggers:     Triggers{Command: PullRequest, Label: PullRequest, Issue: Suggest, Check: PullRequest},
		PullRequests: PullRequests{BranchPrefix: "fixperms/"},
		Review:       Review{Enabled: true, Conclusion: "neutral"},
	}
}

// repositoryFile is the shape of the file. Keep fixperms.schema.json in step with it.
type repositoryFile struct {
	Triggers Triggers        `mapstructure:"triggers"`
	Fixers   map[string]bool `mapstructure:"fixers"`
	Paths    struct {
		Ignore []string `mapstructure:"ignore"`
		Live   []string `mapstructure:"live"`
	} `mapstructure:"paths"`
	Grants struct {
		Allow []grantRule `mapstructure:"allow"`
		Deny  []grantRule `mapstructure:"deny"`
	} `mapstructure:"grants"`
	PullRequests PullRequests `mapstructure:"pull-requests"`
	Commits      Commits      `mapstructure:"commits"`
	Review       Review       `mapstructure:"review"`
	Audits       struct {
		OnPush   bool          `mapstructure:"on-push"`
		Suppress []suppression `mapstructure:"suppress"`
	} `mapstructure:"audits"`
	Changelog struct {
		Enabled bool   `mapstructure:"enabled"`
		Path    string `mapstructure:"path"`
		Text    string `mapstructure:"text"`
	} `mapstructure:"changelog"`
}

type suppression struct {
	Cause  string `mapstructure:"cause"`
	Reason string `mapstructure:"reason"`
}

type grantRule struct {
	// Group must be given: a denial that fell back on the core group would silently deny nothing.
	Group       *string  `mapstructure:"group"`
	Resource    string   `mapstructure:"resource"`
	Verbs       []string `mapstructure:"verbs"`
	ClusterWide bool     `mapstructure:"cluster-wide"`
}

func (f *repositoryFile) settings() Repository {
	policy := plan.Policy{
		Ignore: mapped(f.Paths.Ignore, cleanGlob),
		Live:   mapped(f.Paths.Live, cleanGlob),
		Allow:  mapped(f.Grants.Allow, grantRule.rule),
		Deny:   mapped(f.Grants.Deny, grantRule.rule),

		Suppress:  mapped(f.Audits.Suppress, func(s suppression) plan.Suppression { return plan.Suppression{Cause: s.Cause, Reason: s.Reason} }),
		Changelog: plan.Changelog{Off: !f.Changelog.Enabled, Path: f.Changelog.Path, Text: f.Changelog.Text},
	}
	for _, name := range fixers.Names() {
		if on, set := f.Fixers[name]; set && !on {
			policy.Disabled = append(policy.Disabled, name)
		}
	}
	pullRequests := f.PullRequests
	pullRequests.Reviewers = mapped(pullRequests.Reviewers, cleanReviewer)
	return Repository{Triggers: f.Triggers, PullRequests: pullRequests, Commits: f.Commits, Review: f.Review, AuditOnPush: f.Audits.OnPush, Policy: policy}
}

func (g grantRule) rule() plan.GrantRule {
	return plan.GrantRule{Group: *g.Group, Resource: g.Resource, Verbs: g.Verbs, ClusterWide: g.ClusterWide}
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	var converted []To
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}
