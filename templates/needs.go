package templates

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/plan"
)

// Needs is the answer of `fixperms needs`.
type Needs struct{ *plan.Needs }

// Text words it for a terminal.
func (n Needs) Text() string { return render("needs.txt.tmpl", n.view()) }

// Markdown words it for a page.
func (n Needs) Markdown() string { return render("needs.md.tmpl", n.view()) }

type needsView struct {
	*plan.Needs
	Rows []accountRows
}

type accountRows struct {
	plan.AccountNeeds
	Missing, Met, NotSeen []needRow
}

// A needRow is the verbs that one line of code needs on one resource.
type needRow struct {
	plan.Place
	Target, Verbs string
	MissingIn     []string
}

func (n Needs) view() needsView {
	view := needsView{Needs: n.Needs}
	for _, account := range n.Accounts {
		rows := accountRows{AccountNeeds: account}
		for _, need := range account.Needs {
			if len(need.MissingIn) > 0 {
				rows.Missing = addRow(rows.Missing, need)
			} else {
				rows.Met = addRow(rows.Met, need)
			}
		}
		for _, p := range account.Unused {
			rows.NotSeen = addRow(rows.NotSeen, plan.Need{Permission: p})
		}
		view.Rows = append(view.Rows, rows)
	}
	return view
}

// addRow keeps the rows in the order of their resources.
func addRow(rows []needRow, need plan.Need) []needRow {
	row := needRow{need.Place, strings.Trim(target(plan.Grant{Group: need.Group, Resource: need.Resource}), "`"), need.Verb, need.MissingIn}
	if need.Name != "" {
		row.Target += " named " + need.Name
	}
	at := slices.IndexFunc(rows, func(r needRow) bool {
		return r.Place == row.Place && r.Target == row.Target && slices.Equal(r.MissingIn, row.MissingIn)
	})
	if at >= 0 {
		rows[at].Verbs += ", " + need.Verb
		return rows
	}
	rows = append(rows, row)
	slices.SortStableFunc(rows, func(a, b needRow) int { return strings.Compare(a.Target, b.Target) })
	return rows
}
