package plan

import "io/fs"

// Options is what a caller tells the engine besides the files and the reports.
// The zero value is the default behaviour.
type Options struct {
	Policy Policy
	Hints  Hints
	// Skip lists the Causes, from an earlier plan, that this one leaves out.
	Skip []string
	// Issue is the number that a changelog fragment cites, or 0.
	Issue int
	// Base is an earlier state of the files, if the changes will be merged along with all that has
	// happened since. A chart's version that has been raised since is not raised again.
	Base fs.FS
	// Reserve, if set, is told of memory that the plan is about to take and may hold to its end: in
	// this process, or for a renderer in a child. To refuse, it ends the plan's context. It must be
	// safe for concurrent use.
	Reserve func(bytes int64, forRenderer bool)
}

// Hints settle what the evidence leaves open.
type Hints struct {
	Install   string // a path: the product that holds it is the one that failed
	Owner     string // the Kind that owns the refused object
	Container string // the name of the container that failed
	Path      string // the folder that must be writable
	// Verbs lists, with commas, further verbs to grant on each refused resource.
	Verbs string `json:",omitempty"`
	// Sure keeps an audit that is named alone to what it reports among the others.
	Sure bool `json:",omitempty"`
}

// A Policy is a repository's standing instructions.
type Policy struct {
	// Disabled names the fixers that must not act.
	Disabled []string
	// Ignore holds globs, with ** for any depth, of paths that are never edited.
	// A glob that matches a folder covers all that is in it.
	Ignore []string
	// Live holds such globs of paths that are kept up to date although they look released or dead.
	Live []string
	// Allow lifts the default refusal of one grant. In it, "*" matches only a literal wildcard.
	Allow []GrantRule
	// Deny refuses grants, and wins over Allow. In it, "*" matches anything.
	Deny []GrantRule
	// Suppress lists the causes on which audits keep silent.
	Suppress  []Suppression
	Changelog Changelog
}

// A Suppression is the decision to live with what an audit finds.
type Suppression struct {
	Cause  string `json:"cause"`
	Reason string `json:"reason"`
	// Path and Line are set where a comment says so, and not the Policy.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
}

// A Changelog says how a fix is recorded. The zero value follows chloggen or changie, if either is in use.
type Changelog struct {
	Off bool
	// Path and Text make a fragment for another scheme. They may hold {id}, {issue} and {title}.
	Path, Text string
}

// A GrantRule names verbs on a resource.
type GrantRule struct {
	Group    string
	Resource string
	// Verbs may be empty in Deny, where it then stands for every verb.
	Verbs []string
	// ClusterWide, in Allow, lets a namespaced install gain a cluster-wide binding for this grant.
	// In Deny, it limits the refusal to cluster-wide grants.
	ClusterWide bool
}
