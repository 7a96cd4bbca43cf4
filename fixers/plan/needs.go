package plan

// Needs is what a repository's Go code asks of the API server, beside what its accounts hold.
type Needs struct {
	// Accounts has those that run one of the repository's own programs.
	Accounts []AccountNeeds `json:"accounts"`
	// Unmatched names the accounts that hold a role, and whose program is not Go or was not found.
	Unmatched []string `json:"unmatched"`
	// Skipped names the files that could not be read and may matter.
	Skipped []Skipped `json:"skipped"`
}

// AccountNeeds is the needs of one account.
type AccountNeeds struct {
	Account string `json:"account"`
	// Programs lists the folders of the main packages that it runs.
	Programs []string `json:"programs"`
	// Needs has each permission once, at its first call.
	Needs []Need `json:"needs"`
	// Unused is granted, and was not seen in use. A library or an unresolved call may still need it.
	Unused []Permission `json:"unused"`
	// Calls counts the places that make requests, and Unresolved lists those whose resource is not known.
	Calls      int     `json:"calls"`
	Unresolved []Place `json:"unresolved"`
	// CutShort is set where a limit ended the analysis early.
	CutShort bool `json:"cutShort"`
}

// A Permission is one verb on one resource.
type Permission struct {
	Verb  string `json:"verb"`
	Group string `json:"group"`
	// Resource may name a subresource, or be a non-resource URL.
	Resource string `json:"resource"`
	Name     string `json:"name,omitempty"`
}

// A Need is a permission that a call needs. Its Note says what the call is.
type Need struct {
	Permission
	Place
	// MissingIn lists the paths of the live installs that lack it.
	MissingIn []string `json:"missingIn,omitempty"`
}
