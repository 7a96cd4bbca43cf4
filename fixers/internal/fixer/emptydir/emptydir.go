// Package emptydir gives a container a writable folder where it fails on a read-only file system.
package emptydir

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Fixer mounts an emptyDir.
var Fixer = fixer.Fixer{
	Name:      "emptydir",
	Keywords:  []string{"read-only", "erofs", "temporary directory"},
	Recognize: recognize,
	Audits:    []fixer.Audit{tmpAudit},
}

func (w write) propose(env fixer.Env) fixer.Proposal {
	if hint := env.Hints.Path; hint != "" && (!path.IsAbs(w.path) || w.temporary) {
		w.path, w.action, w.temporary = hint, makesFolder, false
	}
	p := fixer.Proposal{Finding: plan.Finding{Cause: cmp.Or(w.folder(), "no path"), Title: "A write fails on a read-only file system"}}
	if w.path != "" {
		p.Title = "A write to " + text.Code(w.stablePath()) + " fails on a read-only file system"
	}
	switch {
	case w.byNode:
		p.Next = []string{"Check the node's disk, and the pod's `hostPath` volumes and mounts inside other mounts."}
		return p.Decline(plan.Unsafe, "The node or its container runtime failed to write, before any container ran. A volume in the pod cannot cure that.")
	case env.Hints.Path != "" && !plainPath.MatchString(env.Hints.Path):
		return p.Decline(plan.Unclear, "The folder "+text.Code(env.Hints.Path)+" holds characters that are not safe in a manifest.")
	case w.path == "":
		p.Next = []string{"Paste the log lines that name the path, or give the folder with `path=`."}
		return p.Decline(plan.Unclear, "The error does not say which path was written, and a mount at a guessed one would cure nothing.")
	case env.Hints.Path != "" && !tree.Inside(w.path, env.Hints.Path):
		return p.Decline(plan.Unclear, text.Code(w.path)+" is not in the folder "+text.Code(env.Hints.Path)+" that was given, so a mount there would not cure this error.")
	}
	s := newSearch(env, w)
	writer, p := s.find(p)
	if writer == nil {
		return p
	}
	if w.temporary && w.language == java {
		w.path = javaFolder(writer, writer.Dockerfile(s.images))
	} else if w.temporary {
		w.path = cmp.Or(temporaryFolder(writer), w.path)
	}
	if !path.IsAbs(w.path) {
		start := cmp.Or(writer.Node.Get("workingDir").Value(), writer.Dockerfile(s.images).WorkDir())
		if start == "" {
			p.Next = []string{"Give the folder that must be writable with `path=`."}
			return p.Decline(plan.Unclear, text.Code(w.path)+" is relative, and the repository does not say which folder the container works in.")
		}
		w.path = path.Join(start, w.path)
	}
	return w.cure(env, p, s.survey, writer, s.images)
}

// temporaryFolder returns where the container's environment sends temporary files, if anywhere.
func temporaryFolder(c *pods.Container) string {
	if folder := c.Env("TMPDIR"); path.IsAbs(folder) && plainPath.MatchString(folder) {
		return path.Clean(folder)
	}
	return ""
}

var javaProperty = regexp.MustCompile(`-Djava\.io\.tmpdir=["']?(/[\w./-]+)(?:$|[\s"',])`)

// javaFolder returns the container's java.io.tmpdir. Java takes no notice of TMPDIR.
func javaFolder(c *pods.Container, file *image.Dockerfile) string {
	settings := []string{c.Settings()}
	for _, step := range file.All("ENV", "ENTRYPOINT", "CMD") {
		settings = append(settings, step.Args)
	}
	if found := javaProperty.FindStringSubmatch(strings.Join(settings, "\n")); found != nil {
		return path.Clean(found[1])
	}
	return "/tmp"
}

// cure mounts a folder for the write in every copy of the container that lacks one.
func (w write) cure(env fixer.Env, p fixer.Proposal, survey *pods.Survey, writer *pods.Container, images image.Catalog) fixer.Proposal {
	folder := cmp.Or(env.Hints.Path, w.folder())
	p.Cause = folder + " " + writer.Pod.Label() + "/" + writer.Label()
	var lacking []*pods.Container
	var optional *mount
	for _, pod := range survey.AllCopies(writer.Pod) {
		c := writer.In(pod)
		if c == nil {
			continue
		}
		m := mountOver(c, w.path)
		if m == nil {
			m = optionalMountOver(c, w.path)
		}
		switch {
		case m == nil:
			lacking = append(lacking, c)
		case !m.writable():
			p.Cause = w.firstUnder(m).folder() + " " + writer.Pod.Label() + "/" + writer.Label()
			return m.decline(p, w.path)
		case m.isOptional():
			p.Copies, p.Next = nil, []string{"Turn on what that condition tests, or make the mount follow `readOnlyRootFilesystem`."}
			return p.Decline(plan.AlreadyRight, "The mount exists behind a condition: "+m.Place()+" gives the container "+m.String()+" only in some cases. No second one is added.")
		case m.Container != c:
			optional = m
			p.Copies = append(p.Copies, c.Copy(plan.LeftAlone, "It mounts "+m.String()+", and a second mount there would clash with that one or hide it."))
		default:
			p.Copies = append(p.Copies, c.Copy(plan.Right, "It already mounts "+m.String()+"."))
		}
	}
	if len(lacking) == 0 && optional != nil {
		p.Next = []string{"Install the chart" + optional.Condition() + ", or make that mount follow `readOnlyRootFilesystem`."}
		return p.Decline(plan.AlreadyRight, "The mount exists behind a condition: "+optional.Place()+" gives the container "+optional.String()+". No second one is added.")
	}
	if len(lacking) == 0 {
		p.Next = []string{"Compare the pod that failed with these copies: it may come from an older release, from other values, or from a package that is kept elsewhere."}
		return p.Decline(plan.AlreadyRight, "Every live copy already mounts a writable volume that holds "+text.Code(w.path)+".")
	}
	for _, c := range lacking {
		if why, next := w.objection(env, c, c.Dockerfile(images), folder); why != "" {
			p.Copies, p.Next = nil, []string{next}
			return p.Decline(plan.Unsafe, why)
		}
	}
	p.Title = "Mount an emptyDir at " + text.Code(folder) + " in " + text.Code(writer.Label())
	p.Diagnosis = append(p.Diagnosis, w.remedy(lacking, folder))
	if writer.Pod.Built != nil {
		p = mountInCode(env, p, lacking, folder)
	} else {
		p.Steps, p.Copies = mountSteps(lacking, folder), append(p.Copies, survey.Retired(writer.Pod)...)
	}
	if folder != "/tmp" {
		p.Warnings = append(p.Warnings, "What is written to "+text.Code(folder)+" is lost when the pod is replaced.")
	}
	if folder == "/var/cache/nginx" && mountOver(writer, "/var/run") == nil && mountOver(writer, "/run") == nil {
		p.Next = append(p.Next, "nginx also writes its PID file, by default to `/var/run`. If that fails next, report that error too.")
	}
	if slices.ContainsFunc(lacking, takesMountsFromValues) {
		p.Warnings = append(p.Warnings, "Installers who mount "+text.Code(folder)+" through their own values must keep only one mount there: Kubernetes refuses two at one path.")
	}
	return p
}

func readOnlyRoot(c *pods.Container) bool {
	return c.Security("readOnlyRootFilesystem").Value() == "true"
}

// remedy says in prose why the write failed, and what the mount does about it.
func (w write) remedy(containers []*pods.Container, folder string) string {
	effect := " An emptyDir at " + text.Code(folder) + " makes that folder writable and leaves the rest read-only."
	switch {
	case w.denied:
		return "The folder is part of the image, and the user that the container runs as may not write it. Any user may write an emptyDir at " + text.Code(folder) + "."
	case slices.ContainsFunc(containers, readOnlyRoot):
		return "The container sets `readOnlyRootFilesystem`." + effect
	}
	return "No manifest sets `readOnlyRootFilesystem` on the container, but an SCC, a policy or the installer can." + effect
}

var mountsInValues = regexp.MustCompile(`\.Values\.[\w.]*[vV]olumeMounts`)

func takesMountsFromValues(c *pods.Container) bool {
	written := c.Written()
	return len(written) > 0 && mountsInValues.MatchString(written[0].Doc().Text())
}
