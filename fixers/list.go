package fixers

import (
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/emptydir"
	"github.com/fixperms/fixperms/fixers/internal/fixer/finalizers"
	"github.com/fixperms/fixperms/fixers/internal/fixer/managedfields"
	"github.com/fixperms/fixperms/fixers/internal/fixer/podsecurity"
	"github.com/fixperms/fixperms/fixers/internal/fixer/rbac"
	"github.com/fixperms/fixperms/fixers/internal/fixer/selectors"
)

// all lists the fixers. One that claims part of a report hides it from those below it, so rbac,
// whose denials the others' errors quote, is last.
var all = []fixer.Fixer{
	selectors.Fixer,
	finalizers.Fixer,
	emptydir.Fixer,
	podsecurity.Fixer,
	managedfields.Fixer,
	rbac.Fixer,
}

// Names lists the fixers.
func Names() []string {
	return []string{"rbac", "finalizers", "emptydir", "selectors", "podsecurity", "managedfields"}
}

// AuditNames lists the audits.
func AuditNames() []string {
	return []string{"drift", "finalizers", "tmp", "selectors", "all-category", "managed-fields"}
}
