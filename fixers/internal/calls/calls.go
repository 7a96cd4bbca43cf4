// Package calls tells what an account's own programs ask of the API server, and which of that a copy lacks.
package calls

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gocode/builds"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

type invocation struct{ folder, subcommands string }

// An analysis holds what is known of one repository's programs.
type analysis struct {
	code     *gocode.Code
	index    *builds.Index
	known    needs.Known
	programs map[invocation]*Program
	// folders are those of the main packages, and namesAccounts is whether any code gives a pod an account.
	folders       []string
	namesAccounts func() bool
	ofAccount     map[*copies.Account][]*Program
}

func indexOf(repo *install.Repo) *builds.Index {
	return install.Shared(repo, func(repo *install.Repo) *builds.Index { return builds.Open(repo.Code()) })
}

// ReadAhead reads the repository's main program while the caller renders its installs. The caller
// must wait before it returns.
func ReadAhead(repo *install.Repo) (wait func()) {
	if program, known := indexOf(repo).Main(); known {
		return repo.Code().ReadAhead(program)
	}
	return func() {}
}

func analyse(survey *copies.Survey) *analysis {
	code := survey.Repo.Code() // each time, to wait for ReadAhead
	return install.Shared(survey.Repo, func(repo *install.Repo) *analysis {
		a := &analysis{code: code, index: indexOf(repo), programs: map[invocation]*Program{}, ofAccount: map[*copies.Account][]*Program{}}
		a.folders = code.Programs()
		a.namesAccounts = sync.OnceValue(func() bool {
			return len(a.folders) > 0 && len(repo.Containing(tree.IsGoProgram, "ServiceAccountName")) > 0
		})
		if len(a.folders) == 0 {
			return a
		}
		a.known.CRDs = repo.OwnResources()
		granted := map[schema.GroupResource]bool{}
		for _, model := range survey.Models {
			for _, role := range model.Roles {
				for _, p := range rbac.Resources(role.Rules) {
					if resource := (schema.GroupResource{Group: p.Group, Resource: p.Resource}); !granted[resource] {
						granted[resource], a.known.Granted = true, append(a.known.Granted, resource)
					}
				}
			}
		}
		return a
	})
}

// Needs lists each permission that the programs need for one of the causes, once, at its first
// place that no condition guards.
func Needs(programs []*Program, causes ...needs.Cause) []needs.Need {
	return needsWhere(programs, func(need needs.Need) bool { return slices.Contains(causes, need.Cause) })
}

func needsWhere(programs []*Program, counts func(needs.Need) bool) []needs.Need {
	var all []needs.Need
	first := map[kube.Permission]int{}
	for _, program := range programs {
		for _, need := range program.Needs {
			at, seen := first[need.Permission]
			switch {
			case !counts(need):
			case !seen:
				first[need.Permission], all = len(all), append(all, need)
			case demands(need) > demands(all[at]):
				all[at] = need
			}
		}
	}
	return all
}

// demands ranks the needs of one permission by how surely, and then how widely, they ask for it.
func demands(need needs.Need) int {
	rank := 0
	for _, more := range []bool{need.Condition == nil, need.Cause == needs.Request, !need.InHelper, !need.InNamespace, !need.OneObject} {
		if rank *= 2; more {
			rank++
		}
	}
	return rank
}
