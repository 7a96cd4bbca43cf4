package install

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization", "kustomization.yaml.in"}

// A kustomization is one kustomization file, with its references resolved.
type kustomization struct {
	folder                    string
	component                 bool
	prefix, suffix, namespace string
	bases                     []*kustomization
	resources                 []string
	others                    []string            // its own file, patches, and whatever else it names
	generated                 []markers.Generator // of resources that are not committed
	absent                    []string            // references to other files that a build makes
	remote                    error
}

type kustomizeLayout struct{}

func (kustomizeLayout) traits() Traits {
	return Traits{noun: "kustomization", Renders: true, Overlays: true}
}

// find makes an install of each kustomization that no other builds on.
func (kustomizeLayout) find(r *Repo, taken map[string]bool) []*recipe {
	all := map[string]*kustomization{}
	var ordered []*kustomization
	for _, name := range r.Paths() {
		if slices.Contains(kustomizationNames, path.Base(name)) && all[path.Dir(name)] == nil {
			all[path.Dir(name)] = &kustomization{folder: path.Dir(name), others: []string{name}}
			ordered = append(ordered, all[path.Dir(name)])
		}
	}
	for _, k := range ordered {
		k.resolve(r, all)
	}
	var recipes []*recipe
	used := map[*kustomization]bool{}
	for _, k := range ordered {
		// One that lists a CSV is the input of a bundle generator. Neither it nor a test hides its bases.
		feedsBundle := strings.HasSuffix("/"+k.folder, "/config/manifests") && len(k.bases) > 0 ||
			slices.ContainsFunc(k.resources, func(name string) bool { return r.holdsKind(name, CSVKind) })
		standing, _ := standingOfPath(&recipe{Path: k.folder})
		for _, base := range k.bases {
			used[base] = used[base] || !feedsBundle && standing == Live
		}
		used[k] = used[k] || feedsBundle
		for _, name := range slices.Concat(k.resources, k.others) {
			taken[name] = taken[name] || !r.holdsKind(name, CSVKind)
		}
	}
	for _, k := range ordered {
		if !k.component && (!used[k] || path.Base(k.folder) == "default") {
			recipes = append(recipes, &recipe{Path: k.folder, Files: k.files(), kustomization: k})
		}
	}
	return recipes
}

func (k *kustomization) resolve(r *Repo, all map[string]*kustomization) {
	root := r.Root(k.others[0])
	k.component = root.Get("kind").Value() == "Component"
	k.prefix, k.suffix, k.namespace = root.Get("namePrefix").Value(), root.Get("nameSuffix").Value(), root.Get("namespace").Value()
	for _, key := range []string{"bases", "resources", "components"} {
		for _, reference := range root.Get(key).Strings() {
			k.addResource(r, all, reference)
		}
	}
	for node := range root.All() {
		value := node.Value()
		name := path.Join(k.folder, value[strings.LastIndexByte(value, '=')+1:]) // a generator's key=file
		if r.Exists(name) && !slices.Contains(k.resources, name) {
			k.others = append(k.others, name)
		}
	}
}

func (k *kustomization) addResource(r *Repo, all map[string]*kustomization, reference string) {
	name := path.Join(k.folder, reference)
	if base := all[r.Real(name)]; base != nil {
		k.bases = append(k.bases, base)
	} else if r.Exists(name) {
		k.resources = append(k.resources, name)
	} else if at := slices.IndexFunc(r.Generators(), func(g markers.Generator) bool { return g.Output == name && len(g.Sources) > 0 }); at >= 0 {
		k.generated = append(k.generated, r.Generators()[at])
	} else if IsManifest(reference) && !strings.Contains(reference, "://") {
		k.absent = append(k.absent, reference)
	} else {
		k.remote = errors.New("the resource " + reference + " is not in the repository, and nothing is fetched")
	}
}

// each calls visit for k and all that it builds on, with what those above would do to its objects.
// A base that is reached twice is visited once, which also ends a cycle.
func (k *kustomization) each(visit func(k *kustomization, renaming Object)) {
	seen := map[*kustomization]bool{}
	var walk func(k *kustomization, outer Object)
	walk = func(k *kustomization, outer Object) {
		if seen[k] {
			return
		}
		seen[k] = true
		outer.prefix, outer.suffix = outer.prefix+k.prefix, k.suffix+outer.suffix
		if outer.namespace == "" {
			outer.namespace = k.namespace
		}
		for _, base := range k.bases {
			walk(base, outer)
		}
		visit(k, outer)
	}
	walk(k, Object{})
}

func (k *kustomization) files() []string {
	var files []string
	k.each(func(k *kustomization, _ Object) {
		files = slices.Concat(files, k.resources, k.others)
		for _, generator := range k.generated {
			files = append(files, generator.Sources...)
		}
	})
	return files
}

// readStructure lists the objects as they are written, renamed but not patched.
func (k *kustomization) readStructure(r *Repo) (loaded *content, files map[string]string) {
	loaded, files = &content{}, map[string]string{}
	k.each(func(k *kustomization, renaming Object) {
		loaded.renderErr = errors.Join(loaded.renderErr, k.remote)
		var objects []*Object
		for _, name := range k.resources {
			objects = append(objects, objectsIn(r.Docs(name))...)
			files[name] = r.Text(name)
		}
		for _, generator := range k.generated {
			files[generator.Output] = generator.Generate(r.Tree)
			for _, role := range objectsIn(yamldoc.Split(generator.Output, files[generator.Output])) {
				role.Uncommitted = true
				objects = append(objects, role)
			}
		}
		for _, object := range objects {
			object.prefix, object.suffix, object.namespace = renaming.prefix, renaming.suffix, renaming.namespace
		}
		loaded.objects = append(loaded.objects, objects...)
		for n, name := range k.others {
			files[name] = r.Text(name)
			if n > 0 && IsManifest(name) {
				loaded.patches = append(loaded.patches, objectsIn(r.Docs(name))...)
			}
		}
		files[strings.TrimSuffix(k.others[0], ".in")] = k.buildable(r)
	})
	return loaded, files
}
