package pods

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/plan"
)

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

// Copies returns the pod, and what stands for it in each other install that has been read.
func (s *Survey) Copies(pod *Pod) []*Pod {
	if pod.Built != nil {
		return s.builtCopies(pod)
	}
	if !slices.Equal(s.linked, s.Pods) {
		s.linked, s.groups = slices.Clone(s.Pods), s.link()
	}
	found := []*Pod{pod}
	for _, group := range s.groups {
		if !slices.ContainsFunc(group, func(p *profile) bool { return p.Pod == pod }) {
			continue
		}
		for _, other := range group {
			if other.Pod != pod {
				found = append(found, other.Pod)
			}
		}
	}
	return found
}

// AllCopies is Copies after reading the further installs that may hold one. It adds the
// variants that charts' other values give.
func (s *Survey) AllCopies(pod *Pod) []*Pod {
	if pod.Built != nil {
		return s.builtCopies(pod)
	}
	s.widen([]string{image.Name(pod.main().Image), pod.Label(), pod.Object.WrittenName()})
	s.take(func(in *install.Install) bool { return in.Uses(pod.Object.Path) })
	found := s.Copies(pod)
	for _, known := range found {
		found = append(found, known.variants()...)
	}
	return found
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
	for _, other := range pod.Containers {
		if other.Init == c.Init && other.Label() == c.Label() {
			return other
		}
	}
	// Within one chart, a container of another name is another branch's.
	if c == c.Pod.main() && (!together(c.Pod, pod) || !pod.Install.HasValues) && pod.main().Init == c.Init {
		return pod.main()
	}
	return nil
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
			if pod.Built == nil && alike(pod, other) {
				copies = append(copies, other.Copy(plan.LeftAlone, in.Why))
				break
			}
		}
	}
	return copies
}
