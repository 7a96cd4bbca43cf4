package pods

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/names"
)

// A Name is what a report tells of a workload by naming it or its pod. The zero value tells nothing.
type Name struct {
	// Stem is the name without what controllers add to it.
	Stem  string
	whole string
	kinds []string // those that name their pods so; empty for any
}

// Random matches one character of the suffixes that controllers add to names.
const Random = `[bcdfghjklmnpqrstvwxz0-9]`

var suffixes = []struct {
	pattern *regexp.Regexp
	kinds   []string
}{
	{regexp.MustCompile(`-\d{8,10}-(` + Random + `{5})?$`), []string{"CronJob", "Deployment"}},
	{regexp.MustCompile(`-` + Random + `{6,10}-(` + Random + `{5})?$`), []string{"Deployment"}},
	{regexp.MustCompile(`-\d{1,3}-(` + Random + `{5})?$`), []string{"DeploymentConfig", "Job"}},
	{regexp.MustCompile(`-\d{1,3}$`), []string{"StatefulSet"}},
	{regexp.MustCompile(`-(` + Random + `{5})?$`), []string{"DaemonSet", "Job", "ReplicaSet", "ReplicationController", "Pod"}},
}

// PodName reads the name of a pod, or the prefix from which one is generated.
func PodName(pod string) Name {
	for _, suffix := range suffixes {
		if at := suffix.pattern.FindStringIndex(pod); at != nil {
			return Name{Stem: pod[:at[0]], whole: pod, kinds: suffix.kinds}
		}
	}
	return WorkloadName(pod)
}

// WorkloadName is the name of a workload of any kind.
func WorkloadName(name string) Name { return Name{Stem: name, whole: name} }

// A Fit is what a name in a report says of a name in the repository.
type Fit int

// A later Fit says more than an earlier one.
const (
	Impossible Fit = iota
	Possible       // the installer chooses the name, so it could be anything
	Filled         // the installer can fill the name's holes so as to give it
	Exact          // the repository accounts for all of it
)

// Fit compares the name with the pod's.
func (n Name) Fit(p *Pod) Fit {
	const cutAt = 47 // from here on, a pod's name may have lost the end of its workload's
	switch {
	case n.Stem == "":
		return Possible
	case p.Name == n.whole:
		return Exact
	case len(n.kinds) > 0 && !slices.Contains(n.kinds, p.Kind) && (p.Built == nil || p.Built.IsWorkload()):
		return Impossible
	}
	fit := p.fit(p.Name, n.Stem)
	if len(n.Stem) >= cutAt && strings.HasPrefix(p.Label(), n.Stem) || p.Install.Overlays && n.Stem == p.Object.WrittenName() {
		return max(fit, Filled)
	}
	return fit
}

// Fit compares a name in a report with the container's.
func (c *Container) Fit(name string) Fit { return c.Pod.fit(c.Name, name) }

// fit compares a name in a report with one in which the installer may choose some parts.
func (p *Pod) fit(deployed, reported string) Fit {
	switch fixed, ok := names.Fit(deployed, p.Install.ChartName(), reported); {
	case !ok:
		return Impossible
	case fixed == len(reported):
		return Exact
	case fixed > 0:
		return Filled
	}
	return Possible
}

// Outdoes reports whether the name says more of one pod than of another.
func (n Name) Outdoes(p, other *Pod) bool {
	if a, b := n.Fit(p), n.Fit(other); a != Filled || b != Filled {
		return a > b
	}
	return p.narrower(p.Name, other, other.Name)
}

// narrower reports whether the other pod's name could be filled to give this one's, and not the
// reverse: `*-web-cache` is narrower than `*-cache`.
func (p *Pod) narrower(name string, other *Pod, otherName string) bool {
	return other.fit(otherName, name) != Impossible && p.fit(name, otherName) == Impossible
}

// Among keeps the pods that can have the name, but for those of which it says less than of another.
func (n Name) Among(all []*Pod) []*Pod {
	return Leading(slices.DeleteFunc(slices.Clone(all), func(p *Pod) bool { return n.Fit(p) == Impossible }), n.Outdoes)
}

// Called does for containers what Name.Among does for pods.
func Called(all []*Container, name string) []*Container {
	fitting := slices.DeleteFunc(slices.Clone(all), func(c *Container) bool { return c.Fit(name) == Impossible })
	return Leading(fitting, func(c, other *Container) bool {
		if a, b := c.Fit(name), other.Fit(name); a != Filled || b != Filled {
			return a > b
		}
		return c.Pod.narrower(c.Name, other.Pod, other.Name)
	})
}

// Leading keeps the candidates that no other outdoes.
func Leading[T any](candidates []T, outdoes func(a, b T) bool) []T {
	return slices.DeleteFunc(slices.Clone(candidates), func(c T) bool {
		return slices.ContainsFunc(candidates, func(rival T) bool { return outdoes(rival, c) })
	})
}

// Needles returns parts of the name that the files of its install are likely to hold.
func (n Name) Needles() []string {
	words := strings.Split(n.Stem, "-")
	var needles []string
	for i := range words {
		needles = append(needles, strings.Join(words[i:], "-"), strings.Join(words[:i+1], "-"), words[i])
	}
	return needles
}
