package cure

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// listUntouched lists the copies that no step edits, each with the reason.
func (c *cure) listUntouched() {
	for _, v := range c.Verdicts {
		edited := slices.ContainsFunc(c.With(grant.Extend), func(other grant.Verdict) bool { return other.Role.SameSource(v.Role) })
		if v.Edits() || edited {
			continue
		}
		switch v.Status {
		case grant.Held:
			c.note(v, plan.Right, v.Role.String()+" gives it already.")
		case grant.Optional:
			c.note(v, plan.Right, "The chart gives it with "+text.Code(v.Mode.Settings())+", which its default values leave off.")
		case grant.Narrower:
			c.note(v, plan.LeftAlone, v.Role.String()+" has the rule. Where it applies is the installer's choice.")
		case grant.Namespaced:
			c.note(v, plan.LeftAlone, "This variant is namespaced and stays so, and a Role cannot give a resource that has no namespace.")
		case grant.AddOn:
			c.note(v, plan.LeftAlone, "It only adds "+v.Role.String()+" to an account that another install creates.")
		case grant.Bystander:
			c.note(v, plan.LeftAlone, v.Role.Model.Install.Why)
		case grant.Unlisted:
			c.note(v, plan.LeftAlone, "No kustomization lists this file.")
		case grant.CutDown:
			c.note(v, plan.LeftAlone, "It is a cut-down alternative to the role of that name: it only reads, or has none of its custom API groups.")
		case grant.LeftOut:
			c.note(v, plan.LeftAlone, "It has the rule in another scope or mode, or may not need it.")
		case grant.Undecided:
			c.note(v, plan.Manual, "A part of this template that was not rendered may give the rule. If it does not, add it.")
		default:
			c.noteNoRole(v)
		}
	}
}

// noteNoRole leaves to a person a copy that runs the account's pods. One that does not is only a piece of an install.
func (c *cure) noteNoRole(v grant.Verdict) {
	status, why := plan.LeftAlone, "The account has no role here that may gain the rule."
	if slices.ContainsFunc(v.Account.Holdings, func(h rbac.Holding) bool { return h.Role.Public }) {
		why = "Users hold the account's role too, through a binding or an `aggregate-to` label, and would gain the same."
	}
	if dangling := c.Dangling(v.Account); len(dangling) > 0 {
		why = "The binding at " + text.Place(dangling[0].Object.Path, dangling[0].Object.Line()) + " names the role " +
			text.Code(v.Account.Install().Label(dangling[0].RoleName)) + ", which does not exist in " + v.Account.Install().String() + "."
	}
	if len(v.Account.Workloads) > 0 && !v.Account.Install().Loose || v.Role != nil && !v.Role.SinglePurpose() {
		status = plan.Manual
	}
	c.note(v, status, why)
}

func (c *cure) note(v grant.Verdict, status plan.CopyStatus, note string) {
	found := plan.Copy{Status: status, Note: text.Sentence(note)}
	if v.Role != nil {
		found.Path, found.Line = v.Role.Path(), v.Role.Line()
	} else {
		found.Path = v.Account.Install().Path
	}
	if !slices.ContainsFunc(c.proposal.Copies, func(known plan.Copy) bool {
		return known.Path == found.Path && known.Line == found.Line && known.Status == status
	}) {
		c.proposal.Copies = append(c.proposal.Copies, found)
	}
}

// sweep names every other place that may be a copy. One that no fact explains keeps the fix from being whole.
func (c *cure) sweep() {
	if c.Only != nil {
		return
	}
	var roles, known []*rbac.Role
	for _, v := range c.Verdicts {
		if v.Role != nil && !v.Role.Builtin() {
			if known = append(known, v.Role); v.Status == grant.Extend || v.Status == grant.Held && !v.Role.SinglePurpose() {
				roles = append(roles, v.Role)
			}
		}
	}
	for _, hit := range c.Account.Sweep(roles, append(known, c.OtherRoles()...)) {
		found := plan.Copy{Path: hit.Path, Line: hit.Line, Status: plan.LeftAlone}
		switch {
		case hit.List != nil && c.GivenBy(rbac.ReadRules(hit.List)):
			found.Status, found.Note = plan.Right, "It holds much the same rules, this one among them."
		case hit.Retired != "":
			found.Note = hit.Retired
		case hit.Belongs != nil:
			found.Note = "It holds much the same rules, for another account: " + text.Code(hit.Belongs.Name()) + "."
		case hit.ForUsers:
			found.Note = "It holds much the same rules, for users."
		default:
			c.proposal.Doubts = append(c.proposal.Doubts, c.doubt(hit))
			continue
		}
		c.proposal.Copies = append(c.proposal.Copies, found)
	}
}

func (c *cure) doubt(hit copies.Hit) fixer.Doubt {
	lead := "It seems to build the same role, in a form that is not edited. If it does, add"
	switch {
	case hit.List != nil && strings.Contains(path.Base(hit.Path), "values"):
		lead = "These values hold much the same rules. If they replace the chart's, add"
	case hit.List != nil:
		lead = "It has the same name or much the same rules, but no fact ties it to this account. If it is a copy, add"
	case install.IsManifest(hit.Path):
		lead = "It seems to hold the same role, but does not parse. Mend it, and add"
	}
	return fixer.Doubt{Copy: manualRule(hit.Path, hit.Line, c.Wanted(), lead), Node: hit.List}
}
