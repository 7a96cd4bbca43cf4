package operand

import (
	"cmp"
	"go/constant"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// A View settles a pod's choices. In each, the custom resource overrides nothing.
type View struct {
	// Bare leaves out what only some runs set, containers aside. Otherwise all of that is there.
	Bare bool
	// Last takes the last of several values, and not the first.
	Last bool
	// Without lists containers to leave out.
	Without []string
}

// A Manifest is a pod written as YAML, with holes in its strings. Other values that are not known
// are left out, except in a security context.
type Manifest struct {
	Lines []string
	// Sites has, for each line, the code that gave its value.
	Sites []*Site
}

// Manifest writes the pod as a workload of its kind. One whose workload was not seen is a Pod.
func (p *Pod) Manifest(view View) Manifest {
	w := &writer{View: view}
	at, kind := p.Object.Origin, p.Kind
	if !p.IsWorkload() {
		kind = "Pod"
	}
	w.line(0, "kind: "+kind, at)
	w.line(0, "metadata: {name: "+strconv.Quote(p.Name)+"}", at)
	for depth, name := range specPaths[kind] {
		w.line(depth, strings.ToLower(name[:1])+name[1:]+":", at)
		if claims := p.Object.Get("Spec", "VolumeClaimTemplates"); depth == 0 && kind == "StatefulSet" {
			w.claims(claims, at)
		}
	}
	depth := len(specPaths[kind])
	for _, field := range FieldsOf(reflect.TypeFor[corev1.PodSpec]()) {
		if name := field.Path[0]; name == "Containers" || name == "InitContainers" {
			w.containers(depth, field, p.Containers)
		} else {
			w.field(depth, field, p.Spec, at)
		}
	}
	return w.Manifest
}

type writer struct {
	View
	Manifest
	// inContext is set within a security context, where an unknown field is written as a hole.
	inContext bool
}

func (w *writer) line(depth int, text string, at *Site) {
	w.Lines, w.Sites = append(w.Lines, strings.Repeat("  ", depth)+text), append(w.Sites, at)
}

func (w *writer) claims(claims *Value, at *Site) {
	if claims.Form == Unset {
		return
	}
	w.line(1, "volumeClaimTemplates:", at)
	for _, item := range claims.All() {
		w.line(2, "- metadata: {name: "+strconv.Quote(cmp.Or(item.Value.Get("ObjectMeta", "Name").Text(), gocode.Hole))+"}", at)
	}
	if restOf(claims) != nil {
		w.line(2, "- metadata: {name: "+strconv.Quote(gocode.Hole)+"}", at)
	}
}

func (w *writer) containers(depth int, list APIField, all []*Container) {
	w.line(depth, list.Key+":", all[0].Origin)
	for _, c := range all {
		if c.List == list.Path[0] && !slices.Contains(w.Without, c.Name) {
			w.line(depth+1, "-", c.Origin)
			w.line(depth+2, "name: "+strconv.Quote(c.Name), c.Origin)
			for _, field := range FieldsOf(list.Type.Elem())[1:] {
				w.field(depth+2, field, c.Value, c.Origin)
			}
		}
	}
}

func (w *writer) field(depth int, field APIField, holder *Value, at *Site) {
	for _, option := range holder.Options() {
		if write := option.WritesOf(field.Path[0])[0]; write.Site != nil {
			at = write.Site
			break
		}
	}
	v := holder.Get(field.Path...)
	defer func(before bool) { w.inContext = before }(w.inContext)
	w.inContext = w.inContext || field.Key == "securityContext"
	switch required := slices.Contains([]string{"name", "image", "mountPath"}, field.Key); {
	case v.May(Constant, Struct, List):
	case required && v.Form != Unset:
		v = unknown
	case !w.inContext:
		return
	}
	w.value(depth, field.Key+":", v, field.Type, at)
}

func (w *writer) value(depth int, head string, v *Value, t reflect.Type, at *Site) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case w.Bare && v.May(Unset, Input), !v.May(Constant, Struct, List, Unknown), t.Kind() == reflect.Map:
	case t.Kind() == reflect.Slice && v.May(List):
		w.line(depth, head, at)
		for _, item := range w.items(v) {
			w.value(depth+1, "-", item.Value, t.Elem(), cmp.Or(item.Value.Origin, item.Added, at))
		}
	case t.Kind() == reflect.Struct && v.May(Struct):
		w.line(depth, head, at)
		before := len(w.Lines)
		for _, field := range FieldsOf(t) {
			w.field(depth+1, field, v, at)
		}
		if len(w.Lines) == before {
			w.Lines[before-1] += " {}"
		}
	case t.Kind() != reflect.Slice:
		w.line(depth, head+" "+w.scalar(v), at)
	}
}

func (w *writer) items(v *Value) []Item {
	lists := slices.DeleteFunc(slices.Clone(v.Options()), func(option *Value) bool { return option.Form != List })
	if w.Last {
		slices.Reverse(lists)
	}
	items := slices.DeleteFunc(slices.Clone(lists[0].Items), func(item Item) bool { return w.Bare && item.Optional })
	identity := func(item Item) string {
		return item.Value.Text() + item.Value.Get("Name").Text() + item.Value.Get("MountPath").Text()
	}
	for _, other := range lists[1:] {
		for _, item := range other.Items {
			if !w.Bare && !slices.ContainsFunc(items, func(known Item) bool { return identity(known) == identity(item) }) {
				items = append(items, item)
			}
		}
	}
	return items
}

func (w *writer) scalar(v *Value) string {
	constants := slices.DeleteFunc(slices.Clone(v.Options()), func(option *Value) bool { return option.Form != Constant })
	if w.Last {
		slices.Reverse(constants)
	}
	switch {
	case len(constants) == 0:
		return strconv.Quote(gocode.Hole)
	case constants[0].Constant.Kind() != constant.String:
		return constants[0].text()
	case w.Last:
		return strconv.Quote(constants[0].text())
	}
	return strconv.Quote(v.Text())
}
