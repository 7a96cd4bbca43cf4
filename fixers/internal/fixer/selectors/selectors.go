// Package selectors cures two ways of selecting too much: the category `all` in a command, and
// labels that other operators' pods carry too.
package selectors

import (
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/selectors/category"
	"github.com/fixperms/fixperms/fixers/internal/fixer/selectors/labels"
	"github.com/fixperms/fixperms/fixers/internal/report"
)

// Fixer narrows commands, CRDs' categories and label selectors. It never grants anything.
var Fixer = fixer.Fixer{
	Name:     "selectors",
	Keywords: []string{"forbidden", "certificate is valid for", "calling webhook", "poddisruptionbudget"},
	Recognize: func(r *report.Report) []fixer.Failure {
		return append(category.Recognize(r), labels.Recognize(r)...)
	},
	Infer: category.Infer,
	Audits: []fixer.Audit{
		{Name: "selectors", Find: labels.Audit, Choices: labels.AuditAll},
		{Name: "all-category", Find: category.Audit, Choices: category.AuditCRDs},
	},
}
