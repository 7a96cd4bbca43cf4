// Package category cures the denials that the category `all` brings about. Any CRD can join it, so a
// command of `all` asks for kinds that its author never meant, and a CRD in it breaks others' commands.
package category

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/selectors/kubecmd"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

const background = "`all` is no resource but a category, which any CRD can join. A command of `all` lists every kind in it, and RBAC refuses a list whatever the label selector."

func (f refusal) propose(env fixer.Env) fixer.Proposal {
	p := fixer.Proposal{Finding: plan.Finding{Cause: f.cause(), Title: "A command of `all` was refused " + text.Code(f.kinds[0].String())}}
	p.Diagnosis = []string{background + " Here it met " + text.Codes(qualified(f.kinds)...) + ". Nothing is granted, since the next CRD to join would break it again."}
	if !f.shown {
		p.Diagnosis = append(p.Diagnosis, "The report does not show the command. The wording is that of `oc` and `kubectl`, and the kinds are ones that only `all` would ask for.")
	}
	own := slices.DeleteFunc(ownCRDs(env.Repo), func(crd definition) bool { return !slices.Contains(f.kinds, crd.GroupResource) })
	groups := apiGroups(env.Repo)
	others := slices.DeleteFunc(slices.Clone(f.kinds), func(kind schema.GroupResource) bool {
		return slices.Contains(groups, kind.Group) || slices.ContainsFunc(own, func(crd definition) bool { return crd.GroupResource == kind })
	})
	ownsAny := len(others) < len(f.kinds)
	if ownsAny {
		p = takeOut(env, p, own)
		// With no selector, the command is likelier a user's own than one of this repository's scripts.
		if len(others) == 0 || f.run.Selector == "" {
			return concludeOwn(p, others)
		}
	}
	uses := kubecmd.Find(env.Repo, func(name string) bool { return isKept(env.Repo, name) })
	matching := slices.DeleteFunc(slices.Clone(uses), func(use kubecmd.Use) bool {
		return !f.mayBe(use) || env.Hints.Install != "" && !tree.Inside(use.Runs.Path, env.Hints.Install) && !tree.Inside(use.Written.Path, env.Hints.Install)
	})
	faulty := slices.DeleteFunc(slices.Clone(matching), func(use kubecmd.Use) bool { return !kubecmd.HasAll(use.Kinds) || isTestInput(use) })
	essential := slices.IndexFunc(others, func(kind schema.GroupResource) bool { m, _ := memberFor(kind); return m.essential })
	switch {
	case ownsAny && (essential >= 0 || len(faulty) == 0):
		return concludeOwn(p, others)
	case essential >= 0:
		return declineEssential(p, others[essential], faulty)
	case len(faulty) == 0:
		return declineAbsent(p, matching, explicit(f.run.Tool, "", f.kinds))
	}
	if files := filesOf(faulty); len(files) > 1 && f.run.Selector == "" && (!f.shown || f.run.Verb == "get") {
		return p.Ask("install", files, "Several files hold such a command, and the report does not say which was run.")
	}
	p.Title = "Name the kinds in place of `all`"
	return narrow(p, withNeighbours(faulty, uses), f.kinds)
}

// mayBe reports whether a command of the repository can be the one that was refused.
func (f refusal) mayBe(use kubecmd.Use) bool {
	run := f.run
	if !f.shown {
		run.Selector = use.Selector
	}
	if run.Namespace == "" {
		run.Namespace = f.namespace
	}
	// A person's plain `get all` is typed by hand, however many scripts hold one too.
	byHand := f.account == "" && use.Verb == "get" && use.Selector == "" && (!f.shown || f.run.Namespace == "" || f.run.Namespace != use.Namespace)
	return !byHand && use.MayBe(run)
}

func filesOf(uses []kubecmd.Use) []string {
	files := map[string]bool{}
	for _, use := range uses {
		files[use.Runs.Path] = true
	}
	return slices.Sorted(maps.Keys(files))
}

func concludeOwn(p fixer.Proposal, others []schema.GroupResource) fixer.Proposal {
	if len(others) > 0 {
		p.Next = append(p.Next, "The command still fails on "+text.Codes(qualified(others)...)+", which this repository does not define. Its user can name the kinds in place of `all`.")
	}
	if len(p.Steps) == 0 {
		p.Next = append(p.Next, "Upgrade the CRDs in the cluster. Helm installs those in a chart's `crds` folder only once.")
		return p.Decline(plan.AlreadyRight, "No live copy of these CRDs is in `all`, so the cluster has older ones.")
	}
	return p
}

func declineEssential(p fixer.Proposal, kind schema.GroupResource, uses []kubecmd.Use) fixer.Proposal {
	p.Diagnosis = []string{"The command of `all` was refused " + text.Code(kind.String()) + ", one of the very kinds that it is for. The account lacks access to the namespace, and a list of kinds without it would only hide that."}
	for _, use := range uses {
		p.Copies = append(p.Copies, plan.Copy{Path: use.Runs.Path, Line: use.Runs.Line, Status: plan.LeftAlone, Note: "This can be the command that was refused."})
	}
	p.Next = []string{"Check the namespace and the account. If both are right, have the namespace's administrator bind the account to `edit`, or to `view` for a command that only reads."}
	return p.Decline(plan.Unsafe)
}

func declineAbsent(p fixer.Proposal, matching []kubecmd.Use, kinds string) fixer.Proposal {
	for _, use := range matching {
		if isNarrowed(use) && !isTestInput(use) {
			p.Copies = append(p.Copies, plan.Copy{Path: use.Written.Path, Line: use.Written.Line, Status: plan.Right, Note: "It names its kinds."})
		}
	}
	if len(p.Copies) > 0 {
		p.Next = []string{"Check that the failing job runs this revision."}
		return p.Decline(plan.AlreadyRight, "The command here no longer asks for `all`.")
	}
	p.Next = []string{"Where the command is written, put " + text.Code(kinds) + " in place of `all`, or ask the project that defines the refused kind to take it out of the category."}
	return p.Decline(plan.NotOurs, "This repository defines none of these kinds, and no script, Makefile, Groovy or YAML file in it was found to run that command with `all`.")
}
