// Package markers knows +kubebuilder:rbac markers, and the roles that controller-gen makes of them.
package markers

import (
	gobuild "go/build"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixperms/fixperms/fixers/internal/build"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Generator is one call of controller-gen's rbac generator in a repository's build files.
type Generator struct {
	// Script holds the call. It is empty for markers that no known call reads.
	Script   string
	RoleName string
	Output   string // the file that it writes, or that the build then moves it to
	// Sources lists the Go files with markers that it reads.
	Sources []string
	// readsDocs is set for controller-gen before v0.2, which heeds a marker in any comment.
	readsDocs bool
	folder    string
	parsed    map[reading][]Marker
}

type reading struct {
	file, edited string
	readsDocs    bool
}

const usualOutput = "config/rbac/role.yaml"

var (
	roleName    = regexp.MustCompile(`rbac:(?:\S*,)?roleName=["']*([^\s"',;\\]+)`)
	fileName    = regexp.MustCompile(`rbac:(?:\S*,)?fileName=["']?([^\s"',;\\]+)`)
	firstScheme = regexp.MustCompile(`controller-gen(?:/main\.go)? +(?:all|rbac)\s*$`)
	// withoutRoles matches the scaffold's call, with the rbac generator taken out.
	withoutRoles = regexp.MustCompile(`(?i)controller.gen\S* +crd\S* +webhook +paths=`)
	paths        = regexp.MustCompile(`paths=(?:"([^"]*)"|'([^']*)'|([^\s"']+))`)
	outputDir    = regexp.MustCompile(`output:(rbac:)?(?:artifacts:config|dir)=["']?([^\s,]+)`)
	toStdout     = regexp.MustCompile(`output:(?:rbac:)?stdout`)
	buildTags    = regexp.MustCompile(`-tags[= ]["']?([\w,]+)`)
)

// Generators finds the repository's calls of controller-gen that write roles.
func Generators(files *tree.Tree) []Generator {
	generators, parsed := findCalls(files), map[reading][]Marker{}
	for n := range generators {
		generators[n].parsed = parsed
	}
	return generators
}

func findCalls(files *tree.Tree) []Generator {
	marked := files.Containing(func(name string) bool {
		return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !tree.HasFolder(name, "testdata")
	}, "+kubebuilder:rbac:")
	var generators []Generator
	skipsRoles := false
	for _, call := range build.Commands(files, "roleName=", "controller-gen", "CONTROLLER_GEN") {
		skipsRoles = skipsRoles || withoutRoles.MatchString(call.Text)
		if roleName.MatchString(call.Text) || firstScheme.MatchString(call.Text) {
			generators = append(generators, parseCall(files, call, marked))
		}
	}
	if len(generators) > 0 || len(marked) == 0 {
		return generators
	}
	for _, name := range files.Paths() { // the call may be in a file that is not here
		if folder, usual := strings.CutSuffix("./"+name, "/"+usualOutput); usual && !tree.IsTest(name) && !skipsRoles {
			g := Generator{Script: name, folder: path.Clean(folder), RoleName: usualRole(files.Text(name)), Output: name}
			g.Sources = g.pick(files, marked, nil, nil)
			generators = append(generators, g)
		}
	}
	if len(generators) == 0 {
		g := Generator{folder: "."}
		g.Sources = g.pick(files, marked, nil, nil)
		generators = append(generators, g)
	}
	return generators
}

func usualRole(role string) string {
	for _, doc := range yamldoc.Split(usualOutput, role) {
		if name := doc.Root().Get("metadata", "name").Value(); name != "" {
			return name
		}
	}
	return ""
}

func parseCall(files *tree.Tree, call build.Command, marked []string) Generator {
	g := Generator{Script: call.Script, folder: call.Folder, RoleName: "manager-role", Output: call.Resolve("config/rbac/rbac_role.yaml")}
	if name := roleName.FindStringSubmatch(call.Text); name != nil {
		g.RoleName, g.Output = name[1], outputOf(files, call)
		if usual := call.Resolve(usualOutput); strings.Contains(g.Output, "$") && usualRole(files.Text(usual)) == g.RoleName {
			g.Output = usual // the build computes the folder
		}
	} else {
		g.readsDocs = true
	}
	module := modfile.ModulePath([]byte(files.Text(path.Join(call.Folder, "go.mod"))))
	var packages, tags []string
	for _, found := range paths.FindAllStringSubmatch(call.Text, -1) {
		list := strings.Trim(found[1]+found[2]+found[3], "{}")
		for _, pattern := range strings.FieldsFunc(list, func(r rune) bool { return r == ';' || r == ',' }) {
			packages = append(packages, call.Resolve(strings.TrimPrefix(strings.TrimSpace(pattern), module+"/")))
		}
	}
	if found := buildTags.FindStringSubmatch(call.Text); found != nil {
		tags = strings.Split(found[1], ",")
	}
	g.Sources = g.pick(files, marked, packages, tags)
	return g
}

// outputOf returns the file that the call writes, or where that is not committed, the one that the
// build moves it to.
func outputOf(files *tree.Tree, call build.Command) string {
	folder, file := path.Dir(usualOutput), path.Base(usualOutput)
	if name := fileName.FindStringSubmatch(call.Text); name != nil {
		file = name[1]
	}
	for _, dir := range outputDir.FindAllStringSubmatch(call.Text, -1) {
		if folder = dir[2]; dir[1] != "" {
			break
		}
	}
	output := path.Join(call.Resolve(folder), file)
	if written := call.Outputs(); toStdout.MatchString(call.Text) && len(written) > 0 {
		output = written[len(written)-1]
	}
	if files.Exists(output) {
		return output
	}
	for _, later := range build.Commands(files, path.Base(output)) {
		if from, to, ok := later.Copies(); ok && from == output && files.Exists(to) {
			return to
		}
	}
	return output
}

// pick returns the files that the packages hold and whose build tags are on. Where the packages
// hold none, they were not understood or another call does the work, and all of the folder is taken.
func (g Generator) pick(files *tree.Tree, marked, packages, tags []string) []string {
	platform := gobuild.Context{
		GOOS: "linux", GOARCH: "amd64", Compiler: "gc", CgoEnabled: true,
		BuildTags: append(tags, "ignore_autogenerated"), ReleaseTags: gobuild.Default.ReleaseTags,
		OpenFile: func(name string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(files.Text(name))), nil
		},
	}
	var named, inFolder []string
	for _, name := range marked {
		if built, err := platform.MatchFile(path.Split(name)); err == nil && !built {
			continue
		}
		if slices.ContainsFunc(packages, func(pattern string) bool { return inPackages(name, pattern) }) {
			named = append(named, name)
		} else if tree.Inside(name, g.folder) {
			inFolder = append(inFolder, name)
		}
	}
	if len(named) > 0 {
		return named
	}
	return inFolder
}

func inPackages(name, pattern string) bool {
	if path.Base(pattern) == "..." {
		return tree.Inside(name, path.Dir(pattern))
	}
	return path.Dir(name) == pattern || name == pattern
}
