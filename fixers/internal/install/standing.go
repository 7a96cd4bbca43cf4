package install

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

func (c *recipe) retire(why string) {
	if c.Standing != Dead {
		c.Standing, c.Why = Dead, why
	}
}

// judgeStanding decides which installs are live. What the repository's files say of an install
// comes first, its folder's name is the last resort, and the repository's config has the last word.
func judgeStanding(r *Repo, recipes []*recipe) {
	for _, c := range recipes {
		if r.inSubmodule(c.Path) {
			c.retire("It belongs to a submodule, which is another repository.")
		}
		if c.HasValues {
			judgeChart(r, c)
		}
		if c.ByOLM && tree.HasFolder(c.Path, "bases") {
			c.retire("It is the base from which a bundle is generated, and what is added to it is overwritten.")
		}
	}
	judgeFolders(r, recipes)
	retireReleases(r, recipes)
	for _, c := range recipes {
		if matchesAny(r.policy.Live, c.file()) || c.Loose && slices.ContainsFunc(c.Files, func(name string) bool { return matchesAny(r.policy.Live, name) }) {
			c.Standing, c.Why = Live, ""
		}
		if r.Ignored(c.Path) {
			c.Standing, c.Why = Dead, "The repository's config ignores it."
		}
	}
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*(\S+)`)

func (r *Repo) inSubmodule(name string) bool {
	return slices.ContainsFunc(submodulePath.FindAllStringSubmatch(r.Text(".gitmodules"), -1), func(found []string) bool {
		return tree.Inside(name, path.Clean(found[1]))
	})
}

// file returns a path in the install's own folder.
func (c *recipe) file() string {
	if c.Uses(c.Path) {
		return c.Path
	}
	return path.Join(c.Path, "*")
}

// judgeFolders goes by folders' names. They retire no install that the README offers, and never the only one.
func judgeFolders(r *Repo, recipes []*recipe) {
	others := slices.ContainsFunc(recipes, func(c *recipe) bool {
		standing, _ := standingOfPath(c)
		return c.Standing == Live && standing == Live && !c.BuiltByCode && r.install(c).Mentions("RoleBinding", "containers")
	})
	for _, c := range recipes {
		standing, why := standingOfPath(c)
		if standing > c.Standing && (tree.IsTest(c.file()) || others && !offered(r, c)) {
			c.Standing, c.Why = standing, why
		}
	}
}

const installedByOperator = "It is an operand's chart, which the operator installs."

func standingOfPath(c *recipe) (Standing, string) {
	switch name := c.file(); {
	case tree.HasFolder(name, "deprecated", "archive", "archived", "attic", "obsolete", "old", "legacy"):
		return Dead, "Its folder marks it as no longer in use."
	case tree.HasFolder(name, "testdata", "fixtures", "__snapshot__", "snapshots", "golden"):
		return Dead, "It is test data."
	case tree.HasFolder(name, "test", "tests"):
		return Mirror, "It belongs to the tests."
	case tree.IsTest(name):
		return Dead, "It belongs to the tests."
	case c.HasValues && inProgram(name):
		return Operand, installedByOperator
	}
	return Live, ""
}

func inProgram(name string) bool { return tree.HasFolder(name, "internal", "pkg", "assets", "bindata") }

// offered reports whether the top README, or one above the install, names it.
func offered(r *Repo, c *recipe) bool {
	for folder := path.Dir(c.Path); ; folder = path.Dir(folder) {
		standing, _ := standingOfPath(&recipe{Path: folder})
		if standing == Live && strings.Contains(r.Text(path.Join(folder, "README.md")), strings.TrimPrefix(c.Path, folder+"/")) {
			return true
		}
		if folder == "." {
			return false
		}
	}
}

// StandingOf returns the best standing of the installs that use a file, with that install's path and
// its Why. For a file that none uses, the path is empty.
func (r *Repo) StandingOf(name string) (in string, standing Standing, why string) {
	for _, i := range r.Installs() {
		if i.Uses(name) && (in == "" || i.Standing < standing) {
			in, standing, why = i.Path, i.Standing, i.Why
		}
	}
	switch {
	case in != "":
	case r.Ignored(name) || r.inSubmodule(name) || versionIn(name) != "" || path.Ext(name) == ".md" || strings.HasSuffix(name, "_test.go"):
		standing = Dead
	default:
		standing, why = standingOfPath(&recipe{Path: path.Dir(name)})
	}
	return in, standing, why
}

// IsExample reports whether the install's folder marks it as a sample, a part of the manual or a fixture.
func (i *Install) IsExample() bool {
	return tree.HasFolder(i.file(), "samples", "sample", "examples", "example", "demo", "docs", "hack") || bool(Once(i, findHarness))
}

type inHarness bool

// findHarness is true where the install's top folder has Go that imports "testing" outside its tests, and no program.
func findHarness(i *Install) inHarness {
	top, _, _ := strings.Cut(i.file(), "/")
	beside := func(needle string) bool {
		return len(i.Repo.Containing(func(name string) bool { return tree.Inside(name, top) && tree.IsGoProgram(name) }, needle)) > 0
	}
	return inHarness(!i.AppliedByOperator() && beside(`"testing"`) && !beside("func main()"))
}

// AppliedByOperator reports whether a program of the repository writes the install's objects.
func (i *Install) AppliedByOperator() bool {
	return i.BuiltByCode || i.Standing == Operand || inProgram(i.file()) || tree.HasFolder(i.file(), "controllers")
}

func judgeChart(r *Repo, c *recipe) {
	metadata := r.Root(path.Join(c.Path, "Chart.yaml"))
	if metadata.Get("deprecated").Value() == "true" {
		c.retire("Its Chart.yaml marks it as deprecated.")
	}
	for _, dependency := range r.dependencies(path.Join(c.Path, "../..")) {
		source := dependency.Get("repository").Value()
		remote := strings.HasPrefix(source, "http") || strings.HasPrefix(source, "oci:")
		if remote && path.Base(path.Dir(c.Path)) == "charts" && dependency.Get("name").Value() == metadata.Get("name").Value() {
			c.retire("It is a vendored copy of another chart.")
		}
	}
	for folder := c.Path; folder != "." && c.Standing == Live; {
		folder = path.Dir(folder)
		for _, watch := range r.Root(path.Join(folder, "watches.yaml")).Items() {
			if chart := watch.Get("chart").Value(); chart != "" && tree.Inside(c.Path, path.Join(folder, strings.TrimPrefix(chart, "/opt/helm/"))) {
				c.Standing, c.Why = Operand, installedByOperator
			}
		}
	}
}
