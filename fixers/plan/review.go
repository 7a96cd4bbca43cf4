package plan

import "slices"

// A Review says what a change does to a repository.
type Review struct {
	// Plan holds only the findings that the change brings, and their fixes.
	Plan *Plan
	// Permissions has the gains before the losses, and of the gains the sensitive ones first.
	Permissions []Difference
}

// A Difference is what one service account gains or loses on one resource, in all the copies that agree.
type Difference struct {
	Account string   `json:"account"`
	Lost    bool     `json:"lost"`
	Verbs   []string `json:"verbs,omitempty"`
	Group   string   `json:"group"`
	// Resource may name a subresource, or be a non-resource URL.
	Resource string   `json:"resource"`
	Names    []string `json:"names,omitempty"`
	// Role is set in place of all those for a binding to a role whose rules the repository does not state.
	Role  string `json:"role,omitempty"`
	Scope Scope  `json:"scope"`
	// Namespace is set where the Scope is InNamespace, unless it is the account's own.
	Namespace string `json:"namespace,omitempty"`
	// Sensitive and Wildcard are set only on gains.
	Sensitive bool `json:"sensitive"`
	Wildcard  bool `json:"wildcard"`
	// Installs lists the paths of the installs in which it happens.
	Installs []string `json:"installs"`
}

// A Scope says where a permission applies.
type Scope string

// The scopes.
const (
	ClusterWide Scope = "cluster"
	InNamespace Scope = "namespace"
	// Optional is the scope of a chart's rule that the default values give to no account.
	Optional Scope = "optional"
)

// Locations returns the lines at which to show the finding: its Places, or else the copies that
// change or need to. Line is 0 where a whole file or folder is meant.
func (f Finding) Locations() []Place {
	if len(f.Places) > 0 {
		return f.Places
	}
	var places []Place
	for _, c := range f.Copies {
		if slices.Contains([]CopyStatus{Changed, Manual}, c.Status) && !c.Incidental {
			places = append(places, Place{Path: c.Path, Line: c.Line, Note: c.Note})
		}
	}
	return places
}
