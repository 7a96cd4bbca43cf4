package emptydir

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// shellUse matches a script that makes a temporary file in the usual folder.
var shellUse = regexp.MustCompile("(?m)\\bmktemp(?: -d)?[ \t]*(?:$|[)`;|&])|>[ \t]*/tmp/[\\w.-]+(?:[\\s;)]|$)")

var tmpAudit = fixer.Audit{
	Name:    "tmp",
	Find:    func(env fixer.Env) []fixer.Failure { return audit(env, false) },
	Choices: func(env fixer.Env) []fixer.Failure { return audit(env, true) },
}

// audit finds containers with a read-only root and no /tmp whose command or Go code needs one, and
// with byCopies those whose other copies have one.
func audit(env fixer.Env, byCopies bool) []fixer.Failure {
	programs, images := openPrograms(env.Repo.Tree), image.Open(env.Repo.Tree)
	// In a collection of many charts, only those that show a sign of needing /tmp are worth a render.
	const manyInstalls = 30
	readAll := len(env.Repo.Live()) < manyInstalls || programs.builds != nil
	survey := pods.LookAt(env.Repo, func(in *install.Install) bool {
		return in.Mentions("readOnlyRootFilesystem") && (readAll || in.Mentions("mktemp", "> /tmp/", ">/tmp/"))
	})
	var failures []fixer.Failure
	var seen []*pods.Container
	for _, pod := range survey.Pods {
		for _, c := range pod.Containers {
			if pod.Incidental() || !readOnlyRoot(c) || mountOver(c, "/tmp") != nil || c.Env("TMPDIR") != "" || slices.Contains(seen, c) {
				continue
			}
			why := whyNeeded(c, programs)
			if why == "" && byCopies {
				why = mountedElsewhere(survey, c)
			}
			if why == "" || pod.Install.Generated(pod.Object.Path) || pods.CommentedOut(env.Repo, pod.Object.Path) {
				continue
			}
			for _, other := range survey.Copies(pod) {
				seen = append(seen, c.In(other))
			}
			failures = append(failures, fixer.Failure{
				Key:     pod.Install.Path + " " + pod.Name + " " + c.Name,
				Propose: func(env fixer.Env) fixer.Proposal { return proposeTmp(env, c, images, why) },
			})
		}
	}
	return failures
}

// whyNeeded says in prose what makes the container write to /tmp, if anything does.
func whyNeeded(c *pods.Container, programs *programs) string {
	for _, script := range c.Command() {
		if use := strings.TrimSpace(shellUse.FindString(script)); use != "" && !strings.Contains(script, "TMPDIR") {
			if _, name, redirects := strings.Cut(use, "/tmp/"); !redirects || mountOver(c, "/tmp/"+strings.TrimRight(name, ";)")) == nil {
				return "its command makes a temporary file, at " + c.Pod.Place(regexp.MustCompile(regexp.QuoteMeta(use)))
			}
		}
	}
	// Where two containers run one program and one has the mount, it is the other that plays another part.
	isProvided := func(other *pods.Container) bool { return other.Image == c.Image && mountOver(other, "/tmp") != nil }
	if place := programs.temporaryUse(c); place != "" && !slices.ContainsFunc(c.Pod.Containers, isProvided) {
		return "its program makes a temporary file, at " + place
	}
	return ""
}

// mountedElsewhere says in prose which other copy of the container was given an emptyDir at /tmp, if any.
func mountedElsewhere(survey *pods.Survey, c *pods.Container) string {
	for _, pod := range survey.Copies(c.Pod) {
		if other := c.In(pod); other != nil {
			if m := mountOver(other, "/tmp"); m != nil && m.Volume == "emptyDir" {
				at := other.Copy("", "")
				return "its copy at " + text.Place(at.Path, at.Line) + " has an emptyDir there"
			}
		}
	}
	return ""
}

// proposeTmp cures a container that the audit found before earlier edits were made.
func proposeTmp(env fixer.Env, found *pods.Container, images image.Catalog, why string) fixer.Proposal {
	p := fixer.Proposal{AllOrNothing: true, Finding: plan.Finding{Title: text.Code(found.Label()) + " cannot write to `/tmp`", Diagnosis: []string{
		"Nothing is mounted at `/tmp` in " + found.String() + ", and " + why + ".",
	}}}
	survey := pods.LookAt(env.Repo, func(in *install.Install) bool { return in == env.Repo.Same(found.Pod.Install) })
	for _, pod := range survey.Pods {
		if pod.Among([]*pods.Pod{found.Pod}) {
			return write{path: "/tmp", action: makesFolder}.cure(env, p, survey, pod.Container(found.Name), images)
		}
	}
	return p.Decline(plan.AlreadyRight)
}
