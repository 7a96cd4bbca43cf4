package image

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// A User is whom an image runs as. The zero value means that this is not known.
type User struct {
	// Name is set where the image gives its user by name. The kubelet cannot tell that such a user
	// is not root, so it refuses to start the image under runAsNonRoot.
	Name string
	// ID is the user's number, where it is known.
	ID string
	// Step is the USER instruction, if there is one.
	Step Instruction
}

// Root reports whether the image is known to run as root.
func (u User) Root() bool { return u.ID == "0" }

var number = regexp.MustCompile(`^\d+$`)

// UserOf returns the user of an image. file builds it, and may be nil.
func UserOf(reference string, file *Dockerfile) User {
	if file == nil {
		return User{ID: stockUser(reference)}
	}
	steps := file.All("USER")
	if len(steps) == 0 {
		return User{ID: stockUser(file.Base)}
	}
	step := steps[len(steps)-1]
	name, _, _ := strings.Cut(strings.Trim(step.Args, `"'`), ":")
	switch {
	case strings.ContainsAny(name, "${@%"):
		return User{}
	case name == "root":
		return User{ID: "0", Step: step}
	case number.MatchString(name):
		return User{ID: name, Step: step}
	}
	return User{Name: name, ID: file.idOf(name, userAdded), Step: step}
}

var (
	userAdded  = regexp.MustCompile(`\b(?:useradd|adduser)\b[^&;|]*?\s(?:-[a-zA-Z]*u|--uid)[ =]*["']?(\d+)[^&;|]*`)
	groupAdded = regexp.MustCompile(`\b(?:groupadd|addgroup)\b[^&;|]*?\s(?:-[a-zA-Z]*g|--gid)[ =]*["']?(\d+)[^&;|]*`)
)

// idOf returns the number that the build gives a user or group, or that its base image does.
func (d *Dockerfile) idOf(name string, added *regexp.Regexp) string {
	for _, step := range d.All("RUN") {
		for _, command := range added.FindAllStringSubmatch(step.Args, -1) {
			if slices.Contains(strings.Fields(command[0]), name) {
				return command[1]
			}
		}
	}
	switch {
	case name == "nobody" || name == "nogroup":
		return nobody
	case name == "nonroot" && (strings.Contains(d.Base, "distroless") || strings.Contains(d.Base, "chainguard")):
		return Unprivileged
	case name == "node" && Name(d.Base) == "node":
		return "1000"
	}
	return ""
}

// Numbered returns the edit that gives a named user, whose ID is known, by number.
func (d *Dockerfile) Numbered(user User) text.Edit {
	written := user.ID
	if _, group, ok := strings.Cut(strings.Trim(user.Step.Args, `"'`), ":"); ok {
		if id := d.idOf(group, groupAdded); id != "" {
			group = id
		}
		written += ":" + group
	}
	return text.Edit{Path: d.Path, Start: user.Step.Start + len("USER"), End: user.Step.End, Text: " " + written}
}

const (
	// Unprivileged is the user of distroless and of kubebuilder's images.
	Unprivileged = "65532"
	nobody       = "65534"
)

// ConventionalID returns the number that images give a user of that name by convention, or nothing.
func ConventionalID(name string) string {
	return map[string]string{"nobody": nobody, "nonroot": Unprivileged}[name]
}

// RunAs returns the edit that ends the build as that user, above the instructions that start the program.
func (d *Dockerfile) RunAs(id string) text.Edit {
	end := d.from
	for _, step := range d.Instructions {
		if step.Keyword != "ENTRYPOINT" && step.Keyword != "CMD" {
			end = max(end, step.End)
		}
	}
	return text.InsertLines(d.Path, d.content, end, "USER "+id)
}
