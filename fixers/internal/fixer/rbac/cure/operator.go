package cure

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// CreateRoles is what an operator needs to write its operands' roles.
var CreateRoles = kube.Permission{Verb: "create", Group: rbacv1.GroupName, Resource: "roles"}

// equipOperator gives the operator what it is now to grant. Kubernetes lets nobody write a role
// with a permission that they do not hold.
func (c *cure) equipOperator() fixer.Proposal {
	extended := c.With(grant.Extend)
	at := slices.IndexFunc(extended, func(v grant.Verdict) bool { return v.Account != nil && v.Account.Install().AppliedByOperator() })
	if at < 0 || !slices.ContainsFunc(c.proposal.Steps, func(step fixer.Step) bool { return len(step.Options) > 0 }) {
		return c.proposal
	}
	operand := extended[at]
	request := grant.Request{Scope: grant.Alongside, Anchor: CreateRoles, ClusterScoped: c.ClusterScoped, Exact: true}
	if operand.Role.Kind == rbac.KindClusterRole {
		request.Scope, request.Anchor.Resource = grant.Cluster, "clusterroles"
	}
	for _, missing := range operand.Missing {
		request.Add(grant.Need{Permission: missing, Why: "It writes the role of " + text.Code(c.Account.Name()) + ", and may grant only what it holds."})
	}
	escalate := request.Anchor
	escalate.Verb = "escalate"
	operators := slices.DeleteFunc(slices.Clone(c.Account.Survey.Accounts()), func(other *copies.Account) bool {
		return other == c.Account || !other.Any(func(a *rbac.Account) bool {
			lasting := len(a.Workloads) == 0 || slices.ContainsFunc(a.Workloads, install.Workload.Lasting)
			isOperand := a.Install().Standing == install.Operand || a.Install().BuiltByCode && a.Model == operand.Account.Model
			return a.Created() && lasting && !isOperand && request.Anchor.In(a.Rules()) && !escalate.In(a.Rules()) && !request.Serves(a)
		})
	})
	if len(operators) > 1 {
		what := "Several accounts here may write " + operand.Role.String() + ". Whichever does must hold " + kube.Describe(operand.Missing) + " too, and was not given it."
		c.proposal.Checks = append(c.proposal.Checks, plan.Check{Status: plan.Unverified, What: what})
	}
	if len(operators) != 1 {
		return c.proposal
	}
	writer := &cure{grant.Decide(c.env.Policy, operators[0], request), c.env, c.proposal}
	writer.explain("The operator writes that role, so " + text.Code(operators[0].Name()) + " must hold the same, or Kubernetes refuses the write as an escalation.")
	if equipped := writer.propose(); equipped.Reason != plan.AlreadyRight {
		return equipped
	}
	return c.proposal
}
