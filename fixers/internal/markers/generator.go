// Package markers knows +kubebuilder:rbac markers, and the roles that controller-gen makes of them.
package markers

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Generator is one call of controller-gen's rbac generator in a repository's build files.
type Generator struct {
	Script   string // the file that holds the call
	RoleName string
	Output   string // the file that it writes
	folder   string
	packages []string // folders; one that ends in /... includes those below it
}

var (
	roleName    = regexp.MustCompile(`rbac:roleName=["']?([^\s"',;\\]+)`)
	firstScheme = regexp.MustCompile(`controller-gen(?:/main\.go)? +(?:all|rbac)\s*$`)
	paths       = regexp.MustCompile(`paths=(?:"([^"]*)"|'([^']*)'|([^\s"']+))`)
	outputDir   = regexp.MustCompile(`output:(rbac:)?(?:artifacts:config|dir)=["']?([^\s"',]+)`)
	redirect    = regexp.MustCompile(`output:(?:rbac:)?stdout.*>\s*"?([^\s"]+)`)
	changeDir   = regexp.MustCompile(`\bcd\s+([\w./-]+)\s*(?:&&|;)`)
	assignment  = regexp.MustCompile(`(?m)^(?:export\s+)?(\w+)\s*[?:]?=[ \t]*"?([^\n"]*)`)
	variable    = regexp.MustCompile(`\$[({](\w+)[)}]`)
)

func isBuildFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	return !tree.IsTest(name) && (slices.Contains([]string{".mk", ".sh"}, path.Ext(base)) ||
		slices.ContainsFunc([]string{"makefile", "taskfile", "magefile", "justfile", "generate.go", "gen.go"}, func(known string) bool {
			return strings.HasPrefix(base, known)
		}))
}

// Generators finds the repository's calls of controller-gen that write roles.
func Generators(files *tree.Tree) []Generator {
	var generators []Generator
	for _, script := range files.Containing(isBuildFile, "rbac:roleName", "controller-gen") {
		content := strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(files.Text(script))
		for line := range strings.SplitSeq(content, "\n") {
			if strings.HasPrefix(strings.TrimLeft(line, " \t@"), "#") || !strings.Contains(line, "rbac:roleName") && !firstScheme.MatchString(line) {
				continue
			}
			generators = append(generators, parseCall(files, script, expand(line, content)))
		}
	}
	if len(generators) > 0 {
		return generators
	}
	for _, name := range files.Paths() { // the call may be in a file that is not here
		if folder, usual := strings.CutSuffix("./"+name, "/"+usualOutput); usual && !tree.IsTest(name) {
			generators = append(generators, Generator{Script: name, folder: path.Clean(folder), RoleName: usualRole(files.Text(name)), Output: name})
		}
	}
	return generators
}

const usualOutput = "config/rbac/role.yaml"

func usualRole(role string) string {
	for _, doc := range yamldoc.Split(usualOutput, role) {
		if name := doc.Root().Get("metadata", "name").Value(); name != "" {
			return name
		}
	}
	return ""
}

// expand replaces the variables that the script itself gives a plain value.
func expand(line, script string) string {
	values := map[string]string{"CURDIR": ".", "PWD": "."}
	for _, found := range assignment.FindAllStringSubmatch(script, -1) {
		if _, known := values[found[1]]; !known && !strings.Contains(found[2], "$(shell") {
			values[found[1]] = strings.TrimSpace(found[2])
		}
	}
	const depth = 3
	for range depth {
		line = variable.ReplaceAllStringFunc(line, func(reference string) string {
			if value, ok := values[reference[2:len(reference)-1]]; ok && len(line)+len(value) < 4096 {
				return value
			}
			return reference
		})
	}
	return line
}

func parseCall(files *tree.Tree, script, line string) Generator {
	folder := path.Dir(script)
	for strings.HasSuffix(script, ".sh") || strings.HasSuffix(script, ".mk") { // run from the module's root
		if folder == "." || files.Exists(path.Join(folder, "go.mod")) {
			break
		}
		folder = path.Dir(folder)
	}
	if cd := changeDir.FindStringSubmatch(line); cd != nil {
		folder = path.Join(folder, cd[1])
	}
	g := Generator{Script: script, folder: folder, RoleName: "manager-role", Output: "config/rbac/rbac_role.yaml"}
	if name := roleName.FindStringSubmatch(line); name != nil {
		g.RoleName, g.Output = name[1], usualOutput
	}
	for _, dir := range outputDir.FindAllStringSubmatch(line, -1) {
		if g.Output = path.Join(dir[2], "role.yaml"); dir[1] != "" {
			break
		}
	}
	if file := redirect.FindStringSubmatch(line); file != nil {
		g.Output = file[1]
	}
	g.Output = path.Join(folder, g.Output)
	for _, found := range paths.FindAllStringSubmatch(line, -1) {
		for _, pattern := range strings.FieldsFunc(found[1]+found[2]+found[3], func(r rune) bool { return strings.ContainsRune(";,{}", r) }) {
			if strings.HasPrefix(pattern, ".") {
				g.packages = append(g.packages, path.Join(folder, pattern))
			}
		}
	}
	return g
}

// reads reports whether the generator's paths include the Go file.
func (g Generator) reads(name string) bool {
	return slices.ContainsFunc(g.packages, func(pattern string) bool {
		if path.Base(pattern) == "..." {
			return tree.Inside(name, path.Dir(pattern))
		}
		return path.Dir(name) == pattern || name == pattern
	})
}

// Sources lists the Go files with markers that the generator reads. Where its paths hold none,
// they were not understood or another call does the work, and all of its folder is taken.
func (g Generator) Sources(files *tree.Tree) []string {
	all := files.Containing(func(name string) bool {
		return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") &&
			!tree.HasFolder(name, "testdata") && (g.reads(name) || tree.Inside(name, g.folder))
	}, "+kubebuilder:rbac:")
	if named := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !g.reads(name) }); len(named) > 0 {
		all = named
	}
	return slices.DeleteFunc(all, func(name string) bool { return g.inOtherModule(files, name) })
}

// inOtherModule reports whether a go.mod below the generator's paths cuts the file off from them.
func (g Generator) inOtherModule(files *tree.Tree, name string) bool {
	for dir := path.Dir(name); dir != g.folder && tree.Inside(dir, g.folder); dir = path.Dir(dir) {
		named := slices.ContainsFunc(g.packages, func(pattern string) bool { return tree.Inside(pattern, dir) })
		if files.Exists(path.Join(dir, "go.mod")) && !named {
			return true
		}
	}
	return false
}
