package cure

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

const configFile = "`.github/fixperms.yml`"

func installsOf(verdicts []grant.Verdict) string {
	const most = 4
	var names []string
	for _, v := range verdicts {
		if v.Account != nil && !slices.Contains(names, v.Account.Install().String()) {
			names = append(names, v.Account.Install().String())
		}
	}
	if len(names) > most {
		names = append(names[:most], "others")
	}
	return text.Join(names...)
}

func (c *cure) where() string {
	if c.Scope == grant.OtherNamespace {
		return "in the namespace " + text.Code(c.Namespace)
	}
	return "cluster-wide"
}

// explainNoChange declines a request that no install can or need meet.
func (c *cure) explainNoChange() fixer.Proposal {
	who, what := text.Code(c.Account.Name()), kube.Describe(c.Required())
	optional, narrower, stuck := c.With(grant.Optional), c.With(grant.Narrower, grant.Namespaced), c.With(grant.NoRole, grant.Undecided)
	if len(c.With(grant.Held)) > 0 {
		stuck = slices.DeleteFunc(stuck, func(v grant.Verdict) bool { return len(v.Account.Workloads) == 0 })
	}
	switch {
	case len(optional) > 0:
		c.remind("Install the chart with " + text.Code(optional[0].Mode.Settings()) + ".")
		return c.proposal.Decline(plan.AlreadyRight, "The rule is already in "+installsOf(optional)+". The chart's default values leave it off.")
	case len(narrower) > 0:
		c.remind(c.howToScope(narrower))
		holds := who + " already holds " + what + " in " + installsOf(narrower) + ", in the namespaces that its bindings name."
		if len(c.With(grant.Narrower)) == 0 {
			holds = who + " has no cluster-wide role in " + installsOf(narrower) + ", which is namespaced."
		}
		return c.proposal.Decline(plan.Unsafe, holds+" It was refused "+c.where()+". Scope is the installer's choice, and widening it here would widen it for every user.")
	case len(stuck) > 0:
		return c.explainNoRole(stuck)
	case len(c.With(grant.Held)) == 0:
		c.remind("Give the account a role of its own, with " + what + ".")
		return c.proposal.Decline(plan.NotEditable, "No install that creates "+who+" binds a role to it that may gain the rule.")
	}
	for _, m := range c.Markers {
		c.remind("No `+kubebuilder:rbac` marker gives the rule, so regenerating " + text.Code(m.Output) + " would drop it. Add one.")
	}
	diagnosis := []string{"This branch already gives " + who + " " + what + ", in " + installsOf(c.With(grant.Held)) + ". The reporter runs an older release or changed manifests."}
	if !slices.ContainsFunc(c.With(grant.Held), grant.Verdict.Wide) {
		diagnosis[0] += " Or the program asks outside the namespaces that it was installed for."
	}
	if len(c.Removals) > 0 {
		diagnosis[0] += " Or they turned it off, as " + text.Code(c.Removals[len(c.Removals)-1].Settings()) + " does in " + c.Removals[len(c.Removals)-1].Default().String() + "."
	}
	if len(c.proposal.Doubts) > 0 {
		diagnosis = append(diagnosis, "Other places may be copies that lack it, and are named below.")
	}
	c.remind("The reporter needs a release that has the rule: publish one if there is none yet. `kubectl auth can-i --list --as` the account shows what it holds in their cluster.")
	return c.proposal.Decline(plan.AlreadyRight, diagnosis...)
}

func (c *cure) explainNoRole(stuck []grant.Verdict) fixer.Proposal {
	who, a := text.Code(c.Account.Name()), stuck[0].Account
	if dangling := c.Dangling(a); len(dangling) > 0 {
		c.remind("Make the binding name a role that exists, or add that role to the install.")
		return c.proposal.Decline(plan.NotEditable, "In "+a.Install().String()+", a binding of "+who+" names the role "+
			text.Code(a.Install().Label(dangling[0].RoleName))+", which does not exist there. No rule cures that.")
	}
	outside := c.Scope == grant.Cluster || c.Scope == grant.OtherNamespace
	if outside && !slices.ContainsFunc(stuck, func(v grant.Verdict) bool { return v.Wide() || v.Status == grant.Undecided }) {
		c.remind(c.howToScope(stuck))
		return c.proposal.Decline(plan.Disallowed, who+" was refused "+c.where()+", but in "+installsOf(stuck)+
			" it has no cluster-wide role for such work. A namespaced install stays namespaced.")
	}
	c.remind("Give the account a role of its own, with " + kube.Describe(c.Required()) + ".")
	return c.proposal.Decline(plan.NotEditable, "In "+installsOf(stuck)+", "+who+
		" has no role that may gain the rule: each is built in, held by users too, or meant for one purpose such as leader election.")
}

// howToScope names the value, the binding and the cache option that set the scope.
func (c *cure) howToScope(verdicts []grant.Verdict) string {
	var ways []string
	if at := slices.IndexFunc(verdicts, func(v grant.Verdict) bool { return v.Mode != nil }); at >= 0 {
		ways = append(ways, "To work "+c.where()+", install the chart with "+text.Code(verdicts[at].Mode.Settings())+".")
	} else if at := slices.IndexFunc(verdicts, func(v grant.Verdict) bool { return v.Binding != nil && v.Object != nil }); at >= 0 {
		ways = append(ways, "The binding at "+text.Place(verdicts[at].Object.Path, verdicts[at].Object.Line())+" sets the scope.")
	}
	limit := "To stay namespaced, limit the namespaces that the operator watches"
	const manager = ".NewManager("
	if callers := c.env.Repo.Containing(tree.IsGoProgram, manager); len(callers) == 1 {
		content := c.env.Repo.Text(callers[0])
		limit += ", in the cache options of the manager at " + text.Place(callers[0], text.Line(content, strings.Index(content, manager)))
	}
	return strings.Join(append(ways, limit+".", "To give every user the wider grant, allow it as cluster-wide in "+configFile+"."), " ")
}

// explainObjection declines a cure that needs a grant which the policy rules out.
func (c *cure) explainObjection(g grant.Gain) fixer.Proposal {
	for _, v := range c.With(grant.Extend) {
		c.note(v, plan.LeftAlone, v.Role.String()+" lacks it.")
	}
	for _, v := range c.With(grant.Rebind) {
		c.proposal.Copies = append(c.proposal.Copies, plan.Copy{
			Path: v.Object.Path, Line: v.Object.Line(), Status: plan.Manual, Note: "This binding should give " + v.Role.String() + " to " + text.Code(v.Account.Label()) + ", and does not.",
		})
	}
	described := kube.Describe([]kube.Permission{g.Permission})
	if grant.Denied(c.env.Policy, g.Permission, g.ClusterWide) {
		return c.proposal.Decline(plan.Disallowed, "The repository's config denies "+described+".")
	}
	c.remind("Have the code ask for less. Or, if the grant is intended, allow it in " + configFile + " and run the command again.")
	return c.proposal.Decline(plan.Disallowed, described+" is granted only where the repository's config allows it. "+unbounded(g.Permission))
}
