// Package podsecurity mends pods that Pod Security admission, OpenShift's SCCs or the kubelet refuse.
// It only ever asks for less privilege, and never grants the use of an SCC.
package podsecurity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Fixer adds the restricted profile's fields, removes the fixed IDs that OpenShift refuses, and
// gives the kubelet the numeric user that runAsNonRoot needs.
var Fixer = fixer.Fixer{
	Name:     "podsecurity",
	Keywords: []string{"podsecurity", "security context constraint", "has runasnonroot"},
	Recognize: func(r *report.Report) []fixer.Failure {
		return slices.Concat(recognizeViolations(r), recognizeRefusals(r), recognizeHalts(r))
	},
}

const dnsName = `[a-z0-9][a-z0-9.-]{0,252}`

var (
	refusedPod   = regexp.MustCompile(`pods"(` + dnsName + `)"isforbidden:$`)
	refusedOwner = regexp.MustCompile(`(?i:replicaset|statefulset|daemonset|job)(?:\.\w+)?/(` + dnsName + `)\s`)
)

// nameAbove returns the pod that the message at the span is about, where the text above says so.
func nameAbove(r *report.Report, span report.Span) pods.Name {
	const reach = 400
	above := r.Before(span, reach)
	if found := refusedPod.FindStringSubmatch(strings.Join(strings.Fields(above), "")); found != nil {
		return pods.PodName(found[1])
	}
	if found := refusedOwner.FindStringSubmatch(above[text.LineStart(above, len(above)):]); found != nil {
		if strings.HasPrefix(strings.ToLower(found[0]), "replicaset") {
			return pods.PodName(found[1] + "-")
		}
		return pods.WorkloadName(found[1])
	}
	return pods.Name{}
}

// A candidate is a pod that a message may be about.
type candidate struct {
	*pods.Pod
	// signs lists what the message says of it, but for its name.
	signs []string
}

func (c candidate) hasAllOf(other candidate) bool {
	return !slices.ContainsFunc(other.signs, func(sign string) bool { return !slices.Contains(c.signs, sign) })
}

// leading drops a pod where the name fits another better, and then where another has all its signs
// and more. With equal signs, the product outdoes its examples and tests.
func leading(name pods.Name, all []candidate) []*pods.Pod {
	all = pods.Leading(all, func(a, b candidate) bool { return name.Outdoes(a.Pod, b.Pod) })
	var kept []*pods.Pod
	for _, c := range pods.Leading(all, func(a, b candidate) bool {
		return a.hasAllOf(b) && (!b.hasAllOf(a) || b.Incidental() && !a.Incidental())
	}) {
		kept = append(kept, c.Pod)
	}
	return kept
}

// find returns the live copies of the pod that a message is about, that pod first. Where there are
// none, or where several workloads fit, it returns none; only for the latter does it decline.
// A hint overrules what fits says of a pod.
func find(env fixer.Env, p fixer.Proposal, name pods.Name, fits func(*pods.Pod) (signs []string, ok bool), needles []string) ([]*pods.Pod, fixer.Proposal) {
	survey := pods.Look(env.Repo, env.Hints.Install, needles...).WithBuilt()
	search := func() []*pods.Pod {
		var all []candidate
		for _, pod := range survey.Pods {
			hinted := func(c *pods.Container) bool { return c.Fit(env.Hints.Container) > pods.Possible }
			if !pod.Within(env.Hints.Install) || env.Hints.Container != "" && !slices.ContainsFunc(pod.Containers, hinted) {
				continue
			}
			if signs, ok := fits(pod); ok || env.Hints.Install != "" || env.Hints.Container != "" {
				all = append(all, candidate{pod, signs})
			}
		}
		return leading(name, all)
	}
	best := search()
	if len(best) == 0 {
		survey.AddOptional(needles...)
		best = search()
	}
	switch best = survey.Distinct(best); len(best) {
	case 0:
		return nil, p
	case 1:
		p.Copies = survey.Retired(best[0])
		return survey.AllCopies(best[0]), p
	}
	var labels, paths, containers []string
	for _, pod := range best {
		labels, paths, containers = append(labels, pod.Label()), append(paths, pod.Object.Path), append(containers, pod.Containers[0].Label())
	}
	why := "The report fits more than one workload: " + text.Codes(labels...) + "."
	if paths = slices.Compact(slices.Sorted(slices.Values(paths))); len(paths) > 1 {
		return nil, p.Ask("install", paths, why)
	}
	return nil, p.Ask("container", containers, why)
}

// An obstacle is why no edit is right, and what a person can do instead. Both are prose.
type obstacle struct {
	why  string
	next []string
}

func (o *obstacle) decline(p fixer.Proposal) fixer.Proposal {
	p.Copies, p.Warnings, p.Next = nil, nil, o.next
	return p.Decline(plan.Unsafe, o.why)
}

func alreadyRight(p fixer.Proposal, why string) fixer.Proposal {
	p.Next = []string{"Compare the pod that was refused with these copies: it may come from an older release or from other values, or a webhook may have added a container to it."}
	return p.Decline(plan.AlreadyRight, why)
}

// setting matches the line that gives a key one of the values, in YAML or JSON.
func setting(key, values string) *regexp.Regexp {
	return regexp.MustCompile(`\b(?:` + key + `)"?:[ \t]*(?:` + values + `)`)
}

func appendNew(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
