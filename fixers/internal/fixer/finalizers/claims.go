package finalizers

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/gocode/ownerrefs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

const recreateStatefulSets = "Recreate each stuck StatefulSet once the new operator runs, as with `kubectl delete statefulset NAME --cascade=orphan`: " +
	"its `volumeClaimTemplates` are immutable, and keep the blocking reference."

// proposeForClaims deals with claims that the StatefulSet controller is refused.
func (f refusal) proposeForClaims(env fixer.Env) fixer.Proposal {
	var p fixer.Proposal
	p.Cause, p.Title = "claim templates", "The StatefulSet controller may not write claims that block their owner's deletion"
	p.Diagnosis = []string{
		"The refused writer is Kubernetes' own StatefulSet controller. It copies owner references from `volumeClaimTemplates` to the claims that it creates, " +
			"and may not block the deletion of a custom resource. No grant to the operator cures that.",
	}
	all := ownerrefs.Find(env.Repo.Tree)
	sites := slices.DeleteFunc(slices.Clone(all), func(s ownerrefs.Site) bool { return !s.OnClaimTemplate() })
	if len(sites) == 0 {
		p.Next = []string{"Set `blockOwnerDeletion: false` on the references in `volumeClaimTemplates`, wherever the StatefulSet is made.", recreateStatefulSets}
		if len(env.Repo.Containing(tree.IsGoProgram, "VolumeClaimTemplates")) > 0 && len(env.Repo.Containing(tree.IsGoProgram, ".BlockOwnerDeletion = ")) > 0 {
			return p.Decline(plan.AlreadyRight, "The code here already makes those references non-blocking, so the StatefulSet was made by an older version.")
		}
		return p.Decline(plan.NotEditable, "No Go code here was found to put a blocking reference on a claim template.")
	}
	// The operator's own blocking references to that owner would be refused next.
	needsGrant := slices.ContainsFunc(all, func(s ownerrefs.Site) bool { return s.Owner.Name == sites[0].Owner.Name && !s.OnClaimTemplate() })
	if owner, ok := resourceOf(env.Repo, sites[0].Owner); ok && needsGrant {
		q := inquiry{env: env, operators: operators(env), dependent: kube.Permission{Verb: "create", Group: "apps", Resource: "statefulsets"}}
		how := "the operator's other references to it still block, and need a grant of their own"
		if granted := q.grantOn(suspect{owner, how}, p); len(granted.Steps) > 0 {
			granted.Cause = p.Cause
			p = granted
		}
	}
	p.Title = "Stop the claims of StatefulSets from blocking their owner's deletion"
	for _, site := range sites {
		step := fixer.Step{
			Program: true, Note: "The references on a claim template no longer block.",
			Unverified: "The edit to " + text.Code(site.Path) + " parses as Go, but was not compiled or tested.",
			Manual:     plan.Copy{Path: site.Path, Line: site.Line, Note: "Set `BlockOwnerDeletion` to false on the reference that this puts on a claim template."},
		}
		if edit, ok := site.Unblock(); ok {
			step.Offer([]text.Edit{edit}, nil)
		}
		p.Steps = append(p.Steps, step)
	}
	if tests := testsOfBlocking(env.Repo, sites); len(tests) > 0 {
		p.Next = append(p.Next, "Update the tests that expect a blocking reference on a claim. Look at "+text.Join(tests...)+".")
	}
	p.Next = append(p.Next, recreateStatefulSets)
	return p
}

// testsOfBlocking lists the lines of the sites' tests that speak of BlockOwnerDeletion.
func testsOfBlocking(repo *install.Repo, sites []ownerrefs.Site) []string {
	var places []string
	beside := func(name string) bool {
		return strings.HasSuffix(name, "_test.go") && slices.ContainsFunc(sites, func(s ownerrefs.Site) bool { return path.Dir(s.Path) == path.Dir(name) })
	}
	for _, name := range repo.Containing(beside, "PersistentVolumeClaim", "VolumeClaimTemplates") {
		for i, line := range strings.Split(repo.Text(name), "\n") {
			if strings.Contains(line, "BlockOwnerDeletion") {
				places = append(places, text.Place(name, i+1))
			}
		}
	}
	return places
}
