package podsecurity

import (
	"regexp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/goedit"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

func inContext(fields yamldoc.Map) yamldoc.Map {
	return yamldoc.Map{{Key: "securityContext", Value: fields}}
}

// restrictBuilt adds the fields that a pod that Go builds lacks, in each way that it is built.
func (v violation) restrictBuilt(env fixer.Env, p fixer.Proposal, copies []*pods.Pod) fixer.Proposal {
	users := newUsers(env)
	exempt := map[*pods.Pod][]string{}
	request := goedit.Request{
		Holds: func(before, after *pods.Pod) bool { return v.admitsAll(after, exempt[before]) },
		What:  "Kubernetes' own Pod Security checks pass at " + text.Code(v.profile.String()),
		Note:  "Adds the `SecurityContext` fields that the profile demands.",
		Manual: "Set `RunAsNonRoot` and a `RuntimeDefault` seccomp profile on the pod. " +
			"On each container, set `AllowPrivilegeEscalation` to false and drop `ALL` capabilities.",
	}
	for _, pod := range copies {
		exempt[pod] = v.privilegedExtras(pod, users)
		if found := v.obstacleInViews(pod, exempt[pod], users); found != nil {
			return found.decline(p)
		}
		request.Changes = append(request.Changes, restrictions(pod, exempt[pod], users)...)
	}
	if len(request.Changes) == 0 && v.admitsAll(copies[0], exempt[copies[0]]) {
		p.Next = []string{"Check whether the custom resource gives a `securityContext` of its own, which takes the place of the code's, and which release of the operator runs."}
		return p.Decline(plan.AlreadyRight, "The code already builds a pod that meets the profile.")
	}
	if len(request.Changes) == 0 {
		return notFollowed(p, copies[0])
	}
	p.Title = "Make " + text.Code(copies[0].Label()) + " meet the " + text.Code(string(v.profile.Level)) + " Pod Security profile"
	if _, err := typed(copies[0]); err == nil {
		p.Diagnosis = append(p.Diagnosis, onlyOmissions)
	}
	return users.complete(env, goedit.Propose(env.Repo, p, request))
}

func (v violation) admitsAll(pod *pods.Pod, exempt []string) bool {
	return !slices.ContainsFunc(pod.Views(true, exempt...), func(view *pods.Pod) bool { return !admitted(v.profile, view) })
}

// privilegedExtras names the containers that the refused pod did not have, and that need privilege.
func (v violation) privilegedExtras(pod *pods.Pod, users *users) []string {
	var extras []string
	for _, c := range pod.Containers {
		reported := slices.ContainsFunc(v.containers, func(name string) bool { return c.Fit(name) > pods.Impossible })
		if !c.Built().Optional || reported || len(v.containers) == 0 {
			continue
		}
		alone := &pods.Pod{Workload: pod.Workload, Install: pod.Install, Built: pod.Built, Containers: []*pods.Container{c}}
		if users.needsRoot(c) != nil || slices.ContainsFunc(askedPrivileges(v.profile, alone), isOwnPrivilege) {
			extras = append(extras, c.Name)
			users.warn("The code adds the container " + text.Code(c.Label()) + " only in some cases. It needs privilege and stays as it is, so such a pod is still refused.")
		}
	}
	return extras
}

var hostAccess = regexp.MustCompile(`(?i)host|volume`)

// isOwnPrivilege is true of a reason that clashes with the added fields. Access to the host does not.
func isOwnPrivilege(reason string) bool { return !hostAccess.MatchString(reason) }

// obstacleInViews lets pass the access to the host that the code asks for only in some cases.
func (v violation) obstacleInViews(pod *pods.Pod, exempt []string, users *users) *obstacle {
	for _, c := range pod.Containers {
		if !slices.Contains(exempt, c.Name) && slices.ContainsFunc(c.Built().Get("SecurityContext").Options(), leavesPrivilegeOpen) {
			return &obstacle{
				why: "The code lets its user make " + text.Code(c.Label()) + " privileged, at " + c.Built().Origin.Place().String() +
					", and Kubernetes refuses that together with `allowPrivilegeEscalation: false`.",
				next: []string{"Set the profile's fields only where the container is not privileged."},
			}
		}
	}
	for _, view := range pod.Views(true, exempt...) {
		if _, err := typed(view); err != nil { // it has holes, and the check after the edit says so
			return nil
		}
		if found := v.obstacleIn(view, users); found != nil {
			return found
		}
	}
	for _, view := range pod.Views(false, exempt...) {
		switch asked := askedPrivileges(v.profile, view); {
		case slices.ContainsFunc(asked, isOwnPrivilege):
			return needsPrivilege(view, asked)
		case len(asked) > 0:
			users.warn("In some cases the code also asks for " + text.Codes(asked...) + ", at " + placeOf(view, asked) + ". Such a pod is still refused.")
		}
	}
	return nil
}

func leavesPrivilegeOpen(context *operand.Value) bool {
	return context.Origin != nil && context.Get("Privileged").May(operand.Input, operand.Override)
}

// restrictions lists what the pod lacks in any run. Where some of its containers need privilege,
// the others get the fields that the pod could set for all.
func restrictions(pod *pods.Pod, exempt []string, users *users) []goedit.Change {
	var changes []goedit.Change
	var shared yamldoc.Map
	for _, c := range pod.Containers {
		var fields yamldoc.Map
		for _, view := range pod.Views(true, exempt...) {
			bare := view.Container(c.Name)
			if bare == nil {
				continue
			}
			if fields = unite(fields, missingInContainer(bare)); len(exempt) > 0 {
				fields = unite(fields, missingInPod(bare))
			} else {
				shared = unite(shared, missingInPod(bare))
			}
			if id := users.leaveRoot(bare); id != "" {
				fields = unite(fields, yamldoc.Map{{Key: "runAsUser", Value: yamldoc.Raw(id)}})
			}
		}
		if len(fields) > 0 {
			changes = append(changes, goedit.Change{Pod: pod, Container: c, Fields: inContext(fields)})
		}
	}
	if len(shared) > 0 && pod.Built.Spec.Get("Containers").IsOpenEnded() {
		users.warn("The pod's fields also bind containers that users add to it. One that runs as root will no longer start.")
	}
	if len(shared) > 0 {
		changes = append(changes, goedit.Change{Pod: pod, Fields: inContext(shared)})
	}
	return changes
}

func unite(fields, more yamldoc.Map) yamldoc.Map {
	for _, field := range more {
		if !slices.ContainsFunc(fields, func(known yamldoc.Field) bool { return known.Key == field.Key }) {
			fields = append(fields, field)
		}
	}
	return fields
}

// runAsInCode gives a user to a container that Go builds.
func runAsInCode(env fixer.Env, p fixer.Proposal, containers []*pods.Container, id string) fixer.Proposal {
	label := text.Code(containers[0].Label())
	request := goedit.Request{
		Holds: func(_, after *pods.Pod) bool {
			return !slices.ContainsFunc(after.Views(true), func(view *pods.Pod) bool {
				return view.Container(containers[0].Name) == nil || view.Container(containers[0].Name).Security("runAsUser").Value() != id
			})
		},
		What: label + " runs as user " + id, Note: "Sets `RunAsUser` on " + label + ".", Manual: "Set `RunAsUser` to " + id + " on " + label + ".",
	}
	for _, c := range containers {
		request.Changes = append(request.Changes, goedit.Change{Pod: c.Pod, Container: c, Fields: inContext(yamldoc.Map{{Key: "runAsUser", Value: yamldoc.Raw(id)}})})
	}
	return goedit.Propose(env.Repo, p, request)
}
