package cure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// listGrants states every permission that any account gains, and what a maintainer must know of it.
func (c *cure) listGrants(gains []grant.Gain) {
	order := func(g grant.Gain) int {
		return slices.IndexFunc(c.Needs, func(n grant.Need) bool { return n.Permission == g.Permission })
	}
	slices.SortStableFunc(gains, func(a, b grant.Gain) int { return order(a) - order(b) })
	name := c.Account.NameWithout(c.Except)
	for _, g := range gains {
		listed := plan.Grant{
			Account: name, Verb: g.Verb, Group: g.Group, Resource: g.Resource, Names: strings.Fields(g.Name),
			ClusterWide: g.ClusterWide, Why: "The role that it is bound to gives this too.",
		}
		if at := order(g); at >= 0 && c.Needs[at].From != nil {
			listed.Why = text.Code(c.Needs[at].From.Path()) + " gives it for the same resource."
		} else if at >= 0 {
			listed.Why = c.Needs[at].Why
		}
		if g.Shares != nil {
			listed.Account, listed.Why = g.Holder.Label(), "It shares "+g.Shares.String()+" with "+text.Code(name)+"."
			c.warn(text.Code(listed.Account) + " holds " + g.Shares.String() + " too, and gains the same.")
		}
		// A role that nobody holds gives nothing yet, so the accounts' own gains decide.
		if g.Sensitive && (g.Holder != nil || !slices.ContainsFunc(gains, func(o grant.Gain) bool { return o.Holder != nil && o.Permission == g.Permission })) {
			listed.Danger = danger(g.Permission)
		}
		if g.Holder != nil {
			c.proposal.Grantees = append(c.proposal.Grantees, fixer.Grantee{Account: g.Holder, ClusterWide: g.ClusterWide})
		}
		c.addGrant(listed)
	}
	for _, v := range c.With(grant.Extend) {
		for _, b := range c.Account.Survey.Borrowers(v.Role) {
			c.warn(text.Place(b.Object.Path, b.Object.Line()) + " binds " + v.Role.String() + " too, so its subjects gain the same.")
		}
	}
}

func (c *cure) addGrant(g plan.Grant) {
	for i, known := range c.proposal.Grants {
		if known.Account == g.Account && known.Verb == g.Verb && known.Group == g.Group && known.Resource == g.Resource && (len(known.Names) == 0) == (len(g.Names) == 0) {
			known.Danger, known.ClusterWide = cmp.Or(known.Danger, g.Danger), known.ClusterWide || g.ClusterWide
			known.Names = slices.Compact(slices.Sorted(slices.Values(append(known.Names, g.Names...))))
			c.proposal.Grants[i] = known
			return
		}
	}
	c.proposal.Grants = append(c.proposal.Grants, g)
}

func (c *cure) remindOfScope() {
	wide := slices.ContainsFunc(c.With(grant.Extend), grant.Verdict.Wide)
	narrow := slices.ContainsFunc(c.With(grant.Extend), func(v grant.Verdict) bool { return v.Binding != nil && !v.ClusterWide })
	switch {
	case !wide || c.Namespace == "" || c.Scope == grant.Cluster:
	case narrow:
		c.explain("It was refused in one namespace. The grant is cluster-wide only in the copies and modes that bind its role so.")
	default:
		c.explain("It was refused in one namespace, but the role that does its work there is bound cluster-wide, so the grant is too.")
	}
	if !c.Cures() {
		c.proposal.Checks = append(c.proposal.Checks, plan.Check{
			Status: plan.Unverified,
			What:   "The request was refused " + c.where() + ". The installs that gain the rule are namespaced and stay so, so they allow it only in the namespaces that their bindings name.",
		})
		c.remind(c.howToScope(c.With(grant.Extend)))
	}
}

func (c *cure) remindOfReleases() {
	for _, v := range c.Verdicts {
		switch {
		case !v.Edits() || v.Account == nil:
		case v.Account.Install().ByOLM:
			c.remind("Publish a new version of the bundle. OLM does not reinstall a CSV that has changed, so its users get the fix only with a release.")
		case v.Account.Install().HasValues && !v.Account.Install().AppliedByOperator():
			c.remind("Release the chart, so that its users get the rule with their next `helm upgrade`.")
		}
	}
}
