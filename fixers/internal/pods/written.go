package pods

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Written returns the places where the pod's spec is or may be written, the likeliest first.
func (p *Pod) Written() []*yamldoc.Node {
	if p.Built != nil {
		return nil
	}
	var specs []*yamldoc.Node
	for _, template := range append(p.Sources(), p.unappliedPatches()...) {
		if spec := template.Get("spec"); spec.IsMap() {
			specs = append(specs, spec)
		}
	}
	if !p.Install.HasValues || slices.ContainsFunc(specs, func(spec *yamldoc.Node) bool { return spec.Get("containers") != nil }) {
		return specs
	}
	for _, doc := range p.Install.Docs() { // the spec comes from a named template
		if !strings.HasPrefix(path.Base(doc.Path()), "_") || !tree.Inside(doc.Path(), path.Join(p.Install.Path, "templates")) {
			continue
		}
		for node := range doc.Root().All() {
			if node.Key() == "containers" {
				specs = append(specs, node.Parent())
			}
		}
	}
	return specs
}

// Written returns the places where the container is or may be written, the likeliest first.
func (c *Container) Written() []*yamldoc.Node {
	type candidate struct {
		node *yamldoc.Node
		fit  int
	}
	var candidates []candidate
	list := c.Node.Parent()
	position := slices.IndexFunc(list.Items(), c.Node.Is)
	for _, spec := range c.Pod.Written() {
		for i, node := range spec.Get(list.Key()).Items() {
			pattern := names.Parse(node.Get("name").Value())
			if !pattern.Matches(c.Name) {
				continue
			}
			found := candidate{node, 4 * pattern.Fixed()}
			if node.Get("image") != nil { // it defines the container, where a patch only adjusts it
				found.fit += 2
			}
			if i == position && node.Doc().Templated() {
				found.fit++
			}
			candidates = append(candidates, found)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.fit - a.fit })
	var nodes []*yamldoc.Node
	for _, found := range candidates {
		nodes = append(nodes, found.node)
	}
	return nodes
}

var valueReference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)

// references returns the keys of each of the chart's values that fill an entry of a template.
func references(entry *yamldoc.Node) [][]string {
	actions := entry.Action()
	if actions == "" {
		return nil
	}
	if block := entry.Block(); block != nil && block.Keyword == "with" {
		actions += block.Condition
	}
	var all [][]string
	for _, found := range valueReference.FindAllStringSubmatch(actions, -1) {
		all = append(all, strings.Split(found[1][1:], "."))
	}
	return all
}

// feeding returns the chart's default values that fill an entry of a template.
func (p *Pod) feeding(entry *yamldoc.Node) []*yamldoc.Node {
	var values []*yamldoc.Node
	for _, keys := range references(entry) {
		if value := p.Install.DefaultValues().Get(keys...); value != nil && !slices.ContainsFunc(values, value.Is) {
			values = append(values, value)
		}
	}
	return values
}

// Origins returns where the field of a spec or a container is written: in those places, or in the
// chart's values that fill them.
func (p *Pod) Origins(places []*yamldoc.Node, field string) []*yamldoc.Node {
	var origins []*yamldoc.Node
	for _, place := range places {
		for _, entry := range place.Entries() {
			if entry.Key() == field {
				origins = append(append(origins, p.feeding(entry)...), entry)
			}
		}
	}
	return origins
}

// Copy describes the place where the pod is written.
func (p *Pod) Copy(status plan.CopyStatus, note string) plan.Copy {
	return p.CopyAt(p.Written(), status, note)
}

// Copy describes the place where the container is written.
func (c *Container) Copy(status plan.CopyStatus, note string) plan.Copy {
	if built := c.Built(); built != nil {
		return copyAt(built.Origin.Place(), status, note)
	}
	return c.Pod.CopyAt(append(c.Written(), c.Pod.Written()...), status, note)
}

// CopyAt describes the first of the places, or else that of the pod's object.
func (p *Pod) CopyAt(places []*yamldoc.Node, status plan.CopyStatus, note string) plan.Copy {
	if p.Built != nil {
		return copyAt(p.Built.Place(), status, note)
	}
	if len(places) == 0 {
		return plan.Copy{Path: p.Object.Path, Line: p.Object.Line(), Status: status, Note: note}
	}
	return plan.Copy{Path: places[0].Doc().Path(), Line: places[0].Line(), Status: status, Note: note}
}

// Place names, in prose, the first line that matches in the files that the pod is written in, or
// else the pod's own line.
func (p *Pod) Place(pattern *regexp.Regexp) string {
	if p.Built != nil {
		return p.Built.place(pattern).String()
	}
	spans := append(p.Written(), p.Install.DefaultValues())
	for _, node := range slices.DeleteFunc(spans, func(n *yamldoc.Node) bool { return n == nil }) {
		if at := uncommented(node.Source(), pattern); at >= 0 {
			return text.Place(node.Doc().Path(), text.Line(node.Doc().File(), node.Start()+at))
		}
	}
	for _, name := range p.Install.Files {
		content := p.Install.Repo.Text(name)
		if at := uncommented(content, pattern); at >= 0 {
			return text.Place(name, text.Line(content, at))
		}
	}
	own := p.Copy("", "")
	return text.Place(own.Path, cmp.Or(own.Line, 1))
}

// uncommented returns the offset of the first match outside a comment line, or -1.
func uncommented(content string, pattern *regexp.Regexp) int {
	for _, at := range pattern.FindAllStringIndex(content, -1) {
		if !strings.HasPrefix(strings.TrimSpace(content[text.LineStart(content, at[0]):at[0]]), "#") {
			return at[0]
		}
	}
	return -1
}
