package image

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Catalog is the images that a repository builds.
type Catalog struct {
	candidates []candidate
	// tagged maps an image's name to the Dockerfiles that the build files make it from.
	tagged func() map[string][]string
}

type candidate struct {
	*Dockerfile
	names []string // what the image is likely called
}

var (
	dockerfileName = regexp.MustCompile(`(?i)^(?:(.+)\.)?(?:docker|container)file(?:[._-](.+))?$`)
	templateSuffix = regexp.MustCompile(`\.(in|j2|te?mpl|template|tpl)$`)
	projectName    = regexp.MustCompile(`(?m)^module\s+\S*?([^/\s]+)(?:/v\d+)?\s*$|^ {0,4}"name":\s*"(?:@[^/"]+/)?([^"]+)"|^name\s*=\s*"([^"]+)"`)
)

// Open reads the repository's Dockerfiles, but for those of tests, development and OLM bundles.
func Open(files *tree.Tree) Catalog {
	var catalog Catalog
	var paths []string
	for _, name := range files.Paths() {
		base := templateSuffix.ReplaceAllString(path.Base(name), "")
		if !strings.Contains(base, "erfile") || tree.IsTest(name) || tree.HasFolder(name, ".devcontainer", "examples", "docs") {
			continue
		}
		parts := dockerfileName.FindStringSubmatch(base)
		if parts == nil || strings.HasSuffix(base, "ignore") || strings.Contains(files.Text(name), "operators.operatorframework.io") {
			continue
		}
		found := candidate{Dockerfile: Parse(name, files.Text(name)), names: []string{parts[1] + parts[2]}}
		if found.names[0] == "" {
			found.names = folderNames(files, path.Dir(name))
		}
		catalog.candidates, paths = append(catalog.candidates, found), append(paths, name)
	}
	catalog.tagged = sync.OnceValue(func() map[string][]string { return tagged(files, paths) })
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
	if len(c.candidates) == 0 || Sidecar(reference) || Toolbox(reference) || OfficialServer(reference) {
		return nil
	}
	name := Name(reference)
	// The first fact that holds of any Dockerfile picks those, and the later ones narrow them down.
	facts := []func(candidate) bool{
		func(b candidate) bool { return slices.Contains(b.names, name) },
		func(b candidate) bool { return slices.Contains(c.tagged()[name], b.Path) },
		func(b candidate) bool { return slices.Contains(b.Programs(), name) },
		func(b candidate) bool { return b.runs(command) },
	}
	kept, linked := c.candidates, false
	narrow := func(fact func(candidate) bool) {
		if linked && len(kept) == 1 {
			return
		}
		if holding := slices.DeleteFunc(slices.Clone(kept), func(b candidate) bool { return !fact(b) }); len(holding) > 0 {
			kept, linked = holding, true
		}
	}
	for _, fact := range facts {
		narrow(fact)
	}
	if linked || Placeholder(reference) {
		narrow(candidate.usual)
	}
	if !linked || len(kept) > 1 {
		return nil
	}
	return kept[0].Dockerfile
}

func (b candidate) runs(command []string) bool {
	return len(command) > 0 && slices.Contains(b.Programs(), path.Base(command[0])) && !interpreter.MatchString(path.Base(command[0]))
}

// usual reports whether the file is where a project keeps the Dockerfile of its main image.
func (b candidate) usual() bool {
	return slices.Contains([]string{"Dockerfile", "Containerfile", "build/Dockerfile"}, templateSuffix.ReplaceAllString(b.Path, ""))
}

var interpreter = regexp.MustCompile(`^((ba|a|da)?sh|python[\d.]*|java|node|npm|ruby|tini|dumb-init|env)$`)
