package checkout

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// A rule is one line of a .gitignore.
type rule struct {
	pattern gitignore.Pattern
	// anchored is set where it spells a path, and bare where it is only a name.
	anchored, bare bool
	// needle is a part of every name that it matches, and spares most of the matching.
	needle string
}

type rules []rule

var literalStart = regexp.MustCompile(`^\**([^*?\[\\]*)`)

// readRules reads a file whose patterns start at a folder of the checkout.
func readRules(files fs.FS, name, folder string) rules {
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := fs.ReadFile(files, name)
	var found rules
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		glob := strings.TrimSuffix(strings.TrimPrefix(strings.TrimRight(line, " "), "!"), "/")
		r := rule{anchored: strings.Contains(glob, "/"), bare: !strings.ContainsAny(glob, `/*?[\`)}
		r.needle = literalStart.FindStringSubmatch(path.Base(glob))[1]
		var domain []string
		if r.anchored && folder != "." {
			domain = strings.Split(folder, "/")
		}
		r.pattern = gitignore.ParsePattern(line, domain)
		found = append(found, r)
	}
	return found
}

// match returns the rule that ignores a path itself, whatever the rules say of its folders, or nil.
func (all rules) match(name string, isFolder bool) *rule {
	steps := strings.Split(name, "/")
	base := steps[len(steps)-1:]
	for i, r := range slices.Backward(all) {
		if !strings.Contains(base[0], r.needle) {
			continue
		}
		subject := base
		if r.anchored {
			subject = steps
		}
		switch r.pattern.Match(subject, isFolder) {
		case gitignore.Exclude:
			return &all[i]
		case gitignore.Include:
			return nil
		case gitignore.NoMatch:
		}
	}
	return nil
}

// outputFolders hold what a build makes, at whatever depth.
var outputFolders = []string{"bin", "build", "dist", "out", "output", "_output", "_out", "target", "tmp", "testbin"}

// looksCommitted stands in for the index, in a folder that has none. A pattern that is meant for a
// binary or a local file often matches what is committed, too.
func looksCommitted(files fs.FS, name string, isFolder bool, matched *rule) bool {
	parent, base := path.Dir(name), path.Base(name)
	exists := func(parts ...string) bool {
		_, err := fs.Stat(files, path.Join(parts...))
		return err == nil
	}
	kustomization, _ := fs.ReadFile(files, path.Join(parent, "kustomization.yaml"))
	if slices.ContainsFunc(strings.Fields(string(kustomization)), func(word string) bool { return path.Clean(word) == base }) {
		return true
	}
	if !isFolder {
		chart, _, inTemplates := strings.Cut("./"+name, "/templates/")
		return path.Ext(name) == ".go" || inTemplates && exists(chart, "Chart.yaml")
	}
	if !matched.bare || slices.Contains(outputFolders, base) {
		return false
	}
	sources, _ := fs.Glob(files, path.Join(name, "*.go"))
	return parent != "." || len(sources) > 0 || exists(name, "Chart.yaml") || exists(name, "kustomization.yaml")
}
