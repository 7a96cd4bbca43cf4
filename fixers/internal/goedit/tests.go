package goedit

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// staleTests lists the Go tests and golden files that seem to spell out what changes: they name
// such a field, and the pod's first container or a function that builds it.
func (r Request) staleTests(repo *install.Repo, edits []text.Edit) []string {
	var keys, containers []string
	functions := map[string][]string{} // by folder
	for _, change := range r.Changes {
		keys = append(keys, spelledOut(change.Fields)...)
		c := change.Pod.Built.Containers[0]
		if c.Name != gocode.Hole {
			containers = append(containers, strings.ReplaceAll(regexp.QuoteMeta(c.Name), regexp.QuoteMeta(gocode.Hole), `[\w.-]+`))
		}
		for site := c.Origin; site != nil; site = site.Caller {
			functions[site.Func.Package.Folder] = append(functions[site.Func.Package.Folder], site.Func.Name()+"(")
		}
	}
	field := regexp.MustCompile(`(?i)\b(` + strings.Join(keys, "|") + `)\b`)
	named := regexp.MustCompile(`[nN]ame"?:\s+"?(` + strings.Join(containers, "|") + `)["\s]`)
	isTest := func(name string) bool {
		return tree.IsTest(name) || strings.Contains(name, "golden") || path.Ext(name) == ".snap"
	}
	return slices.DeleteFunc(repo.Containing(isTest, "ontainers", "SecurityContext", "VolumeMount"), func(name string) bool {
		content := repo.Text(name)
		beside := slices.ContainsFunc(edits, func(edit text.Edit) bool { return name == strings.TrimSuffix(edit.Path, ".go")+"_test.go" })
		calls := slices.ContainsFunc(functions[path.Dir(name)], func(call string) bool { return strings.Contains(content, call) })
		near := beside || calls || len(containers) > 0 && named.MatchString(content)
		return !near || !field.MatchString(content)
	})
}

// spelledOut returns the keys that a test holds if it has the old value.
func spelledOut(fields yamldoc.Map) []string {
	var keys []string
	for _, field := range fields {
		if nested, ok := field.Value.(yamldoc.Map); ok && removes(nested) {
			keys = append(keys, spelledOut(nested)...)
		} else {
			keys = append(keys, field.Key)
		}
	}
	return keys
}
