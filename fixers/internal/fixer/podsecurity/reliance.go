package podsecurity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// actsAs matches a command that hands files to one of the IDs, or changes to it.
func actsAs(ids []string) *regexp.Regexp {
	var quoted []string
	for _, id := range ids {
		quoted = append(quoted, regexp.QuoteMeta(id))
	}
	return regexp.MustCompile(`\b(?:chown|chgrp|su-exec|gosu|setpriv)\b[^\n;&|/]*?\b(?:` + strings.Join(quoted, "|") + `)\b[:\w]*`)
}

var changesOwner = regexp.MustCompile(`\b(chown|su-exec|gosu)\b`)

// reliance says in prose why the pod needs its fixed IDs, if it does.
func reliance(pod *pods.Pod, users *users) string {
	if asked := askedPrivileges(baseline, pod); len(asked) > 0 {
		return "Without its IDs it would still be refused, for " + text.Codes(asked...) + ": see " + placeOf(pod, asked) + "."
	}
	for _, c := range pod.Containers {
		id, name := c.Security("runAsUser").Value(), text.Code(c.Label())
		if id == "0" {
			return name + " asks to run as root, at " + pod.Place(setting("runAsUser", `0\b`)) + ", and would likely fail as any other user."
		}
		if changesOwner.MatchString(c.Settings()) {
			return "The workload relies on its IDs: " + name + " changes an owner or a user, at " + pod.Place(changesOwner) + ". That fails for the user that OpenShift assigns."
		}
		if why := imageReliance(c, users); id != "" && why != "" {
			return "The ID at " + pod.Place(setting("runAsUser", "")) + " cannot simply go. " + why
		}
	}
	if pod.Spec().Get("securityContext", "fsGroup") != nil && pod.HasClaim() {
		return "The workload relies on the `fsGroup` at " + pod.Place(setting("fsGroup", "")) + ": outside OpenShift, that is what lets it write to its persistent volume."
	}
	for _, c := range pod.Containers {
		if user, _ := users.of(c); (user == image.User{}) && !c.Security("runAsUser").IsNull() && !image.Sidecar(c.Image) && !onlyOnOpenShift(pod) && !staysUnprivileged(c) {
			return "The ID at " + pod.Place(setting("runAsUser", "")) + " cannot simply go. The repository does not show whom the image of " +
				text.Code(c.Label()) + " runs as, so outside OpenShift the container might then run as root or not start."
		}
	}
	return ""
}

// onlyOnOpenShift reports whether no other cluster runs the pod. A bundle may also be installed elsewhere.
func onlyOnOpenShift(pod *pods.Pod) bool { return pod.ForOpenShift() && !pod.Install.ByOLM }

func imageReliance(c *pods.Container, users *users) string {
	user, file := users.of(c)
	switch {
	case user.Root():
		return "The image of " + text.Code(c.Label()) + " runs as root, so outside OpenShift the container would then run as root or not start."
	case user.Name != "" && user.ID == "" && c.Security("runAsNonRoot").Value() == "true":
		return file.Place(user.Step) + " gives its user by a name whose number is not known, so under `runAsNonRoot` the kubelet would refuse the container outside OpenShift."
	}
	steps := file.All("RUN", "COPY", "ADD")
	if slices.ContainsFunc(steps, image.Instruction.OpensToAnyUser) {
		return ""
	}
	for _, step := range steps {
		if step.Keyword == "RUN" && changesOwner.MatchString(step.Args) && c.Security("readOnlyRootFilesystem").Value() != "true" {
			return file.Place(step) + " gives the image's folders to one user, and the user that OpenShift assigns could not write them."
		}
	}
	return ""
}

// unpinned prepares a container that loses its runAsUser.
func (u *users) unpinned(c *pods.Container) {
	id := c.Security("runAsUser").Value()
	user, file := u.of(c)
	switch {
	case id == "":
	case user.Name != "" && c.Security("runAsNonRoot").Value() == "true":
		u.number(user, file)
	case user == image.User{} && !image.Sidecar(c.Image):
		u.warnUnknown(c)
	case user.ID != "" && user.ID != id:
		u.warn("Outside OpenShift, " + text.Code(c.Label()) + " now runs as its image's user, " + user.ID + ", and no longer as " + text.Code(id) + ".")
	}
}
