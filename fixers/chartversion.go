package fixers

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/project"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

var (
	chartTestingName = regexp.MustCompile(`^\.?(ct|ct[-_]lint|ct[-_]config|chart[-_]testing)\.ya?ml$`)
	plainVersion     = regexp.MustCompile(`^(v?\d+\.\d+\.)(\d{1,9})$`)
)

// bumpCharts raises the patch version of each changed chart whose chart-testing lint would fail
// otherwise, unless something else sets that version.
func (p *planner) bumpCharts() {
	if len(p.repo.Edited()) == 0 {
		return
	}
	for _, chart := range p.repo.Live() {
		finding := slices.IndexFunc(p.findings, func(f plan.Finding) bool {
			return slices.ContainsFunc(f.Copies, func(c plan.Copy) bool { return c.Status == plan.Changed && tree.Inside(c.Path, chart.Path) })
		})
		if !chart.HasValues || finding < 0 {
			continue
		}
		name := path.Join(chart.Path, "Chart.yaml")
		version := p.repo.Root(name).Get("version")
		parts, config := plainVersion.FindStringSubmatch(version.Value()), demandsBump(p.repo, chart.Path)
		if parts == nil || config == "" || p.repo.Ignored(name) || p.raisedSinceBase(name, version.Value()) {
			continue
		}
		if setter := project.VersionSetter(p.repo, chart.Path); setter != "" {
			note := "The chart's version is left to " + text.Code(setter) + ", which sets it."
			p.findings[finding].Copies = append(p.findings[finding].Copies, plan.Copy{Path: name, Line: version.Line(), Status: plan.LeftAlone, Note: note, Incidental: true})
			continue
		}
		patch, _ := strconv.Atoi(parts[2])
		bumped := parts[1] + strconv.Itoa(patch+1)
		written := yamldoc.Value(yamldoc.String(bumped))
		if version.Source() == version.Value() {
			written = yamldoc.Raw(bumped)
		}
		edit, err := version.Replace(written)
		if err != nil {
			continue
		}
		if next, err := p.repo.With([]text.Edit{edit}); err == nil {
			p.repo = next
			note := "Raises the chart's version to " + text.Code(bumped) + ", as " + text.Code(config) + " demands."
			p.findings[finding].Copies = append(p.findings[finding].Copies, plan.Copy{Path: name, Line: version.Line(), Status: plan.Changed, Note: note, Incidental: true})
		}
	}
}

// raisedSinceBase also holds of a chart that is new.
func (p *planner) raisedSinceBase(name, version string) bool {
	if p.original.Base == nil {
		return false
	}
	content, _ := fs.ReadFile(p.original.Base, name)
	return !slices.ContainsFunc(yamldoc.Split(name, string(content)), func(doc *yamldoc.Doc) bool {
		return doc.Root().Get("version").Value() == version
	})
}

// demandsBump returns the chart-testing config that checks the chart's version, if there is one.
func demandsBump(repo *install.Repo, chart string) string {
	for _, name := range repo.Paths() {
		if base := path.Base(name); len(base) > len("chart-testing.yaml.") || !chartTestingName.MatchString(base) {
			continue
		}
		config := repo.Root(name)
		folders := config.Get("chart-dirs").Strings()
		if len(folders) == 0 {
			folders = []string{cmp.Or(config.Get("chart-dirs").Value(), "charts")}
		}
		covered := slices.ContainsFunc(folders, func(folder string) bool { return path.Clean(folder) == path.Dir(chart) })
		excluded := slices.Contains(config.Get("excluded-charts").Strings(), path.Base(chart))
		if covered && !excluded && config.Get("check-version-increment").Value() != "false" {
			return name
		}
	}
	return ""
}
