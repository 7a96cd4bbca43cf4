package copies

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Program is what a container runs.
type Program struct {
	// Image has no registry or tag. It is empty where a build or an installer fills it in.
	Image string
	// Command is the executable's name, if given, and Words the subcommands that come before any flag.
	Command, Words string
}

// ProgramOf reads a container.
func ProgramOf(container *yamldoc.Node) Program {
	var p Program
	if reference := container.Get("image").Value(); !image.Placeholder(reference) && !strings.Contains(reference, " ") {
		p.Image = image.Name(reference)
	}
	words := container.Get("command").Strings()
	if len(words) > 0 {
		p.Command, words = path.Base(words[0]), words[1:]
	}
	words = append(words, container.Get("args").Strings()...)
	if flag := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") }); flag >= 0 {
		words = words[:flag]
	}
	p.Words = strings.Join(words, " ")
	return p
}

func unlessEmpty(a, b string) bool { return a == b || a == "" || b == "" }

// MayBe reports whether nothing tells the two programs apart.
func (p Program) MayBe(other Program) bool {
	return unlessEmpty(p.Image, other.Image) && unlessEmpty(p.Command, other.Command) && unlessEmpty(p.Words, other.Words)
}

// Is is a Fact: both run one image, and no command tells them apart. It counts more where the commands are equal.
func (p Program) Is(other Program) int {
	switch {
	case p.Image == "" || p.Image != other.Image || !p.MayBe(other):
		return 0
	case p == other:
		return 2
	}
	return 1
}

// programs lists what an account's lasting workloads run, less sidecars and bare systems.
func programs(workloads []install.Workload) []Program {
	var found []Program
	for _, w := range workloads {
		for _, container := range w.Template.Get("spec", "containers").Items() {
			if reference := container.Get("image").Value(); w.Lasting() && !image.Sidecar(reference) && !image.Toolbox(reference) {
				found = append(found, ProgramOf(container))
			}
		}
	}
	return found
}
