package podsecurity

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A halt is the kubelet's refusal to start, under runAsNonRoot, an image that may run as root.
type halt struct {
	// user is the image's, and empty where that is root.
	user      string
	pod       pods.Name
	container string
}

var haltMessage = report.Wrapped(`container has runAsNonRoot and image
	(?: will run as root | has non-numeric user \( (?P<user>[\w.-]{1,32}) \) (?: , cannot verify user is non-root )? )
	(?: \( pod: "? (?P<pod>` + dnsName + `) _ [^"]{1,120} "? , container: (?P<container>` + dnsName + `) \) )?`)

var (
	// An older kubelet leaves the pod to the event's own line, or to a listing.
	eventSubject = regexp.MustCompile(`\bpod/(` + dnsName + `)\s[^\n]*$`)
	haltedPod    = regexp.MustCompile(`(` + dnsName + `)\s+\d+/\d+\s+(?:Init:)?CreateContainerConfigError`)
)

func recognizeHalts(r *report.Report) []fixer.Failure {
	var failures []fixer.Failure
	for _, match := range r.Find(haltMessage) {
		h := halt{user: match.Group("user"), container: match.Group("container")}
		if match.Has("pod") {
			h.pod = pods.PodName(match.Group("pod"))
		} else if found := eventSubject.FindStringSubmatch(r.Before(match.Span, 300)); found != nil {
			h.pod = pods.PodName(found[1])
		} else if all := haltedPod.FindAllStringSubmatch(r.Text, 2); len(all) == 1 {
			h.pod = pods.PodName(all[0][1])
		}
		failures = append(failures, fixer.Failure{Key: "user " + h.user + " " + h.pod.Stem + " " + h.container, Evidence: r.Evidence(match.Span), Propose: h.propose})
	}
	return failures
}

func (h halt) propose(env fixer.Env) fixer.Proposal {
	h.container = cmp.Or(env.Hints.Container, h.container)
	p := fixer.Proposal{Finding: plan.Finding{
		Cause: "user " + cmp.Or(h.container, h.user, "root"), Title: "The kubelet cannot tell that an image's user is not root",
	}}
	survey, users := pods.Look(env.Repo, env.Hints.Install, append(h.pod.Needles(), h.container, "runAsNonRoot")...).WithBuilt(), newUsers(env)
	suspects := h.suspects(env, survey, users)
	if len(suspects) == 0 {
		survey.AddOptional(append(h.pod.Needles(), h.container)...)
		suspects = h.suspects(env, survey, users)
	}
	if len(suspects) == 0 {
		p.Next = []string{"Paste the whole event, which ends with the pod and the container, or point at a manifest with `install=` and `container=`."}
		if h.pod.Stem == "" && h.container == "" {
			return p.Decline(plan.Unclear, "The message names no pod, and no Dockerfile here gives a container that user. The pod may run an older or another project's image.")
		}
		return p.Decline(plan.NotOurs, "No live manifest of this repository, and no pod that its Go code was found to build, has the container that the message names.")
	}
	c := suspects[0]
	_, file := users.of(c)
	another := func(other *pods.Container) bool {
		_, otherFile := users.of(other)
		return (file == nil || file != otherFile) && (!other.Pod.Among(survey.Copies(c.Pod)) || c.In(other.Pod) != other)
	}
	if slices.ContainsFunc(suspects, another) {
		return askAmong(p, suspects)
	}
	p.Cause = "user " + c.Pod.Label() + "/" + c.Label()
	p.Diagnosis = []string{"Under `runAsNonRoot` the kubelet starts only an image whose user is a number other than 0. It refused " + c.String() + "."}
	if file != nil {
		return h.inDockerfile(p, c, file)
	}
	return h.inManifests(env, p, c, survey)
}

// suspects lists the containers that the message names, else those whose image has the refused user.
func (h halt) suspects(env fixer.Env, survey *pods.Survey, users *users) []*pods.Container {
	allowed := slices.DeleteFunc(slices.Clone(survey.Pods), func(pod *pods.Pod) bool { return !pod.Within(env.Hints.Install) })
	hinted := env.Hints.Install != "" || env.Hints.Container != ""
	if fitting := h.pod.Among(allowed); len(fitting) > 0 || !hinted {
		allowed = fitting
	}
	var named, shown []*pods.Container
	for _, pod := range allowed {
		for _, c := range pod.Containers {
			if h.container != "" && c.Fit(h.container) == pods.Impossible || h.container == "" && image.Sidecar(c.Image) {
				continue
			}
			if hinted || h.pod.Fit(pod) > pods.Possible || h.container != "" && c.Fit(h.container) > pods.Possible {
				named = append(named, c)
			}
			user, file := users.of(c)
			refused := user.Name == h.user && (h.user != "" || user.Root() && c.Security("runAsNonRoot").Value() == "true")
			if file != nil && refused && c.Security("runAsUser").IsNull() {
				shown = append(shown, c)
			}
		}
	}
	if len(named) == 0 {
		return shown
	}
	if both := slices.DeleteFunc(shown, func(c *pods.Container) bool { return !slices.Contains(named, c) }); len(both) > 0 {
		return both
	}
	return named
}

func askAmong(p fixer.Proposal, suspects []*pods.Container) fixer.Proposal {
	var described, labels, paths []string
	for _, c := range suspects {
		described = appendNew(described, c.Pod.Label()+"/"+c.Label())
		labels, paths = appendNew(labels, c.Label()), appendNew(paths, c.Pod.Object.Path)
	}
	why := "The message fits more than one container: " + text.Codes(described...) + "."
	if len(labels) > 1 {
		return p.Ask("container", labels, why)
	}
	return p.Ask("install", paths, why)
}
