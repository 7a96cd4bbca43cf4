package volume

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/emptydir"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A writer is a container that explains a denied path.
type writer struct {
	*pods.Container
	// folder is the volume's or the image's that holds the path.
	folder string
	// mount is set where the path lies in a volume.
	mount *pods.Mount
	// made is set where the container's Dockerfile makes the folder.
	made bool
	// why is a clause on what ties the container to the path.
	why string
}

func (w writer) cause() string { return w.folder + " " + w.Pod.Label() + "/" + w.Label() }

// A finding is what the repository says of one denial.
type finding struct {
	emptydir.Denial
	env    fixer.Env
	survey *pods.Survey
	images image.Catalog
	// writers has one copy of each container that explains the path.
	writers []writer
	// strangers do not explain it, but run images whose folders the repository does not show.
	strangers []*pods.Container
}

func search(env fixer.Env, d emptydir.Denial) finding {
	survey, suspects, named := d.Suspects(env)
	f := finding{Denial: d, env: env, survey: survey, images: image.Open(env.Repo.Tree)}
	var seen []*pods.Container
	for _, c := range suspects {
		if slices.Contains(seen, c) {
			continue
		}
		w, explains := f.explain(c, named)
		if !explains {
			if c.MountOver(d.Path()) == nil && c.Dockerfile(f.images) == nil && !image.Toolbox(c.Image) {
				f.strangers = append(f.strangers, c)
			}
			continue
		}
		for _, pod := range survey.Copies(c.Pod) {
			seen = append(seen, c.In(pod))
		}
		// A pod's containers share its fsGroup, so one of those that mount a volume stands for all.
		if !slices.ContainsFunc(f.writers, func(other writer) bool { return other.Pod == c.Pod && other.mount != nil && w.mount != nil }) {
			f.writers = append(f.writers, w)
		}
	}
	if told := slices.DeleteFunc(slices.Clone(f.writers), func(w writer) bool { return w.why == namedByReport }); len(told) > 0 {
		f.writers = told
	}
	return f
}

const namedByReport = "the report or a hint names it"

func (f finding) explain(c *pods.Container, named bool) (writer, bool) {
	w := writer{Container: c, folder: f.Folder(), mount: lastingMount(c, f.Path())}
	if w.mount != nil {
		w.folder, w.why = w.mount.Path, w.mount.Place()+" mounts a volume at "+text.Code(w.mount.Path)+w.mount.Condition()
		return w, true
	}
	if !f.Scratch() {
		return w, false
	}
	file := c.Dockerfile(f.images)
	for folder := f.Path(); strings.Count(folder, "/") > 1 && !w.made; folder = path.Dir(folder) {
		if file.Prepares(folder) && (strings.HasPrefix(folder, w.folder) || path.Dir(folder) == "/home") {
			w.folder, w.made, w.why = folder, true, text.Code(file.Path)+" makes "+text.Code(folder)
		}
	}
	if w.why == "" {
		w.why = f.PointsAt(c, file)
	}
	if w.why == "" && named {
		w.why = namedByReport
	}
	return w, w.why != ""
}

// lastingMount returns the claim or the host's folder that holds a path, in any mode of a chart, or nil.
func lastingMount(c *pods.Container, name string) *pods.Mount {
	lasting := func(m *pods.Mount) bool {
		return m != nil && !m.ReadOnly && (m.Volume == pods.Claim || m.Volume == "hostPath")
	}
	if m := c.MountOver(name); lasting(m) {
		return m
	}
	mounts := c.OptionalMountsOver(name)
	if at := slices.IndexFunc(mounts, lasting); at >= 0 {
		return mounts[at]
	}
	return nil
}

func (f finding) propose() fixer.Proposal {
	p := fixer.Proposal{Finding: plan.Finding{Cause: f.Folder(), Title: "A container may not write to " + text.Code(f.Folder())}}
	if len(f.writers) != 1 {
		return f.ask(p)
	}
	w := f.writers[0]
	p.Cause, p.Diagnosis = w.cause(), []string{"The writer is " + w.String() + ": " + w.why + "."}
	if w.mount != nil {
		return f.openVolume(p, w)
	}
	if shared, done := f.shareFolder(p, w); done {
		return shared
	}
	return f.Mount(f.env, p, f.survey, w.Container, f.images)
}

func (f finding) ask(p fixer.Proposal) fixer.Proposal {
	containers := f.strangers
	if len(f.writers) > 0 {
		containers = nil
	}
	for _, w := range f.writers {
		containers = append(containers, w.Container)
	}
	var labels, paths []string
	for _, c := range containers {
		labels, paths = append(labels, c.Label()), append(paths, c.Pod.Object.Path)
	}
	labels, paths = slices.Compact(slices.Sorted(slices.Values(labels))), slices.Compact(slices.Sorted(slices.Values(paths)))
	why := "Neither the report nor the repository shows which container was denied " + text.Code(f.Folder()) + "."
	if len(labels) < len(paths) {
		return p.Ask("install", paths, why)
	}
	return p.Ask("container", labels, why)
}
