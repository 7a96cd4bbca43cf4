package pods

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// Modes returns the workload as its chart gives it with other values, chosen to turn the nodes on or off.
func (p *Pod) Modes(nodes ...*yamldoc.Node) []*Pod {
	var found []*Pod
	for _, mode := range p.Install.Modes(nodes...) {
		found = append(found, slices.DeleteFunc(Of(mode), func(other *Pod) bool { return other.Name != p.Name })...)
	}
	return found
}

// variants returns the pod in those modes of its chart that take it, or one of its containers, from
// another place: a StatefulSet instead of the Deployment, or another branch of its template.
func (p *Pod) variants() []*Pod {
	if !p.Install.HasValues {
		return nil
	}
	known := []*Pod{p}
	for _, other := range p.Modes(p.switches()...) {
		if !slices.ContainsFunc(known, func(k *Pod) bool { return k.is(other) && k.Spec().Source() == other.Spec().Source() }) {
			known = append(known, other)
		}
	}
	return known[1:]
}

// switches returns the nodes whose conditions choose among a chart's ways to write the pod.
func (p *Pod) switches() []*yamldoc.Node {
	own := p.Object.Written()
	if own == nil {
		return nil
	}
	var nodes []*yamldoc.Node
	for _, doc := range p.Install.Docs() {
		if !slices.Contains(serverKinds, doc.Kind()) && doc != own.Doc() {
			continue
		}
		root := doc.Root()
		kinds := entries(root, "kind")
		namesake := root.Get("metadata", "name").Value() == own.Get("metadata", "name").Value()
		if namesake && (doc != own.Doc() || len(kinds) > 1 || !slices.Contains(serverKinds, doc.Kind())) {
			nodes = append(nodes, kinds...)
		}
	}
	for _, c := range p.Containers {
		var branches []*yamldoc.Node
		for _, written := range c.Written() {
			name := written.Get("name")
			if name.Block() != nil && name.Value() == c.Written()[0].Get("name").Value() {
				branches = append(branches, name)
			}
		}
		if len(branches) > 1 {
			nodes = append(nodes, branches...)
		}
	}
	return nodes
}

// entries returns each entry of a key, which a template may write once for each branch.
func entries(mapping *yamldoc.Node, key string) []*yamldoc.Node {
	return slices.DeleteFunc(mapping.Entries(), func(entry *yamldoc.Node) bool { return entry.Key() != key })
}
