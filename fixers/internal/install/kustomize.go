package install

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/render"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

func isLimit(err error) bool { return errors.Is(err, render.ErrLimit) }

// readKustomization builds the kustomization, and ties each object to where it is written.
func (i *Install) readKustomization() *content {
	structure, files := i.kustomization.readStructure(i.Repo)
	if structure.renderErr != nil {
		return structure
	}
	// CRDs' schemas are most of the bytes and of the time. Only a patch of one needs them.
	slim := maps.Clone(files)
	for name, content := range files {
		slim[name] = withoutSchemas(content)
	}
	result, err := i.Repo.renderer.Render(render.Request{Kustomization: i.Path, Files: slim})
	if err != nil && !isLimit(err) && strings.Contains(err.Error(), "openAPIV3Schema") {
		result, err = i.Repo.renderer.Render(render.Request{Kustomization: i.Path, Files: files})
	}
	if err != nil {
		if structure.renderErr = err; isLimit(err) {
			i.Repo.Skip(i.Path, "It was read by its structure only, because "+err.Error()+".")
		}
		return structure
	}
	built := &content{rendered: true, patches: structure.patches, objects: objectsIn(yamldoc.Split(i.Path, result.Files[""]))}
	for _, object := range built.objects {
		object.rendered = true
		if object.Kind != crdKind {
			object.trace(structure)
		}
	}
	return built
}

// buildable returns the kustomization file as today's kustomize can build it from what is committed:
// without resources that a build makes, and with the old list of `patches` under its present name.
func (k *kustomization) buildable(r *Repo) string {
	name := k.others[0]
	root, content := r.Root(name), r.Text(name)
	var edits []text.Edit
	for _, list := range []*yamldoc.Node{root.Get("bases"), root.Get("resources")} {
		absent := slices.DeleteFunc(list.Items(), func(item *yamldoc.Node) bool { return !slices.Contains(k.absent, item.Value()) })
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
