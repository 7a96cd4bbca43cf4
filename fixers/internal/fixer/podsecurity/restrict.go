package podsecurity

import (
	"cmp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

const onlyOmissions = "It asks for no privilege, and only leaves out fields that the profile wants spelled out. Admission judges the whole pod, so each of its containers gets them."

// restrict adds the fields that each copy lacks.
func (v violation) restrict(env fixer.Env, p fixer.Proposal, copies []*pods.Pod) fixer.Proposal {
	users := newUsers(env)
	var blocked *obstacle
	var mended []*pods.Pod
	for _, pod := range copies {
		if admitted(v.profile, pod) {
			p.Copies = append(p.Copies, pod.Copy(plan.Right, "It already meets the profile."))
		} else if found := v.obstacleIn(pod, users); found != nil {
			blocked = cmp.Or(blocked, found)
			p.Copies = append(p.Copies, pod.Copy(plan.Manual, found.why))
		} else {
			mended = append(mended, pod)
		}
	}
	switch {
	case len(mended) == 0 && blocked != nil:
		return blocked.decline(p)
	case len(mended) == 0:
		return alreadyRight(p, "Every live copy already meets the profile.")
	}
	p.Title = "Make " + text.Code(copies[0].Label()) + " meet the " + text.Code(string(v.profile.Level)) + " Pod Security profile"
	p.Diagnosis = append(p.Diagnosis, onlyOmissions)
	// Pods that share the chart's values get the same fields, which must be safe for them too.
	mayChange := func(other *pods.Pod) bool {
		return other.Among(mended) || other.Incidental() || v.obstacleIn(other, users) == nil && !slices.ContainsFunc(other.Containers, users.startsAsRoot)
	}
	for _, pod := range mended {
		p.Steps = append(p.Steps, v.steps(pod, users, mayChange)...)
		for _, name := range v.containers {
			if !slices.ContainsFunc(pod.Containers, func(c *pods.Container) bool { return c.Fit(name) != pods.Impossible }) && pod == copies[0] {
				p.Warnings = append(p.Warnings, "The message also names the container "+text.Code(name)+", which is not in this manifest. Whatever adds it must set the same fields.")
			}
		}
	}
	return users.complete(env, p)
}

func (v violation) obstacleIn(pod *pods.Pod, users *users) *obstacle {
	if asked := askedPrivileges(v.profile, pod); len(asked) > 0 {
		return needsPrivilege(pod, asked)
	}
	for _, c := range pod.Containers {
		if found := users.needsRoot(c); found != nil {
			return found
		}
	}
	return nil
}

// steps mends one pod, and has admission's own checks confirm it.
func (v violation) steps(pod *pods.Pod, users *users, mayChange func(*pods.Pod) bool) []fixer.Step {
	profile := text.Code(v.profile.String())
	confirmation := pod.Step("Kubernetes' own Pod Security checks admit "+text.Code(pod.Label())+" at "+profile,
		func(after *pods.Pod) bool { return admitted(v.profile, after) }, func(*pods.Pod) bool { return true })
	confirmation.Manual = pod.Copy(plan.Manual, "The pod could not be shown to meet "+profile+".")
	for _, leavePod := range []bool{false, true} {
		if together, ok := inOne(additions(pod, users, mayChange, leavePod), confirmation); ok {
			return []fixer.Step{together}
		}
	}
	return append(additions(pod, users, mayChange, false), confirmation)
}

// additions has a step for each securityContext that lacks fields. With leavePod, each container
// also gets those that the pod could set for all, which helps where the pod's cannot be edited.
func additions(pod *pods.Pod, users *users, mayChange func(*pods.Pod) bool, leavePod bool) []fixer.Step {
	var steps []fixer.Step
	for _, c := range pod.Containers {
		fields := missingInContainer(c)
		if leavePod {
			fields = append(fields, missingInPod(c)...)
		}
		if id := users.leaveRoot(c); id != "" {
			fields = append(fields, yamldoc.Field{Key: "runAsUser", Value: yamldoc.Raw(id)})
		}
		if len(fields) == 0 {
			continue
		}
		holds := func(after *pods.Pod) bool {
			same := after.Container(c.Name)
			// Containers may share the chart's values, and one that is not root must keep its user.
			displaced := func(other *pods.Container) bool {
				now := after.Container(other.Name)
				return now == nil || !users.startsAsRoot(other) && now.Security("runAsUser").Value() != other.Security("runAsUser").Value()
			}
			return same != nil && has(same.Node.Get("securityContext"), fields) && !slices.ContainsFunc(pod.Containers, displaced)
		}
		steps = append(steps, addition(pod, c.Written(), text.Code(c.Label()), fields, holds, mayChange))
	}
	if fields := missingInPod(pod.Containers...); len(fields) > 0 && !leavePod {
		holds := func(after *pods.Pod) bool { return len(missingInPod(after.Containers...)) == 0 }
		steps = append(steps, addition(pod, pod.Written(), "the pod", fields, holds, mayChange))
	}
	return steps
}

// inOne joins the steps for one pod where the first option of each will do. That is the usual case,
// and costs one render where they would cost one each.
func inOne(steps []fixer.Step, confirmation fixer.Step) (fixer.Step, bool) {
	var edits fixer.Option
	for _, step := range steps {
		if len(step.Options) == 0 {
			return confirmation, false
		}
		edits = append(edits, step.Options[0]...)
	}
	before := confirmation.Expect.Install
	edited, err := before.Repo.With(edits)
	fails := func(step fixer.Step) bool { return !step.Expect.Holds(edited.Same(before)) }
	if err != nil || len(edits) == 0 || fails(confirmation) || slices.ContainsFunc(steps, fails) {
		return confirmation, false
	}
	confirmation.Options, confirmation.Fields = []fixer.Option{edits}, []string{"securityContext"}
	confirmation.Note = "Adds the `securityContext` fields that the profile demands."
	return confirmation, true
}

func addition(pod *pods.Pod, places []*yamldoc.Node, whose string, fields yamldoc.Map, holds, mayChange func(*pods.Pod) bool) fixer.Step {
	var keys []string
	for _, field := range fields {
		keys = append(keys, field.Key)
	}
	step := pod.Step(whose+" sets "+text.Codes(keys...), holds, mayChange)
	step.Fields, step.Note = []string{"securityContext"}, "Sets "+text.Codes(keys...)+" on "+whose+"."
	step.Manual = pod.CopyAt(places, plan.Manual, "Add "+text.Code(yamldoc.Format(fields))+" to the `securityContext` of "+whose+".")
	for _, place := range places {
		for _, way := range pod.Additions(place, "securityContext", fields) {
			step.Options = append(step.Options, way.Edits)
		}
	}
	return step
}

func missingInContainer(c *pods.Container) yamldoc.Map {
	if c.Pod.Windows() {
		return nil
	}
	var fields yamldoc.Map
	own := c.Node.Get("securityContext")
	if own.Get("allowPrivilegeEscalation").IsNull() {
		fields = append(fields, yamldoc.Field{Key: "allowPrivilegeEscalation", Value: yamldoc.Raw("false")})
	}
	if !slices.Contains(own.Get("capabilities", "drop").Strings(), "ALL") {
		fields = append(fields, yamldoc.Field{Key: "capabilities", Value: yamldoc.Map{{Key: "drop", Value: yamldoc.StringList("ALL")}}})
	}
	return fields
}

// missingInPod returns the fields that a pod can set for its containers, where any of them lacks one.
func missingInPod(containers ...*pods.Container) yamldoc.Map {
	unset := func(keys ...string) bool {
		return slices.ContainsFunc(containers, func(c *pods.Container) bool { return c.Security(keys...).IsNull() })
	}
	var fields yamldoc.Map
	if unset("runAsNonRoot") {
		fields = append(fields, yamldoc.Field{Key: "runAsNonRoot", Value: yamldoc.Raw("true")})
	}
	if unset("seccompProfile", "type") && !containers[0].Pod.Windows() {
		fields = append(fields, yamldoc.Field{Key: "seccompProfile", Value: yamldoc.Map{{Key: "type", Value: yamldoc.String("RuntimeDefault")}}})
	}
	return fields
}

// has reports whether the node holds all of the value.
func has(node *yamldoc.Node, value yamldoc.Value) bool {
	switch value := value.(type) {
	case yamldoc.Map:
		return !slices.ContainsFunc(value, func(f yamldoc.Field) bool { return !has(node.Get(f.Key), f.Value) })
	case yamldoc.List:
		return !slices.ContainsFunc(value, func(want yamldoc.Value) bool {
			return !slices.ContainsFunc(node.Items(), func(item *yamldoc.Node) bool { return has(item, want) })
		})
	}
	return value == yamldoc.String(node.Value()) || value == yamldoc.Raw(node.Value())
}
