package operand

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// A Pod is one way in which the code builds a workload.
type Pod struct {
	// Kind is "PodSpec" where the workload around the pod was not seen, and "Container" where the pod was not.
	Kind string
	// Name has holes.
	Name string
	// Object is the workload, and Spec its pod's spec.
	Object, Spec *Value
	// Containers has those that the code itself makes: the ordinary ones, and then the init containers.
	Containers []*Container
	// Doubt says in prose why the pod may differ from what was seen, if it may.
	Doubt string
}

// A Container is one container of a Pod.
type Container struct {
	// Value is a Choice where the container is made or changed in several ways.
	*Value
	// Origin is the first place that makes it.
	Origin *Site
	// Optional is set where only some runs have the container.
	Optional bool
	// Name has holes.
	Name string
	// List is "Containers" or "InitContainers".
	List string
	// Index is the position in that list, or -1 where it varies.
	Index int
}

// newPods returns a pod for each name that the object may have.
func newPods(object *Value) []*Pod {
	pod := Pod{Kind: strings.Replace(object.Type, "Template", "", 1), Object: object, Spec: object.Get(specPaths[object.Type]...)}
	if object.Type == "Container" {
		if object.Get("Image").Form == Unset || object.Get("Name").Form == Unset {
			return nil
		}
		list := &Value{Form: List, Items: []Item{{Value: object}}}
		pod.Spec = unknown.with([]string{"Containers"}, list, nil)
	}
	pod.addContainers("Containers")
	if pod.addContainers("InitContainers"); len(pod.Containers) == 0 {
		return nil
	}
	var pods []*Pod
	for _, name := range pod.names() {
		pod.Name = name
		pods = append(pods, new(pod))
	}
	return pods
}

func (p *Pod) names() []string {
	names := p.Object.Get("ObjectMeta", "Name").Texts()
	for _, prefix := range p.Object.Get("ObjectMeta", "GenerateName").Texts() {
		names = append(names, strings.TrimSuffix(strings.TrimSuffix(prefix, "-"), gocode.Hole)+gocode.Hole)
	}
	saysNothing := func(name string) bool {
		return !strings.ContainsFunc(name, unicode.IsLetter) || strings.Trim(name, "-") != name || strings.Contains(name, "%")
	}
	if names = slices.DeleteFunc(names, saysNothing); len(names) == 0 || !p.IsWorkload() {
		return []string{gocode.Hole}
	}
	return names
}

func (p *Pod) addContainers(list string) {
	first := len(p.Containers)
	lists := slices.DeleteFunc(slices.Clone(p.Spec.Get(list).Options()), (*Value).isOpen)
	certain := map[*Container]int{}
	for _, option := range lists {
		fixed := true
		for i, item := range option.Items {
			if fixed = fixed && !item.Optional && (option.Rest == nil || option.Origin != nil && item.Added == option.Origin); !fixed {
				i = -1
			}
			for _, v := range item.Value.Options() {
				if v.Form != Struct || v.Origin == nil || len(v.Fields) == 0 {
					continue
				}
				c := p.addContainer(first, &Container{Value: v, Origin: v.Origin, Name: cmp.Or(v.Get("Name").Text(), gocode.Hole), List: list, Index: i})
				if !item.Optional {
					certain[c]++
				}
			}
		}
	}
	for _, c := range p.Containers[first:] {
		c.Optional = certain[c] < len(lists)
	}
}

// addContainer adds a container, or joins it with the one of its name among those from a position on.
func (p *Pod) addContainer(from int, c *Container) *Container {
	for _, known := range p.Containers[from:] {
		if known.Name == c.Name && (c.Name != gocode.Hole || known.Origin.Node == c.Origin.Node) {
			if known.Value = join(known.Value, c.Value); known.Index != c.Index {
				known.Index = -1
			}
			return known
		}
	}
	p.Containers = append(p.Containers, c)
	return c
}

// Is reports whether both pods are one workload: the same code makes their first container, for
// the same object or to run the same command.
func (p *Pod) Is(other *Pod) bool {
	a, b := p.Containers[0], other.Containers[0]
	if a.Origin.Node != b.Origin.Node || a.Name != b.Name {
		return false
	}
	if p.Kind == other.Kind && p.Name == other.Name && p.Name != gocode.Hole {
		return true
	}
	sameCode := a.Name != gocode.Hole || p.Object.Origin.Node == other.Object.Origin.Node
	return sameCode && slices.Equal(a.program(), b.program())
}

func (c *Container) program() []string {
	program := []string{c.Get("Image").Text()}
	for _, item := range append(c.Get("Command").All(), c.Get("Args").All()...) {
		if word := item.Value.Text(); !strings.HasPrefix(word, "-") && !hasHole(word) && !slices.Contains(program, word) {
			program = append(program, word)
		}
	}
	return program
}

// IsWorkload reports whether the object that holds the pod was seen.
func (p *Pod) IsWorkload() bool { return p.Kind != "PodSpec" && p.Kind != "Container" }

// Place returns where the pod's first container is made.
func (p *Pod) Place() gocode.Place { return p.Containers[0].Origin.Place() }

// Label writes each hole in the name as "*". It is empty where the whole name is one.
func (p *Pod) Label() string {
	if p.Name == gocode.Hole {
		return ""
	}
	return strings.ReplaceAll(p.Name, gocode.Hole, "*")
}

// String names the workload in prose, with the code that builds it.
func (p *Pod) String() string {
	what := p.Kind
	if !p.IsWorkload() {
		what = "pod"
	} else if p.Label() != "" {
		what += " " + text.Code(p.Label())
	}
	return "the " + what + " that " + p.Place().String() + " builds"
}
