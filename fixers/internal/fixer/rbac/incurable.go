package rbac

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

// incurable declines a refusal that no rule cures.
func (r refusal) incurable(env fixer.Env, p fixer.Proposal) (fixer.Proposal, bool) {
	if r.Authorizer != "" {
		p.Next = []string{"Have the program do without that request on such clusters, or ask the cluster's provider."}
		return p.Decline(plan.Unsafe, "The request was denied by another authorizer, "+text.Code(r.Authorizer)+", and not by RBAC. No rule cures that."), true
	}
	removed, ok := kube.Removed(r.Permissions[0])
	if !ok || r.Escalation || usesAPI(env.Repo, removed) {
		return p, false
	}
	p.Next = []string{"The reporter needs a release that no longer asks for it."}
	return p.Decline(plan.Unsafe, "Kubernetes removed "+text.Code(r.Permissions[0].Target())+" in "+removed.In+
		", and nothing on this branch uses that API. The reporter runs an older program, which no rule here can help."), true
}

// usesAPI reports whether a program or a manifest names both the removed kind and its API version.
func usesAPI(repo *install.Repo, api kube.RemovedAPI) bool {
	inUse := func(name string) bool { return !tree.IsTest(name) && !strings.HasSuffix(name, ".md") }
	client := text.Sentence(api.Group) + "V1beta1"
	return slices.ContainsFunc(repo.Containing(inUse, api.Group+"/v1beta1", client), func(name string) bool {
		return strings.Contains(repo.Text(name), strings.TrimSuffix(api.Kind, "y"))
	})
}
