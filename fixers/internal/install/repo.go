// Package install finds the ways in which a repository can be deployed, and the objects of each.
package install

import (
	"context"
	"io/fs"
	"math"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/memory"
	"github.com/fixperms/fixperms/fixers/internal/render"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// maxNodes bounds the YAML nodes that are parsed of one repository.
const maxNodes = 1_000_000

// A Repo is a repository's files and installs, with some edits made. It is not safe for concurrent use.
type Repo struct {
	*tree.Tree
	*shared
	installs map[*recipe]*Install
	derived  memo
}

// shared is what does not depend on edits, or is cached by content.
type shared struct {
	budget     yamldoc.Budget
	unbounded  yamldoc.Budget // for what is edited or rendered
	policy     plan.Policy
	original   *Repo
	renderer   *render.Renderer
	recipes    []*recipe
	generators *[]markers.Generator
	crds       *[]CRD
	ownKinds   []kube.Resource
	ownGroups  *[]string
	docs       map[fileVersion][]*yamldoc.Doc
	slimmed    map[fileVersion]string
	contents   map[recipeVersion]*content
	variants   map[variantKey]*recipe
}

type fileVersion struct{ path, edited string }

// Open lists the repository's files. Installs are found, read and rendered only when asked for.
func Open(ctx context.Context, files fs.FS, policy plan.Policy) (*Repo, error) {
	listed, err := tree.Open(ctx, files)
	if err != nil {
		return nil, err
	}
	r := &Repo{Tree: listed, installs: map[*recipe]*Install{}, derived: memo{}}
	reserve := func(bytes int) error { return memory.Reserve(ctx, bytes) }
	r.shared = &shared{
		budget: yamldoc.Budget{Nodes: maxNodes, Reserve: reserve}, unbounded: yamldoc.Budget{Nodes: math.MaxInt, Reserve: reserve},
		policy: policy, original: r, renderer: render.New(ctx),
		docs: map[fileVersion][]*yamldoc.Doc{}, slimmed: map[fileVersion]string{},
		contents: map[recipeVersion]*content{}, variants: map[variantKey]*recipe{},
	}
	has := func(bases ...string) bool {
		return slices.ContainsFunc(r.Paths(), func(name string) bool { return slices.Contains(bases, path.Base(name)) })
	}
	if kustomizes := has(kustomizationNames...); kustomizes || has("Chart.yaml") {
		r.renderer.Prepare(kustomizes)
	}
	return r, nil
}

// Close ends the renderer, for this Repo and all that were made from it.
func (r *Repo) Close() { r.renderer.Close() }

// With returns the repository with the edits made. Its installs are loaded again where they differ.
func (r *Repo) With(edits []text.Edit) (*Repo, error) {
	edited, err := r.Tree.With(edits)
	if err != nil {
		return nil, err
	}
	return &Repo{Tree: edited, shared: r.shared, installs: map[*recipe]*Install{}, derived: memo{}}, nil
}

// Original returns the repository with no edits made.
func (r *Repo) Original() *Repo { return r.original }

// Code returns the repository's Go code before any edit. Nothing is loaded until a question needs it.
func (r *Repo) Code() *gocode.Code {
	return gocode.Of(r.original.Tree)
}

// Installs lists every install, live or not, in the order of their paths.
func (r *Repo) Installs() []*Install {
	if r.recipes == nil {
		r.recipes = discover(r.original)
	}
	installs := make([]*Install, len(r.recipes))
	for i, found := range r.recipes {
		installs[i] = r.install(found)
	}
	return installs
}

// Live lists the installs that fixers keep up to date.
func (r *Repo) Live() []*Install {
	return slices.DeleteFunc(r.Installs(), func(i *Install) bool { return i.Standing != Live })
}

// Same returns this repository's version of an install that was found with other edits made.
func (r *Repo) Same(other *Install) *Install { return r.install(other.recipe) }

func (r *Repo) install(found *recipe) *Install {
	if r.installs[found] == nil {
		r.installs[found] = &Install{recipe: found, Repo: r, derived: memo{}}
	}
	return r.installs[found]
}

// Generators lists the repository's calls of controller-gen that write roles.
func (r *Repo) Generators() []markers.Generator {
	if r.generators == nil {
		found := markers.Generators(r.original.Tree)
		r.generators = &found
	}
	return *r.generators
}

// Docs returns the YAML documents in a manifest, a chart's template, Go strings or Markdown fences.
func (r *Repo) Docs(name string) []*yamldoc.Doc {
	name = r.Real(name)
	version := fileVersion{name, r.Edited()[name]}
	docs, ok := r.docs[version]
	if !ok {
		docs = r.split(name, r.Keep(name))
		if r.docs[version] = docs; version.edited == "" {
			r.budget.Charge(docs)
		} else {
			r.unbounded.Charge(docs)
		}
	}
	return docs
}

// MayHoldYAML reports whether Docs can read the file.
func (r *Repo) MayHoldYAML(name string) bool {
	return IsManifest(name) || slices.Contains([]string{".tpl", ".go", ".md"}, path.Ext(name))
}

func (r *Repo) split(name, content string) []*yamldoc.Doc {
	switch path.Ext(name) {
	case ".go":
		return goStrings(name, content)
	case ".md":
		return markdownFences(name, content)
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if path.Base(dir) == "templates" && r.Exists(path.Join(dir, "../Chart.yaml")) {
			return yamldoc.SplitTemplate(name, content)
		}
	}
	return yamldoc.Split(name, content)
}

// Ignored reports whether the repository's config forbids edits to the path.
func (r *Repo) Ignored(name string) bool { return matchesAny(r.policy.Ignore, name) }

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(path.Join(glob, "**"), name)
	})
}
