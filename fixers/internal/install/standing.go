package install

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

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

func (c *recipe) retire(why string) {
	if c.Standing != Dead {
		c.Standing, c.Why = Dead, why
	}
}

// judgeStanding decides which installs are live. The repository's config has the last word.
func judgeStanding(r *Repo, recipes []*recipe) {
	operands := operandCharts(r)
	for _, c := range recipes {
		if standing, why := standingOfPath(c.file()); standing > c.Standing {
			c.Standing, c.Why = standing, why
		}
		if c.Kind == Chart {
			judgeChart(r, c, operands)
		}
		if c.Kind == Bundle && tree.HasFolder(c.Path, "bases") {
			c.retire("It is the base from which a bundle is generated, and what is added to it is overwritten.")
		}
	}
	retireReleases(r, recipes)
	for _, c := range recipes {
		if matchesAny(r.policy.Live, c.file()) || c.Kind == Plain && slices.ContainsFunc(c.Files, func(name string) bool { return matchesAny(r.policy.Live, name) }) {
			c.Standing, c.Why = Live, ""
		}
		if r.Ignored(c.Path) {
			c.Standing, c.Why = Dead, "The repository's config ignores it."
		}
	}
}

// file returns a path in the install's own folder.
func (c *recipe) file() string {
	if c.Uses(c.Path) {
		return c.Path
	}
	return path.Join(c.Path, "*")
}

func standingOfPath(name string) (Standing, string) {
	switch {
	case tree.HasFolder(name, "deprecated", "archive", "archived", "attic", "obsolete", "old", "legacy"):
		return Dead, "Its folder marks it as no longer in use."
	case tree.HasFolder(name, "testdata", "fixtures", "__snapshot__", "golden"):
		return Dead, "It is test data."
	case tree.HasFolder(name, "test", "tests"):
		return Mirror, "It belongs to the tests."
	case tree.IsTest(name):
		return Dead, "It belongs to the tests."
	}
	return Live, ""
}

// operandCharts lists the charts that a Helm operator installs for its users.
func operandCharts(r *Repo) []string {
	var charts []string
	for _, name := range r.Paths() {
		if path.Base(name) != "watches.yaml" {
			continue
		}
		for _, watch := range r.Root(name).Items() {
			if chart := watch.Get("chart").Value(); chart != "" {
				charts = append(charts, path.Join(path.Dir(name), strings.TrimPrefix(chart, "/opt/helm/")))
			}
		}
	}
	return charts
}

func judgeChart(r *Repo, c *recipe, operands []string) {
	if slices.ContainsFunc(operands, func(operand string) bool { return tree.Inside(c.Path, operand) }) ||
		tree.HasFolder(c.file(), "internal", "pkg", "assets", "bindata") {
		c.retire("It is an operand's chart, which the operator installs.")
	}
	metadata := r.Root(path.Join(c.Path, "Chart.yaml"))
	if metadata.Get("deprecated").Value() == "true" {
		c.retire("Its Chart.yaml marks it as deprecated.")
	}
	if path.Base(path.Dir(c.Path)) != "charts" {
		return
	}
	for _, dependency := range r.dependencies(path.Join(c.Path, "../..")) {
		remote := strings.HasPrefix(dependency.Get("repository").Value(), "http") || strings.HasPrefix(dependency.Get("repository").Value(), "oci:")
		if remote && dependency.Get("name").Value() == metadata.Get("name").Value() {
			c.retire("It is a vendored copy of another chart.")
		}
	}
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
	for _, one := range releases {
		if at := slices.IndexFunc(current, func(c release) bool { return c.supersedes(r, one) }); at >= 0 {
			one.retire("It is a released version; " + text.Code(current[at].Path) + " is the current one.")
		} else if latest := higher(newest[one.series], newest[one.shelf()]); latest != one.version {
			one.retire("It is a released version; " + text.Code(latest[1:]) + " is the current one.")
		}
		if channel := heads[csvName(r, one.recipe)]; channel != "" && one.Standing == Dead {
			one.Why += " It heads the channel " + text.Code(channel) + ", which needs a release of its own to get the fix."
		}
	}
}

func higher(a, b string) string {
	if semver.Compare(a, b) > 0 {
		return a
	}
	return b
}

func (c release) shelf() string { return string(c.Kind) + " " + c.stem }

// asRelease finds an install's version, if it has one: in its path, or for one of several CSVs in
// a folder, in its name.
func asRelease(r *Repo, c *recipe, all []*recipe) release {
	found := release{recipe: c, series: c.Path}
	at, version := findVersion(releaseVersion, c.Path)
	if c.Kind == Bundle && at == nil {
		at, version = findVersion(bundleFolder, c.Path)
	}
	if at != nil {
		found.version, found.stem, found.series = version, c.Path[:at[0]], c.Path[:at[0]]+releaseVersion.ReplaceAllString(c.Path[at[1]:], "*")
	}
	if c.Kind != Bundle {
		return found
	}
	found.series = versionSuffix.ReplaceAllString(csvName(r, c), "")
	if at == nil && slices.ContainsFunc(all, func(other *recipe) bool {
		return other != c && other.Kind == Bundle && path.Dir(other.Path) == path.Dir(c.Path) && strings.HasPrefix(csvName(r, other), found.series+".")
	}) {
		found.version, found.stem = versionIn(csvName(r, c)), c.Path
	}
	return found
}

// supersedes reports whether an install without a version is what the released one was cut from.
// Bundles for several catalogues can stand side by side, some versioned and some not.
func (c release) supersedes(r *Repo, released release) bool {
	if released.Kind == Bundle {
		seriesFolder := path.Dir(released.stem + "x")
		return c.Kind == Bundle && c.series == released.series && (semver.Compare(versionIn(csvName(r, c.recipe)), released.version) >= 0 ||
			tree.HasFolder(c.Path, "bundle", "latest") || seriesFolder != "." && tree.Inside(c.Path, seriesFolder))
	}
	if released.Kind == Chart {
		return c.Kind == Chart && r.install(c.recipe).ChartName() == r.install(released.recipe).ChartName()
	}
	return c.Kind != Bundle && c.Kind != GoObjects && r.install(c.recipe).Mentions("RoleBinding") && r.install(c.recipe).Mentions("containers")
}

var versionSuffix = regexp.MustCompile(`[.-]v?[\d${].*$`)

func csvName(r *Repo, c *recipe) string {
	if c.Kind != Bundle {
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
