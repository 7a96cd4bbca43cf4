package fixers

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/emptydir"
	"github.com/fixperms/fixperms/fixers/internal/fixer/finalizers"
	"github.com/fixperms/fixperms/fixers/internal/fixer/managedfields"
	"github.com/fixperms/fixperms/fixers/internal/fixer/podsecurity"
	"github.com/fixperms/fixperms/fixers/internal/fixer/rbac"
	"github.com/fixperms/fixperms/fixers/internal/fixer/selectors"
	"github.com/fixperms/fixperms/fixers/internal/fixer/volume"
)

// all lists the fixers. One that claims part of a report hides it from those below it, so rbac,
// whose denials the others' errors quote, is last.
var all = []fixer.Fixer{
	selectors.Fixer,
	finalizers.Fixer,
	emptydir.Fixer,
	volume.Fixer,
	podsecurity.Fixer,
	managedfields.Fixer,
	rbac.Fixer,
}

// Names lists the fixers, in alphabetical order.
func Names() []string {
	var names []string
	for _, f := range all {
		names = append(names, f.Name)
	}
	return slices.Sorted(slices.Values(names))
}

// AuditNames lists the audits, in alphabetical order.
func AuditNames() []string {
	var names []string
	for _, f := range all {
		for _, audit := range f.Audits {
			names = append(names, audit.Name)
		}
	}
	return slices.Sorted(slices.Values(names))
}
