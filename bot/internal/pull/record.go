// Package pull opens the App's pull requests and sees them through their life. Each carries its
// own record, so GitHub alone says what exists, and every step here is safe to repeat.
package pull

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/source"
	"github.com/fixperms/fixperms/bot/internal/stamp"
	"github.com/fixperms/fixperms/fixers/plan"
)

// MaxUnrequested is the number of open pull requests that nobody asked for, per repository.
const MaxUnrequested = 5

// A Record is hidden in a pull request's body. A later release must still read it.
type Record struct {
	Base string `json:"base"`
	// Causes holds the [Cause] of each finding that the pull request fixes.
	Causes []string `json:"causes"`
	// Grants holds a short name for each permission that it adds.
	Grants []string `json:"grants,omitempty"`
	// Sources or Audits, with Hints, are what it takes to plan again.
	Sources []source.Memo `json:"sources,omitempty"`
	Audits  []string      `json:"audits,omitempty"`
	Hints   plan.Hints    `json:"hints,omitzero"`
	// Before is the commit with which a review compared, where the findings are a review's.
	Before string `json:"before,omitempty"`
	// Audited is when an audit that nobody asked for last added to it.
	Audited time.Time `json:"audited,omitzero"`

	Issue    int  `json:"issue,omitempty"`
	KeepOpen bool `json:"keepOpen,omitempty"`
	// RequestedBy is empty where nobody asked.
	RequestedBy string `json:"requestedBy,omitempty"`
	// OpenedFor and ExtendedFor name deliveries, so that a job that runs again knows its own work.
	OpenedFor   string `json:"openedFor,omitempty"`
	ExtendedFor string `json:"extendedFor,omitempty"`
	// NoDrafts is set where it should be a draft, but the repository can have none.
	NoDrafts bool `json:"noDrafts,omitempty"`
	// Needless is set where the App closed it, which is nobody's "no".
	Needless bool `json:"needless,omitempty"`
}

const recordStamp = stamp.Kind[Record]("pull")

// Cause returns a short name for a finding's cause on a base branch.
func Cause(base string, finding plan.Finding) string {
	sum := sha256.Sum256([]byte(base + "\x00" + finding.Fixer + "\x00" + finding.Cause))
	return fmt.Sprintf("%x", sum[:5])
}

// Changing lists the findings from which a plan's changes come.
func Changing(p *plan.Plan) []plan.Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f plan.Finding) bool { return f.Outcome == plan.Declined })
}

// Fixes reports whether the pull request is for the finding's cause.
func (r Record) Fixes(finding plan.Finding) bool {
	return slices.Contains(r.Causes, Cause(r.Base, finding))
}

// GrantNames returns a short name for each of a finding's grants.
func GrantNames(finding plan.Finding) []string {
	var names []string
	for _, g := range finding.Grants {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %t", g.Account, g.Verb, g.Group, g.Resource, g.Names, g.ClusterWide))
		names = append(names, fmt.Sprintf("%x", sum[:5]))
	}
	return names
}

// covers reports whether the pull request, made for another cause, grants all that the finding would.
func (r Record) covers(finding plan.Finding) bool {
	names := GrantNames(finding)
	return len(names) > 0 && finding.Outcome == plan.Fixed && !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(r.Grants, name) })
}

// Concerns reports whether one of the pull request's errors came from an issue or a check.
func (r Record) Concerns(topic string) bool {
	return slices.ContainsFunc(r.Sources, func(memo source.Memo) bool { return memo.Topic == topic })
}

// An Own is a pull request of the App's. A closed one may have only the fields of an issue.
type Own struct {
	gh.Pull
	Record Record
}

// Targets reports whether the pull request is against the branch. GitHub or a person may have
// changed that since it was opened.
func (o *Own) Targets(branch string) bool { return cmp.Or(o.Base.Name, o.Record.Base) == branch }

// Recognize returns the App's own pull request, or nil for anyone else's.
func Recognize(pull gh.Pull, login string) *Own {
	record, found := recordStamp.Read(pull.Body)
	if !found || pull.User.Login != login || pull.FromFork() {
		return nil
	}
	return &Own{pull, record}
}

type lister interface {
	Login() string
	OpenPulls(ctx context.Context, base string) ([]gh.Pull, error)
	ClosedPulls(ctx context.Context) ([]gh.Pull, error)
	OwnIssues(ctx context.Context, state string) ([]gh.Issue, error)
}

// ListOpen lists the App's open pull requests into a branch, or into any if base is empty.
func ListOpen(ctx context.Context, repo lister, base string) ([]*Own, error) {
	pulls, err := repo.OpenPulls(ctx, base)
	var open []*Own
	for _, pull := range pulls {
		if own := Recognize(pull, repo.Login()); own != nil {
			open = append(open, own)
		}
	}
	return open, err
}

// A Ledger is what the App has proposed in a repository, and has not had merged.
type Ledger struct {
	Open []*Own
	// Declined were closed by a person, unmerged.
	Declined []*Own
}

// LoadLedger reads the ledger.
func LoadLedger(ctx context.Context, repo lister) (Ledger, error) {
	open, err := ListOpen(ctx, repo, "")
	if err != nil {
		return Ledger{}, err
	}
	unmerged, err := closedUnmerged(ctx, repo)
	ledger := Ledger{Open: open}
	for _, closed := range unmerged {
		if own := Recognize(closed, repo.Login()); own != nil && !own.Record.Needless {
			ledger.Declined = append(ledger.Declined, own)
		}
	}
	return ledger, err
}

// closedUnmerged prefers the list of issues, which alone can be limited to one author.
func closedUnmerged(ctx context.Context, repo lister) ([]gh.Pull, error) {
	issues, err := repo.OwnIssues(ctx, "closed")
	if gh.Refused(err) { // the repository has no issues
		pulls, err := repo.ClosedPulls(ctx)
		return slices.DeleteFunc(pulls, func(pull gh.Pull) bool { return !pull.Merged.IsZero() }), err
	}
	var pulls []gh.Pull
	for _, issue := range issues {
		if issue.Pull != nil && issue.Pull.Merged.IsZero() {
			pulls = append(pulls, gh.Pull{Issue: issue})
		}
	}
	return pulls, err
}

// OpenFor returns the open pull request for a finding on a base branch, or nil.
func (l Ledger) OpenFor(base string, finding plan.Finding) *Own {
	return cmp.Or(
		First(l.Open, func(own *Own) bool { return own.Targets(base) && own.Record.Fixes(finding) }),
		First(l.Open, func(own *Own) bool { return own.Targets(base) && own.Record.covers(finding) }),
	)
}

// DeclinedFor returns a pull request for the finding that was declined after a time, or nil.
func (l Ledger) DeclinedFor(base string, finding plan.Finding, after time.Time) *Own {
	return First(l.Declined, func(own *Own) bool {
		return own.Record.Base == base && own.Record.Fixes(finding) && own.Closed.After(after)
	})
}

// Full reports whether the repository has all the unrequested pull requests that it may.
func (l Ledger) Full() bool {
	return len(slices.DeleteFunc(slices.Clone(l.Open), func(own *Own) bool { return own.Record.RequestedBy != "" })) >= MaxUnrequested
}

// First returns the first pull request that fits, or nil.
func First(pulls []*Own, fits func(*Own) bool) *Own {
	if i := slices.IndexFunc(pulls, fits); i >= 0 {
		return pulls[i]
	}
	return nil
}
