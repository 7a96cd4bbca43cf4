package builds

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var (
	scriptName   = regexp.MustCompile(`(?i)(docker|container|make|just|earth)file|\.(mk|sh)$|goreleaser.*\.ya?ml$|^\.ko\.ya?ml$|^taskfile`)
	goBuild      = regexp.MustCompile(`(?i)(?:\bgo|\$[({]\w*go\w*[)}])[ \t]+(?:build|install)\b([^\n;&|]*)|\$[({]\w*go_?build\w*[)}]([^\n;&|]*)`)
	changeFolder = regexp.MustCompile(`\bcd +([\w./-]+)`)
	definition   = regexp.MustCompile(`(?m)^(?:export |ARG |ENV )?(\w+) *[:?]?= *"?([\w./:$(){}-]+)"?\s*$`)
	makeTarget   = regexp.MustCompile(`^([\w./$(){}-]+) *:(?:[^=]|$)`)
	variable     = regexp.MustCompile(`\$(?:\(\w+\)|\{\w+\}|\w+)`)
	quoted       = regexp.MustCompile(`"[^"]* [^"]*"|'[^']* [^']*'`)
	continuation = regexp.MustCompile(`\\\r?\n`)
	majorVersion = regexp.MustCompile(`/v\d+$`)
	platform     = regexp.MustCompile(`[-_.](linux|amd64|\$).*`)
	operatorWord = regexp.MustCompile(`(?i)operator|controller|manager|values\.image\.|^\W*(img|image)\W*$`)
	launcher     = regexp.MustCompile(`^((ba|a|da)?sh|exec|env|tini|dumb-init)$`)
	interpreter  = regexp.MustCompile(`^(python[\d.]*|java|node|npm|ruby|kubectl)$|\.(sh|py)$`)
)

func isScript(name string) bool {
	base := path.Base(name)
	if extension := path.Ext(base); extension == ".go" || extension == ".md" || extension == ".json" {
		return false
	}
	return scriptName.MatchString(base)
}

// binaryName returns a file's name without its folder and its platform.
func binaryName(file string) string { return platform.ReplaceAllString(path.Base(file), "") }

func (x *Index) readScript(name string) {
	content := x.files.Text(name)
	if strings.Contains(name, "goreleaser") || strings.HasPrefix(path.Base(name), ".ko.") {
		x.readBuilds(name, content)
		return
	}
	if !strings.Contains(content, "build") && !strings.Contains(content, "BUILD") && !strings.Contains(content, "install") {
		return
	}
	var values map[string]string
	workDir, target := "", "$@"
	for line := range strings.Lines(continuation.ReplaceAllString(content, " ")) {
		if named, ok := strings.CutPrefix(line, "WORKDIR "); ok {
			workDir = strings.TrimSpace(named)
		}
		if rule := makeTarget.FindStringSubmatch(line); rule != nil {
			target = rule[1]
		}
		if !strings.Contains(line, " -o") && !strings.Contains(line, "go ") || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for _, found := range goBuild.FindAllStringSubmatch(line, -1) {
			if values == nil {
				values = definitions(content)
			}
			folder := cmp.Or(x.folderAt(workDir), path.Dir(name))
			if moved := changeFolder.FindStringSubmatch(line); moved != nil {
				folder = path.Join(folder, moved[1])
			}
			arguments := strings.ReplaceAll(quoted.ReplaceAllString(found[1]+found[2], "_"), "$@", target)
			x.readCommand(name, folder, strings.Fields(expand(arguments, values)))
		}
	}
}

// folderAt returns the folder of the module that a Dockerfile's working directory ends in, or nothing.
func (x *Index) folderAt(workDir string) string {
	for _, tail, more := strings.Cut(workDir, "/"); more; _, tail, more = strings.Cut(tail, "/") {
		if x.files.Exists(path.Join(tail, "go.mod")) && tail != "" {
			return tail
		}
	}
	return ""
}

// definitions maps a script's variables to their first plain values.
func definitions(content string) map[string]string {
	values := map[string]string{}
	for _, found := range definition.FindAllStringSubmatch(content, -1) {
		if values[found[1]] == "" && len(found[2]) < 200 {
			values[found[1]] = found[2]
		}
	}
	return values
}

// expand replaces variables, and stops early where they are defined by each other and grow.
func expand(line string, values map[string]string) string {
	for pass := 0; pass < 5 && len(line) < 2000; pass++ {
		line = variable.ReplaceAllStringFunc(line, func(use string) string {
			if value := values[strings.Trim(use, "$(){}")]; value != "" {
				return value
			}
			return use
		})
	}
	return line
}

// mainImages lists the names that the root's Makefile gives to the image of the project itself.
func mainImages(makefile string) []string {
	var names []string
	values := definitions(makefile)
	for _, key := range []string{"IMG", "IMAGE", "IMAGE_NAME", "OPERATOR_IMG", "OPERATOR_IMAGE"} {
		if name := image.Name(variable.ReplaceAllString(expand(values[key], values), "")); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// readCommand reads the arguments of one `go build`.
func (x *Index) readCommand(script, folder string, arguments []string) {
	output, target := "", "."
	for i := 0; i < len(arguments); i++ {
		switch argument := strings.Trim(arguments[i], `"')`); {
		case argument == "-o" && i+1 < len(arguments):
			i++
			output = strings.Trim(arguments[i], `"'`)
		case strings.HasPrefix(argument, "-o="):
			output = argument[len("-o="):]
		case slices.Contains([]string{"-ldflags", "-gcflags", "-asmflags", "-tags", "-mod", "-installsuffix"}, argument):
			i++
		case !strings.HasPrefix(argument, "-"):
			target = arguments[i]
		}
	}
	for _, program := range x.resolve(strings.Trim(target, `"'`), folder) {
		name := binaryName(output)
		if output == "" || strings.HasSuffix(output, "/") || strings.HasSuffix(target, "...") {
			name = x.defaultName(program)
		}
		x.binaries = append(x.binaries, binary{name, program, script})
	}
}

// readBuilds reads the list that GoReleaser's and ko's files share.
func (x *Index) readBuilds(script, content string) {
	for _, doc := range yamldoc.Split(script, content) {
		for _, build := range doc.Root().Get("builds").Items() {
			for _, program := range x.resolve(path.Join(build.Get("dir").Value(), build.Get("main").Value(), "."), path.Dir(script)) {
				name := x.defaultName(program)
				if given := build.Get("binary").Value(); given != "" && !strings.Contains(given, "{{") {
					name = binaryName(given)
				}
				x.binaries = append(x.binaries, binary{name, program, script})
			}
		}
	}
}

// resolve lists the programs that a build's target means: a file, a folder, an import path or a
// pattern. A Dockerfile's context is not known, so each folder above the script's is tried in turn.
func (x *Index) resolve(target, from string) []string {
	if strings.HasSuffix(target, ".go") {
		target = path.Dir(target)
	}
	if first, rest, nested := strings.Cut(target, "/"); nested && strings.HasPrefix(first, "$") {
		target = rest // a variable for the repository's root
	}
	target, isPattern := strings.CutSuffix(target, "/...")
	if folder, ok := x.code.FolderOf(target, from); ok && slices.Contains(x.programs, folder) {
		return []string{folder}
	}
	for ; ; from = path.Dir(from) {
		wanted := path.Join(from, target)
		found := slices.DeleteFunc(slices.Clone(x.programs), func(folder string) bool {
			return folder != wanted && (!isPattern || !tree.Inside(folder, wanted))
		})
		if len(found) > 0 || from == "." || from == "/" {
			return found
		}
	}
}
