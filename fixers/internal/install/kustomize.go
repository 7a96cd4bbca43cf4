package install

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/render"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A lastBuild is a kustomization's latest input, and what came of it.
type lastBuild struct {
	files map[string]string
	docs  []*yamldoc.Doc
	err   error
}

// read builds the kustomization, and ties each object to where it is written.
func (kustomizeLayout) read(i *Install) *content {
	structure, files := i.kustomization.readStructure(i.Repo)
	if structure.renderErr != nil {
		return structure
	}
	aside := i.kustomization.setRulesAside(i.Repo, files)
	for name, content := range files {
		files[name] = i.Repo.withoutSchemas(name, content) // they are most of the bytes, and of the time
	}
	last := Once(i.Repo.original.Same(i), func(*Install) *lastBuild { return &lastBuild{} })
	if !maps.Equal(last.files, files) {
		result, err := i.render(render.Request{Kustomization: i.Path, Files: files})
		*last = lastBuild{files, i.Repo.unbounded.Charge(yamldoc.Split(i.Path, result.Files[""])), err}
	}
	if last.err != nil {
		structure.renderErr = last.err
		return structure
	}
	built := &content{rendered: true, patches: structure.patches, objects: objectsIn(last.docs)}
	for _, object := range built.objects {
		object.rendered, object.built = true, true
		if object.Kind != crdKind {
			object.restoreRules(aside)
			object.trace(structure)
		}
	}
	return built
}

// buildable returns the kustomization file as today's kustomize can build it from what is committed:
// without resources that a build makes or patches of CRDs, and with an old `patches` under its present name.
func (k *kustomization) buildable(r *Repo) string {
	name := k.others[0]
	root, content := r.Root(name), r.Text(name)
	var edits []text.Edit
	for _, key := range []string{"bases", "resources", "patches", "patchesJson6902", "patchesStrategicMerge"} {
		list := root.Get(key)
		absent := slices.DeleteFunc(list.Items(), func(item *yamldoc.Node) bool {
			patch := cmp.Or(item.Get("path").Value(), item.Value())
			ofCRD := item.Get("target", "kind").Value() == crdKind || strings.HasPrefix(key, "patches") && r.holdsKind(path.Join(k.folder, patch), crdKind)
			return !ofCRD && !slices.Contains(k.absent, item.Value())
		})
		removals, _ := list.Remove(absent...) // where it fails, so does the build, and says why
		edits = append(edits, removals...)
	}
	if edited, err := text.Apply(content, edits); err == nil {
		content = edited
	}
	if patches := root.Get("patches").Strings(); len(patches) > 0 && patches[0] != "" && root.Get("patchesStrategicMerge") == nil {
		content = strings.Replace("\n"+strings.TrimPrefix(content, text.BOM), "\npatches:", "\npatchesStrategicMerge:", 1)
	}
	return content
}

// trace finds the resource that a built object comes from, and the patches that name it.
func (o *Object) trace(structure *content) {
	name := o.Name()
	var origin *Object
	best := 0
	for _, written := range structure.objects {
		if strings.TrimPrefix(written.Kind, "Cluster") != strings.TrimPrefix(o.Kind, "Cluster") || !strings.Contains(name, written.WrittenName()) {
			continue
		}
		fit := len(written.WrittenName()) * 2
		if written.Name() == name {
			fit += 1 << 16
		}
		if written.Kind == o.Kind { // a patch may turn a Role into a ClusterRole
			fit++
		}
		if fit > best {
			origin, best = written, fit
		}
	}
	if origin == nil { // a patch may have renamed it
		origin = o.sameContent(structure.objects)
	}
	if origin == nil {
		return
	}
	o.Path, o.Uncommitted, o.written = origin.Path, origin.Uncommitted, []*Object{origin}
	for _, patch := range structure.patches {
		if patch.Kind == origin.Kind && slices.Contains([]string{origin.WrittenName(), name}, patch.WrittenName()) {
			o.written = append(o.written, patch)
		}
	}
}

// sameContent returns the one written object of a built one's kind, or the role with its rules.
func (o *Object) sameContent(written []*Object) *Object {
	rules := func(object *Object) (values []string) {
		for node := range object.Rules().All() {
			values = append(values, node.Value())
		}
		return slices.Sorted(slices.Values(values))
	}
	written = slices.DeleteFunc(slices.Clone(written), func(w *Object) bool {
		return w.Kind != o.Kind && (!strings.HasSuffix(o.Kind, "Role") || !strings.HasSuffix(w.Kind, "Role"))
	})
	if len(written) > 1 {
		written = slices.DeleteFunc(written, func(w *Object) bool { return !slices.Equal(rules(w), rules(o)) })
	}
	if len(written) != 1 {
		return nil
	}
	return written[0]
}
