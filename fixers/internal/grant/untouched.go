package grant

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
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
		case len(p.candidates(account)) == 0 && slices.ContainsFunc(account.Holdings, func(h access.Holding) bool { return h.Role.Public }):
			why = "Users hold the account's role too, through a binding or an `aggregate-to` label, and would gain the same."
		case len(p.candidates(account)) == 0:
			why = "The account has no role here that may gain the rule."
		default:
			why = "This install is namespaced, and stays so."
		}
		if !p.targeted(role) && !slices.ContainsFunc(p.targets, func(t target) bool {
			return t.Role != nil && t.Role.Path() == role.Path() && t.Role.Model.Install.Values != ""
		}) {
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
	if len(p.targets) > 0 {
		p.reportLookalikes()
		p.reportUnread()
	}
}

// lookalikeLikeness is how much of a target's resources a list must share to be worth a reader's look.
const lookalikeLikeness = 0.8

// reportLookalikes names the lists that hold much the same rules, and that no binding ties to the account.
func (p *planner) reportLookalikes() {
	for _, model := range p.id.Models {
		if model.Install.Standing != install.Live || slices.ContainsFunc(p.id.Accounts, func(a *access.Account) bool { return a.Model == model }) {
			continue
		}
		for _, list := range writtenLists(model.Install) {
			rules, file := access.ReadRules(list), list.Doc().Path()
			alike := slices.ContainsFunc(p.targets, func(t target) bool {
				return t.Role != nil && access.Breadth(rules) >= generalBreadth && access.Likeness(t.Role.Rules, rules) >= lookalikeLikeness
			})
			known := slices.ContainsFunc(p.targets, func(t target) bool { return t.Role != nil && t.Role.Model.Install.Uses(file) }) ||
				slices.ContainsFunc(p.proposal.Copies, func(c plan.Copy) bool { return c.Path == file })
			if alike && !known && len(p.lacking(p.Required(), rules)) > 0 {
				p.proposal.Copies = append(p.proposal.Copies, plan.Copy{
					Path: file, Line: list.Line(), Status: plan.LeftAlone,
					Note: "It holds much the same rules, but nothing ties it to this account. If it is a copy, it needs the rule too.",
				})
			}
		}
	}
}

// otherLanguages are those in which people write manifests, and that are not edited.
var otherLanguages = []string{".jsonnet", ".libsonnet", ".cue", ".dhall", ".tf", ".nix", ".pkl", ".star", ".k", ".ts", ".py"}

// reportUnread names the files that were not read as manifests, and list most resources of a target role.
func (p *planner) reportUnread() {
	isOther := func(name string) bool { return slices.Contains(otherLanguages, path.Ext(name)) && !tree.IsTest(name) }
	for _, name := range p.env.Repo.Containing(isOther, "verbs", "Verbs") {
		p.reportIfCopy(name, `"`, "It builds the same role in a language that is not edited, and generating from it would undo this change. Add")
	}
	isScript := func(name string) bool { return path.Ext(name) == ".sh" && !tree.IsTest(name) }
	for _, name := range p.env.Repo.Containing(isScript, "verbs:") {
		p.reportIfCopy(name, "", "This script holds the same role, and scripts' manifests are not edited. Add")
	}
	for _, t := range p.targets {
		p.reportOtherValues(t)
	}
	for _, skipped := range p.env.Repo.Skipped() {
		if !tree.IsTest(skipped.Path) && strings.Contains(p.env.Repo.Text(skipped.Path), "verbs") {
			p.reportIfCopy(skipped.Path, "", "It seems to hold the same role, but does not parse. Mend it, and add")
		}
	}
}

// reportOtherValues names a chart's other values files that replace the rules in its values.yaml.
func (p *planner) reportOtherValues(t target) {
	if t.Role == nil || t.Role.Model.Install.Kind != install.Chart {
		return
	}
	for _, list := range writtenLists(t.Role.Model.Install) {
		name, rules := list.Doc().Path(), access.ReadRules(list)
		other := strings.Contains(path.Base(name), "values") && path.Base(name) != "values.yaml"
		if other && access.Likeness(rules, t.Role.Rules) >= branchLikeness && len(p.lacking(t.missing, rules)) > 0 {
			p.proposal.Copies = append(p.proposal.Copies, p.manual(name, list.Line(), t.missing, "These values replace the chart's rules. Add"))
		}
	}
}

func (p *planner) reportIfCopy(name, quote, lead string) {
	content := strings.ReplaceAll(p.env.Repo.Text(name), "'", `"`)
	for _, t := range p.targets {
		if t.Role == nil || t.Role.Path() == name || p.env.Repo.Ignored(name) || access.Breadth(t.Role.Rules) < 3 {
			continue
		}
		all := kube.Permissions(t.Role.Rules...)
		present := slices.DeleteFunc(slices.Clone(all), func(held kube.Permission) bool { return !strings.Contains(content, quote+held.Resource+quote) })
		if 10*len(present) >= 9*len(all) {
			line := text.Line(content, strings.Index(content, quote+present[0].Resource+quote))
			p.proposal.Copies = append(p.proposal.Copies, p.manual(name, line, t.missing, lead))
			return
		}
	}
}
