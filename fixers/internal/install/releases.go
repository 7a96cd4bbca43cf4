package install

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/fixperms/fixperms/fixers/internal/build"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var (
	// releaseVersion has three numbers, or two that are marked as a version: "1.8+" and "v1beta1"
	// name what an install is for. File names also spell it v1_2_3.
	releaseVersion  = regexp.MustCompile(`\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)[.\d]*\d|-\d+\b)?|v\d+_\d+_\d+|(?:\bv|version-|releases?/)\d+\.\d+(?:/|$)`)
	bundleFolder    = regexp.MustCompile(`\b\d+\.\d+/`)
	platformVersion = regexp.MustCompile(`(?i)(?:kubernetes|k8s|kube|openshift|ocp)[-_]?v?\d[\d.]*\d`)
	versionNumbers  = regexp.MustCompile(`\d[\w.-]*`)
)

// findVersion returns where a name holds a release, and that as a semantic version.
func findVersion(pattern *regexp.Regexp, name string) (at []int, version string) {
	name = platformVersion.ReplaceAllStringFunc(name, func(platform string) string { return strings.Repeat("-", len(platform)) })
	if at = pattern.FindStringIndex(name); at == nil {
		return nil, ""
	}
	return at, "v" + strings.ReplaceAll(versionNumbers.FindString(name[at[0]:at[1]]), "_", ".")
}

func versionIn(name string) string {
	_, version := findVersion(releaseVersion, name)
	return version
}

// A release is an install with a version in its path.
type release struct {
	*recipe
	version string
	series  string // what its other versions have in common
	stem    string // its path up to the version, which stays the same where a package was renamed
}

// retireReleases leaves live, of each series of versions, only the one that is still worked on.
func retireReleases(r *Repo, recipes []*recipe) {
	var releases, current []release
	for _, c := range recipes {
		if c.Standing == Mirror && versionIn(c.Path) != "" {
			c.retire("It is a released version.")
		}
		if c.Standing != Live {
			continue
		}
		if found := asRelease(r, c, recipes); found.version != "" {
			releases = append(releases, found)
		} else {
			current = append(current, found)
		}
	}
	newest := map[string]string{}
	for _, one := range releases {
		for _, series := range []string{one.series, one.shelf()} {
			newest[series] = higher(newest[series], one.version)
		}
	}
	heads := channelHeads(r)
	commands := map[string][]build.Command{}
	for _, one := range releases {
		folder := path.Base(path.Dir(one.stem + "x"))
		if _, known := commands[folder]; !known && folder != "." {
			commands[folder] = build.Commands(r.Tree, folder+"/")
		}
		if one.stillWritten(commands[folder]) {
			continue
		}
		one.Pinned = true
		if source := one.copiedFrom(commands[folder], current); source != "" {
			one.retire("It is a released version, which the build copies from " + text.Code(source) + ".")
		} else if at := slices.IndexFunc(current, func(c release) bool { return c.supersedes(r, one) }); at >= 0 {
			one.retire("It is a released version; " + text.Code(current[at].Path) + " is the current one.")
		} else if latest := higher(newest[one.series], newest[one.shelf()]); latest != one.version {
			one.retire("It is a released version; " + text.Code(latest[1:]) + " is the current one.")
		}
		if channel := heads[csvName(r, one.recipe)]; channel != "" && one.Standing == Dead {
			one.Why += " It heads the channel " + text.Code(channel) + ", which needs a release of its own to get the fix."
		}
	}
}

// stillWritten reports whether the build writes this very version of a bundle, as where a Makefile
// copies one to a folder named after its VERSION.
func (c release) stillWritten(commands []build.Command) bool {
	return c.ByOLM && slices.ContainsFunc(commands, func(command build.Command) bool {
		return slices.ContainsFunc(command.Outputs(), func(output string) bool { return len(output) > len(c.stem) && tree.Inside(c.Path, output) })
	})
}

// copiedFrom returns the install without a version that the build copies to make such a release, if any.
func (c release) copiedFrom(commands []build.Command, current []release) string {
	for _, command := range commands {
		from, to, copies := command.Copies()
		at := slices.IndexFunc(current, func(source release) bool { return !source.ByOLM && from != "." && tree.Inside(source.Path, from) })
		if copies && at >= 0 && len(to) > len(c.stem) && strings.HasPrefix(to, strings.TrimSuffix(c.stem, "v")) {
			return current[at].Path
		}
	}
	return ""
}

func higher(a, b string) string {
	if semver.Compare(a, b) > 0 {
		return a
	}
	return b
}

func (c release) shelf() string { return c.noun + " " + c.stem }

// asRelease finds an install's version, if it has one: in its path, or for one of several CSVs in
// a folder, in its name.
func asRelease(r *Repo, c *recipe, all []*recipe) release {
	found := release{recipe: c, series: c.Path}
	at, version := findVersion(releaseVersion, c.Path)
	if c.ByOLM && at == nil {
		at, version = findVersion(bundleFolder, c.Path)
	}
	if at != nil {
		found.version, found.stem, found.series = version, c.Path[:at[0]], c.Path[:at[0]]+releaseVersion.ReplaceAllString(c.Path[at[1]:], "*")
	}
	if !c.ByOLM {
		return found
	}
	found.series = versionSuffix.ReplaceAllString(csvName(r, c), "")
	if at == nil && slices.ContainsFunc(all, func(other *recipe) bool {
		return other != c && other.ByOLM && path.Dir(other.Path) == path.Dir(c.Path) && strings.HasPrefix(csvName(r, other), found.series+".")
	}) {
		found.version, found.stem = versionIn(csvName(r, c)), c.Path
	}
	return found
}

// supersedes reports whether an install without a version is what the released one was cut from.
// Bundles for several catalogues can stand side by side, some versioned and some not.
func (c release) supersedes(r *Repo, released release) bool {
	if released.ByOLM {
		seriesFolder := path.Dir(released.stem + "x")
		return c.ByOLM && c.series == released.series && (semver.Compare(versionIn(csvName(r, c.recipe)), released.version) >= 0 ||
			tree.HasFolder(c.Path, "bundle", "latest") || seriesFolder != "." && tree.Inside(c.Path, seriesFolder))
	}
	if released.HasValues {
		return c.HasValues && r.install(c.recipe).ChartName() == r.install(released.recipe).ChartName()
	}
	return !c.ByOLM && !c.BuiltByCode && bool(Once(r.install(c.recipe), isComplete))
}

type completeness bool

func isComplete(i *Install) completeness {
	return completeness(i.Mentions("RoleBinding") && i.Mentions("containers"))
}

var versionSuffix = regexp.MustCompile(`[.-]v?[\d${].*$`)

func csvName(r *Repo, c *recipe) string {
	if !c.ByOLM {
		return ""
	}
	docs := r.Docs(c.Path)
	return docs[max(slices.IndexFunc(docs, func(doc *yamldoc.Doc) bool { return doc.Kind() == CSVKind }), 0)].Peek("metadata", "name")
}

// channelHeads maps the CSVs that OLM package files name to their channels.
func channelHeads(r *Repo) map[string]string {
	heads := map[string]string{}
	for _, name := range r.Paths() {
		if strings.HasSuffix(name, "package.yaml") {
			for _, channel := range r.Root(name).Get("channels").Items() {
				heads[channel.Get("currentCSV").Value()] = channel.Get("name").Value()
			}
		}
	}
	delete(heads, "")
	return heads
}
