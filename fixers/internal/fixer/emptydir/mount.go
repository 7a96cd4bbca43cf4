package emptydir

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A mount is a volume as one container sees it.
type mount struct{ *pods.Mount }

// mountOver returns the innermost mount that holds the path, or nil.
func mountOver(c *pods.Container, name string) *mount {
	if m := c.MountOver(name); m != nil {
		return &mount{m}
	}
	return nil
}

// optionalMountOver returns a mount that holds the path only with other values of the chart, or nil.
func optionalMountOver(c *pods.Container, name string) *mount {
	if mounts := c.OptionalMountsOver(name); len(mounts) > 0 {
		return &mount{mounts[0]}
	}
	return nil
}

// unwritable words the types of volume that Kubernetes, or the node, may not let a container write.
var unwritable = map[string]string{
	"configMap": "a ConfigMap", "secret": "a Secret", "projected": "a projected volume of Secrets or ConfigMaps",
	"downwardAPI": "the downward API", "image": "an image", "hostPath": "a folder of the host",
}

func (m *mount) writable() bool { return !m.ReadOnly && unwritable[m.Volume] == "" }

func (m *mount) String() string {
	what := cmp.Or(unwritable[m.Volume], "a volume")
	if m.Volume == "emptyDir" {
		what = "an emptyDir"
	}
	return what + " at " + text.Code(m.Path) + m.Condition()
}

// decline explains a write that a mount refused, and not the root file system.
func (m *mount) decline(p fixer.Proposal, written string) fixer.Proposal {
	place := m.Place()
	why, next := "which Kubernetes always makes read-only", "Mount it at another path, and copy its files into an emptyDir at "+text.Code(m.Path)+" from an init container. Or stop the program from writing there."
	switch {
	case m.ReadOnly && (unwritable[m.Volume] == "" || m.Volume == "hostPath"):
		why, next = "with `readOnly: true`", "If the program must write there, take `readOnly` off that mount."
	case m.Volume == "hostPath":
		why, next = "and the node does not let it be written", "Use a folder that is writable on the node."
	}
	p.Copies, p.Next = nil, []string{next}
	return p.Decline(plan.Unsafe, "The root file system is not the cause. "+place+" mounts "+m.String()+", "+why+". An emptyDir at or below that path would hide its files from "+
		"the program that writes "+text.Code(written)+".")
}

// mountSteps gives each of the copies of one container an emptyDir at the folder.
func mountSteps(containers []*pods.Container, folder string) []fixer.Step {
	name := freeName(containers, folder)
	mountItem, volumeItem := mountItems(name, folder)
	var changing []*pods.Pod
	for _, c := range containers {
		changing = append(changing, c.Pod)
	}
	var steps []fixer.Step
	for _, c := range containers {
		step := c.Pod.Step(text.Code(c.Label())+" has an emptyDir at "+text.Code(folder),
			func(after *pods.Pod) bool { return gainsOnly(c, after, folder) },
			func(other *pods.Pod) bool { return other.Among(changing) })
		step.Fields, step.Options = []string{"volumes", "volumeMounts"}, options(c, mountItem, volumeItem)
		step.Note = "Adds the emptyDir " + text.Code(name) + ", and mounts it at " + text.Code(folder) + " in " + text.Code(c.Label()) + "."
		step.Manual = c.Copy(plan.Manual, "Add "+text.Code(yamldoc.Format(volumeItem))+" to the pod's `volumes`, and "+
			text.Code(yamldoc.Format(mountItem))+" to the `volumeMounts` of "+text.Code(c.Label())+".")
		steps = append(steps, step)
	}
	return steps
}

func mountItems(name, folder string) (mountItem, volumeItem yamldoc.Map) {
	named := yamldoc.Field{Key: "name", Value: yamldoc.String(name)}
	return yamldoc.Map{named, {Key: "mountPath", Value: yamldoc.String(folder)}}, yamldoc.Map{named, {Key: "emptyDir", Value: yamldoc.Map{}}}
}

// gainsOnly reports whether the container has the emptyDir, and the pod one volume and one mount more.
func gainsOnly(before *pods.Container, after *pods.Pod, folder string) bool {
	count := func(p *pods.Pod) int {
		total := len(p.Spec().Get("volumes").Items())
		for _, c := range p.Containers {
			total += len(c.Node.Get("volumeMounts").Items())
		}
		return total
	}
	c := after.Container(before.Name)
	if c == nil {
		return false
	}
	m := mountOver(c, folder)
	return m != nil && m.Path == folder && m.Volume == "emptyDir" && count(after) == count(before.Pod)+2
}

// options pairs the ways to add the mount with those to add the volume. Pairs that keep both in the
// template, or both in the values, come first, since then no installer's values can drop just one.
func options(c *pods.Container, mountItem, volumeItem yamldoc.Value) []fixer.Option {
	const most = 12
	var paired, mixed, halves []fixer.Option
	for _, place := range c.Written() {
		mountings := c.Pod.Additions(place, "volumeMounts", yamldoc.List{mountItem})
		declarings := c.Pod.Additions(place.Parent().Parent(), "volumes", yamldoc.List{volumeItem})
		if c.Pod.Install.Settings() != "" { // it may share one of the lists with a mode that has had its edit
			for _, way := range slices.Concat(mountings, declarings) {
				halves = append(halves, way.Edits)
			}
		}
		for _, mounting := range mountings {
			for _, declaring := range declarings {
				if option := slices.Concat(mounting.Edits, declaring.Edits); mounting.InValues == declaring.InValues {
					paired = append(paired, option)
				} else {
					mixed = append(mixed, option)
				}
			}
		}
	}
	all := slices.Concat(paired, mixed)
	return slices.Concat(all[:min(len(all), most)], halves)
}

// freeName returns a volume name that no copy uses, even under a condition or in its values.
func freeName(containers []*pods.Container, folder string) string {
	var written strings.Builder
	for _, c := range containers {
		written.WriteString(c.Pod.Object.Node().Doc().Text() + "\n")
		for _, spec := range append(c.Pod.Written(), c.Pod.Install.DefaultValues()) {
			if spec != nil {
				written.WriteString(spec.Doc().Text() + "\n")
			}
		}
	}
	taken := func(name string) bool {
		return regexp.MustCompile(`\bname"?:\s*["']?` + name + `["',}\s]`).MatchString(written.String())
	}
	const longest = 24
	base := cmp.Or(strings.Join(words(path.Base(folder)), "-"), "scratch")
	base = strings.TrimRight(base[:min(len(base), longest)], "-")
	name := base
	for n := 2; taken(name); n++ {
		if name = base + "-dir"; n > 2 {
			name = base + "-" + strconv.Itoa(n-1)
		}
	}
	return name
}
