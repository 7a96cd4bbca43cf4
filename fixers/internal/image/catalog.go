package image

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Catalog is the images that a repository builds.
type Catalog struct{ builds []build }

type build struct {
	*Dockerfile
	names []string // what the image is likely called
}

var (
	dockerfileName = regexp.MustCompile(`(?i)^(?:(.+)\.)?(?:docker|container)file(?:[._-](.+))?$`)
	projectName    = regexp.MustCompile(`(?m)^module\s+\S*?([^/\s]+)(?:/v\d+)?\s*$|^ {0,4}"name":\s*"(?:@[^/"]+/)?([^"]+)"|^name\s*=\s*"([^"]+)"`)
)

// Open reads the repository's Dockerfiles, but for those of tests, development and OLM bundles.
func Open(files *tree.Tree) Catalog {
	var catalog Catalog
	for _, name := range files.Paths() {
		base := path.Base(name)
		if !strings.Contains(base, "erfile") || tree.IsTest(name) || tree.HasFolder(name, ".devcontainer", "examples", "docs") {
			continue
		}
		parts := dockerfileName.FindStringSubmatch(base)
		if parts == nil || strings.HasSuffix(base, "ignore") || strings.Contains(files.Text(name), "operators.operatorframework.io") {
			continue
		}
		found := build{Dockerfile: Parse(name, files.Text(name)), names: []string{parts[1] + parts[2]}}
		if found.names[0] == "" {
			found.names = folderNames(files, path.Dir(name))
		}
		catalog.builds = append(catalog.builds, found)
	}
	return catalog
}

// folderNames returns a folder's own name and that of the project in it.
func folderNames(files *tree.Tree, folder string) []string {
	names := []string{path.Base(folder)}
	if slices.Contains([]string{"build", "docker"}, names[0]) {
		folder = path.Dir(folder)
	}
	for _, manifest := range []string{"go.mod", "package.json", "pyproject.toml", "Cargo.toml"} {
		if found := projectName.FindStringSubmatch(files.Text(path.Join(folder, manifest))); found != nil {
			names = append(names, strings.ToLower(found[1]+found[2]+found[3]))
		}
	}
	return names
}

// Builder returns the Dockerfile of an image that is run with the command, or nil where the
// repository has none or several fit equally well.
func (c Catalog) Builder(reference string, command []string) *Dockerfile {
	if Sidecar(reference) || Toolbox(reference) || OfficialServer(reference) {
		return nil
	}
	var best *Dockerfile
	bestFit := 0
	for _, candidate := range c.builds {
		switch fit := candidate.fit(reference, command); {
		case fit > bestFit:
			best, bestFit = candidate.Dockerfile, fit
		case fit == bestFit:
			best = nil
		}
	}
	return best
}

func (b build) fit(reference string, command []string) int {
	fit, programs := 0, b.Programs()
	usual := slices.Contains([]string{"Dockerfile", "Containerfile", "build/Dockerfile"}, b.Path)
	if slices.Contains(b.names, Name(reference)) {
		fit += 8
	}
	if slices.Contains(programs, Name(reference)) {
		fit += 4
	}
	if len(command) > 0 && slices.Contains(programs, path.Base(command[0])) && !interpreter.MatchString(path.Base(command[0])) {
		fit += 4
	}
	if usual && (fit > 0 || Placeholder(reference)) {
		fit += 2
	}
	return fit
}

var interpreter = regexp.MustCompile(`^((ba|a|da)?sh|python[\d.]*|java|node|npm|ruby|tini|dumb-init|env)$`)
