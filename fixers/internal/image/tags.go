package image

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/build"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

var (
	buildCommands = []string{"docker build", "podman build", "buildx build", "buildah b", ") build ", "} build "}
	// reference matches an image that a flag or a key announces, or that begins with a registry's host.
	reference = regexp.MustCompile(`(?m)(?:\s(?:-t|--tag)[ =]+|\b(?:tags|images?):[ \t]+)["']?([^\s"'|>][^\s"']*)|[\s"']((?:[\w-]+\.)+[a-z]+/[^\s"']+/[^\s"']+)`)
	// expression matches a workflow's or a template's, which may hold spaces.
	expression   = regexp.MustCompile(`\$?\{\{.*?\}\}`)
	buildContext = regexp.MustCompile(`\bcontext:[ \t]*["']?([\w./-]+)`)
	listItem     = regexp.MustCompile(`(?m)^[ \t]*- +(?:name|uses|run|id|image|image_templates|dockerfile):`)
)

// tagged maps the names of images to the Dockerfiles from which the build files make them: a
// Makefile's or a script's commands, and the steps of workflows, GoReleaser and Skaffold.
func tagged(files *tree.Tree, dockerfiles []string) map[string][]string {
	built := map[string][]string{}
	note := func(passage string, from []string) {
		for _, found := range reference.FindAllStringSubmatch(expression.ReplaceAllString(passage, "$$X"), -1) {
			if name := Name(found[1] + found[2]); len(from) == 1 && !strings.Contains(name, "$") {
				built[name] = append(built[name], from[0])
			}
		}
	}
	for _, command := range build.Commands(files, buildCommands...) {
		from := namedIn(command.Text, command.Folder, dockerfiles)
		choosesFile := strings.Contains(command.Text, " -f") || strings.Contains(command.Text, " --file")
		for context := range strings.FieldsSeq(command.Text) {
			if usual := path.Join(command.Folder, context, "Dockerfile"); !choosesFile && slices.Contains(dockerfiles, usual) {
				from = []string{usual}
			}
		}
		if choosesFile && len(from) == 0 { // the build makes that file, from the template beside the script
			from = slices.DeleteFunc(slices.Clone(dockerfiles), func(file string) bool {
				return path.Dir(file) != command.Folder || !templateSuffix.MatchString(file)
			})
		}
		note(command.Text, from)
	}
	for _, name := range files.Containing(isPipeline, "erfile") {
		for _, step := range splitBefore(files.Text(name), listItem) {
			folder := "."
			if found := buildContext.FindStringSubmatch(step); found != nil && slices.Contains(dockerfiles, path.Join(found[1], "Dockerfile")) {
				folder = found[1]
			}
			note(step, namedIn(step, folder, dockerfiles))
		}
	}
	return built
}

func isPipeline(name string) bool {
	base := strings.TrimPrefix(path.Base(name), ".")
	return tree.Inside(name, ".github/workflows") || strings.HasPrefix(base, "goreleaser.") || strings.HasPrefix(base, "skaffold.")
}

func splitBefore(content string, start *regexp.Regexp) []string {
	var parts []string
	from := 0
	for _, at := range start.FindAllStringIndex(content, -1) {
		parts, from = append(parts, content[from:at[0]]), at[0]
	}
	return append(parts, content[from:])
}

// namedIn lists the Dockerfiles that a passage names: by their path from the folder, else by their own name.
func namedIn(passage, folder string, dockerfiles []string) []string {
	var named []string
	for word := range strings.FieldsFuncSeq(passage, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=", r) }) {
		if slices.Contains(dockerfiles, path.Join(folder, word)) {
			named = append(named, path.Join(folder, word))
			continue
		}
		for _, file := range dockerfiles {
			if path.Base(file) == word {
				named = append(named, file)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(named)))
}
