package gocode

import (
	"go/build"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

type module struct{ path, folder string }

func (c *Code) allModules() []module {
	if c.modules != nil {
		return c.modules
	}
	c.modules = []module{}
	for _, name := range c.files.Paths() {
		if path.Base(name) != "go.mod" {
			continue
		}
		content := strings.TrimPrefix(c.files.Text(name), "\uFEFF")
		if declared := modfile.ModulePath([]byte(content)); declared != "" {
			c.modules = append(c.modules, module{declared, path.Dir(name)})
		}
	}
	return c.modules
}

// moduleOf returns the innermost module that holds the folder.
func (c *Code) moduleOf(folder string) (found module, ok bool) {
	for _, m := range c.allModules() {
		if tree.Inside(folder, m.folder) && (!ok || tree.Inside(m.folder, found.folder)) {
			found, ok = m, true
		}
	}
	return found, ok
}

// ImportPath returns the path by which a folder is imported. Without a module it starts with "./".
func (c *Code) ImportPath(folder string) string {
	m, ok := c.moduleOf(folder)
	switch {
	case !ok:
		return "./" + folder
	case folder == m.folder:
		return m.path
	}
	return path.Join(m.path, strings.TrimPrefix(folder, m.folder+"/"))
}

// FolderOf returns the folder of the repository that an import in another folder means, if any.
func (c *Code) FolderOf(importPath, from string) (string, bool) {
	own, inModule := c.moduleOf(from)
	var best module
	for _, m := range c.allModules() {
		if tree.Inside(importPath, m.path) && (len(m.path) > len(best.path) || m.path == best.path && m == own) {
			best = m
		}
	}
	if best.path != "" {
		folder := path.Join(best.folder, importPath[len(best.path):])
		return folder, len(c.goFiles(folder)) > 0
	}
	if inModule || isStandard(importPath) || strings.HasPrefix(importPath, "k8s.io/") || tree.Inside(importPath, ControllerRuntime) {
		return "", false
	}
	// With no go.mod the repository's own path is unknown, so the longest tail that is a folder wins.
	for _, tail, more := strings.Cut(importPath, "/"); more; _, tail, more = strings.Cut(tail, "/") {
		if len(c.goFiles(tail)) > 0 {
			return tail, true
		}
	}
	return "", false
}

// ControllerRuntime is the path of that module.
const ControllerRuntime = "sigs.k8s.io/controller-runtime"

func isStandard(importPath string) bool {
	host, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(host, ".")
}

// Requires returns the version of a module that the folder's go.mod settles on, or nothing.
func (c *Code) Requires(folder, modulePath string) string {
	m, _ := c.moduleOf(folder)
	version := ""
	for line := range strings.Lines(c.files.Text(path.Join(m.folder, "go.mod"))) {
		// modfile's lax parser drops replacements, and its strict one refuses newer directives.
		_, replacement, replaces := strings.Cut(line, "=>")
		if replaces {
			line = replacement
		}
		words := strings.Fields(line)
		if at := slices.Index(words, modulePath); at >= 0 && at+1 < len(words) && (replaces || version == "") {
			version = words[at+1]
		}
	}
	return version
}

// goFiles lists the Go files of one folder, tests aside.
func (c *Code) goFiles(folder string) []string {
	prefix := folder + "/"
	if folder == "." {
		prefix = ""
	}
	all := c.files.Paths()
	from, _ := slices.BinarySearch(all, prefix)
	var names []string
	for _, name := range all[from:] {
		base, inside := strings.CutPrefix(name, prefix)
		if !inside {
			break
		}
		if strings.HasSuffix(base, ".go") && !strings.HasSuffix(base, "_test.go") && !strings.Contains(base, "/") {
			names = append(names, name)
		}
	}
	return names
}

// builtFiles lists the files that a plain build for Linux compiles, or all where that is none.
func (c *Code) builtFiles(folder string) []string {
	all := c.goFiles(folder)
	if built := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !c.isBuilt(name) }); len(built) > 0 {
		return built
	}
	return all
}

func (c *Code) isBuilt(name string) bool {
	content := c.files.Text(name)
	header, _, _ := strings.Cut(content, "\npackage ")
	if !strings.Contains(header, "build ") {
		content = "package p" // only its name can exclude it
	}
	platform := build.Context{
		GOOS: "linux", GOARCH: "amd64", Compiler: "gc", ReleaseTags: build.Default.ReleaseTags,
		OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil },
	}
	matches, err := platform.MatchFile(path.Split(name))
	return matches || err != nil
}
