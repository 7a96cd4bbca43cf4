package project

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/build"
	"github.com/fixperms/fixperms/fixers/internal/install"
)

var (
	// editsVersion matches a command that writes `version`, and not `appVersion`, in place.
	editsVersion = regexp.MustCompile(`(?i:\b(?:g?sed|yq|perl)\b).*\s(?:-\w*i|--in-?place).*(?:^|[^a-zA-Z_])version\b|(?i:\byq\b).*\.version\s*=`)
	chartFile    = regexp.MustCompile(`[^\s"'=]*Chart\.yaml`)
	packsVersion = regexp.MustCompile(`(?i:\bhelm\b)\W*\s+package\b.*\s--version\b`)
	releaseTools = []string{
		"release-please-config.json", ".release-please-manifest.json", ".bumpversion.cfg", ".bumpversion.toml", "tbump.toml",
		".releaserc", ".releaserc.json", ".releaserc.yaml", ".releaserc.yml", ".changie.yaml", ".changie.yml",
	}
)

// VersionSetter returns the file that says that a tool sets a chart's version, or nothing.
func VersionSetter(repo *install.Repo, chart string) string {
	name := path.Join(chart, "Chart.yaml")
	if strings.Contains(repo.Text(name), "x-release-please-") {
		return "release-please"
	}
	for _, tool := range releaseTools {
		for _, config := range []string{tool, path.Join(".github", tool)} {
			if content := repo.Text(config); strings.Contains(content, name) || strings.Contains(content, `"`+chart+`"`) {
				return config
			}
		}
	}
	commands := build.Commands(repo.Tree, "Chart.yaml", "package")
	for _, workflow := range repo.Under(".github/workflows") {
		for line := range strings.Lines(strings.ReplaceAll(repo.Text(workflow), "\\\n", " ")) {
			if !strings.HasPrefix(strings.TrimSpace(line), "#") {
				commands = append(commands, build.Command{Script: workflow, Folder: ".", Text: line})
			}
		}
	}
	if i := slices.IndexFunc(commands, func(c build.Command) bool { return setsVersion(c, chart) }); i >= 0 {
		return commands[i].Script
	}
	return ""
}

// setsVersion takes a command whose path is a variable or a glob to mean this chart too.
func setsVersion(c build.Command, chart string) bool {
	if packsVersion.MatchString(c.Text) {
		return slices.ContainsFunc(strings.Fields(c.Text), func(word string) bool { return c.Resolve(word) == chart })
	}
	return editsVersion.MatchString(c.Text) && slices.ContainsFunc(chartFile.FindAllString(c.Text, -1), func(word string) bool {
		return strings.ContainsAny(word, "$*}") || path.Dir(c.Resolve(word)) == chart
	})
}
