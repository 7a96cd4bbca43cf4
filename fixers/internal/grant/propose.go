package grant

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/identity"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A target is one role that is to gain permissions.
type target struct {
	// Account is nil for a copy of a role that its own install binds to nobody.
	// Role is nil where a new cluster-wide role and binding are needed.
	access.Holding
	missing []kube.Permission
}

// A planner works out one request for one identity.
type planner struct {
	Request
	env      fixer.Env
	id       identity.Identity
	proposal fixer.Proposal

	targets []target
	// bystanders are the identity's accounts that lack the rule, and follow only if they copy a target.
	bystanders []*access.Account
	// These need no edit: they hold the rule, hold it in a narrower scope, or hold it under a condition.
	right, scoped, conditional []*access.Account
}

// Propose adds to a proposal the steps that give the identity what the request needs, or declines it.
func Propose(env fixer.Env, id identity.Identity, request Request, proposal fixer.Proposal) fixer.Proposal {
	p := &planner{Request: request, env: env, id: id, proposal: proposal}
	p.keepToNames()
	p.copyVerbs()
	p.Needs = slices.DeleteFunc(p.Needs, func(n Need) bool { return n.Extra && !Permitted(env.Policy, n.Permission) })
	p.sortVerbs()
	p.widens = !slices.ContainsFunc(p.Required(), func(need kube.Permission) bool { return !allows(env.Policy, need, true) })
	complete := slices.ContainsFunc(id.Accounts, func(a *access.Account) bool { return leads(a) && a.Created() })
	for _, account := range id.Accounts {
		if wide := p.inClusterMode(account); wide != nil {
			p.assess(wide, true)
			p.assess(account, false)
			continue
		}
		// An install that only adds a binding to another's account need not serve it alone.
		p.assess(account, leads(account) && (account.Created() || !complete))
	}
	if len(p.targets)+len(p.right)+len(p.scoped)+len(p.conditional) == 0 {
		p.promoteAddOns()
	}
	if len(p.targets) > 0 && !p.Alone {
		p.addTwins()
	}
	p.reportUntouched()
	if len(p.targets) == 0 {
		return p.explainNoChange()
	}
	if declined, ok := p.checkPolicy(); !ok {
		return declined
	}
	p.addSteps()
	p.listGrants()
	return p.equipOperator()
}

// promoteAddOns turns to the live installs that only add a role, such as one for watching all
// namespaces, where no complete install has a role that could cure the failure.
func (p *planner) promoteAddOns() {
	for _, account := range slices.Clone(p.bystanders) {
		if _, ok := p.choose(account); ok && leads(account) {
			p.bystanders = slices.DeleteFunc(p.bystanders, func(a *access.Account) bool { return a == account })
			p.assess(account, true)
		}
	}
}

func leads(account *access.Account) bool { return account.Model.Install.Standing == install.Live }

func (p *planner) assess(account *access.Account, leading bool) {
	switch {
	case p.Serves(account):
		p.right = append(p.right, account)
		h := p.source(account)
		p.note(h.Role, plan.Right, h.Role.String()+" gives it already.")
		if marked := MarkerRules(h.Role); len(marked) > 0 && len(p.lacking(p.Required(), marked)) > 0 {
			p.remind("No `+kubebuilder:rbac` marker gives the rule, so regenerating " + text.Code(h.Role.Path()) + " would drop it. Add one.")
		}
		return
	case !leading:
		p.bystanders = append(p.bystanders, account)
		return
	case p.scopedByInstaller(account):
		p.scoped = append(p.scoped, account)
		h := p.source(account)
		p.note(h.Role, plan.LeftAlone, h.Role.String()+" has the rule. Where it applies is the installer's choice.")
		return
	}
	chosen, ok := p.choose(account)
	if ok && len(p.lacking(p.Required(), chosen.Role.Rules)) == 0 { // a CSV's `permissions`, in a mode that it supports
		p.scoped = append(p.scoped, account)
		p.note(chosen.Role, plan.LeftAlone, chosen.Role.String()+" has the rule. Where it applies depends on the install mode.")
		return
	}
	if ok && p.behindCondition(account, chosen.Role) {
		return
	}
	if !ok && !p.ClusterScoped && !p.widens {
		p.bystanders = append(p.bystanders, account)
		return
	}
	chosen.Account, chosen.ClusterWide = account, chosen.ClusterWide || !ok
	held := rulesOf(account, p.reaches)
	p.targets = append(p.targets, target{Holding: chosen, missing: p.lacking(permissions(p.Needs), held)})
}

// source returns the holding that shows best that the account has the rule.
func (p *planner) source(account *access.Account) access.Holding {
	return slices.MaxFunc(account.Holdings, func(a, b access.Holding) int {
		merit := func(h access.Holding) int { return 2*rank(p.in(p.Required()[0], h.Role.Rules)) + rank(p.reaches(h)) }
		return merit(a) - merit(b)
	})
}

func (p *planner) note(role *access.Role, status plan.CopyStatus, note string) {
	known := slices.ContainsFunc(p.proposal.Copies, func(c plan.Copy) bool { return c.Path == role.Path() && c.Line == role.Line() })
	if !known {
		p.proposal.Copies = append(p.proposal.Copies, plan.Copy{Path: role.Path(), Line: role.Line(), Status: status, Note: text.Sentence(note)})
	}
}

// keepToNames limits the needs to the refused objects, where the maintainers grant that verb, or
// the whole resource, by name.
func (p *planner) keepToNames() {
	var needs []Need
	for _, need := range p.Needs {
		var sameVerb, named, unnamed bool
		for _, account := range p.id.Accounts {
			for _, held := range kube.Permissions(account.Rules()...) {
				if held.Group == need.Group && held.Resource == need.Resource && takesName(held.Verb) {
					sameVerb, named, unnamed = sameVerb || held.Name != "" && held.Verb == need.Verb, named || held.Name != "", unnamed || held.Name == ""
				}
			}
		}
		if byName := sameVerb || named && !unnamed; !byName || need.Name != "" || !takesName(need.Verb) || len(p.Objects) == 0 {
			needs = append(needs, need)
			continue
		}
		for _, need.Name = range p.Objects {
			needs = append(needs, need)
		}
	}
	p.Needs = needs
}

// copyVerbs adds the named verbs that a live copy which works holds on the very same resource.
func (p *planner) copyVerbs() {
	if slices.ContainsFunc(p.Required(), func(need kube.Permission) bool { return !Ordinary(p.env.Repo, need, nil) }) {
		return
	}
	for _, account := range p.id.Accounts {
		if !leads(account) || !p.Serves(account) || p.Scope == Alongside || p.forOperand || p.Alone {
			continue
		}
		role := p.source(account).Role
		for _, held := range kube.Permissions(role.Rules...) {
			same := slices.ContainsFunc(p.Required(), func(need kube.Permission) bool {
				return need.Group == held.Group && need.Resource == held.Resource && need.Name == held.Name
			})
			if same && Ordinary(p.env.Repo, held, nil) && slices.Contains(verbOrder, held.Verb) {
				p.Add(Need{Permission: held, Extra: true, Why: text.Code(role.Path()) + " gives it for the same resource."})
			}
		}
	}
}
