package install

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/render"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Standing says whether an install is kept up to date.
type Standing int

// The standings.
const (
	Live    Standing = iota
	Operand          // a chart that the operator installs: live for its own accounts alone
	Mirror           // a test's or a manual's copy: it may follow a live one, and never leads
	Dead             // released, generated from, vendored or ignored
)

// A recipe is what discovery learns of an install. It never changes afterwards.
type recipe struct {
	Traits
	// Path is the install's folder, or its one file, or a bundle's CSV.
	Path     string
	Standing Standing
	// Why is prose on why the install is not Live.
	Why string
	// Pinned is set for a release that the build no longer writes, which is live only as the newest.
	Pinned bool
	// Files lists, in order, every file that the install is made from.
	Files []string

	layout        layout
	kustomization *kustomization
	// Of one of a chart's variants:
	base      *recipe
	settings  []setting
	release   string
	rolesOnly bool
}

// An Install is one way to deploy the repository.
type Install struct {
	*recipe
	Repo    *Repo
	content *content
	derived memo
}

type content struct {
	objects   []*Object
	patches   []*Object
	rendered  bool
	renderErr error
	failed    map[string]string // the templates that were read by their structure, and why
}

type recipeVersion struct {
	*recipe
	edits string
}

// String names the install in prose.
func (i *Install) String() string {
	name := "the " + i.noun + " " + text.Code(i.Path)
	if i.Loose && len(i.Files) == 1 {
		name = "the " + i.noun + " " + text.Code(i.Files[0])
	} else if i.Path == "." {
		name = "the " + i.noun + " at the top of the repository"
	}
	if len(i.settings) > 0 {
		name += " with " + text.Code(i.Settings())
	}
	return name
}

// Label returns one of the install's names for a reader: a chart's as in a release named after it.
func (i *Install) Label(name string) string {
	return strings.ReplaceAll(names.InOwnRelease(name, i.ChartName()), names.Namespace, "{{ .Release.Namespace }}")
}

// Within reports whether the path that a user gave means the install.
func (i *Install) Within(hint string) bool {
	return tree.Inside(i.Path, hint) || i.Uses(hint) || i.Path != "." && !i.Loose && tree.Inside(hint, i.Path)
}

// Uses reports whether the install is made from the file.
func (c *recipe) Uses(name string) bool {
	_, found := slices.BinarySearch(c.Files, name)
	return found
}

// Mentions reports whether any file of the install holds any needle. It parses and renders nothing,
// so use it to pass over installs before asking for their objects.
func (i *Install) Mentions(needles ...string) bool {
	return slices.ContainsFunc(i.Files, func(name string) bool { return i.Repo.Holds(name, needles...) })
}

// Names is Mentions for a whole name, where a longer one that holds it does not count.
func (i *Install) Names(name string) bool {
	return slices.ContainsFunc(i.Files, func(file string) bool { return names.Index(i.Repo.Text(file), name) >= 0 })
}

// Objects returns the install's objects of the given kinds, or of all kinds but CRDs.
// A chart or kustomization is rendered for them, and read by its structure where that fails.
func (i *Install) Objects(kinds ...string) []*Object {
	var objects []*Object
	for _, object := range i.load().objects {
		wanted := slices.Contains(kinds, object.Kind) || len(kinds) == 0 && object.Kind != crdKind
		if wanted && object.readable(i.Repo) {
			objects = append(objects, object)
		}
	}
	return objects
}

// Patches returns the strategic-merge patches of a kustomization, as written.
func (i *Install) Patches() []*Object { return i.load().patches }

// Rendered reports whether Helm or kustomize produced the objects.
func (i *Install) Rendered() bool { return i.load().rendered }

// RenderErr says why a chart or kustomization did not render.
func (i *Install) RenderErr() error { return i.load().renderErr }

// Builds is false where the install does not render, or a template fails in a chart with no
// dependencies. Those are not fetched, and may define what the template lacks.
func (i *Install) Builds() bool {
	return i.RenderErr() == nil && (len(i.load().failed) == 0 || i.HasDependencies())
}

// Unsure says in prose why the objects that come from a file are only a reading of its structure.
// It is empty where they are exactly what would be deployed.
func (i *Install) Unsure(name string) string {
	if err := i.RenderErr(); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return "it does not render here (" + text.Code(reason[:min(len(reason), 200)]) + ")"
	}
	if i.BuiltByCode {
		return "it was not compiled or tested"
	}
	if slices.ContainsFunc(i.load().objects, func(o *Object) bool { return o.Path == name && o.Kind != crdKind && o.doc.Templated() }) {
		return text.Code(name) + " is a template that was not rendered"
	}
	return ""
}

func (i *Install) load() *content {
	if i.content != nil {
		return i.content
	}
	var edits strings.Builder
	for _, name := range slices.Sorted(maps.Keys(i.Repo.Edited())) {
		if i.Uses(name) {
			edits.WriteString(name + "\x00" + i.Repo.Edited()[name] + "\x00")
		}
	}
	version := recipeVersion{i.recipe, edits.String()}
	if i.Repo.contents[version] == nil {
		i.Repo.contents[version] = i.layout.read(i)
	}
	i.content = i.Repo.contents[version]
	return i.content
}

// render names the install in the plan where a limit ends its rendering.
func (i *Install) render(request render.Request) (render.Result, error) {
	result, err := i.Repo.renderer.Render(request)
	if errors.Is(err, render.ErrLimit) {
		i.Repo.Skip(i.Path, "It was read by its structure only, because "+err.Error()+".")
	}
	return result, err
}

// Docs returns the YAML documents of the install's files, as written.
func (i *Install) Docs() []*yamldoc.Doc {
	var docs []*yamldoc.Doc
	for _, name := range i.Files {
		if i.layout == (embeddedLayout{}) || IsManifest(name) || path.Ext(name) == ".tpl" {
			docs = append(docs, i.Repo.Docs(name)...)
		}
	}
	return docs
}
