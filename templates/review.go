package templates

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/plan"
)

// A Review explains a change: what accounts gain and lose, and then the findings that it brings.
type Review struct {
	Permissions []plan.Difference
	Diagnosis   Diagnosis
	// Button is set where the text stands below a Fix button, and Command where a comment gets the fix.
	Button, Command bool
}

// A differenceView is a row of the table. What, Where and Installs are prose.
type differenceView struct {
	Account, What, Where, Installs string
	Lost                           bool
	// Caution is empty for an ordinary gain.
	Caution string
}

func newDifferenceView(d plan.Difference) differenceView {
	v := differenceView{Account: d.Account, Lost: d.Lost, Installs: names(d.Installs)}
	v.What = names(d.Verbs) + " on " + target(plan.Grant{Group: d.Group, Resource: d.Resource, Names: d.Names})
	if d.Role != "" {
		v.What = "the role " + names([]string{d.Role}) + ", whose rules are not in the install"
	}
	switch {
	case d.Scope == plan.ClusterWide:
		v.Where = "cluster-wide"
	case d.Scope == plan.Optional:
		v.Where = "not with the chart's default values"
	case d.Namespace != "":
		v.Where = "namespace " + names([]string{d.Namespace})
	default:
		v.Where = "own namespace"
	}
	if d.Wildcard {
		v.Caution = "wildcard"
	} else if d.Sensitive {
		v.Caution = "sensitive"
	}
	return v
}

func names(all []string) string {
	return "`" + strings.ReplaceAll(strings.ReplaceAll(strings.Join(all, "\x00"), "`", "'"), "\x00", "`, `") + "`"
}

func (r Review) rows() []differenceView {
	var rows []differenceView
	for _, d := range r.Permissions {
		rows = append(rows, newDifferenceView(d))
	}
	return rows
}

// Title returns one line that counts what there is to see.
func (r Review) Title() string {
	var gained, sensitive, lost int
	for _, d := range r.Permissions {
		n := max(len(d.Verbs), 1)
		if d.Lost {
			lost += n
			continue
		}
		if gained += n; d.Sensitive {
			sensitive += n
		}
	}
	parts := []string{
		count(len(r.Diagnosis.Plan.Findings), "new finding", "new findings"), count(gained, "permission gained", "permissions gained"),
		count(sensitive, "of them sensitive", "of them sensitive"), count(lost, "permission lost", "permissions lost"),
	}
	return cmp.Or(strings.Join(where(parts, func(part string) bool { return part[0] != '0' }), ", "), "No change in permissions")
}

// Markdown returns the summary of a check. The table gets at most half of the limit.
func (r Review) Markdown() string {
	limit, offer := cmp.Or(r.Diagnosis.Limit, defaultLimit), ""
	if r.Button {
		offer = "button"
	} else if r.Command {
		offer = "command"
	}
	wildcards, rows := len(where(r.Permissions, func(d plan.Difference) bool { return d.Wildcard })), r.rows()
	table := fit(limit/2, func(level detail) string {
		return render("review.md.tmpl", struct {
			Table     list[differenceView]
			Wildcards int
			Offer     string
		}{first(level.rows, rows), wildcards, offer})
	})
	r.Diagnosis.Limit = limit - len(table) - 1
	return table + "\n" + r.Diagnosis.Markdown()
}

// Text returns the same for a terminal.
func (r Review) Text(t Terminal) string {
	type account struct {
		Name string
		Rows []differenceView
	}
	var accounts []account
	rows := r.rows()
	for _, row := range rows {
		i := slices.IndexFunc(accounts, func(a account) bool { return a.Name == row.Account })
		if i < 0 {
			i, accounts = len(accounts), append(accounts, account{Name: row.Account})
		}
		accounts[i].Rows = append(accounts[i].Rows, row)
	}
	table := render("permissions.txt", struct {
		Rows     []differenceView
		Accounts []account
		Style    Terminal
	}{rows, accounts, t})
	if t.Width > 0 {
		table = wrap(table, t.Width)
	}
	return table + "\n" + r.Diagnosis.Text(t)
}

// An Annotation is a finding at one of its lines, in plain text.
type Annotation struct {
	Path string
	// Line counts from 1.
	Line           int
	Title, Message string
}

// Annotations returns one for each line of each finding.
func (r Review) Annotations() []Annotation {
	const longestTitle = 255
	var all []Annotation
	for _, f := range r.Diagnosis.Plan.Findings {
		for _, p := range f.Locations() {
			paragraphs := append([]string{p.Note}, first(foldAbove, f.Diagnosis).Rows...)
			for i, paragraph := range paragraphs {
				paragraphs[i] = clip(line(paragraph), maxInline)
			}
			paragraphs = append(paragraphs, "If this is as you want it, comment `fixperms:ignore REASON` here.")
			all = append(all, Annotation{p.Path, max(p.Line, 1), clip(line(strings.ReplaceAll(f.Title, "`", "")), longestTitle), strings.Join(paragraphs, "\n\n")})
		}
	}
	return all
}
