package install

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

const (
	crdKind = "CustomResourceDefinition"
	// CSVKind is the kind of an OLM ClusterServiceVersion.
	CSVKind = "ClusterServiceVersion"
)

// An Object is one Kubernetes object of an install.
type Object struct {
	Kind string
	// Path is the file that the object comes from.
	Path string
	// Uncommitted is set on a role that controller-gen writes at build time. It has no Sources.
	Uncommitted bool

	doc      *yamldoc.Doc
	item     *yamldoc.Node // set where the object is an item of a list in doc
	rules    *yamldoc.Node // set where a build had a stand-in for them
	rendered bool
	built    bool      // by kustomize
	written  []*Object // for a rendered object, what may have produced it
	// What kustomize would do to an object that is read by its structure:
	prefix, suffix, namespace string
}

// isList is true of OpenShift's Template too.
func isList(kind string) bool { return kind == "Template" || strings.HasSuffix(kind, "List") }

// objectsIn lists the documents that have a kind, and the items of those that are lists.
func objectsIn(docs []*yamldoc.Doc) []*Object {
	var objects []*Object
	for _, doc := range docs {
		kind := doc.Kind()
		if kind == "" {
			continue
		}
		if !isList(kind) {
			objects = append(objects, &Object{Kind: kind, Path: doc.Path(), doc: doc})
			continue
		}
		for _, item := range append(doc.Root().Get("items").Items(), doc.Root().Get("objects").Items()...) {
			objects = append(objects, &Object{Kind: item.Get("kind").Value(), Path: doc.Path(), doc: doc, item: item})
		}
	}
	return objects
}

// readable reports whether the object parses, and names its file in the plan if not.
func (o *Object) readable(r *Repo) bool {
	if err := o.doc.Err(); err != nil {
		r.SkipUnparsed(o.Path, err)
	}
	return o.Node().IsMap()
}

// Node returns the object as it would be deployed. Edit one of its Sources, never this.
func (o *Object) Node() *yamldoc.Node {
	if o.item != nil {
		return o.item
	}
	return o.doc.Root()
}

// Name returns the object's name as deployed. In a template that was not rendered it may hold actions.
func (o *Object) Name() string { return o.prefix + o.Node().Get("metadata", "name").Value() + o.suffix }

// WrittenName returns the name before kustomize added to it. For a rendered chart it is Name.
func (o *Object) WrittenName() string {
	if len(o.written) > 0 && o.built {
		return o.written[0].WrittenName()
	}
	return o.Node().Get("metadata", "name").Value()
}

// Namespace returns the object's namespace as deployed, which is often left to the installer.
func (o *Object) Namespace() string {
	if o.namespace != "" {
		return o.namespace
	}
	return o.Node().Get("metadata", "namespace").Value()
}

// NamespaceIsSetting reports whether a chart's values fill the object's namespace.
func (o *Object) NamespaceIsSetting() bool {
	return !o.built && strings.Contains(o.Written().Get("metadata", "namespace").Value(), "{{")
}

// Sources returns the places where the object is or may be written, the likeliest first: its own
// document, then for a chart the template's other documents of that kind, and for a kustomization
// the patches that name it. Only a check can tell which of several is right.
func (o *Object) Sources() []*yamldoc.Node {
	if o.Uncommitted {
		return nil
	}
	if !o.rendered {
		return []*yamldoc.Node{o.Node()}
	}
	var sources []*yamldoc.Node
	for _, written := range o.written {
		sources = append(sources, written.Sources()...)
	}
	return slices.DeleteFunc(sources, func(source *yamldoc.Node) bool { return source == nil })
}

// Line returns the line at which the object is most likely written, or 0.
func (o *Object) Line() int {
	if sources := o.Sources(); len(sources) > 0 {
		return sources[0].Line()
	}
	return 0
}

// Written returns the object before any patch or rendering, or nil where that is not known.
// Unlike Sources, it also gives a role that is Uncommitted.
func (o *Object) Written() *yamldoc.Node {
	switch {
	case !o.rendered:
		return o.Node()
	case len(o.written) > 0:
		return o.written[0].Node()
	}
	return nil
}
