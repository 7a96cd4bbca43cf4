package install

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/render"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

type chartLayout struct{}

func (chartLayout) traits() Traits { return Traits{noun: "chart", Renders: true, HasValues: true} }

// find makes an install of each chart. A subchart is one of its own.
func (chartLayout) find(r *Repo, taken map[string]bool) []*recipe {
	var charts []*recipe
	for _, name := range r.Paths() {
		if path.Base(name) != "Chart.yaml" {
			continue
		}
		chart := &recipe{Path: path.Dir(name)}
		for inChart, file := range r.chartFiles(chart.Path) {
			chart.Files = append(chart.Files, file)
			taken[file] = taken[file] || chart.Path != "." || strings.HasPrefix(inChart, "templates/") || path.Dir(inChart) == "."
		}
		charts = append(charts, chart)
	}
	return charts
}

// chartFiles maps the names that Helm expects to the files of the repository. Of subcharts and of
// dependencies beside the chart it takes only what their named templates need.
func (r *Repo) chartFiles(chart string) map[string]string {
	files := map[string]string{}
	add := func(folder, as string) {
		for _, name := range r.Under(folder) {
			if inChart := path.Join(as, strings.TrimPrefix(name, folder+"/")); neededToRender(inChart, chart == ".") {
				files[inChart] = name
			}
		}
	}
	add(chart, "")
	for _, dependency := range r.dependencies(chart) {
		beside, local := strings.CutPrefix(dependency.Get("repository").Value(), "file://")
		as := path.Join("charts", path.Base(dependency.Get("name").Value()))
		if beside = path.Join(chart, beside); local && !tree.Inside(beside, chart) && files[as+"/Chart.yaml"] == "" {
			add(beside, as)
		}
	}
	return files
}

func neededToRender(name string, wholeRepo bool) bool {
	top, _, nested := strings.Cut(name, "/")
	base := path.Base(name)
	switch {
	case top == "charts":
		return base == "Chart.yaml" || base == "values.yaml" || path.Ext(base) == ".tgz" || base[0] == '_' && tree.HasFolder(name, "templates")
	case top == "templates":
		return base != "NOTES.txt"
	case wholeRepo && nested:
		return top == "files"
	}
	return top != "crds" && top != "ci" && top != "tests" && base != "values.schema.json" &&
		!slices.Contains([]string{".md", ".png", ".svg", ".jpg", ".gif", ".tgz", ".go", ".gotmpl", ".lock"}, path.Ext(base))
}

func (r *Repo) dependencies(chart string) []*yamldoc.Node {
	return append(r.Root(path.Join(chart, "Chart.yaml")).Get("dependencies").Items(),
		r.Root(path.Join(chart, "requirements.yaml")).Get("dependencies").Items()...)
}

// Root returns the content of a file's first document that has any, or nil.
func (r *Repo) Root(name string) *yamldoc.Node {
	for _, doc := range r.Docs(name) {
		if root := doc.Root(); root != nil {
			return root
		}
	}
	return nil
}

// ChartName returns the name in a chart's Chart.yaml, and nothing for other installs.
func (i *Install) ChartName() string {
	if !i.HasValues {
		return ""
	}
	return i.Repo.Root(path.Join(i.Path, "Chart.yaml")).Get("name").Value()
}

// HasDependencies reports whether the install is a chart that deploys other charts too.
func (i *Install) HasDependencies() bool {
	return i.HasValues && len(i.Repo.dependencies(i.Path)) > 0
}

// DefaultValues returns a chart's values.yaml as written, or nil.
func (i *Install) DefaultValues() *yamldoc.Node {
	if !i.HasValues {
		return nil
	}
	return i.Repo.Root(path.Join(i.Path, "values.yaml"))
}

// rolesOnly drops the templates that write no RBAC, and that none of the others names.
func rolesOnly(r *Repo, files map[string]string) {
	var kept strings.Builder
	var others []string
	for inChart, name := range files {
		content := r.Text(name)
		writesRBAC := strings.Contains(content, "Role") || strings.Contains(content, "ServiceAccount") || !strings.Contains(content, "kind:")
		if !strings.HasPrefix(inChart, "templates/") || writesRBAC && !strings.Contains(content, crdKind) || strings.Contains(content, "define ") {
			kept.WriteString(strings.Join(templateFile.FindAllString(content, -1), ""))
		} else {
			others = append(others, inChart)
		}
	}
	for _, inChart := range others {
		if !strings.Contains(kept.String(), path.Base(inChart)) {
			delete(files, inChart)
		}
	}
}

var templateFile = regexp.MustCompile(`\.Template\.BasePath[^}]*`)

func (chartLayout) read(i *Install) *content {
	files := i.Repo.chartFiles(i.Path)
	if i.rolesOnly {
		rolesOnly(i.Repo, files)
	}
	request := render.Request{Files: map[string]string{}, Release: cmp.Or(i.release, names.Release), Namespace: names.Namespace, Values: i.Values()}
	for inChart, name := range files {
		request.Files[inChart] = i.Repo.Text(name)
	}
	var result render.Result
	var err error
	if len(i.settings) > 0 {
		err = i.Default().RenderErr() // the modes of a chart that does not render are read as it is
	}
	if err == nil {
		result, err = i.render(request)
	}
	loaded := &content{rendered: err == nil, renderErr: err, failed: result.Failed}
	for _, inChart := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasPrefix(inChart, "templates/") {
			continue
		}
		name := i.Repo.Real(files[inChart])
		written := objectsIn(i.Repo.Docs(name))
		if _, failed := result.Failed[inChart]; failed || err != nil {
			loaded.objects = append(loaded.objects, slices.DeleteFunc(written, i.switchesOff)...)
			continue
		}
		seen := map[string]int{}
		output := strings.ReplaceAll(result.Files[inChart], "\n---", "\n---\n") // Helm splits there whatever follows
		for _, object := range objectsIn(i.Repo.unbounded.Charge(yamldoc.Split(name, output))) {
			object.rendered, object.written = true, likelySources(written, object.Kind, seen[object.Kind])
			seen[object.Kind]++
			loaded.objects = append(loaded.objects, object)
		}
	}
	return loaded
}

// likelySources picks a template's documents that may have produced its nth object of a kind.
func likelySources(written []*Object, kind string, nth int) []*Object {
	var same, open []*Object
	for _, object := range written {
		switch {
		case object.Kind == kind:
			same = append(same, object)
		case strings.Contains(object.Kind, "{{") || strings.Contains(object.doc.Text(), "\nkind: "+kind):
			open = append(open, object) // a condition chooses its kind
		}
	}
	nth = min(nth, len(same))
	return slices.Concat(same[nth:], same[:nth], open)
}
