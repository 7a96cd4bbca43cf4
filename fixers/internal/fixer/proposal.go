package fixer

import (
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A Proposal is a fixer's answer to one failure.
type Proposal struct {
	// Finding needs its Cause, Title and Diagnosis, and a Reason where there are no Steps. The
	// engine adds the fixer's name, the evidence, the outcome, and the copies and checks of Steps.
	// No account may gain anything but the Finding's Grants.
	plan.Finding
	Steps []Step
	// Grantees lists those that may gain the Grants.
	Grantees []Grantee
	// Unbinds lists the accounts that may lose what a mended binding gave them.
	Unbinds []rbac.Subject
	// Modes lists charts' other modes in which each edit is checked too.
	Modes []*install.Install
	// Doubts are places that may be copies. Each that no edit reaches is left to a person.
	Doubts []Doubt
	// AllOrNothing drops the finding where part of it would be left to a person. Nobody asked for an
	// audit's finding, so half of one is not worth their time.
	AllOrNothing bool
}

// A Grantee is an account in one install.
type Grantee struct {
	Account     *rbac.Account
	ClusterWide bool
}

// A Doubt is a place that may need the fix.
type Doubt struct {
	plan.Copy
	// Node is nil where the place is not YAML.
	Node *yamldoc.Node
}

// Decline returns the proposal with no edits, and with the reason and more prose on it.
func (p Proposal) Decline(reason plan.Reason, diagnosis ...string) Proposal {
	p.Reason, p.Steps, p.Grants = reason, nil, nil
	p.Diagnosis = append(p.Diagnosis, diagnosis...)
	return p
}

// Ask declines until a hint picks one of the candidates.
func (p Proposal) Ask(hint string, candidates []string, diagnosis ...string) Proposal {
	p.Choice = &plan.Choice{Option: hint, Candidates: candidates}
	return p.Decline(plan.Ambiguous, diagnosis...)
}

// A Step mends one copy. All the edits of a Proposal refer to the files as the fixer saw them.
type Step struct {
	// Options are other ways to do the same, the best first. The first that passes is kept.
	Options []Option
	// Note is prose on what the edit does.
	Note string
	// Program is set where the edit changes what a program or script does.
	Program bool
	// Fields lists the keys at or below which objects may differ afterwards, such as "volumes".
	Fields []string
	// Creates lists the kinds of the objects that the edit may add.
	Creates []string
	// Renames is the kind of an object that the edit may give another name.
	Renames string

	// Expect is what must hold afterwards. A step whose expectation already holds through earlier
	// steps, as where installs share a file, makes no edit.
	Expect *Expectation
	// Confirms is prose on what else is known to hold where an option is kept.
	Confirms string
	// Unverified is prose on what could not be tested. It is set for an edit with no Expect,
	// unless the edit needs no test.
	Unverified string

	// Manual is reported where no option passes: the place, and in its Note what a person must do.
	Manual plan.Copy
}

// An Option is a set of edits that are kept or dropped together.
type Option []text.Edit

// Offer adds an option, unless making it failed. It takes the results of an edit as they come.
func (s *Step) Offer(edits []text.Edit, err error) {
	if err == nil && len(edits) > 0 {
		s.Options = append(s.Options, edits)
	}
}

// An Expectation is something that must be true of an install.
type Expectation struct {
	Install *install.Install
	// What is prose, such as "`manager` has an emptyDir at `/tmp`".
	What string
	// Holds is given the install loaded again, with the edits made.
	Holds func(*install.Install) bool
}
