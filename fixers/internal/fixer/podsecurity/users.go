package podsecurity

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/check"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// users sees to it that a container still starts where its image alone decides whom it runs as.
type users struct {
	images image.Catalog
	// openShift is set where the repository ships an OLM bundle, whose pods must fix no user.
	openShift bool
	steps     []fixer.Step
	warnings  []string
	numbered  []string // the Dockerfiles that steps edit
}

func newUsers(env fixer.Env) *users {
	isBundle := func(in *install.Install) bool { return in.ByOLM }
	return &users{images: image.Open(env.Repo.Tree), openShift: slices.ContainsFunc(env.Repo.Installs(), isBundle)}
}

func (u *users) of(c *pods.Container) (image.User, *image.Dockerfile) {
	file := c.Dockerfile(u.images)
	return image.UserOf(c.Image, file), file
}

// decidedByImage reports whether runAsNonRoot is new to the container, and no runAsUser answers it.
func decidedByImage(c *pods.Container) bool {
	return c.Security("runAsUser").IsNull() && c.Security("runAsNonRoot").IsNull()
}

func (u *users) startsAsRoot(c *pods.Container) bool {
	user, _ := u.of(c)
	return decidedByImage(c) && user.Root()
}

var rootCommand = regexp.MustCompile(`\b(chown|sysctl|iptables|modprobe|apk add|apt-get|yum|dnf|su-exec|gosu|update-ca-certificates)\b`)

// needsRoot finds a sign that the container runs as root today, and would fail as anyone else.
func (u *users) needsRoot(c *pods.Container) *obstacle {
	if !decidedByImage(c) {
		return nil
	}
	user, file := u.of(c)
	sign := signOfRoot(c, user, file)
	if sign == "" {
		return nil
	}
	next := []string{"Make the image run as an unprivileged user, with a numeric `USER`, and run again.", "Or install it in a namespace that enforces the `baseline` profile."}
	return &obstacle{why: "The profile demands `runAsNonRoot`, and " + text.Code(c.Label()) + " needs root: " + sign + ".", next: next}
}

// signOfRoot says in a clause why a container whose image runs as that user needs root, if it does.
func signOfRoot(c *pods.Container, user image.User, file *image.Dockerfile) string {
	const firstUnprivilegedPort = 1024
	if command := rootCommand.FindString(strings.Join(c.Command(), " ")); command != "" && (user.Root() || user == image.User{}) {
		return "it runs " + text.Code(command) + ", at " + c.Pod.Place(rootCommand)
	}
	if !user.Root() {
		return ""
	}
	if image.OfficialServer(c.Image) && c.Node.Get("command") == nil || file != nil && image.OfficialServer(file.Base) {
		return "its image " + text.Code(c.Pod.Install.Label(c.Image)) + " starts as root to prepare its folders"
	}
	if user.Step.Line > 0 {
		return file.Place(user.Step) + " asks for it"
	}
	for _, port := range c.Node.Get("ports").Items() {
		if number, err := strconv.Atoi(port.Get("containerPort").Value()); err == nil && number < firstUnprivilegedPort {
			return "it listens on port " + strconv.Itoa(number) + ", at " + c.Pod.Place(setting("containerPort", ""))
		}
	}
	return ""
}

// leaveRoot prepares a container for runAsNonRoot, and returns the runAsUser that it needs, if any.
func (u *users) leaveRoot(c *pods.Container) string {
	if !decidedByImage(c) || c.Pod.Windows() {
		return ""
	}
	user, file := u.of(c)
	name := text.Code(c.Label())
	switch {
	case user.Name != "" && user.ID != "":
		u.number(user, file)
	case user.Name != "":
		u.warn(file.Place(user.Step) + " gives its user by name, which the kubelet refuses under `runAsNonRoot` except on OpenShift. Give it by number before you release this.")
	case user.Root() && u.openShift:
		u.warn("The image of " + name + " runs as root. OpenShift assigns it another user; elsewhere it will not start until the image has a numeric `USER`.")
	case user.Root():
		u.warn("The image of " + name + " runs as root, so the container now runs as user " + image.Unprivileged + ". Check that it can still read and write what it needs.")
		return image.Unprivileged
	case user.ID == "" && !image.Sidecar(c.Image):
		u.warnUnknown(c)
	}
	return ""
}

// complete adds the warnings and the Dockerfiles' edits, which are of no use where no manifest changes.
func (u *users) complete(env fixer.Env, p fixer.Proposal) fixer.Proposal {
	if len(u.steps) > 0 && check.Settle(env.Repo, p).Finding.Outcome != plan.Declined {
		p.Steps = append(p.Steps, u.steps...)
	}
	p.Warnings = append(p.Warnings, u.warnings...)
	return p
}

func (u *users) warn(warning string) { u.warnings = appendNew(u.warnings, warning) }

func (u *users) warnUnknown(c *pods.Container) {
	u.warn("The repository does not show whom the image of " + text.Code(c.Label()) + " runs as. Outside OpenShift, it needs a numeric `USER` other than 0.")
}

// number makes a Dockerfile give its named user by number.
func (u *users) number(user image.User, file *image.Dockerfile) {
	if slices.Contains(u.numbered, file.Path) {
		return
	}
	u.numbered = append(u.numbered, file.Path)
	u.steps = append(u.steps, fixer.Step{
		Options: []fixer.Option{{file.Numbered(user)}},
		Note:    "Gives the user " + text.Code(user.Name) + " by its number, " + user.ID + ", since under `runAsNonRoot` the kubelet refuses a name.",
		Manual:  plan.Copy{Path: file.Path, Line: user.Step.Line, Note: "Change `USER` to " + user.ID + "."},
	})
	u.warn("Release these manifests together with an image built from the changed " + text.Code(file.Path) + ". Outside OpenShift, an older image will not start with them.")
}
