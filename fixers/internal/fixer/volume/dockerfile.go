package volume

import (
	"regexp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// shellWord matches a path that a shell takes as it stands.
var shellWord = regexp.MustCompile(`^[\w./-]+$`)

// shareFolder gives a folder that the Dockerfile makes to group 0. It is false where that would not
// serve every copy of the container.
func (f finding) shareFolder(p fixer.Proposal, w writer) (fixer.Proposal, bool) {
	unserved := func(pod *pods.Pod) bool {
		c := w.In(pod)
		if c == nil {
			return false
		}
		group := c.Security("runAsGroup")
		return !group.IsNull() && group.Value() != "0" || c.Security("readOnlyRootFilesystem").Value() == "true" || c.MountOver(f.Path()) != nil
	}
	if !w.made || !shellWord.MatchString(w.folder) || slices.ContainsFunc(f.survey.AllCopies(w.Pod), unserved) {
		return p, false
	}
	file, folder := w.Dockerfile(f.images), text.Code(w.folder)
	if step, shared := file.Shares(w.folder); shared {
		p.Next = []string{"Check which image the pod pulled, and that its user is in group 0."}
		return p.Decline(plan.AlreadyRight, file.Place(step)+" already lets group 0 write "+folder+"."), true
	}
	edit, ok := file.Share(w.folder)
	if _, shared := file.With(edit).Shares(w.folder); !ok || !shared {
		return p, false
	}
	p.Title = "Let any user write " + folder + " in the image of " + text.Code(w.Label())
	p.Diagnosis = append(p.Diagnosis, "Only the image's own user may write that folder, so the pod ran as another. A user that OpenShift or `runAsUser` assigns is in group 0, "+
		"and OpenShift's image guidelines say to give such folders to that group.")
	p.Warnings = []string{"The image was not built here. The pod works once it pulls one that is built from the changed " + text.Code(file.Path) + "."}
	p.Steps = []fixer.Step{{
		Options: []fixer.Option{{edit}}, Note: "Gives " + folder + " to group 0, with its owner's rights.",
		Manual:   plan.Copy{Path: file.Path, Note: "Run " + text.Code("chgrp -R 0 "+w.folder+" && chmod -R g=u "+w.folder) + " as root."},
		Confirms: text.Code(file.Path) + ", read again, lets group 0 write " + folder + ".",
	}}
	return p, true
}
