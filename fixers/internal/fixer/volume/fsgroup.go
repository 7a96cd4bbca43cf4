package volume

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// openVolume gives an fsGroup to each copy of the pod that writes to a claim and has none.
func (f finding) openVolume(p fixer.Proposal, w writer) fixer.Proposal {
	if w.mount.Volume != pods.Claim {
		p.Next = []string{"Give the folder to the container's user on each node, or use a persistent volume."}
		return p.Decline(plan.Unsafe, "The volume is a folder of the host. `fsGroup` does not apply to it, and an emptyDir would lose its data.")
	}
	var lacking []*pods.Pod
	for _, pod := range f.survey.AllCopies(w.Pod) {
		c := w.In(pod)
		switch {
		case c == nil || lastingMount(c, f.Path()) == nil:
		case !fsGroup(lastingMount(c, f.Path()).Container.Pod).IsNull():
			p.Copies = append(p.Copies, pod.Copy(plan.Right, "It already sets `fsGroup`."))
		default:
			lacking = append(lacking, pod)
		}
	}
	storage := "Check whether the storage honours `fsGroup`. NFS and host folders do not, nor does a CSI driver whose `fsGroupPolicy` rules it out."
	switch user := image.UserOf(w.Image, w.Dockerfile(f.images)); {
	case len(lacking) == 0:
		p.Next = []string{storage}
		return p.Decline(plan.AlreadyRight, "Every live copy already sets `fsGroup`, and an emptyDir would lose the volume's data.")
	case w.Pod.Install.Unsure(w.Pod.Object.Path) != "" && w.Pod.Install.Mentions("fsGroup"):
		p.Next = []string{"Check whether the pod in the cluster has an `fsGroup`, and give it one if not.", storage}
		return p.Decline(plan.Unclear, "Its manifests do not render here, so it is not known whether the `fsGroup` at "+w.Pod.Place(setsGroup)+" reaches this pod.")
	case w.Pod.Windows():
		p.Next = []string{"Give the container's user access in the volume's own access list."}
		return p.Decline(plan.Unsafe, "A Windows pod may not set `fsGroup`.")
	case w.Security("runAsUser").Value() == "0" || w.Security("runAsUser").IsNull() && user.Root():
		p.Next = []string{"Check which user the pod ran as, and whether the storage maps root to another user, as NFS does with `root_squash`."}
		return p.Decline(plan.Unsafe, "By these manifests the container runs as root, so the volume's group is not the cause.")
	case slices.ContainsFunc(lacking, (*pods.Pod).ForOpenShift):
		p.Next = []string{"On other clusters, set `fsGroup` through an overlay or a value.", storage}
		return p.Decline(plan.Unsafe, "The workload is packaged for OpenShift, which assigns an `fsGroup` itself and refuses a fixed one.")
	}
	id := f.groupFor(w)
	p.Title = "Open the volume at " + text.Code(w.folder) + " to " + text.Code(w.Pod.Label()) + " with `fsGroup`"
	p.Diagnosis = append(p.Diagnosis, "A new persistent volume belongs to root. With `fsGroup`, the kubelet gives it to that group and adds the pod's containers to the group.")
	p.Warnings = []string{
		"The kubelet changes the group of every file in the pod's volumes at each start, which is slow on a large one.",
		"OpenShift refuses a fixed `fsGroup`, so installs there must leave it out.",
	}
	p.Next, p.Copies = []string{"If it still fails: " + strings.ToLower(storage[:1]) + storage[1:]}, append(p.Copies, f.survey.Retired(w.Pod)...)
	if w.Pod.Built != nil {
		return groupInCode(f.env.Repo, p, lacking, id)
	}
	for _, pod := range lacking {
		p.Steps = append(p.Steps, groupStep(pod, id, lacking))
	}
	return p
}

func fsGroup(pod *pods.Pod) *yamldoc.Node { return pod.Spec().Get("securityContext", "fsGroup") }

var (
	setsGroup    = regexp.MustCompile(`\bfsGroup"?:`)
	unprivileged = regexp.MustCompile(`^[1-9]\d*$`)
)

// groupFor picks the container's own group or user. Any other number would do, since the pod joins the group.
func (f finding) groupFor(w writer) string {
	ids := []string{w.Security("runAsGroup").Value(), w.Security("runAsUser").Value(), image.UserOf(w.Image, w.Dockerfile(f.images)).ID, image.Unprivileged}
	return ids[slices.IndexFunc(ids, unprivileged.MatchString)]
}

func groupStep(pod *pods.Pod, id string, changing []*pods.Pod) fixer.Step {
	field := yamldoc.Map{{Key: "fsGroup", Value: yamldoc.Raw(id)}}
	step := pod.Step(text.Code(pod.Label())+" sets `fsGroup`",
		func(after *pods.Pod) bool { return fsGroup(after).Value() == id },
		// One that shares the chart's values only gains a group, unless it had its own.
		func(other *pods.Pod) bool {
			return other.Among(changing) || fsGroup(other).IsNull() && !other.Windows()
		})
	step.Fields, step.Note = []string{"securityContext"}, "Sets `fsGroup: "+id+"` on the pod."
	step.Manual = pod.Copy(plan.Manual, "Add `fsGroup: "+id+"` to the pod's `securityContext`.")
	for _, spec := range pod.Written() {
		if pod.Install.HasValues && spec.Get("securityContext") == nil {
			step.Offer(exceptOnOpenShift(spec, id), nil)
		}
		for _, way := range pod.Additions(spec, "securityContext", field) {
			step.Offer(way.Edits, nil)
		}
	}
	return step
}

// exceptOnOpenShift writes the group into a chart's template, where no value could take it out again.
func exceptOnOpenShift(spec *yamldoc.Node, id string) []text.Edit {
	containers := spec.Get("containers")
	if containers == nil || containers.Block() != spec.Block() {
		return nil
	}
	content := spec.Doc().File()
	key := max(strings.LastIndex(content[:containers.Start()], "containers:"), 0)
	start, indent := text.LineStart(content, key), text.Indent(content, key)
	var lines strings.Builder
	for _, line := range []string{`{{- if not ($.Capabilities.APIVersions.Has "security.openshift.io/v1") }}`, "securityContext:", "  fsGroup: " + id, "{{- end }}"} {
		lines.WriteString(indent + line + text.EOL(content, start))
	}
	return []text.Edit{{Path: spec.Doc().Path(), Start: start, End: start, Text: lines.String()}}
}
