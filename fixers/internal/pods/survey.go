package pods

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// mostRenders bounds the charts and kustomizations that one look at a repository renders.
const mostRenders = 12

// A Survey is the pods of the live installs that have been looked at.
type Survey struct {
	Repo *install.Repo
	Pods []*Pod

	read, unread []*install.Install
	// cutShort is set where Go code that builds pods was too large to follow.
	cutShort bool
	// groups are the copies among linked, which is Pods as they last were.
	linked   []*Pod
	groups   [][]*profile
	accounts *copies.Survey
}

// Look reads the live installs. Where there are too many to render, it takes those that the hint
// names and those that hold the rarest of the needles.
func Look(repo *install.Repo, hint string, needles ...string) *Survey {
	s := LookAt(repo, func(in *install.Install) bool { return hint != "" && within(in, hint) })
	if len(s.unread) <= mostRenders {
		s.take(func(*install.Install) bool { return true })
	}
	s.widen(needles)
	return s
}

// LookAt reads the live installs that are wanted, and those that need no render.
func LookAt(repo *install.Repo, wanted func(*install.Install) bool) *Survey {
	s := &Survey{Repo: repo}
	s.unread = slices.DeleteFunc(repo.Live(), func(in *install.Install) bool { return !in.Mentions("containers") })
	s.take(func(in *install.Install) bool {
		return !in.Renders || wanted(in)
	})
	return s
}

// Complete reports whether every live install has been read, and all Go code that was asked for.
func (s *Survey) Complete() bool { return len(s.unread) == 0 && !s.cutShort }

func (s *Survey) take(wanted func(*install.Install) bool) {
	s.unread = slices.DeleteFunc(s.unread, func(in *install.Install) bool {
		if !wanted(in) {
			return false
		}
		s.read, s.Pods = append(s.read, in), append(s.Pods, Of(in)...)
		return true
	})
	// A bundle is generated from another copy, so explanations should point at that one.
	slices.SortStableFunc(s.Pods, func(a, b *Pod) int { return generated(a) - generated(b) })
}

func generated(p *Pod) int {
	if p.Install.ByOLM {
		return 1
	}
	return 0
}

func (s *Survey) widen(needles []string) {
	const shortest = 3
	var holders [][]*install.Install
	for _, needle := range slices.Compact(slices.Sorted(slices.Values(needles))) {
		if len(needle) >= shortest {
			holders = append(holders, slices.DeleteFunc(slices.Clone(s.unread), func(in *install.Install) bool { return !in.Mentions(needle) }))
		}
	}
	slices.SortStableFunc(holders, func(a, b []*install.Install) int { return len(a) - len(b) })
	before := len(s.read)
	for _, group := range holders {
		if len(s.read)-before+len(group) <= mostRenders {
			s.take(func(in *install.Install) bool { return slices.Contains(group, in) })
		}
	}
}

// AddOptional adds the pods and containers that the charts read so far deploy only with other values
// than their own, where the condition or the name holds one of the needles.
func (s *Survey) AddOptional(needles ...string) {
	needles = slices.DeleteFunc(slices.Clone(needles), func(needle string) bool { return needle == "" })
	renders := 0
	for _, in := range s.read {
		if !in.HasValues || !in.Rendered() {
			continue
		}
		for _, node := range s.switchedOff(in, needles) {
			for _, mode := range in.Modes(node) {
				if renders++; renders > mostRenders {
					return
				}
				if s.adopt(mode) {
					break
				}
			}
		}
	}
}

// switchedOff returns the names of a chart's workloads and containers that stand under a condition.
func (s *Survey) switchedOff(chart *install.Install, needles []string) []*yamldoc.Node {
	var names []*yamldoc.Node
	for _, doc := range chart.Docs() {
		if !strings.Contains(doc.Text(), "containers:") {
			continue
		}
		rendered := slices.ContainsFunc(s.Pods, func(p *Pod) bool { return p.Object.Path == doc.Path() })
		if kind := doc.Root().Get("kind"); !rendered && kind.Block() != nil && holdsAny(doc.Path()+doc.Text(), needles) {
			names = append(names, kind)
		}
		for node := range doc.Root().All() {
			list := node.Parent().Key()
			if name := node.Get("name"); (list == "containers" || list == "initContainers") && name.Block() != nil && slices.Contains(needles, name.Value()) {
				names = append(names, name)
			}
		}
	}
	return names
}

func holdsAny(content string, needles []string) bool {
	return slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(content, needle) })
}

// adopt takes from a chart's mode the pods that are new or have more containers.
func (s *Survey) adopt(mode *install.Install) (adopted bool) {
	for _, pod := range Of(mode) {
		switch at := slices.IndexFunc(s.Pods, func(p *Pod) bool { return together(p, pod) && p.is(pod) }); {
		case at < 0:
			s.Pods, adopted = append(s.Pods, pod), true
		case len(pod.Containers) > len(s.Pods[at].Containers):
			s.Pods[at], adopted = pod, true
		}
	}
	return adopted
}
