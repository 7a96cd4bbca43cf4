// Package calls tells what an account's own programs ask of the API server, and which of that a copy lacks.
package calls

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode/builds"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// A Program is a main package of the repository, as a container runs it. Its places are those of
// the files before any edit.
type Program struct {
	Folder string
	needs.Result
}

type invocation struct{ folder, subcommands string }

// An analysis holds what is known of one repository's programs.
type analysis struct {
	index    *builds.Index
	known    needs.Known
	programs map[invocation]*Program
}

func analyse(survey *copies.Survey) *analysis {
	return install.Shared(survey.Repo, func(repo *install.Repo) *analysis {
		a := &analysis{index: builds.Open(repo.Code()), programs: map[invocation]*Program{}}
		if len(repo.Code().Programs()) == 0 {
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

// Programs returns what the live copies of the account run of the repository's own code.
func Programs(account *copies.Account) []*Program {
	var programs []*Program
	for _, member := range account.Copies {
		for _, program := range programsOf(account.Survey, member) {
			if !slices.Contains(programs, program) {
				programs = append(programs, program)
			}
		}
	}
	return programs
}

// RunBy returns what the workloads of one copy run of the repository's own code.
func RunBy(account *copies.Account, member *rbac.Account) []*Program {
	return programsOf(account.Survey, member)
}

func programsOf(survey *copies.Survey, member *rbac.Account) []*Program {
	if !copies.Live(member) || len(member.Workloads) == 0 {
		return nil
	}
	a := analyse(survey)
	var programs []*Program
	for _, workload := range member.Workloads {
		for _, container := range install.Containers(workload.Template) {
			folder, known := a.index.Program(container.Get("image").Value(), container.Get("command").Strings())
			if !known {
				continue
			}
			key := invocation{folder, copies.ProgramOf(container).Words}
			if a.programs[key] == nil {
				// The error ends the whole plan, or is the time limit, which the plan names.
				result, _ := needs.Of(survey.Repo.Code(), folder, strings.Fields(key.subcommands), a.known)
				a.programs[key] = &Program{folder, result}
			}
			programs = append(programs, a.programs[key])
		}
	}
	return programs
}

// Needs lists each permission that the programs need for one of the causes, once, at its first
// place that no condition guards.
func Needs(programs []*Program, causes ...needs.Cause) []needs.Need {
	var all []needs.Need
	first := map[kube.Permission]int{}
	for _, program := range programs {
		for _, need := range program.Needs {
			at, seen := first[need.Permission]
			switch {
			case !slices.Contains(causes, need.Cause):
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
	for _, more := range []bool{need.Condition == nil, need.Cause == needs.Request, !need.InNamespace, !need.OneObject} {
		if rank *= 2; more {
			rank++
		}
	}
	return rank
}
