package grant

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/identity"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

// CreateRoles is what an operator needs to write its operands' roles.
var CreateRoles = kube.Permission{Verb: "create", Group: rbacv1.GroupName, Resource: "roles"}

// appliedByOperator reports whether the role is an operand's, which the operator's code writes.
func appliedByOperator(role *access.Role) bool {
	return role != nil && (role.Go != nil || tree.HasFolder(role.Path(), "assets", "bindata", "pkg", "internal", "controllers"))
}

// equipOperator gives the operator what it is now to grant. Kubernetes lets nobody write a role
// with a permission that they do not hold.
func (p *planner) equipOperator() fixer.Proposal {
	at := slices.IndexFunc(p.targets, func(t target) bool { return t.Account != nil && appliedByOperator(t.Role) })
	edits := slices.ContainsFunc(p.proposal.Steps, func(step fixer.Step) bool { return len(step.Options) > 0 })
	if at < 0 || p.forOperand || !edits {
		return p.proposal
	}
	operand := p.targets[at]
	request := Request{Scope: Alongside, Anchor: CreateRoles, ClusterScoped: p.ClusterScoped, forOperand: true}
	if operand.Role.Kind == access.KindClusterRole {
		request.Scope, request.Anchor.Resource = Cluster, "clusterroles"
	}
	for _, missing := range operand.missing {
		request.Add(Need{Permission: missing, Why: "It writes the role of " + text.Code(p.id.Name) + ", and may grant only what it holds."})
	}
	escalate := request.Anchor
	escalate.Verb = "escalate"
	writers := slices.DeleteFunc(identity.Bound(p.id.Models), func(a *access.Account) bool {
		return slices.Contains(p.id.Accounts, a) || a.Model.Install.Kind == install.GoObjects && a.Model == operand.Account.Model ||
			!a.Created() || !request.Anchor.In(a.Rules()) || slices.ContainsFunc(a.Workloads, func(w install.Workload) bool { return w.Kind == "Job" })
	})
	operators := slices.DeleteFunc(identity.Products(writers, p.id.Models), func(id identity.Identity) bool {
		return !slices.ContainsFunc(id.Accounts, func(a *access.Account) bool { return !escalate.In(a.Rules()) && !request.Serves(a) })
	})
	switch len(operators) {
	case 0:
		return p.proposal
	case 1:
	default:
		what := "Several accounts here may write " + operand.Role.String() + ". Whichever does must hold " + kube.Describe(operand.missing) + " too, and was not given it."
		p.proposal.Checks = append(p.proposal.Checks, plan.Check{Status: plan.Unverified, What: what})
		return p.proposal
	}
	p.proposal.Diagnosis = append(p.proposal.Diagnosis, "The operator writes that role, so "+text.Code(operators[0].Name)+" must hold the same, or Kubernetes refuses the write as an escalation.")
	equipped := Propose(p.env, operators[0], request, p.proposal)
	if equipped.Reason == plan.AlreadyRight {
		return p.proposal
	}
	return equipped
}
