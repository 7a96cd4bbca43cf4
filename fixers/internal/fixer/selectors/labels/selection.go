package labels

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	k8slabels "k8s.io/apimachinery/pkg/labels"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

const (
	service        = "Service"
	budget         = "PodDisruptionBudget"
	podMonitor     = "PodMonitor"
	serviceMonitor = "ServiceMonitor"
	deployment     = "Deployment"
)

// A labelSet is a set of labels in a manifest: what an object carries, or what it selects.
type labelSet struct {
	in         *install.Install
	object     *install.Object
	kind, name string
	labels     map[string]string
	// sources are where the set is or may be written, the likeliest first.
	sources []*yamldoc.Node
}

func (s labelSet) String() string { return s.kind + " " + text.Code(s.in.Label(s.name)) }

func (s labelSet) is(other labelSet) bool { return s.kind == other.kind && s.name == other.name }

func (s labelSet) line() int {
	if len(s.sources) == 0 {
		return s.object.Line()
	}
	return s.sources[0].Line()
}

func (s labelSet) place() string { return text.Place(s.object.Path, s.line()) }

// written words the labels as a selector does.
func (s labelSet) written() string { return text.Code(s.in.Label(k8slabels.Set(s.labels).String())) }

func (s labelSet) selects(target labelSet) bool {
	return len(s.labels) > 0 && k8slabels.SelectorFromValidatedSet(s.labels).Matches(k8slabels.Set(target.labels))
}

func newSet(in *install.Install, object *install.Object, deployed *yamldoc.Node, sources []*yamldoc.Node, keys ...string) labelSet {
	set := labelSet{in: in, object: object, kind: object.Kind, name: object.Name(), labels: deployed.Get(keys...).StringMap()}
	for _, source := range sources {
		if node := source.Get(keys...); node != nil {
			set.sources = append(set.sources, node)
		}
	}
	return set
}

// podLabels returns the labels of each workload's pods.
func podLabels(in *install.Install) []labelSet {
	var sets []labelSet
	for _, w := range in.Workloads() {
		set := newSet(in, w.Object, w.Template, w.Sources(), "metadata", "labels")
		set.kind, set.name = w.Kind, w.Name
		sets = append(sets, set)
	}
	return sets
}

// carriers returns what a selector of the kind chooses among.
func carriers(in *install.Install, selectorKind string) []labelSet {
	if selectorKind != serviceMonitor {
		return podLabels(in)
	}
	var sets []labelSet
	for _, object := range in.Objects(service) {
		sets = append(sets, newSet(in, object, object.Node(), object.Sources(), "metadata", "labels"))
	}
	return sets
}

// selectors returns the selectors of the install's objects of one kind, but for those with expressions.
func selectors(in *install.Install, kind string) []labelSet {
	var sets []labelSet
	if kind == deployment {
		for _, w := range in.Workloads() {
			var specs []*yamldoc.Node
			for _, source := range w.Sources() {
				specs = append(specs, source.Parent())
			}
			set := newSet(in, w.Object, w.Template.Parent(), specs, "selector", "matchLabels")
			if set.kind, set.name = w.Kind, w.Name; w.Kind == deployment {
				sets = append(sets, set)
			}
		}
		return sets
	}
	keys := []string{"spec", "selector", "matchLabels"}
	if kind == service {
		keys = keys[:2]
	}
	for _, object := range in.Objects(kind) {
		if len(object.Node().Get("spec", "selector", "matchExpressions").Items()) == 0 {
			sets = append(sets, newSet(in, object, object.Node(), object.Sources(), keys...))
		}
	}
	return sets
}

// A selection is a selector, and what it catches of the repository's own objects.
type selection struct {
	labelSet
	targets []labelSet
	// rivals are caught too, and must no longer be.
	rivals []labelSet
}

func selections(in *install.Install, kinds ...string) []selection {
	var found []selection
	for _, kind := range kinds {
		for _, selector := range selectors(in, kind) {
			if s := (selection{labelSet: selector, targets: targetsOf(selector)}); len(s.targets) > 0 {
				found = append(found, s)
			}
		}
	}
	return found
}

// targetsOf looks in the selector's install. One with nothing to select, such as a folder of
// monitors that is applied on its own, is taken to go with an install beside it.
func targetsOf(selector labelSet) []labelSet {
	among := func(in *install.Install) []labelSet {
		return slices.DeleteFunc(carriers(in, selector.kind), func(c labelSet) bool {
			return !selector.selects(c) || selector.kind == deployment && !c.is(selector) ||
				selector.kind == serviceMonitor && !scrapes(selector, c)
		})
	}
	if selector.in.HasValues || selector.in.ByOLM || len(podLabels(selector.in)) > 0 {
		return among(selector.in)
	}
	if own := among(selector.in); len(own) > 0 {
		return own
	}
	var beside []labelSet
	for _, other := range selector.in.Repo.Live() {
		near := path.Dir(other.Path) == path.Dir(selector.in.Path) || tree.Inside(other.Path, selector.in.Path) || tree.Inside(selector.in.Path, other.Path)
		if other.HasValues || !near || !other.Mentions("containers") {
			continue
		}
		targets := among(other)
		switch {
		case len(beside) == 0:
			beside = targets
		case len(targets) > 0 && targets[0].object.Path != beside[0].object.Path && stem(ownName(targets[0])) != stem(ownName(beside[0])):
			return nil // it may go with either of two products
		}
	}
	return beside
}

// exclude makes rivals of some of the targets.
func (s selection) exclude(isRival func(labelSet) bool) selection {
	all := s.targets
	s.targets, s.rivals = nil, nil
	for _, target := range all {
		if isRival(target) {
			s.rivals = append(s.rivals, target)
		} else {
			s.targets = append(s.targets, target)
		}
	}
	return s
}

func (s selection) catches(target labelSet) bool { return slices.ContainsFunc(s.targets, target.is) }

// isBroad reports whether nothing in the selector tells one operator from another.
func (s selection) isBroad() bool {
	for key, value := range s.labels {
		if stem(cmp.Or(value, key)) != "" { // a key with no value speaks for itself
			return false
		}
	}
	return true
}

// varies reports whether a template gives some of the labels only in a branch. With other
// values a selector may then select pods that this install does not show.
func (s labelSet) varies() bool {
	return len(s.sources) > 0 && slices.ContainsFunc(s.sources[0].Entries(), func(entry *yamldoc.Node) bool { return entry.Block() != s.sources[0].Block() })
}

// isScaffolded reports whether the selector is still what kubebuilder or operator-sdk wrote.
func (s selection) isScaffolded() bool {
	return s.isBroad() && (s.labels["control-plane"] != "" || slices.Contains(slices.Collect(maps.Values(s.labels)), "controller-manager"))
}

// withModes returns the install, and for a chart also its modes that turn on objects of the kinds.
func withModes(in *install.Install, kinds ...string) []*install.Install {
	if !in.HasValues {
		return []*install.Install{in}
	}
	var off []*yamldoc.Node
	for _, doc := range in.Docs() {
		shown := func(o *install.Object) bool { return o.Path == doc.Path() }
		if slices.Contains(kinds, doc.Kind()) && strings.Contains(doc.File(), "if ") && !slices.ContainsFunc(in.Objects(doc.Kind()), shown) {
			off = append(off, doc.Root().Get("kind"))
		}
	}
	return append([]*install.Install{in}, in.Modes(off...)...)
}
