// Package cure turns the decision on a grant into a proposal: its edits, and its sentences.
// Every fixer that grants something goes through it.
package cure

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A cure words one decision.
type cure struct {
	*grant.Decision
	env      fixer.Env
	proposal fixer.Proposal
}

// Propose adds to a proposal the steps that give the account what the request needs, and titles it
// after all that is granted. Or it declines the proposal.
func Propose(env fixer.Env, account *copies.Account, request grant.Request, proposal fixer.Proposal) fixer.Proposal {
	c := &cure{grant.Decide(env.Policy, account, request), env, proposal}
	if p := c.propose(); len(p.Steps) == 0 {
		return p
	}
	p := c.equipOperator()
	if len(p.Steps) > 0 && request.Only == nil {
		p.Title = c.title(p.Grants)
	}
	return p
}

func (c *cure) propose() fixer.Proposal {
	c.listUntouched()
	if !c.Edits() {
		c.sweep()
		return c.explainNoChange()
	}
	gains := c.Gains()
	if at := slices.IndexFunc(gains, func(g grant.Gain) bool { return grant.Objects(c.env.Policy, g) }); at >= 0 {
		return c.explainObjection(gains[at])
	}
	c.addSteps()
	c.listGrants(gains)
	c.sweep()
	c.remindOfScope()
	c.remindOfReleases()
	return c.proposal
}

// title names each account that gains something, and all that is granted.
func (c *cure) title(grants []plan.Grant) string {
	if len(c.With(grant.Rebind)) > 0 {
		return "Bind " + text.Code(c.Account.Name()) + " to its role"
	}
	var accounts []string
	var permissions []kube.Permission
	for _, g := range grants {
		if !slices.Contains(accounts, g.Account) {
			accounts = append(accounts, g.Account)
		}
		permissions = append(permissions, kube.Permission{Verb: g.Verb, Group: g.Group, Resource: g.Resource})
	}
	return "Grant " + text.Codes(accounts...) + " " + Summary(permissions)
}

// Summary words permissions shortly enough for a title.
func Summary(permissions []kube.Permission) string {
	const mostSpeltOut = 2
	rules := kube.Rules(permissions)
	if len(rules) <= mostSpeltOut {
		return kube.Describe(permissions)
	}
	var targets []string
	for _, rule := range rules {
		targets = append(targets, kube.Permissions(rule)[0].Target())
	}
	return "rules on " + text.Codes(slices.Compact(targets)...)
}

func (c *cure) remind(next string) {
	if !slices.Contains(c.proposal.Next, next) {
		c.proposal.Next = append(c.proposal.Next, next)
	}
}

func (c *cure) warn(warning string) {
	if !slices.Contains(c.proposal.Warnings, warning) {
		c.proposal.Warnings = append(c.proposal.Warnings, warning)
	}
}
