package templates

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/plan"
)

// An Origin says where a report came from.
type Origin struct {
	// Author is the login of whoever posted the report, and empty for a log. It is not mentioned.
	Author string
	// Place is prose that can follow "in", such as "a comment" or "the log of `e2e`".
	Place string
	// URL leads to the place. It must come from GitHub and not from anyone's text.
	URL string
}

// A findingView is a finding as the templates want it.
type findingView struct {
	voice
	Title, Evidence string
	// Label names the outcome, and Verdict the reason for declining.
	Label, Verdict            string
	Declined                  bool
	Origin                    *Origin
	Diagnosis, Warnings, Next list[string]
	Accounts                  []accountView
	MoreGrants                int
	// Copies holds those that change or need to, and Untouched the rest where they are many.
	Copies, Untouched list[copyView]
	// Passed holds the checks that passed, and Doubts the others.
	Passed, Doubts list[plan.Check]
	// Hints holds one spelling, as a flag or a comment, for each candidate of a choice.
	Hints list[string]
	// Places holds the lines that show the fault.
	Places list[copyView]
	// Suppress is set for the finding of an audit.
	Suppress *suppressView
}

// A suppressView holds the two ways to suppress a finding. Place is empty where it has no line.
type suppressView struct{ Place, Setting string }

func newSuppressView(f plan.Finding) *suppressView {
	if f.Audit == "" {
		return nil
	}
	v := &suppressView{Setting: fmt.Sprintf("{cause: %q, reason: REASON}", f.Cause)}
	if lines := where(f.Locations(), func(p plan.Place) bool { return p.Line > 0 }); len(lines) > 0 {
		v.Place = place(lines[0].Path, lines[0].Line)
	}
	return v
}

func place(path string, line int) string {
	if line == 0 {
		return path
	}
	return fmt.Sprintf("%s:%d", path, line)
}

type accountView struct {
	Name   string
	Grants []plan.Grant
}

type copyView struct {
	Place, Status, Note string
	NeedsPerson         bool
}

var outcomes = map[plan.Outcome]string{plan.Fixed: "Whole fix", plan.Partial: "Partial fix", plan.Declined: "No change"}

var verdicts = map[plan.Reason]string{
	plan.AlreadyRight: "the repository is already right",
	plan.NotOurs:      "the cause lies outside this repository",
	plan.Ambiguous:    "the evidence leaves a choice",
	plan.Unsafe:       "the usual fix would be wrong here",
	plan.Disallowed:   "policy rules the fix out",
	plan.NotEditable:  "it needs an edit by hand",
	plan.Unclear:      "the report does not say enough",
}

func newFindingView(f plan.Finding, origins []Origin, how voice, level detail) findingView {
	grants := first(level.rows, f.Grants)
	v := findingView{
		voice:      how,
		Title:      f.Title,
		Evidence:   clip(strings.TrimSpace(scrub(f.Evidence)), level.evidenceBytes),
		Label:      outcomes[f.Outcome],
		Verdict:    cmp.Or(verdicts[f.Reason], "no fix applies"),
		Declined:   declined(f),
		Diagnosis:  first(level.rows, f.Diagnosis),
		Warnings:   first(level.rows, f.Warnings),
		Next:       first(level.rows, f.Next),
		Accounts:   byAccount(grants.Rows),
		MoreGrants: grants.More,
		Passed:     first(level.rows, where(f.Checks, func(c plan.Check) bool { return c.Status == plan.Passed })),
		Doubts:     first(level.rows, where(f.Checks, func(c plan.Check) bool { return c.Status != plan.Passed })),
		Hints:      first(level.rows, how.hints(f.Choice)),
		Suppress:   newSuppressView(f),
	}
	var places []copyView
	for _, p := range f.Places {
		places = append(places, copyView{Place: place(p.Path, p.Line), Note: p.Note})
	}
	v.Places = first(level.rows, places)
	if f.Report >= 0 && f.Report < len(origins) && origins[f.Report] != (Origin{}) {
		v.Origin = &origins[f.Report]
	}
	open := how.copies(f.Copies, plan.Manual, plan.Changed)
	settled := how.copies(f.Copies, plan.Right, plan.LeftAlone)
	if len(f.Copies) <= foldAbove {
		open, settled = append(open, settled...), nil
	}
	v.Copies, v.Untouched = first(level.rows, open), first(level.rows, settled)
	return v
}

func byAccount(grants []plan.Grant) []accountView {
	var accounts []accountView
	for _, grant := range grants {
		i := slices.IndexFunc(accounts, func(a accountView) bool { return a.Name == grant.Account })
		if i < 0 {
			i, accounts = len(accounts), append(accounts, accountView{Name: grant.Account})
		}
		accounts[i].Grants = append(accounts[i].Grants, grant)
	}
	return accounts
}

// copies lists those with the given statuses, in that order.
func (v voice) copies(all []plan.Copy, statuses ...plan.CopyStatus) []copyView {
	labels := map[plan.CopyStatus]string{
		plan.Changed: "changed", plan.Manual: "edit by hand", plan.Right: "already right", plan.LeftAlone: "left alone",
	}
	if v.Proposed {
		labels[plan.Changed] = "to change"
	}
	var rows []copyView
	for _, status := range statuses {
		for _, c := range where(all, func(c plan.Copy) bool { return c.Status == status }) {
			rows = append(rows, copyView{place(c.Path, c.Line), labels[status], c.Note, status == plan.Manual})
		}
	}
	return rows
}

var bareWord = regexp.MustCompile(`^[\pL\pN_./:@+-]+$`)

// hints spells each candidate so that it can be pasted: a path may hold a shell's own characters.
func (v voice) hints(choice *plan.Choice) []string {
	if choice == nil {
		return nil
	}
	var hints []string
	for _, value := range choice.Candidates {
		quote := !bareWord.MatchString(value)
		if v.CommandLine {
			if quote {
				value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
			}
			hints = append(hints, "--"+choice.Option+" "+value)
			continue
		}
		if quote {
			value = `"` + value + `"`
		}
		hints = append(hints, cmp.Or(v.Command, "/fix-perms")+" "+choice.Option+"="+value)
	}
	return hints
}
