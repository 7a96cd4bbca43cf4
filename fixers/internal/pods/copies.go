package pods

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

var (
	word        = regexp.MustCompile(`[a-z0-9]+`)
	commonWords = []string{"controller", "manager", "operator", "deployment", "chart", "helm"}
)

// telling returns the words that set a workload's name apart.
func telling(name string) []string {
	words := word.FindAllString(strings.Join(yamldoc.Literals(name), "-"), -1)
	words = slices.DeleteFunc(words, func(w string) bool { return slices.Contains(commonWords, w) })
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// is reports whether both are one workload, perhaps in different versions of an install.
func (p *Pod) is(other *Pod) bool {
	return p.Kind == other.Kind && p.Name == other.Name && p.Object.Path == other.Object.Path
}

func together(a, b *Pod) bool {
	return a.Install.Path == b.Install.Path && a.Install.Traits == b.Install.Traits
}

// main returns the container that the pod exists for.
func (p *Pod) main() *Container {
	return p.Containers[max(slices.IndexFunc(p.Containers, func(c *Container) bool { return !c.Init && !image.Sidecar(c.Image) }), 0)]
}

// likeness says how surely two pods of different installs are one workload. Zero is not at all.
func likeness(a, b *Pod) int {
	x, y := a.main(), b.main()
	open := image.Placeholder(x.Image) || image.Placeholder(y.Image)
	sameImage := !open && image.Name(x.Image) == image.Name(y.Image)
	sameRole := x.Label() == y.Label() || x.Operator() && y.Operator()
	sameWords := slices.Equal(a.words, b.words)
	switch {
	case a.Kind != b.Kind:
		return 0
	case a.Object.Path == b.Object.Path && a.Object.Line() == b.Object.Line() && a.Object.Kind != install.CSVKind:
		return 5 // overlays of one base
	case a.Label() == b.Label() && (sameImage || sameRole && (open || len(a.words) > 0 && x.Operator())):
		return 4
	case sameWords && sameImage:
		return 3
	case sameWords && sameRole && open && len(a.words) > 0:
		return 2
	case sameImage && (subset(a.words, b.words) || subset(b.words, a.words)) && sameRole && sameProgram(x, y):
		return 1
	}
	return 0
}

func subset(few, many []string) bool {
	return !slices.ContainsFunc(few, func(w string) bool { return !slices.Contains(many, w) })
}

// sameProgram reports whether the commands differ in nothing but flags.
func sameProgram(a, b *Container) bool {
	isFlag := func(arg string) bool { return strings.HasPrefix(arg, "-") }
	return slices.Equal(slices.DeleteFunc(a.Command(), isFlag), slices.DeleteFunc(b.Command(), isFlag))
}

// Copies returns the pod, and what stands for it in each other install that has been read.
func (s *Survey) Copies(pod *Pod) []*Pod {
	copies := []*Pod{pod}
	for next := 0; next < len(copies); next++ {
		known := copies[next]
		for _, other := range s.Pods {
			like := likeness(known, other)
			if like == 0 || slices.Contains(copies, other) {
				continue
			}
			// One install holds a workload once, unless under one name in files that are alternatives.
			taken := slices.ContainsFunc(copies, func(p *Pod) bool { return together(p, other) && p.Name != other.Name })
			outdone := slices.ContainsFunc(s.Pods, func(rival *Pod) bool {
				return together(rival, other) && likeness(known, rival) > like || together(rival, known) && likeness(rival, other) > like
			})
			if !taken && !outdone {
				copies = append(copies, other)
			}
		}
	}
	return copies
}

// AllCopies is Copies after reading the further installs that may hold one.
func (s *Survey) AllCopies(pod *Pod) []*Pod {
	s.widen([]string{image.Name(pod.main().Image), pod.Label(), pod.Object.WrittenName()})
	s.take(func(in *install.Install) bool { return in.Uses(pod.Object.Path) })
	return s.Copies(pod)
}

// Distinct returns one pod for each workload among them, leaving out its other copies.
func (s *Survey) Distinct(candidates []*Pod) []*Pod {
	var distinct, seen []*Pod
	for _, pod := range candidates {
		if !slices.Contains(seen, pod) {
			distinct, seen = append(distinct, pod), append(seen, s.Copies(pod)...)
		}
	}
	return distinct
}

// In returns what stands for the container in a copy of its pod, or nil.
func (c *Container) In(pod *Pod) *Container {
	if pod == c.Pod {
		return c
	}
	like := Best(pod.Containers, func(other *Container) int {
		switch {
		case other.Init != c.Init:
			return 0
		case other.Label() == c.Label():
			return 2
		case c == c.Pod.main() && other == pod.main():
			return 1
		}
		return 0
	})
	if len(like) != 1 {
		return nil
	}
	return like[0]
}

// Retired lists some of the released or dead manifests that hold the workload too.
func (s *Survey) Retired(pod *Pod) []plan.Copy {
	const most = 5
	var copies []plan.Copy
	for _, in := range slices.Backward(s.Repo.Installs()) {
		if in.Standing == install.Live || !in.ByOLM && !in.Loose || len(copies) == most || !in.Mentions("name: "+pod.Label()) {
			continue
		}
		for _, other := range Of(in) {
			if likeness(pod, other) > 0 {
				copies = append(copies, other.Copy(plan.LeftAlone, in.Why))
				break
			}
		}
	}
	return copies
}
