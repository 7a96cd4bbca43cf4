package calls

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/tree"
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
	runs, hasWorkload := a.runsOf(member), account.HasWorkload()
	if !hasWorkload && copies.HoldsGenerated(member) && len(copies.Controlled(account.Survey.Repo, member.Rules())) > 0 {
		runs = []run{{}}
	} else if !hasWorkload {
		return a.runByOperands(member.Name)
	}
	if marked := a.marked(account, member, runs); marked != "" {
		runs[0].folder = marked
	}
	var programs []*Program
	for _, r := range runs {
		if r.folder != "" {
			programs = append(programs, a.program(r.folder, r.words))
		}
	}
	return programs
}

// runByOperands returns the programs of the pods that the Go code builds for the service account.
func (a *analysis) runByOperands(account string) []*Program {
	files := a.code.Files()
	if !a.namesAccounts() || len(files.Containing(tree.IsGoProgram, strconv.Quote(account))) == 0 {
		return nil
	}
	var programs []*Program
	for _, pod := range operand.Of(files).Pods {
		if !slices.Equal(pod.Spec.Get("ServiceAccountName").Texts(), []string{account}) {
			continue
		}
		for _, container := range pod.Containers {
			if words := commandLine(container); len(words) > 0 {
				if folder, known := a.index.Binary(words[0]); known {
					programs = append(programs, a.program(folder, words))
				}
			}
		}
	}
	return programs
}

// commandLine returns a container's words, or nothing where its binary or subcommand may vary.
func commandLine(container *operand.Container) []string {
	command, arguments := container.Get("Command"), container.Get("Args")
	var words []string
	for _, item := range slices.Concat(command.All(), arguments.All()) {
		words = append(words, item.Value.Text())
	}
	switch {
	case len(command.All()) == 0, len(command.Options()) > 1:
		return nil
	case len(words) == 1 && (command.IsOpenEnded() || arguments.IsOpenEnded()):
		return nil
	case len(words) > 1 && !strings.HasPrefix(words[1], "-") && (words[1] == "" || strings.Contains(words[1], gocode.Hole)):
		return nil
	}
	return words
}

// A run is a program's folder and its command line, with the image and command that lead to them.
type run struct {
	folder, image  string
	words, command []string
}

// runsOf lists the copy's containers that run a program of the repository.
func (a *analysis) runsOf(member *rbac.Account) []run {
	var runs []run
	for _, container := range containersOf(member) {
		r := run{image: container.Get("image").Value(), command: container.Get("command").Strings()}
		if folder, known := a.index.Program(r.image, r.command); known {
			r.folder, r.words = folder, a.index.CommandLine(r.image, r.command, container.Get("args").Strings())
			runs = append(runs, r)
		}
	}
	return runs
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

// marked returns the one program that links a package with the copy's markers, where none of those
// that it seems to run does. A copy with no markers of its own goes by the account's,
// unless its command names a binary.
func (a *analysis) marked(account *copies.Account, member *rbac.Account, runs []run) string {
	if len(runs) == 0 {
		return ""
	}
	sources := copies.SourcesOf(member)
	namesBinary := slices.ContainsFunc(containersOf(member), func(container *yamldoc.Node) bool {
		command := container.Get("command").Strings()
		if len(command) == 0 {
			return false
		}
		_, known := a.index.Binary(command[0])
		return known
	})
	if len(sources) == 0 && !namesBinary {
		for _, other := range account.Copies {
			sources = append(sources, copies.SourcesOf(other)...)
		}
	}
	var packages []string
	for _, source := range sources {
		for _, marker := range source.Markers(account.Survey.Repo.Tree) {
			packages = append(packages, path.Dir(marker.Path()))
		}
	}
	packages = slices.Compact(packages)
	if len(packages) == 0 || slices.ContainsFunc(runs, func(r run) bool { return r.folder != "" && a.code.Links(r.folder, packages) }) {
		return ""
	}
	linking := slices.DeleteFunc(slices.Clone(a.folders), func(program string) bool { return !a.code.Links(program, packages) })
	if len(linking) != 1 {
		return ""
	}
	return linking[0]
}
