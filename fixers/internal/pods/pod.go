// Package pods finds the pod that a report is about and its copies in other installs, and proposes
// edits to it wherever it is written: in a manifest, a kustomize patch, a template or a chart's values.
package pods

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Pod is the pod template of one workload in one install.
type Pod struct {
	install.Workload
	Install *install.Install
	// Containers has the ordinary containers, and then the init containers.
	Containers []*Container
	// Built is set where Go code builds the pod.
	Built *Operand
}

// A Container is one container of a Pod, as deployed.
type Container struct {
	Pod         *Pod
	Node        *yamldoc.Node
	Name, Image string
	Init        bool
}

// Of lists an install's pods.
func Of(in *install.Install) []*Pod {
	var all []*Pod
	for _, workload := range in.Workloads() {
		pod := &Pod{Workload: workload, Install: in}
		pod.addContainers(workload.Template)
		for _, template := range pod.unappliedPatches() {
			pod.addContainers(template)
		}
		if len(pod.Containers) > 0 && !pod.sparePatch() {
			all = append(all, pod)
		}
	}
	return all
}

func (p *Pod) addContainers(template *yamldoc.Node) {
	for _, node := range install.Containers(template) {
		if name := node.Get("name").Value(); p.Container(name) == nil {
			p.Containers = append(p.Containers, &Container{
				Pod: p, Node: node, Name: name, Image: node.Get("image").Value(), Init: node.Parent().Key() == "initContainers",
			})
		}
	}
}

// unappliedPatches returns the pod templates that patch the pod in a kustomization that did not render.
func (p *Pod) unappliedPatches() []*yamldoc.Node {
	var templates []*yamldoc.Node
	for _, patch := range p.Install.Patches() {
		if !p.Install.Rendered() && patch.Kind == p.Kind && patch.WrittenName() == p.Object.WrittenName() {
			templates = append(templates, patch.Node().Get("spec", "template"))
		}
	}
	return templates
}

// sparePatch reports whether the pod is only a patch that no kustomization uses at present.
func (p *Pod) sparePatch() bool {
	incomplete := slices.ContainsFunc(p.Containers, func(c *Container) bool { return c.Image == "" })
	return incomplete && p.Install.Loose && (strings.Contains(p.Object.Path, "patch") ||
		p.Install.Repo.Exists(path.Join(path.Dir(p.Object.Path), "kustomization.yaml")))
}

// Spec returns the pod's spec as deployed.
func (p *Pod) Spec() *yamldoc.Node { return p.Template.Get("spec") }

// Label returns the workload's name, for a chart as in a release that is named after it.
// One that gets its name at run time goes by its file.
func (p *Pod) Label() string {
	if p.Built != nil {
		return cmp.Or(p.Built.Label(), p.Object.Path)
	}
	return cmp.Or(p.Install.Label(p.Name), p.Object.Path)
}

// Label returns the container's name, for a chart as in a release that is named after it.
func (c *Container) Label() string {
	return strings.ReplaceAll(c.Pod.Install.Label(c.Name), gocode.Hole, "*")
}

// String names the workload in prose.
func (p *Pod) String() string {
	if p.Built != nil {
		return p.Built.String()
	}
	return "the " + p.Kind + " " + text.Code(p.Label())
}

// String names the container in prose.
func (c *Container) String() string {
	if c.Init {
		return "the init container " + text.Code(c.Label()) + " of " + c.Pod.String()
	}
	return "the container " + text.Code(c.Label()) + " of " + c.Pod.String()
}

// Container returns the container of that name, or nil.
func (p *Pod) Container(name string) *Container {
	if at := slices.IndexFunc(p.Containers, func(c *Container) bool { return c.Name == name }); at >= 0 {
		return p.Containers[at]
	}
	return nil
}

// Incidental reports whether the pod is an example or a test, and so no part of the product.
func (p *Pod) Incidental() bool {
	return IsIncidental(p.Object.Path) || strings.Contains(p.Object.Node().Get("metadata", "annotations", "helm.sh/hook").Value(), "test")
}

// Within reports whether the pod belongs to what an `install` hint names.
func (p *Pod) Within(hint string) bool {
	return hint == "" || tree.Inside(p.Object.Path, hint) || within(p.Install, hint) && !p.Install.Loose
}

func within(in *install.Install, hint string) bool {
	return tree.Inside(in.Path, hint) || in.Uses(hint)
}

// Security returns a securityContext field as it applies to the container: its own, else the pod's.
func (c *Container) Security(keys ...string) *yamldoc.Node {
	if own := c.Node.Get("securityContext").Get(keys...); !own.IsNull() {
		return own
	}
	return c.Pod.Spec().Get("securityContext").Get(keys...)
}

// Command returns the container's command and arguments.
func (c *Container) Command() []string {
	return append(c.Node.Get("command").Strings(), c.Node.Get("args").Strings()...)
}

// Env returns the literal value of an environment variable.
func (c *Container) Env(name string) string {
	return Named(c.Node.Get("env"), name).Get("value").Value()
}

// Dockerfile returns the file that builds the container's image, or nil.
func (c *Container) Dockerfile(catalog image.Catalog) *image.Dockerfile {
	if c.Pod.Built != nil && image.Placeholder(c.Image) { // chosen at run time, and seldom the operator's own
		return nil
	}
	return catalog.Builder(c.Image, c.Node.Get("command").Strings())
}

var operatorName = regexp.MustCompile(`(^|-)(operator|controller|controller-manager)$|^manager$`)

// Operator reports whether the container looks like the one that runs an operator's controllers.
func (c *Container) Operator() bool {
	if c.Init || image.Sidecar(c.Image) {
		return false
	}
	command := c.Command()
	return operatorName.MatchString(c.Name) || operatorName.MatchString(image.Name(c.Image)) ||
		len(command) > 0 && operatorName.MatchString(path.Base(command[0])) || c.HasOperatorSettings()
}

// HasOperatorSettings reports whether the container is set up as a controller, whatever it is called.
func (c *Container) HasOperatorSettings() bool {
	return !c.Init && !image.Sidecar(c.Image) &&
		(strings.Contains(strings.Join(c.Command(), " "), "leader-elect") || Named(c.Node.Get("env"), "WATCH_NAMESPACE") != nil)
}

// Settings returns the text that tells the container what to do: its command, its environment, and
// the install's ConfigMaps that it mounts.
func (c *Container) Settings() string {
	settings := append(c.Command(), c.Node.Get("workingDir").Value())
	for _, variable := range c.Node.Get("env").Items() {
		settings = append(settings, variable.Get("value").Value())
	}
	for _, mount := range c.Node.Get("volumeMounts").Items() {
		name := Named(c.Pod.Spec().Get("volumes"), mount.Get("name").Value()).Get("configMap", "name").Value()
		if name == "" {
			continue
		}
		for _, config := range c.Pod.Install.Objects("ConfigMap") {
			if config.Name() == name {
				for _, entry := range config.Node().Get("data").Entries() {
					settings = append(settings, entry.Value())
				}
			}
		}
	}
	return strings.Join(settings, "\n")
}

// Named returns the item of a list that has the name, or nil.
func Named(list *yamldoc.Node, name string) *yamldoc.Node {
	for _, item := range list.Items() {
		if item.Get("name").Value() == name {
			return item
		}
	}
	return nil
}

// VolumeType returns the key that says what backs a volume, such as "emptyDir".
func VolumeType(volume *yamldoc.Node) string {
	for _, entry := range volume.Entries() {
		if entry.Key() != "name" {
			return entry.Key()
		}
	}
	return ""
}

// Windows reports whether the pod declares that system, and so may set no field that is only for Linux.
func (p *Pod) Windows() bool { return p.Spec().Get("os", "name").Value() == "windows" }

// ForOpenShift reports whether the pod is packaged for OpenShift, which refuses a fixed user or group.
func (p *Pod) ForOpenShift() bool {
	if p.Built != nil && slices.ContainsFunc(p.Install.Repo.Live(), func(in *install.Install) bool { return in.ByOLM }) {
		return true // its operator is
	}
	return p.Install.ByOLM || p.Kind == "DeploymentConfig" || strings.Contains(strings.ToLower(p.Install.Path+p.Object.Path), "openshift") ||
		len(p.Install.Objects("Route", "SecurityContextConstraints", "ImageStream")) > 0
}
