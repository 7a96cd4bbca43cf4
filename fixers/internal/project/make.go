package project

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// A target is a rule of the repository's Makefile, or of a file that it may include.
type target struct{ name, recipe string }

type targets []target

var makeRule = regexp.MustCompile(`(?m)^(\w[\w./-]*)[ \t]*:(?:[^=\n][^\n]*)?\n((?:\t[^\n]*\n|#[^\n]*\n)*)`)

func readTargets(repo *install.Repo) targets {
	var found targets
	for _, name := range repo.Paths() {
		if name != "Makefile" && path.Ext(name) != ".mk" {
			continue
		}
		content := strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(repo.Text(name)) + "\n"
		for _, rule := range makeRule.FindAllStringSubmatch(content, -1) {
			found = append(found, target{rule[1], rule[2]})
		}
	}
	return found
}

// notRenewing matches the names of targets that fetch a tool, or only test what is there.
var notRenewing = regexp.MustCompile(`(?i)(^|[-_./])(check|verify|validate|lint|clean|install|tool|diff|apply|deploy)`)

// command returns prose for running the first target that passes the first test that any passes, or nothing.
func (t targets) command(tests ...func(target) bool) string {
	for _, fits := range tests {
		if i := slices.IndexFunc(t, func(t target) bool { return fits(t) && !notRenewing.MatchString(t.name) }); i >= 0 {
			return text.Code("make " + t[i].name)
		}
	}
	return ""
}

func runs(pattern *regexp.Regexp) func(target) bool {
	return func(t target) bool { return pattern.MatchString(t.recipe) }
}

func named(pattern *regexp.Regexp) func(target) bool {
	return func(t target) bool { return pattern.MatchString(t.name) }
}
