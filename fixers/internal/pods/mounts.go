package pods

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// Claim is the type of a volume that a claim backs, whether the pod names it or has a template for it.
const Claim = "persistentVolumeClaim"

// A Mount is a volume as one container sees it.
type Mount struct {
	Container *Container
	// Path has its holes filled from the path that was asked about.
	Path string
	// Volume is the volume's type, such as "configMap".
	Volume   string
	ReadOnly bool
}

// MountOver returns the innermost mount that holds an absolute path, or nil.
func (c *Container) MountOver(name string) *Mount {
	var found *Mount
	for _, item := range c.Node.Get("volumeMounts").Items() {
		at := covered(item.Get("mountPath").Value(), name)
		if at != "" && (found == nil || len(at) > len(found.Path)) {
			found = &Mount{c, at, c.Pod.volumeType(item.Get("name").Value()), item.Get("readOnly").Value() == "true"}
		}
	}
	return found
}

// covered returns the outermost folder of a path that a mountPath can be, or nothing. A mountPath
// that is all holes could be any, and so says nothing.
func covered(mountPath, name string) (folder string) {
	pattern := names.Parse(path.Clean(mountPath))
	if strings.Trim(strings.Join(pattern, ""), "/") == "" {
		return ""
	}
	for ; path.IsAbs(name) && name != "/"; name = path.Dir(name) {
		if pattern.Matches(name) {
			folder = name
		}
	}
	return folder
}

func (p *Pod) volumeType(name string) string {
	for _, template := range p.Object.Node().Get("spec", "volumeClaimTemplates").Items() {
		if template.Get("metadata", "name").Value() == name {
			return Claim
		}
	}
	if volume := VolumeType(Named(p.Spec().Get("volumes"), name)); volume != "ephemeral" {
		return volume
	}
	return Claim
}

// OptionalMountsOver returns the mounts that hold a path when the container's chart has other values.
func (c *Container) OptionalMountsOver(name string) []*Mount {
	if !c.Pod.Install.HasValues {
		return nil
	}
	var nodes []*yamldoc.Node
	for _, written := range c.Written() {
		for _, list := range entries(written, "volumeMounts") {
			for _, item := range list.Items() {
				at := item.Get("mountPath")
				if at.Block() != written.Block() && (covered(at.Value(), name) != "" || c.Pod.printsFolderOf(at, name)) {
					nodes = append(nodes, at)
				}
			}
		}
	}
	if len(nodes) > 0 || c.MountOver(name) != nil {
		nodes = append(nodes, c.Pod.WrittenClaims()...)
	}
	var mounts []*Mount
	for _, pod := range c.Pod.Modes(nodes...) {
		if same := pod.Container(c.Name); same != nil && same.MountOver(name) != nil {
			mounts = append(mounts, same.MountOver(name))
		}
	}
	return mounts
}

// printsFolderOf reports whether a template's entry prints a value whose default is a folder of the path.
func (p *Pod) printsFolderOf(entry *yamldoc.Node, name string) bool {
	return slices.ContainsFunc(valueReference.FindAllStringSubmatch(entry.Value()+entry.Action(), -1), func(found []string) bool {
		return covered(p.Install.DefaultValues().Get(strings.Split(found[1][1:], ".")...).Value(), name) != ""
	})
}

// WrittenClaims returns where the pod is given a claim, under whatever condition.
func (p *Pod) WrittenClaims() []*yamldoc.Node {
	var claims []*yamldoc.Node
	for _, spec := range p.Written() {
		docs := []*yamldoc.Doc{spec.Doc()}
		if p.Install.HasValues {
			docs = p.Install.Docs()
		}
		for _, doc := range docs {
			if doc != spec.Doc() && !strings.HasPrefix(path.Base(doc.Path()), "_") {
				continue
			}
			for node := range doc.Root().All() {
				isClaim := node.Key() == Claim || node.Key() == "volumeClaimTemplates"
				if isClaim && doc.Templated() && p.Install.Feeds(node, spec.Doc()) {
					claims = append(claims, node)
				}
			}
		}
	}
	return claims
}

// HasClaim reports whether the pod mounts a persistent volume, or does with other values of its chart.
func (p *Pod) HasClaim() bool {
	claimed := func(volume *yamldoc.Node) bool { return p.volumeType(volume.Get("name").Value()) == Claim }
	return slices.ContainsFunc(p.Spec().Get("volumes").Items(), claimed) ||
		len(p.Object.Node().Get("spec", "volumeClaimTemplates").Items()) > 0 || len(p.WrittenClaims()) > 0
}

// Place names in prose the line that makes the mount, or the value that gives its path.
func (m *Mount) Place() string {
	return m.Container.Pod.Place(regexp.MustCompile(`:\s*["']?` + regexp.QuoteMeta(m.Path) + `/?["']?(?:[\s,}]|$)`))
}

// Condition words the chart's values that the mount needs, as a clause to append. It is empty by default.
func (m *Mount) Condition() string {
	if settings := m.Container.Pod.Install.Settings(); settings != "" {
		return " with " + text.Code(settings)
	}
	return ""
}
