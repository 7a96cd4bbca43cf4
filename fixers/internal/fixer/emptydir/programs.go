package emptydir

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gocode/builds"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// programs is a repository's Go programs, as far as their temporary files go.
type programs struct {
	code *gocode.Code
	// builds is nil where no code makes a temporary file.
	builds *builds.Index
	uses   map[string]string
}

var temporaryCalls = []string{".CreateTemp(", ".MkdirTemp(", ".TempFile(", ".TempDir("}

func openPrograms(files *tree.Tree) *programs {
	p := &programs{code: gocode.Of(files), uses: map[string]string{}}
	if len(files.Containing(tree.IsGoProgram, temporaryCalls...)) > 0 {
		p.builds = builds.Open(p.code)
	}
	return p
}

// temporaryUse names in prose a line at which the container's program makes a temporary file.
// It names none where a subcommand picks the program's part, since the line may be another part's.
func (p *programs) temporaryUse(c *pods.Container) string {
	if p.builds == nil || copies.ProgramOf(c.Node).Words != "" {
		return ""
	}
	folder, ok := p.builds.Program(c.Image, c.Node.Get("command").Strings())
	if _, known := p.uses[folder]; !known && ok {
		p.uses[folder] = firstUse(p.code.WholeProgram(folder))
	}
	return p.uses[folder]
}

func firstUse(program *gocode.Scope) string {
	for call := range program.Calls(program.Mentioning(temporaryCalls...)...) {
		isStandard := call.Callee.Package == "os" || call.Callee.Package == "io/ioutil"
		if isStandard && slices.Contains(temporaryCalls, "."+call.Callee.Name+"(") && call.NumArgs() == 2 && isTemporaryFolder(call.Arg(0)) && call.Condition() == nil {
			return call.Place().String()
		}
	}
	return ""
}

// isTemporaryFolder reports whether a folder is the system's temporary one on every path.
func isTemporaryFolder(folder gocode.Value) bool {
	sources := folder.Sources()
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(source gocode.Value) bool {
		call, _ := source.Call()
		return call.Callee != gocode.Name{Package: "os", Name: "TempDir"} && source.Text() != "" && source.Text() != "/tmp"
	})
}
