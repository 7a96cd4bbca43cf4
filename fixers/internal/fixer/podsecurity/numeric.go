package podsecurity

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// inDockerfile gives the image a numeric user, which serves every install.
func (h halt) inDockerfile(p fixer.Proposal, c *pods.Container, file *image.Dockerfile) fixer.Proposal {
	user := image.UserOf(c.Image, file)
	var id string
	var edit text.Edit
	switch {
	case user.Name != "":
		user.ID = cmp.Or(user.ID, image.ConventionalID(user.Name))
		id, edit = user.ID, file.Numbered(user)
	case user.Step.Line > 0 && !user.Root():
		p.Next = []string{"Check which image the pod pulled: it was built from an older or another Dockerfile."}
		return p.Decline(plan.AlreadyRight, file.Place(user.Step)+" already gives the user by number.")
	case len(file.All("USER")) > 0 && !user.Root():
		p.Next = []string{"Make the build give it a number other than 0."}
		return p.Decline(plan.Unclear, "The `USER` of "+text.Code(file.Path)+" is filled in when the image is built.")
	case h.user != "" && !user.Root(): // the base image names the user
		id = image.ConventionalID(h.user)
		edit = file.RunAs(id)
	default:
		user.ID = "0"
		if sign := signOfRoot(c, user, file); sign != "" {
			return keepsRoot(c, sign).decline(p)
		}
		id, edit = image.Unprivileged, file.RunAs(image.Unprivileged)
		p.Warnings = append(p.Warnings, "The image ran as root, and now runs as user "+id+". Check that it can still read and write what it needs.")
	}
	if id == "" {
		return h.unknownNumber(p, "as the `USER` of "+text.Code(file.Path))
	}
	p.Title = "Give the user of " + text.Code(file.Path) + " by number"
	p.Warnings = append(p.Warnings, "The image was not built here. The pod starts once it pulls one that is built from the changed "+text.Code(file.Path)+".")
	step := fixer.Step{
		Note: "Runs the image as user " + id + ".", Confirms: text.Code(file.Path) + ", read again, ends as user " + id + ".",
		Manual: plan.Copy{Path: file.Path, Line: user.Step.Line, Note: "End the build with `USER " + id + "`."},
	}
	if now := image.UserOf(c.Image, file.With(edit)); now.Name == "" && now.ID == id {
		step.Options = []fixer.Option{{edit}}
	}
	p.Steps = []fixer.Step{step}
	return p
}

// inManifests sets runAsUser in each copy, for an image that is built elsewhere.
func (h halt) inManifests(env fixer.Env, p fixer.Proposal, refused *pods.Container, survey *pods.Survey) fixer.Proposal {
	id := image.ConventionalID(h.user)
	var lacking []*pods.Container
	var changing []*pods.Pod
	for _, pod := range survey.AllCopies(refused.Pod) {
		switch c := refused.In(pod); {
		case c == nil:
		case c.Security("runAsUser").IsNull():
			lacking, changing = append(lacking, c), append(changing, pod)
		default:
			if own := c.Security("runAsUser").Value(); number.MatchString(own) {
				id = cmp.Or(id, own)
			}
			p.Copies = append(p.Copies, c.Copy(plan.Right, "It already sets `runAsUser`."))
		}
	}
	root := image.User{ID: "0"}
	switch {
	case len(lacking) == 0:
		return alreadyRight(p, "Every live copy already sets `runAsUser`.")
	case h.user == "" && signOfRoot(refused, root, nil) != "":
		return keepsRoot(refused, signOfRoot(refused, root, nil)).decline(p)
	case id == "":
		return h.unknownNumber(p, "as `runAsUser` at "+refused.Pod.Place(setting("securityContext", "")))
	case slices.ContainsFunc(changing, (*pods.Pod).ForOpenShift) || refused.Pod.Windows():
		return (&obstacle{
			why:  "Its image is built elsewhere, and a `runAsUser` would be refused on OpenShift or Windows, for which the workload is packaged.",
			next: []string{"Ask the image's project for `USER " + id + "`, or set `runAsUser: " + id + "` only where that is allowed."},
		}).decline(p)
	}
	p.Title = "Run " + text.Code(refused.Label()) + " as user " + id
	p.Diagnosis = append(p.Diagnosis, "No Dockerfile here builds its image, so the manifests must give the number.")
	p.Warnings = []string{"OpenShift refuses a fixed user, so installs there must leave `runAsUser` out."}
	if refused.Pod.Built != nil {
		return runAsInCode(env, p, lacking, id)
	}
	p.Copies = append(p.Copies, survey.Retired(refused.Pod)...)
	fields := yamldoc.Map{{Key: "runAsUser", Value: yamldoc.Raw(id)}}
	for _, c := range lacking {
		// Containers may share the chart's values, and each of the others must keep its user.
		holds := func(after *pods.Pod) bool {
			return !slices.ContainsFunc(c.Pod.Containers, func(before *pods.Container) bool {
				want, now := before.Security("runAsUser").Value(), after.Container(before.Name)
				if before.Image == c.Image && want == "" && now != nil && (before == c || !now.Security("runAsUser").IsNull()) {
					want = id
				}
				return now == nil || now.Security("runAsUser").Value() != want
			})
		}
		p.Steps = append(p.Steps, addition(c.Pod, c.Written(), text.Code(c.Label()), fields, holds, func(other *pods.Pod) bool { return other.Among(changing) }))
	}
	return p
}

var number = regexp.MustCompile(`^[1-9]\d*$`)

func (h halt) unknownNumber(p fixer.Proposal, where string) fixer.Proposal {
	p.Copies, p.Next = nil, []string{"Look the number up with `id` in the image, and give it " + where + "."}
	if h.user == "" {
		p.Next = []string{"Find a user other than 0 that the image works as, and give its number " + where + "."}
	}
	return p.Decline(plan.Unclear, "The repository does not show the number of a user that the image works as, and a guessed one may not own its files.")
}

func keepsRoot(c *pods.Container, sign string) *obstacle {
	return &obstacle{
		why:  text.Code(c.Label()) + " needs root: " + sign + ".",
		next: []string{"Make the image work as an unprivileged user, with a numeric `USER`.", "Or do not ask for `runAsNonRoot` on this container."},
	}
}
