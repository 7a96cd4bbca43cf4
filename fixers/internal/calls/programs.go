package calls

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Program is a main package of the repository, as a container runs it. Its places are those of
// the files before any edit.
type Program struct {
	Folder string
	needs.Result
}

// Programs returns what the live copies of the account run of the repository's own code.
func Programs(account *copies.Account) []*Program {
	a := analyse(account.Survey)
	programs, known := a.ofAccount[account]
	if known {
		return programs
	}
	for _, member := range account.Copies {
		for _, program := range RunBy(account, member) {
			if !slices.Contains(programs, program) {
				programs = append(programs, program)
			}
		}
	}
	a.ofAccount[account] = programs
	return programs
}

// RunBy returns what one copy runs, by its containers' images and commands. The account's markers
// speak for the code that they lie in, so they correct that, and stand in where no workload is seen.
func RunBy(account *copies.Account, member *rbac.Account) []*Program {
	if !copies.Live(member) {
		return nil
	}
	a := analyse(account.Survey)
	var programs []*Program
	for _, container := range containersOf(member) {
		reference, command := container.Get("image").Value(), container.Get("command").Strings()
		if folder, known := a.index.Program(reference, command); known {
			words := a.index.CommandLine(reference, command, container.Get("args").Strings())
			programs = append(programs, a.program(a.marked(account, folder), words))
		}
	}
	if !account.Any(func(other *rbac.Account) bool { return len(other.Workloads) > 0 }) && copies.HoldsGenerated(member) {
		if folder := a.marked(account, ""); folder != "" {
			programs = append(programs, a.program(folder, nil))
		}
	}
	return programs
}

func containersOf(a *rbac.Account) []*yamldoc.Node {
	var containers []*yamldoc.Node
	for _, workload := range a.Workloads {
		containers = append(containers, install.Containers(workload.Template)...)
	}
	return containers
}

// wordsOf lists the commands and arguments of the account's containers.
func wordsOf(a *rbac.Account) []string {
	var words []string
	for _, container := range containersOf(a) {
		words = slices.Concat(words, container.Get("command").Strings(), container.Get("args").Strings())
	}
	return words
}

func (a *analysis) program(folder string, words []string) *Program {
	words = slices.DeleteFunc(words, func(word string) bool { return !a.code.IsCommand(folder, word) })
	key := invocation{folder, strings.Join(words, " ")}
	if a.programs[key] == nil {
		// The error ends the whole plan, or is the time limit, which the plan names.
		result, _ := needs.Of(a.code, folder, words, a.known)
		a.programs[key] = &Program{folder, result}
	}
	return a.programs[key]
}

// marked returns the given program, unless that links none of the packages with the account's
// markers, and exactly one other does.
func (a *analysis) marked(account *copies.Account, given string) string {
	var packages []string
	for _, member := range account.Copies {
		for _, source := range copies.SourcesOf(member) {
			for _, marker := range source.Markers(member.Install().Repo.Tree) {
				packages = append(packages, path.Dir(marker.Path()))
			}
		}
	}
	packages = slices.Compact(slices.Sorted(slices.Values(packages)))
	if len(packages) == 0 || given != "" && a.code.Links(given, packages) {
		return given
	}
	others := slices.DeleteFunc(slices.Clone(a.code.Programs()), func(program string) bool { return !a.code.Links(program, packages) })
	if len(others) != 1 {
		return given
	}
	return others[0]
}
