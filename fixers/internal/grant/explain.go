package grant

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

const configFile = "`.github/fixperms.yml`"

func (p *planner) remind(next string) {
	if !slices.Contains(p.proposal.Next, next) {
		p.proposal.Next = append(p.proposal.Next, next)
	}
}

func installsOf(accounts []*access.Account) string {
	var names []string
	for _, account := range accounts[:min(len(accounts), 4)] {
		names = append(names, account.Model.Install.String())
	}
	if len(accounts) > len(names) {
		names = append(names, "others")
	}
	return text.Join(names...)
}

// explainNoChange declines a request that no install can or need meet.
func (p *planner) explainNoChange() fixer.Proposal {
	who, what := text.Code(p.id.Name), kube.Describe(p.Required())
	namespaced := slices.DeleteFunc(slices.Clone(p.bystanders), func(a *access.Account) bool { return !leads(a) || slices.ContainsFunc(p.right, leads) })
	where := "cluster-wide"
	if p.Scope == OtherNamespace {
		where = "in the namespace " + text.Code(p.Namespace)
	}
	switch {
	case len(p.conditional) > 0:
		p.remind("Install the chart with the value that the condition tests turned on.")
		return p.proposal.Decline(plan.AlreadyRight, "The rule is already in "+installsOf(p.conditional)+", behind a condition that is off by default.")
	case len(p.scoped) > 0:
		p.remind("If the account should work " + where + ", whoever installs it must bind its role there, or pick an install mode that does. " +
			"Otherwise limit the namespaces that the operator watches.")
		return p.proposal.Decline(plan.Unsafe, who+" already holds "+what+" in "+installsOf(p.scoped)+", in the namespaces that its bindings name. It was refused "+
			where+". Scope is the installer's choice, and widening it here would widen it for every user.")
	case (p.Scope == Cluster || p.Scope == OtherNamespace) && slices.ContainsFunc(namespaced, func(a *access.Account) bool { return len(p.candidates(a)) > 0 }):
		p.remind("Limit the operator to the namespace that it is installed for, as with `WATCH_NAMESPACE`. To give it a cluster-wide role instead, " +
			"allow that grant as cluster-wide in " + configFile + ".")
		return p.proposal.Decline(plan.Disallowed, who+" was refused "+where+", but in "+installsOf(namespaced)+
			" its roles are bound in one namespace only. A namespaced install stays namespaced.")
	case len(namespaced) > 0:
		p.remind("Give the account a role of its own, with " + what + ".")
		return p.proposal.Decline(plan.NotEditable, "In "+installsOf(namespaced)+", "+who+
			" has no role that may gain the rule: each is built in, held by users too, or meant for one purpose such as leader election.")
	}
	p.remind("Apply the current manifests again, and compare the cluster's roles and bindings with them: `kubectl auth can-i --list --as` the account shows what it holds.")
	every := "Every live install"
	if slices.ContainsFunc(p.bystanders, leads) {
		every += " that is meant for that scope"
	}
	return p.proposal.Decline(plan.AlreadyRight, every+" already gives "+who+" "+what+
		". The cluster runs older or changed manifests, or the operator looks outside the namespaces that it was installed for.")
}

// checkPolicy declines where a permission that the cure needs may not be granted.
func (p *planner) checkPolicy() (fixer.Proposal, bool) {
	for _, t := range p.targets {
		for _, missing := range t.missing {
			if why := objection(p.env.Policy, missing, t.ClusterWide); why != "" {
				if !denies(p.env.Policy, missing, t.ClusterWide) {
					p.remind("Have the code ask for less. Or, if the grant is intended, allow it in " + configFile + " and run the command again.")
				}
				for _, t := range p.targets {
					if t.Role != nil {
						p.note(t.Role, plan.LeftAlone, t.Role.String()+" lacks it.")
					}
				}
				return p.proposal.Decline(plan.Disallowed, why), false
			}
		}
	}
	return p.proposal, true
}

// listGrants states every permission that any account gains, and what a maintainer must know of it.
func (p *planner) listGrants() {
	for _, need := range p.Needs {
		for _, t := range p.targets {
			if slices.Contains(t.missing, need.Permission) {
				p.listGrant(need, t)
			}
		}
	}
	if wide := slices.ContainsFunc(p.targets, func(t target) bool { return t.ClusterWide }); wide && p.Namespace != "" && p.Scope != Cluster {
		p.proposal.Diagnosis = append(p.proposal.Diagnosis, "It was refused in one namespace, but the role that does its work there is bound cluster-wide, so the grant is too.")
	}
	for _, t := range p.targets {
		if t.Account != nil && t.Account.Model.Install.Kind == install.Bundle {
			p.remind("Publish a new version of the bundle. OLM does not reinstall a CSV that has changed, so its users get the fix only with a release.")
		}
		p.warnOfBorrowers(t)
		if t.Role != nil && t.Role.Model.Install.Kind == install.Chart {
			p.remind("Release the chart, so that its users get the rule with their next `helm upgrade`.")
		}
	}
}

// warnOfBorrowers names the other installs that bind the target's role, and do not define it.
func (p *planner) warnOfBorrowers(t target) {
	for _, model := range p.id.Models {
		if t.Role == nil || t.Role.Kind != access.KindClusterRole || model.Install.Standing != install.Live || model.Install.Uses(t.Role.Path()) ||
			slices.ContainsFunc(model.Roles, func(role *access.Role) bool { return role.Name == t.Role.Name }) {
			continue
		}
		for _, binding := range model.Install.Objects("RoleBinding", "ClusterRoleBinding") {
			if binding.Node().Get("roleRef", "name").Value() == t.Role.Name {
				p.warn(text.Place(binding.Path, binding.Line()) + " binds " + t.Role.String() + " too, so its subjects gain the same.")
			}
		}
	}
}

func (p *planner) warn(warning string) {
	if !slices.Contains(p.proposal.Warnings, warning) {
		p.proposal.Warnings = append(p.proposal.Warnings, warning)
	}
}

func (p *planner) listGrant(need Need, t target) {
	holders := []*access.Account{t.Account}
	if t.Role != nil && t.Account != nil {
		holders = p.holdersOf(t.Role)
	}
	for _, holder := range holders {
		name := p.id.Name
		if holder != nil {
			p.proposal.Accounts = append(p.proposal.Accounts, holder.WrittenName)
		}
		why := need.Why
		if holder != nil && holder != t.Account && !slices.Contains(p.id.Accounts, holder) {
			name, why = access.Display(holder.Name), "It shares "+t.Role.String()+" with "+text.Code(p.id.Name)+"."
			p.warn(text.Code(name) + " holds " + t.Role.String() + " too, and gains the same.")
		}
		wide := t.ClusterWide || holder != nil && t.Role != nil && slices.ContainsFunc(holder.Holdings, func(h access.Holding) bool {
			return h.ClusterWide && (h.Role.SameSource(t.Role) || slices.ContainsFunc(h.Role.Feeders, t.Role.SameSource))
		})
		danger := Danger(need.Permission)
		if Ordinary(p.env.Repo, need.Permission, heldBefore(holder, wide)) {
			danger = ""
		}
		p.addGrant(plan.Grant{
			Account: name, Verb: need.Verb, Group: need.Group, Resource: need.Resource, Names: strings.Fields(need.Name),
			ClusterWide: wide, Why: why, Danger: danger,
		})
	}
}

// heldBefore returns what an account held in that scope before any edit of the plan.
func heldBefore(account *access.Account, clusterWide bool) []rbacv1.PolicyRule {
	if account == nil {
		return nil
	}
	in := account.Model.Install
	if account = access.Read(in.Repo.Original().Same(in)).Account(account.Name); clusterWide {
		return account.ClusterRules()
	}
	return account.Rules()
}

// holdersOf lists the accounts that hold a role, in its own install and in others that share its file.
func (p *planner) holdersOf(role *access.Role) []*access.Account {
	holders := slices.Clone(role.Holders)
	for _, model := range p.id.Models {
		for _, same := range model.Roles {
			if model.Install.Path != role.Model.Install.Path && same.SameSource(role) {
				holders = append(holders, same.Holders...)
			}
		}
	}
	return holders
}

func (p *planner) addGrant(grant plan.Grant) {
	for i, known := range p.proposal.Grants {
		if known.Account == grant.Account && known.Verb == grant.Verb && known.Group == grant.Group && known.Resource == grant.Resource &&
			(len(known.Names) == 0) == (len(grant.Names) == 0) {
			p.proposal.Grants[i].Danger = cmp.Or(known.Danger, grant.Danger)
			p.proposal.Grants[i].ClusterWide = known.ClusterWide || grant.ClusterWide
			p.proposal.Grants[i].Names = slices.Compact(slices.Sorted(slices.Values(append(known.Names, grant.Names...))))
			return
		}
	}
	p.proposal.Grants = append(p.proposal.Grants, grant)
}
