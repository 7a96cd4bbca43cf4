package category

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/selectors/kubecmd"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

func isNarrowed(use kubecmd.Use) bool {
	return !kubecmd.HasAll(use.Kinds) && strings.Contains(use.Kinds, ",") && strings.Contains(use.Kinds, "deployments.apps")
}

// isTestInput reports whether the literal is a test's, for a command that is no test.
func isTestInput(use kubecmd.Use) bool {
	return tree.IsTest(use.Written.Path) && !tree.IsTest(use.Runs.Path)
}

// withNeighbours adds the other commands of `all` in the same files, which would be refused next,
// and what those files' own tests expect them to pass.
func withNeighbours(faulty, all []kubecmd.Use) []kubecmd.Use {
	stem := func(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
	return slices.DeleteFunc(slices.Clone(all), func(use kubecmd.Use) bool {
		return !kubecmd.HasAll(use.Kinds) || !slices.ContainsFunc(faulty, func(f kubecmd.Use) bool {
			if isTestInput(use) {
				return f.Runs == use.Runs && f.Written.Path != f.Runs.Path && strings.HasPrefix(stem(use.Written.Path), stem(f.Written.Path))
			}
			return f.Written.Path == use.Written.Path
		})
	})
}

func narrow(p fixer.Proposal, uses []kubecmd.Use, refused []schema.GroupResource) fixer.Proposal {
	slices.SortStableFunc(uses, func(a, b kubecmd.Use) int { return cmp.Compare(rank(a), rank(b)) })
	tools := map[string]bool{}
	for i, use := range uses {
		sameLiteral := func(other kubecmd.Use) bool { return other.SameLiteral(use) }
		if slices.ContainsFunc(uses[:i], sameLiteral) {
			continue
		}
		// A literal that also reaches kubectl may run where OpenShift's kinds do not exist.
		if slices.ContainsFunc(uses, func(other kubecmd.Use) bool { return sameLiteral(other) && other.Tool != use.Tool }) {
			use.Tool = ""
		}
		tools[use.Tool] = true
		p.Steps = append(p.Steps, commandStep(use, explicit(use.Tool, use.Kinds, refused)))
		if use.Written != use.Runs && !isTestInput(use) {
			p.Diagnosis = append(p.Diagnosis, "The command at "+use.Runs.String()+" gets its `all` from "+use.Written.String()+".")
		}
	}
	p.Warnings = append(p.Warnings, coverage(refused, tools[""] || tools["kubectl"]))
	return p
}

// rank puts the edits of the program ahead of those of its tests.
func rank(use kubecmd.Use) int {
	if isTestInput(use) {
		return 1
	}
	return 0
}

func commandStep(use kubecmd.Use, kinds string) fixer.Step {
	step := fixer.Step{
		Note: "Names the built-in kinds of `all`, and leaves the rest of the command as it is.", Program: true, Fields: []string{use.Field()},
		Unverified: "The changed commands were not run, and the code around them was not compiled or tested.",
		Manual:     plan.Copy{Path: use.Written.Path, Line: use.Written.Line, Note: "Give the command " + text.Code(kinds) + " in place of `all`."},
	}
	if isTestInput(use) {
		step.Note = "Makes the test expect the new kinds."
	}
	if use.Shared != (kubecmd.Place{}) {
		step.Manual.Note += " Its variable also serves " + use.Shared.String() + ", where a list of kinds may not do."
	} else if edit, ok := use.Replace(kinds); ok {
		step.Offer([]text.Edit{edit}, nil)
	}
	return step
}

// coverage says what the commands no longer reach.
func coverage(refused []schema.GroupResource, withoutOpenShift bool) string {
	lost := "The commands no longer cover the custom resources that have joined `all`, such as Knative's or KubeVirt's"
	if len(refused) > 0 {
		lost = "The commands no longer cover " + text.Codes(qualified(refused)...) + ", or any other custom resource that has joined `all`"
	}
	if withoutOpenShift {
		lost += ". With `kubectl` they also leave out OpenShift's routes, builds, image streams and deployment configs"
	}
	return lost + ". Add to the list any such kind that they must reach."
}
