package podsecurity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// refusedKeys are the IDs that OpenShift assigns from each namespace's own range.
var refusedKeys = []string{"runAsUser", "fsGroup"}

func idsIn(context *yamldoc.Node) []*yamldoc.Node {
	return slices.DeleteFunc(context.Entries(), func(entry *yamldoc.Node) bool {
		return entry.IsNull() || !slices.Contains(refusedKeys, entry.Key())
	})
}

// fixedIDs returns the IDs that the pod and its containers set.
func fixedIDs(pod *pods.Pod) []*yamldoc.Node {
	ids := idsIn(pod.Spec().Get("securityContext"))
	for _, c := range pod.Containers {
		ids = append(ids, idsIn(c.Node.Get("securityContext"))...)
	}
	return ids
}

// unpin removes the fixed IDs from each copy.
func (f refusal) unpin(env fixer.Env, p fixer.Proposal, copies []*pods.Pod) fixer.Proposal {
	users := newUsers(env)
	pinned := slices.DeleteFunc(slices.Clone(copies), func(pod *pods.Pod) bool { return len(fixedIDs(pod)) == 0 })
	for _, pod := range copies {
		if !slices.Contains(pinned, pod) {
			p.Copies = append(p.Copies, pod.Copy(plan.Right, "It fixes no user or group."))
		} else if why := reliance(pod, users); why != "" {
			return (&obstacle{why: why, next: append(overrides(pod), f.relianceOptions()...)}).decline(p)
		}
	}
	if len(pinned) == 0 {
		if assigned := f.inGo(env); assigned != nil { // the code may set the IDs on the manifest that it loads
			return f.declineGo(p, assigned)
		}
		return alreadyRight(p, "Every live copy already leaves the user and the group to OpenShift.")
	}
	p = f.announceUnpinning(p, copies[0])
	mayChange := func(other *pods.Pod) bool {
		return other.Among(pinned) || other.Incidental() || reliance(other, users) == ""
	}
	for _, pod := range pinned {
		for _, c := range pod.Containers {
			users.unpinned(c)
			if len(idsIn(c.Node.Get("securityContext"))) > 0 {
				context := func(after *pods.Pod) *yamldoc.Node {
					if same := after.Container(c.Name); same != nil {
						return same.Node.Get("securityContext")
					}
					return nil
				}
				p.Steps = append(p.Steps, removal(pod, c.Written(), text.Code(c.Label()), context, mayChange))
			}
		}
		if context := func(p *pods.Pod) *yamldoc.Node { return p.Spec().Get("securityContext") }; len(idsIn(context(pod))) > 0 {
			p.Steps = append(p.Steps, removal(pod, pod.Written(), "the pod", context, mayChange))
		}
	}
	return users.complete(env, p)
}

// overrides tells a chart's users on OpenShift how to do without the IDs, where its values give them.
func overrides(pod *pods.Pod) []string {
	var settings []string
	for node := range pod.Install.DefaultValues().All() {
		fixes := func(id *yamldoc.Node) bool { return id.Key() == node.Key() && id.Value() == node.Value() }
		if !slices.ContainsFunc(fixedIDs(pod), fixes) {
			continue
		}
		var keys []string
		for at := node; at.Key() != ""; at = at.Parent() {
			keys = slices.Insert(keys, 0, at.Key())
		}
		settings = append(settings, strings.Join(keys, ".")+"=null")
	}
	if len(settings) == 0 {
		return nil
	}
	return []string{"On OpenShift, install " + pod.Install.Default().String() + " with " + text.Code("--set "+strings.Join(settings, ",")) + "."}
}

func (f refusal) relianceOptions() []string {
	return []string{"Make the workload run as any user in group 0, as OpenShift's image guidelines describe, and then remove the IDs, or leave them out on OpenShift only.", f.sccOption()}
}

func (f refusal) announceUnpinning(p fixer.Proposal, pod *pods.Pod) fixer.Proposal {
	p.Title = "Let OpenShift choose the user of " + text.Code(pod.Label())
	p.Diagnosis = append(p.Diagnosis, "It fixes the ID "+text.Codes(f.ids...)+", while OpenShift gives each namespace a range of its own and refuses any other. "+
		"With no ID set, OpenShift assigns one, and other clusters use the image's user.")
	return p
}

// keysToRemove takes runAsGroup with runAsUser, since some container runtimes refuse a group without a user.
func keysToRemove(context *yamldoc.Node) []string {
	var keys []string
	for _, entry := range context.Entries() {
		if slices.Contains(refusedKeys, entry.Key()) || entry.Key() == "runAsGroup" && context.Get("runAsUser") != nil {
			keys = append(keys, entry.Key())
		}
	}
	return keys
}

// removal takes the IDs out of one securityContext.
func removal(pod *pods.Pod, places []*yamldoc.Node, whose string, context func(*pods.Pod) *yamldoc.Node, mayChange func(*pods.Pod) bool) fixer.Step {
	keys := keysToRemove(context(pod))
	holds := func(after *pods.Pod) bool {
		return len(context(after).Entries()) == len(context(pod).Entries())-len(keys) && len(idsIn(context(after))) == 0
	}
	step := pod.Step(whose+" fixes no user or group", holds, mayChange)
	step.Fields, step.Note = []string{"securityContext"}, "Removes "+text.Codes(keys...)+" from "+whose+"."
	step.Manual = pod.CopyAt(places, plan.Manual, "Remove "+text.Codes(keys...)+" from the `securityContext` of "+whose+".")
	var everywhere fixer.Option // a patch may repeat what its base sets
	for _, origin := range pod.Origins(places, "securityContext") {
		if edits := without(pod, origin, keys); len(edits) > 0 {
			step.Options, everywhere = append(step.Options, edits), append(everywhere, edits...)
		}
	}
	if len(step.Options) > 1 {
		step.Options = append(step.Options, everywhere)
	}
	return step
}

var singleValue = regexp.MustCompile(`^\{\{-? *\$?(\.Values((?:\.\w+)+)) *(?:\| *int(?:64)? *)?-?\}\}$`)

// without removes keys from a written securityContext. One that a chart's value fills stays as a
// setting: its default becomes null, and the template leaves it out when it is.
func without(pod *pods.Pod, context *yamldoc.Node, keys []string) []text.Edit {
	var edits []text.Edit
	var literal []*yamldoc.Node
	for _, entry := range context.Entries() {
		if !slices.Contains(keys, entry.Key()) {
			continue
		}
		found := singleValue.FindStringSubmatch(entry.Action())
		if found == nil {
			literal = append(literal, entry)
			continue
		}
		unset, err := pod.Install.DefaultValues().Get(strings.Split(found[2][1:], ".")...).Replace(yamldoc.Raw("null"))
		if err != nil {
			return nil
		}
		name, content := entry.Doc().Path(), entry.Doc().File()
		start, indent := text.LineStart(content, entry.Start()), text.Indent(content, entry.Start())
		guard := indent + `{{- if not (kindIs "invalid" ` + found[1] + `) }}` + text.EOL(content, start)
		edits = append(edits, unset, text.Edit{Path: name, Start: start, End: start, Text: guard}, text.InsertLines(name, content, entry.Start(), indent+"{{- end }}"))
	}
	if len(literal) == 0 {
		return edits
	}
	removals, err := context.Remove(literal...)
	if err != nil {
		return nil
	}
	return append(edits, removals...)
}
