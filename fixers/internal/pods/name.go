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

// How well a name fits. A higher number than Possible is a match, and a better one.
const (
	Impossible = 0
	Possible   = 1 // the installer chooses the name, so it could be anything
)

// Fit says how well the name fits the pod.
func (n Name) Fit(p *Pod) int {
	switch {
	case n.Stem == "":
		return Possible
	case p.Name == n.whole:
		return p.fit(p.Name, n.whole)
	case len(n.kinds) > 0 && !slices.Contains(n.kinds, p.Kind) && (p.Built == nil || p.Built.IsWorkload()):
		return Impossible
	}
	const cutAt = 47 // from here on, a pod's name may have lost the end of its workload's
	if len(n.Stem) >= cutAt && strings.HasPrefix(p.Label(), n.Stem) {
		return len(n.Stem)
	}
	if p.Install.Overlays && n.Stem == p.Object.WrittenName() {
		return Possible + len(n.Stem)
	}
	return p.fit(p.Name, n.Stem)
}

// Fit says how well a name in a report fits the container.
func (c *Container) Fit(name string) int { return c.Pod.fit(c.Name, name) }

// fit compares a name in a report with one in which the installer may choose some parts.
func (p *Pod) fit(deployed, reported string) int {
	fixed, ok := names.Fit(deployed, p.Install.ChartName(), reported)
	switch {
	case !ok:
		return Impossible
	case fixed == len(reported): // the repository accounts for all of it
		return Possible + 2*fixed
	}
	return Possible + fixed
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

// Best keeps the items with the highest score, if that is above zero.
func Best[T any](items []T, score func(T) int) []T {
	var best []T
	highest := 1
	for _, item := range items {
		if s := score(item); s > highest {
			best, highest = []T{item}, s
		} else if s == highest {
			best = append(best, item)
		}
	}
	return best
}
