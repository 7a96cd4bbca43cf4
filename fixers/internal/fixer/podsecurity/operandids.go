package podsecurity

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/goedit"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// unpinBuilt removes the fixed IDs from the code that builds a pod.
func (f refusal) unpinBuilt(env fixer.Env, p fixer.Proposal, copies []*pods.Pod) fixer.Proposal {
	users := newUsers(env)
	request := goedit.Request{
		Holds: func(_, after *pods.Pod) bool { return len(fixedIDs(after)) == 0 },
		What:  "no user or group is fixed", Note: "Removes the fixed IDs from the pod.", Manual: "Leave `RunAsUser` and `FSGroup` out of the pod.",
	}
	for _, pod := range copies {
		if !f.fixesRefusedID(pod) {
			continue
		}
		if found := f.obstacleToUnpinning(pod, users); found != nil {
			return found.decline(p)
		}
		for _, c := range pod.Containers {
			users.unpinned(c)
			if fields := withoutIDs(c.Node.Get("securityContext")); fields != nil {
				request.Changes = append(request.Changes, goedit.Change{Pod: pod, Container: c, Fields: fields})
			}
		}
		if fields := withoutIDs(pod.Spec().Get("securityContext")); fields != nil {
			request.Changes = append(request.Changes, goedit.Change{Pod: pod, Fields: fields})
		}
	}
	if len(request.Changes) == 0 {
		if assigned := f.inGo(env); assigned != nil && assigned.file.Path == copies[0].Object.Path {
			return f.declineGo(p, assigned)
		}
		p.Next = []string{"Check whether the custom resource, or a setting of the operator, gives that ID.", f.sccOption()}
		return p.Decline(plan.Unclear, "The code that builds it is not seen to fix the ID "+text.Codes(f.ids...)+".")
	}
	return users.complete(env, goedit.Propose(env.Repo, f.announceUnpinning(p, copies[0]), request))
}

func (f refusal) fixesRefusedID(pod *pods.Pod) bool {
	return slices.ContainsFunc(pod.Views(false), func(view *pods.Pod) bool {
		return slices.ContainsFunc(fixedIDs(view), func(id *yamldoc.Node) bool { return slices.Contains(f.ids, id.Value()) })
	})
}

func (f refusal) obstacleToUnpinning(pod *pods.Pod, users *users) *obstacle {
	place := pod.Place(setting("runAsUser|fsGroup", ""))
	if !slices.ContainsFunc(append(contextsOf(pod.Built.Pod), pod.Built.Spec.Get("SecurityContext")), alwaysFixesID) {
		return &obstacle{
			why:  "The code already leaves the IDs out in some cases: " + place + " gives one only under a condition, which held on this cluster.",
			next: []string{"Find the setting, or the test for OpenShift, that decides that condition.", f.sccOption()},
		}
	}
	if why := reliance(pod, users); why != "" {
		return &obstacle{why: why, next: f.relianceOptions()}
	}
	file := pod.Built.Containers[0].Origin.Func.File // it may hold a script that the pod gets from a ConfigMap
	if at := actsAs(f.ids).FindStringIndex(file.Text); at != nil {
		return &obstacle{why: reliesOn(file, at), next: f.relianceOptions()}
	}
	return nil
}

func contextsOf(pod *operand.Pod) []*operand.Value {
	var contexts []*operand.Value
	for _, c := range pod.Containers {
		contexts = append(contexts, c.Get("SecurityContext"))
	}
	return contexts
}

func alwaysFixesID(context *operand.Value) bool {
	return slices.ContainsFunc([]string{"RunAsUser", "FSGroup"}, func(name string) bool {
		return context.Get(name).May(operand.Constant) && !context.Get(name).May(operand.Unset)
	})
}

func withoutIDs(context *yamldoc.Node) yamldoc.Map {
	var fields yamldoc.Map
	for _, key := range keysToRemove(context) {
		fields = append(fields, yamldoc.Field{Key: key, Value: goedit.Remove})
	}
	if fields == nil {
		return nil
	}
	return inContext(fields)
}

// staysUnprivileged reports whether a container that Go builds cannot become root by losing its user.
// Its image may be chosen at run time, and the change is a draft, so a warning does for the rest.
func staysUnprivileged(c *pods.Container) bool {
	return c.Pod.Built != nil && c.Security("runAsNonRoot").Value() == "true"
}

func notFollowed(p fixer.Proposal, pod *pods.Pod) fixer.Proposal {
	p.Next = []string{"Compare the code's `SecurityContext` values with the fields that the message names."}
	return p.Decline(plan.NotEditable, "Its security settings come from code that could not be followed, at "+pod.Place(setting(`\w+`, `"\{\{…\}\}"`))+".")
}
