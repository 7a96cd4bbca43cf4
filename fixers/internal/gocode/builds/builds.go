// Package builds tells which of a repository's Go programs a container runs, from its build files.
package builds

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// An Index is a repository's programs, and the binaries that its build files make of them.
type Index struct {
	code     *gocode.Code
	files    *tree.Tree
	programs []string
	scripts  []string // the build files
	binaries []binary
	images   image.Catalog
	// mainImages are the names of what the usual Dockerfile builds.
	mainImages []string
	folders    map[string]bool // see folderNames
}

// A binary is one `go build`, or its like.
type binary struct {
	name, program string
	script        string
}

// Open reads the build files. It parses no Go, and reads nothing more where there is no program.
func Open(code *gocode.Code) *Index {
	x := &Index{code: code, files: code.Files(), programs: code.Programs()}
	if len(x.programs) == 0 {
		return x
	}
	x.images, x.mainImages = image.Open(x.files), mainImages(x.files.Text("Makefile"))
	for _, name := range x.files.Paths() {
		if isScript(name) && !tree.IsTest(name) {
			x.scripts = append(x.scripts, name)
			x.readScript(name)
		}
	}
	return x
}

// Program returns the folder of the main package that a container runs, given its image and its
// command, which may be empty. It is false where the image is another project's, is not written in
// Go, or may run one of several programs.
func (x *Index) Program(reference string, command []string) (folder string, known bool) {
	if importPath, ok := strings.CutPrefix(reference, "ko://"); ok {
		return only(x.resolve(importPath, "."))
	}
	if len(x.programs) == 0 || !x.isOwn(reference) {
		return "", false
	}
	file := x.builder(reference, command)
	if slices.Equal(command, lastWords(file, "ENTRYPOINT")) {
		command = nil
	}
	names := binaryNames(file, commandOf(file, command, nil))
	if len(command) > 0 && (len(names) == 0 || interpreter.MatchString(names[0])) {
		return "", false
	}
	inFile := func(b binary) bool { return file != nil && b.script == file.Path }
	candidates := [][]string{x.built(func(b binary) bool { return inFile(b) && slices.Contains(names, b.name) })}
	for _, name := range names {
		candidates = append(candidates, x.named(name, file))
	}
	if len(command) == 0 {
		candidates = append(candidates, x.built(inFile))
	}
	if len(command) == 0 || slices.Contains(genericNames, names[0]) {
		candidates = append(candidates, x.named(image.Name(reference), file), x.endingIn(image.Name(reference)))
		if x.isProjectImage(reference) || file != nil && file.Path == "Dockerfile" && slices.Contains(names, image.Name(reference)) {
			candidates = append(candidates, x.withoutTools())
		}
	}
	return choose(candidates)
}

// Binary returns the program of a command whose image is not known. A build file must give a binary
// that very name, and the name must not be one that any project's may have.
func (x *Index) Binary(command string) (folder string, known bool) {
	name := path.Base(command)
	return only(x.built(func(b binary) bool { return b.name == name && !slices.Contains(genericNames, name) }))
}

// Main returns the program that the top Dockerfile builds, or else the only one that is no tool.
func (x *Index) Main() (folder string, known bool) {
	atTop := x.built(func(b binary) bool { return b.script == "Dockerfile" })
	return choose([][]string{atTop, x.withoutTools()})
}

// genericNames are what a binary is called whatever program it is.
var genericNames = []string{"manager", "app", "main", "operator", "controller", "server"}

// choose takes the first list that has any program, and narrows it by the later ones.
func choose(candidates [][]string) (string, bool) {
	var kept []string
	for _, folders := range candidates {
		if len(kept) == 0 {
			kept = folders
		} else if both := slices.DeleteFunc(slices.Clone(kept), func(f string) bool { return !slices.Contains(folders, f) }); len(both) > 0 {
			kept = both
		}
	}
	return only(kept)
}

// endingIn lists the programs of the module that an image such as PROJECT-scheduler is named after.
func (x *Index) endingIn(name string) []string {
	return slices.DeleteFunc(slices.Clone(x.programs), func(folder string) bool {
		component := path.Base(strings.TrimSuffix(folder, "/cmd"))
		return !strings.HasSuffix(name, "-"+component) || slices.Contains(genericNames, component)
	})
}

func only(folders []string) (string, bool) {
	if len(folders) != 1 {
		return "", false
	}
	return folders[0], true
}

func (x *Index) withoutTools() []string { return slices.DeleteFunc(slices.Clone(x.programs), isTool) }

func isTool(folder string) bool {
	return tree.HasFolder(folder+"/main.go", "hack", "tools", "scripts", "examples", "example", "docs")
}

// built lists the programs of the binaries that fit.
func (x *Index) built(fits func(binary) bool) []string {
	var folders []string
	for _, b := range x.binaries {
		if fits(b) && !slices.Contains(folders, b.program) {
			folders = append(folders, b.program)
		}
	}
	return folders
}

// named lists the programs whose binary has the name: by a build beside the Dockerfile, by any
// build, or else by the name that `go build` would give.
func (x *Index) named(name string, file *image.Dockerfile) []string {
	beside := x.built(func(b binary) bool { return b.name == name && file != nil && path.Dir(b.script) == path.Dir(file.Path) })
	if len(beside) > 0 {
		return beside
	}
	if found := x.built(func(b binary) bool { return b.name == name }); len(found) > 0 {
		return found
	}
	return slices.DeleteFunc(slices.Clone(x.programs), func(folder string) bool { return x.defaultName(folder) != name || isTool(folder) })
}

func (x *Index) defaultName(folder string) string {
	return path.Base(majorVersion.ReplaceAllString(x.code.ImportPath(folder), ""))
}

// isProjectImage reports whether the image is called after the repository's module, or is a
// scaffold's placeholder for that.
func (x *Index) isProjectImage(reference string) bool {
	project, name := x.project(), image.Name(reference)
	if image.Placeholder(reference) {
		return operatorWord.MatchString(name) || !strings.ContainsAny(name, "._") && !strings.Contains(name, "{{")
	}
	return name == project || slices.Contains(genericNames, strings.TrimPrefix(name, project+"-")) && strings.Contains(reference, project)
}

// isOwn reports whether anything ties the image to this repository.
func (x *Index) isOwn(reference string) bool {
	name := image.Name(reference)
	if name == "" || image.Sidecar(reference) || image.Toolbox(reference) || image.OfficialServer(reference) {
		return false
	}
	if image.Placeholder(reference) {
		return x.isProjectImage(reference)
	}
	return x.isProjectImage(reference) || strings.HasPrefix(name, x.project()) ||
		slices.ContainsFunc(x.programs, func(folder string) bool { return x.defaultName(folder) == name }) ||
		slices.ContainsFunc(x.scripts, func(script string) bool { return strings.Contains(x.files.Text(script), name) })
}

// project returns the name of the repository, as the first program's import path gives it.
func (x *Index) project() string {
	root := strings.TrimSuffix(x.code.ImportPath(x.programs[0]), "/"+x.programs[0])
	return strings.ToLower(path.Base(majorVersion.ReplaceAllString(root, "")))
}

// CommandLine returns the words that a container starts with, its Dockerfile's included.
func (x *Index) CommandLine(reference string, command, arguments []string) []string {
	return commandOf(x.builder(reference, command), command, arguments)
}

// CopiesMissingFolder reports whether the stage that compiles an image's program copies a folder
// that the repository has nowhere.
func (x *Index) CopiesMissingFolder(reference string, command []string) bool {
	file := x.builder(reference, command)
	for _, stage := range file.Stages() {
		if !slices.ContainsFunc(stage.All("RUN"), func(step image.Instruction) bool { return goBuild.MatchString(step.Args) }) {
			continue
		}
		for _, step := range stage.All("COPY") {
			if found := copiedFolder.FindStringSubmatch(step.Args); found != nil && !tree.IsForeign(found[1]) && !x.folderNames()[found[1]] {
				return true
			}
		}
	}
	return false
}

var copiedFolder = regexp.MustCompile(`^(\w[\w-]*)/ `)

func (x *Index) folderNames() map[string]bool {
	if x.folders == nil {
		x.folders = map[string]bool{}
		for _, file := range x.files.Paths() {
			for name := range strings.SplitSeq(path.Dir(file), "/") {
				x.folders[name] = true
			}
		}
	}
	return x.folders
}

func (x *Index) builder(reference string, command []string) *image.Dockerfile {
	file, name := x.images.Builder(reference, command), image.Name(reference)
	if file == nil && slices.Contains(x.mainImages, name) {
		file = x.images.Builder("controller", command) // as for a scaffold's placeholder
	}
	return file.Target(name)
}

func commandOf(file *image.Dockerfile, command, arguments []string) []string {
	if len(command) == 0 {
		if len(arguments) == 0 {
			arguments = lastWords(file, "CMD")
		}
		command = lastWords(file, "ENTRYPOINT")
	}
	return strings.Fields(strings.Join(slices.Concat(command, arguments), " "))
}

func lastWords(file *image.Dockerfile, keyword string) []string {
	if steps := file.All(keyword); len(steps) > 0 {
		return steps[len(steps)-1].Words()
	}
	return nil
}

// binaryNames lists what a container's binary may be called: as it is run, and before the
// Dockerfile copied it there.
func binaryNames(file *image.Dockerfile, command []string) []string {
	var names []string
	for _, word := range command {
		name := path.Base(strings.Trim(word, `"'`))
		if strings.HasPrefix(word, "-") || launcher.MatchString(name) {
			continue
		}
		names = append(names, name)
		break
	}
	for _, step := range file.All("COPY", "ADD") {
		if words := step.Words(); len(words) == 2 && len(names) > 0 && path.Base(words[1]) == names[0] {
			names = append(names, binaryName(words[0]))
		}
	}
	return names
}
