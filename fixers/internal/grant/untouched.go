package grant

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

// reportUntouched lists the copies that no step edits, each with the reason.
func (p *planner) reportUntouched() {
	for _, account := range p.bystanders {
		role, why := p.source(account).Role, account.Model.Install.Why
		switch {
		case why != "":
		case !account.Created():
			why = "It only adds " + role.String() + " to an account that another install creates."
		case len(p.candidates(account)) == 0:
			why = "The account has no role here that may gain the rule."
		default:
			why = "This install is namespaced, and stays so."
		}
		if !p.targeted(role) {
			p.note(role, plan.LeftAlone, why)
		}
	}
	if p.Alone {
		return
	}
	var names []string
	for _, account := range p.id.Accounts {
		if account.WrittenName != "default" {
			names = append(names, account.WrittenName)
		}
	}
	for _, i := range p.env.Repo.Installs() {
		if i.Standing == install.Dead && i.Mentions(names...) && i.Mentions("verbs") {
			p.proposal.Copies = append(p.proposal.Copies, plan.Copy{Path: i.Path, Status: plan.LeftAlone, Note: i.Why})
		}
	}
	p.reportOtherLanguages()
}

// otherLanguages are those in which people write manifests, and that are not edited.
var otherLanguages = []string{".jsonnet", ".libsonnet", ".cue", ".dhall", ".tf", ".nix", ".pkl", ".star", ".k", ".ts", ".py"}

// reportOtherLanguages names the files that list most resources of a target role and not the new one.
func (p *planner) reportOtherLanguages() {
	if len(p.targets) == 0 {
		return
	}
	isOther := func(name string) bool { return slices.Contains(otherLanguages, path.Ext(name)) && !tree.IsTest(name) }
	for _, name := range p.env.Repo.Containing(isOther, "verbs", "Verbs") {
		content := strings.ReplaceAll(p.env.Repo.Text(name), "'", `"`)
		quotes := func(word string) bool { return strings.Contains(content, `"`+word+`"`) }
		for _, t := range p.targets {
			if t.Role == nil || p.env.Repo.Ignored(name) {
				continue
			}
			all := access.Permissions(t.Role.Rules...)
			present := slices.DeleteFunc(slices.Clone(all), func(held access.Permission) bool { return !quotes(held.Resource) })
			if access.Breadth(t.Role.Rules) >= 3 && 10*len(present) >= 9*len(all) {
				line := text.Line(content, strings.Index(content, `"`+present[0].Resource+`"`))
				p.proposal.Copies = append(p.proposal.Copies, p.manual(name, line, t.missing,
					"It builds the same role in a language that is not edited, and generating from it would undo this change. Add"))
				break
			}
		}
	}
}
