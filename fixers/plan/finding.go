package plan

// A Failure is a known error, as read from a report and before any repository is consulted.
type Failure struct {
	Fixer string `json:"fixer"`
	// Evidence is the error in the reporter's words, less its escapes and line wraps. It is untrusted.
	// It is empty for common words, such as "permission denied", that only a repository can confirm.
	Evidence string `json:"evidence"`
}

// A Finding is one cause, and what is done about it.
type Finding struct {
	Fixer string `json:"fixer"`
	// Audit names the audit that found it, if one did.
	Audit string `json:"audit,omitempty"`
	// Cause identifies the failure without its incidentals, such as times, pod names and the
	// user's namespace. Two reports of one fault in one repository give the same Cause.
	Cause string `json:"cause"`
	// Title is one line of prose: the change in the imperative, or else the failure.
	Title string `json:"title"`
	// Evidence is the error in the reporter's words, and untrusted. An audit leaves it empty.
	Evidence string `json:"evidence,omitempty"`
	// Report is the index of the first report that holds Evidence.
	Report  int     `json:"report"`
	Outcome Outcome `json:"outcome"`
	// Reason is set where the Outcome is Declined.
	Reason Reason `json:"reason,omitempty"`
	// Diagnosis says, in short paragraphs of prose, who failed, how that is known, and why.
	Diagnosis []string `json:"diagnosis"`
	// Places lists the lines that show the fault, such as the calls that lack their rule.
	Places []Place `json:"places,omitempty"`
	// Grants lists every permission that the changes add.
	Grants []Grant `json:"grants,omitempty"`
	Copies []Copy  `json:"copies,omitempty"`
	Checks []Check `json:"checks,omitempty"`
	// Warnings is prose that a maintainer must read before merging.
	Warnings []string `json:"warnings,omitempty"`
	// Next is prose: what a person must still do, or can try where nothing changes.
	Next []string `json:"next,omitempty"`
	// Choice is set where the Reason is Ambiguous.
	Choice *Choice `json:"choice,omitempty"`
}

// A Place is a line of the repository.
type Place struct {
	Path string `json:"path"`
	// Line counts from 1 in the file as it was.
	Line int    `json:"line"`
	Note string `json:"note"` // prose
}

// An Outcome says how far a finding is dealt with.
type Outcome string

// The outcomes.
const (
	Fixed    Outcome = "fixed"    // cured and checked in every live copy
	Partial  Outcome = "partial"  // changed, but a copy or a check is left to a person
	Declined Outcome = "declined" // nothing changes
)

// A Reason says why nothing changes.
type Reason string

// The reasons.
const (
	AlreadyRight Reason = "already-right" // every live copy has the fix
	NotOurs      Reason = "not-ours"      // the account, workload or code is not this repository's
	Ambiguous    Reason = "ambiguous"     // the evidence leaves a choice
	Unsafe       Reason = "unsafe"        // the stock fix would be wrong or harmful
	Disallowed   Reason = "disallowed"    // the grant policy or the repository's config rules it out
	NotEditable  Reason = "not-editable"  // the place is known, but no edit could be made and checked
	Unclear      Reason = "unclear"       // the report lacks something that the fix needs
)

// A Grant is one verb that an account gains.
type Grant struct {
	Account string `json:"account"`
	Verb    string `json:"verb"`
	Group   string `json:"group"`
	// Resource may name a subresource, as in "pods/log", or be a non-resource URL, as in "/metrics".
	Resource string   `json:"resource"`
	Names    []string `json:"names,omitempty"`
	// ClusterWide is set where at least one copy gives the verb in every namespace.
	ClusterWide bool   `json:"clusterWide"`
	Why         string `json:"why"` // prose
	// Danger is prose on what the grant exposes. It is empty unless the grant is sensitive.
	Danger string `json:"danger,omitempty"`
}

// A Copy is one place that holds the faulty manifest or code.
type Copy struct {
	Path string `json:"path"`
	// Line counts from 1 in the file as it was. It is 0 where the whole file or folder is meant.
	Line   int        `json:"line,omitempty"`
	Status CopyStatus `json:"status"`
	Note   string     `json:"note"` // prose: what was done, or why nothing was
	// Incidental is set for what only goes along with a fix, such as a changelog fragment.
	Incidental bool `json:"incidental,omitempty"`
}

// A CopyStatus says what became of a copy.
type CopyStatus string

// The statuses of a copy.
const (
	Changed   CopyStatus = "changed"
	Right     CopyStatus = "already-right"
	LeftAlone CopyStatus = "left-alone" // released, dead, ignored or someone else's
	Manual    CopyStatus = "manual"     // live and faulty, but a person must edit it
)

// A Check is something that must hold once the changes are made.
type Check struct {
	Status CheckStatus `json:"status"`
	What   string      `json:"what"` // prose
}

// A CheckStatus is the result of a check.
type CheckStatus string

// The results of a check.
const (
	Passed     CheckStatus = "passed"
	Failed     CheckStatus = "failed"     // the edit was dropped
	Unverified CheckStatus = "unverified" // the edit was kept, but could not be tested
)

// A Choice lists the candidates between which the evidence does not decide.
type Choice struct {
	// Option is the hint that settles it: "install", "owner", "container" or "path".
	Option     string   `json:"option"`
	Candidates []string `json:"candidates"`
}
