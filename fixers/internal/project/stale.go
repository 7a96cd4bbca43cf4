package project

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

var (
	snapshotUpdate  = regexp.MustCompile(`\bunittest\b.*\s(-u|--update-snapshot)\b`)
	chartsnapUpdate = regexp.MustCompile(`(?i)chartsnap.*[\s"'=](-u|--update-snapshot)\b`)
	goldenUpdate    = regexp.MustCompile(`(?i)\btest\b.*\s--?update|update[-_]?(golden|baseline|snap)`)
	goldenTarget    = regexp.MustCompile(`(?i)golden|baseline|snapshot.*update|update.*snapshot`)
	exampleTarget   = regexp.MustCompile(`(?i)(gen|render|update).*example|example.*(gen|render|update)`)
	helmDocs        = regexp.MustCompile(`(?m)^\t[@-]*(\S*(helm-docs|HELM_DOCS\)|HELM_DOCS\})(\s|$)|(docker|podman|go) run .*helm-docs)`)
	kindLine        = regexp.MustCompile(`(?m)^kind: *(\w+)`)
)

// stale returns prose on the files that are made from those that change, and that the plan leaves as they are.
func stale(repo *install.Repo, makefile targets, p *plan.Plan, changes []plan.Change) []string {
	var notes []string
	note := func(what string, files []string, command string) {
		files = slices.DeleteFunc(files, func(name string) bool { return accountedFor(p, name) })
		if len(files) > 0 && command != "" {
			notes = append(notes, "Run "+command+" to renew "+what+": "+text.Codes(files...)+".")
		} else if len(files) > 0 {
			notes = append(notes, "Renew "+what+": "+text.Codes(files...)+". The Makefile shows no target for that.")
		}
	}
	var outputs []string
	for _, chart := range chartsOf(repo, changes) {
		note("the chart's snapshots", snapshots(chart, changes),
			cmp.Or(makefile.command(runs(snapshotUpdate)), text.Code("helm unittest -u "+chart.Path)))
		note("the snapshots of the whole chart", chartsnapFolders(chart),
			cmp.Or(makefile.command(runs(chartsnapUpdate)), text.Code("helm chartsnap -u")))
		note("what helm-docs wrote", readme(chart, changes), cmp.Or(makefile.command(runs(helmDocs)), "`helm-docs`"))
		outputs = append(outputs, renderedFrom(chart, changes)...)
	}
	golden := slices.Concat(slices.DeleteFunc(slices.Clone(outputs), func(name string) bool { return !tree.IsTest(name) }), goldenCopies(repo, changes))
	golden = slices.Compact(slices.Sorted(slices.Values(golden)))
	examples := slices.DeleteFunc(outputs, func(name string) bool { return slices.Contains(golden, name) })
	writesExample := func(t target) bool {
		return slices.ContainsFunc(examples, func(name string) bool { return strings.Contains(t.recipe, "> "+name) || t.name == name })
	}
	note("the golden files", golden, makefile.command(named(goldenTarget), runs(goldenUpdate)))
	note("the rendered examples", examples, makefile.command(writesExample, named(exampleTarget)))
	var manifests []string
	for _, change := range changes {
		if install.IsManifest(change.Path) {
			manifests = append(manifests, change.Path)
		}
	}
	if tests := repo.TestsReading(manifests...); len(tests) > 0 {
		notes = append(notes, "Run the tests that read a changed manifest, since they may expect its old content: "+text.Codes(tests...)+".")
	}
	return notes
}

// accountedFor reports whether the plan changes a file, or has already said what becomes of it.
func accountedFor(p *plan.Plan, name string) bool {
	return slices.ContainsFunc(p.Findings, func(f plan.Finding) bool {
		return slices.ContainsFunc(f.Copies, func(c plan.Copy) bool { return c.Path == name && (c.Status == plan.Changed || c.Status == plan.Right) })
	})
}

// snapshots lists those of helm-unittest that hold an object of a changed template's kind. A named
// template or a list of values has no kind, and may be part of any.
func snapshots(chart *install.Install, changes []plan.Change) []string {
	var kinds []string
	for _, change := range changes {
		if !chart.Uses(change.Path) || path.Base(change.Path) == "Chart.yaml" {
			continue
		}
		if kinds = append(kinds, kindLine.FindAllString(change.Before, -1)...); !kindLine.MatchString(change.Before) {
			kinds = append(kinds, "kind: ")
		}
	}
	isSnapshot := func(name string) bool { return tree.Inside(name, chart.Path) && tree.HasFolder(name, "__snapshot__") }
	return chart.Repo.Containing(isSnapshot, kinds...)
}

// chartsnapFolders lists where helm-chartsnap keeps the chart's whole output. Those files can be too large to read.
func chartsnapFolders(chart *install.Install) []string {
	var folders []string
	for _, name := range chart.Repo.Under(chart.Path) {
		if folder := path.Dir(name); path.Base(folder) == "__snapshots__" && path.Ext(name) == ".snap" {
			folders = append(folders, folder)
		}
	}
	return slices.Compact(folders)
}

// readme returns the chart's README, if helm-docs makes it of a file that changes.
func readme(chart *install.Install, changes []plan.Change) []string {
	name := path.Join(chart.Path, "README.md")
	content := chart.Repo.Text(name)
	template := chart.Repo.Text(name + ".gotmpl")
	if template == "" && !strings.Contains(content, "helm-docs") {
		return nil
	}
	changed := func(base string) bool {
		return slices.ContainsFunc(changes, func(c plan.Change) bool { return c.Path == path.Join(chart.Path, base) })
	}
	version := chart.Repo.Root(path.Join(chart.Path, "Chart.yaml")).Get("version").Value()
	if content != "" && changed("values.yaml") || changed("Chart.yaml") && strings.Contains(content, version) {
		return []string{name}
	}
	return nil
}

// renderedFrom lists the files in which Helm has named a changed template as the source, unless they are released.
func renderedFrom(chart *install.Install, changes []plan.Change) []string {
	var headers []string
	for _, change := range changes {
		if inner, inside := strings.CutPrefix(change.Path, chart.Path+"/"); inside {
			headers = append(headers, "# Source: "+chart.ChartName()+"/"+inner)
		}
	}
	return chart.Repo.Containing(func(name string) bool {
		return (install.IsManifest(name) || isGolden(name)) && !versioned.MatchString(name)
	}, headers...)
}

var versioned = regexp.MustCompile(`\d+\.\d+\.\d+`)

func isGolden(name string) bool {
	return strings.Contains(name, "golden") || strings.Contains(name, "baseline")
}

// goldenCopies lists the golden files that hold a changed manifest's every line.
func goldenCopies(repo *install.Repo, changes []plan.Change) []string {
	var found []string
	for _, name := range repo.Paths() {
		if isGolden(name) && slices.ContainsFunc(changes, func(c plan.Change) bool { return install.IsManifest(c.Path) && quotes(repo.Text(name), c.Before) }) {
			found = append(found, name)
		}
	}
	return found
}

// quotes passes over names, to which kustomize adds, and over comments, which it drops.
func quotes(golden, manifest string) bool {
	for line := range strings.Lines(manifest) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "name") && line != "---" && !strings.Contains(golden, line) {
			return false
		}
	}
	return manifest != ""
}

var (
	changelogDemand = regexp.MustCompile(`(?i)\b(update[ds]?|add(ed)?|describe|edit|include|document)\b.{0,80}changelog|changelog.{0,40}\b(updated|entry)\b`)
	changelogWaiver = regexp.MustCompile(`(?i)\b(not|don't|never|no need|automatic\w*|generated?)\b`)
)

// demandedChangelogs returns prose on the changelogs nearest to the changes, if a guide asks contributors to edit them.
func demandedChangelogs(repo *install.Repo, changes []plan.Change) []string {
	guides := guides(repo)
	demanding := slices.IndexFunc(guides, func(guide string) bool {
		return slices.ContainsFunc(strings.Split(repo.Text(guide), "\n"), func(line string) bool {
			return changelogDemand.MatchString(line) && !changelogWaiver.MatchString(line)
		})
	})
	if demanding < 0 {
		return nil
	}
	var notes []string
	for _, change := range changes {
		for name := change.Path; name != "."; name = path.Dir(name) {
			if changelog := path.Join(path.Dir(name), "CHANGELOG.md"); repo.Exists(changelog) {
				notes = append(notes, "Add an entry to "+text.Code(changelog)+", as "+text.Code(guides[demanding])+" asks.")
				break
			}
		}
	}
	return notes
}
