package emptydir

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/goedit"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

func isBuilt(c suspect) bool { return c.Pod.Built != nil }

// inBuilder returns a folder of the path that the code of a container that Go builds names, or nothing.
func (s *search) inBuilder(c *pods.Container) string {
	built := c.Built()
	if built == nil {
		return ""
	}
	file := built.Origin.Func.File
	for _, folder := range tellingPaths(s.path) {
		if strings.Contains(file.Text, folder) && !strings.Contains(c.Settings(), folder) {
			return folder
		}
	}
	return ""
}

// notTheOperator settles a tie between the operator and the pods that it builds, where the error is
// no line of a controller's log, and is worded as the operator's code would not word it.
func (s *search) notTheOperator(tied []suspect) []suspect {
	foreign := s.language != golang || wrapping.MatchString(s.line) && s.inGoSource() == ""
	if s.operator || !foreign || !slices.ContainsFunc(tied, isBuilt) {
		return tied
	}
	kept := slices.DeleteFunc(slices.Clone(tied), func(c suspect) bool { return !isBuilt(c) && c.Operator() && c.weight == 0 })
	for i := range kept {
		if len(kept) < len(tied) {
			kept[i].reasons = append(kept[i].reasons, "the error is not worded as the operator's code would word it")
		}
	}
	return kept
}

// builtDoubt says in prose why a container that Go builds may not be the writer, where little points at it.
func (s *search) builtDoubt(writer suspect) string {
	switch {
	case readOnlyRoot(writer.Container):
		return ""
	case s.pod.Stem != "":
		return "Its name is not known, and its code does not set `readOnlyRootFilesystem`."
	}
	return "Its code does not set `readOnlyRootFilesystem`."
}

// exposedOperand returns a container that Go builds and on which the write would fail too, or nil.
// Where nothing points at the operator, it is enough that a user can make its root read-only.
func (s *search) exposedOperand(operator suspect) *pods.Container {
	for _, pod := range s.survey.Pods {
		for _, c := range pod.Containers {
			if pod.Built == nil || s.pod.Fit(pod) == pods.Impossible || c.MountOver(s.path) != nil || s.cannotWrite(c) {
				continue
			}
			open := c.Built().Get("SecurityContext", "ReadOnlyRootFilesystem").May(operand.Input, operand.Override, operand.Unknown)
			if readOnlyRoot(c) || open && operator.weight == 0 {
				return c
			}
		}
	}
	return nil
}

// isOptional reports whether only some runs of the code that builds the container give it the mount.
func (m *mount) isOptional() bool {
	if m.Container.Pod.Built == nil {
		return false
	}
	return slices.ContainsFunc(m.Container.Pod.Views(true), func(bare *pods.Pod) bool {
		return bare.Container(m.Container.Name).MountOver(m.Path) == nil
	})
}

// mountInCode gives a container that Go builds an emptyDir, in each way that it is built.
func mountInCode(env fixer.Env, p fixer.Proposal, containers []*pods.Container, folder string) fixer.Proposal {
	name, label := freeName(containers, folder), text.Code(containers[0].Label())
	mountItem, volumeItem := mountItems(name, folder)
	request := goedit.Request{
		Holds: func(before, after *pods.Pod) bool {
			at := slices.IndexFunc(containers, func(c *pods.Container) bool { return c.Pod == before })
			return gainsOnly(containers[at], after, folder) && !mountOver(after.Container(containers[at].Name), folder).isOptional() &&
				!slices.ContainsFunc(after.Views(true), func(bare *pods.Pod) bool { return pods.Named(bare.Spec().Get("volumes"), name) == nil })
		},
		What:   label + " has an emptyDir at " + text.Code(folder),
		Note:   "Adds the emptyDir " + text.Code(name) + ", and mounts it at " + text.Code(folder) + " in " + label + ".",
		Manual: "Add an emptyDir to the pod's `Volumes`, and mount it at " + text.Code(folder) + " in " + label + ".",
	}
	for _, c := range containers {
		request.Changes = append(request.Changes,
			goedit.Change{Pod: c.Pod, Container: c, Fields: yamldoc.Map{{Key: "volumeMounts", Value: yamldoc.List{mountItem}}}},
			goedit.Change{Pod: c.Pod, Fields: yamldoc.Map{{Key: "volumes", Value: yamldoc.List{volumeItem}}}})
	}
	if containers[0].Built().Get("VolumeMounts").IsOpenEnded() {
		p.Warnings = append(p.Warnings, "Users who mount "+text.Code(folder)+", or name a volume "+text.Code(name)+", through their custom resource must keep only one: Kubernetes refuses two.")
	}
	return goedit.Propose(env.Repo, p, request)
}
