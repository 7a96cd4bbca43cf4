package install

import (
	"path"
	"regexp"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/build"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

var generatedNotice = regexp.MustCompile(`(?im)^\W*(?:#|//|/\*).*(?:do not (?:edit|modify)|auto-?generated|automatically generated|\b(?:code|is|was) generated|# generated (?:by|from|with))`)

// SaysGenerated reports whether a comment at the top of a file says that a program writes it.
func SaysGenerated(content string) bool {
	const top = 2 << 10
	return generatedNotice.MatchString(content[:min(len(content), top)])
}

// Generated reports whether a build writes a file of the install, so that a fault in it is not its own.
func (i *Install) Generated(name string) bool {
	switch {
	case SaysGenerated(i.Repo.Text(name)), i.ByOLM && tree.HasFolder(name, "bundle"):
		return true
	case i.HasValues && path.Ext(name) != ".tpl" && build.Helmifies(i.Repo.Tree, i.Path):
		return strings.HasSuffix(name, "-rbac.yaml") || !i.Repo.Holds(name, "\nrules:") // it names a role's file so, and leaves others alone
	}
	return !i.Overlays && build.Writes(i.Repo.Tree, name)
}
