package install

import (
	"cmp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var workloadKinds = []string{
	"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "DeploymentConfig", "Job", "CronJob", "Pod",
}

// A Workload is an object that runs pods, or one deployment of a CSV.
type Workload struct {
	Object     *Object
	Kind, Name string
	// Template is the pod's template as deployed: a mapping with `metadata` and `spec`.
	Template *yamldoc.Node
}

// Workloads returns what runs pods in the install.
func (i *Install) Workloads() []Workload {
	var workloads []Workload
	for _, object := range i.Objects(slices.Concat(workloadKinds, []string{CSVKind})...) {
		if object.Kind != CSVKind {
			workloads = append(workloads, Workload{object, object.Kind, object.Name(), podTemplate(object.Kind, object.Node())})
			continue
		}
		for _, deployment := range object.Node().Get("spec", "install", "spec", "deployments").Items() {
			workloads = append(workloads, Workload{object, "Deployment", deployment.Get("name").Value(), deployment.Get("spec", "template")})
		}
	}
	return slices.DeleteFunc(workloads, func(w Workload) bool { return !w.Template.Get("spec").IsMap() })
}

func podTemplate(kind string, object *yamldoc.Node) *yamldoc.Node {
	switch kind {
	case "Pod":
		return object
	case "CronJob":
		return object.Get("spec", "jobTemplate", "spec", "template")
	}
	return object.Get("spec", "template")
}

// Sources returns the pod templates in the Sources of the workload's object.
func (w Workload) Sources() []*yamldoc.Node {
	if w.Object.Kind == CSVKind && !w.Object.rendered {
		return []*yamldoc.Node{w.Template}
	}
	var templates []*yamldoc.Node
	for _, source := range w.Object.Sources() {
		if template := podTemplate(w.Kind, source); template != nil {
			templates = append(templates, template)
		}
	}
	return templates
}

// Account returns the name of the service account that the pods run as.
func (w Workload) Account() string {
	spec := w.Template.Get("spec")
	return cmp.Or(spec.Get("serviceAccountName").Value(), spec.Get("serviceAccount").Value(), "default")
}

// Containers returns the containers of a pod template, and then its init containers.
func Containers(template *yamldoc.Node) []*yamldoc.Node {
	return append(template.Get("spec", "containers").Items(), template.Get("spec", "initContainers").Items()...)
}

// Lasting reports whether the workload runs for as long as it is installed.
func (w Workload) Lasting() bool { return w.Kind != "Job" && w.Kind != "Pod" }
