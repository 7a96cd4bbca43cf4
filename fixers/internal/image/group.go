package image

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// anyUser matches how an image opens its folders to the arbitrary user that OpenShift assigns.
var anyUser = regexp.MustCompile(`g[=+]\w|chgrp (-R )?(0|root)\b|\w:(0|root)\s|a\+rw|\b[012]?77[57]\b|fix-permissions`)

// OpensToAnyUser reports whether the instruction hands files to group 0, or to everyone.
func (i Instruction) OpensToAnyUser() bool { return anyUser.MatchString(i.Args) }

// touching lists the commands of RUN instructions that name the folder or one above it.
func (d *Dockerfile) touching(folder string) []Instruction {
	var commands []Instruction
	for _, step := range d.All("RUN") {
		for command := range strings.FieldsFuncSeq(step.Args, func(r rune) bool { return r == '&' || r == ';' }) {
			step.Args = command
			if slices.ContainsFunc(step.Words(), func(word string) bool { return tree.Inside(folder, step.Resolve(word)) }) {
				commands = append(commands, step)
			}
		}
	}
	return commands
}

var groupMayWrite = regexp.MustCompile(`chmod.*(?:[ga]\w*(?:=u|[=+]r?w)|\b[012]?77[057]\b)|fix-permissions`)

// Shares returns the instruction that lets group 0 write the folder.
func (d *Dockerfile) Shares(folder string) (Instruction, bool) {
	commands := d.touching(folder)
	at := slices.IndexFunc(commands, func(command Instruction) bool { return groupMayWrite.MatchString(command.Args) })
	if at < 0 || !slices.ContainsFunc(commands, func(command Instruction) bool { return rootGroup.MatchString(command.Args) }) {
		return Instruction{}, false
	}
	return commands[at], true
}

var rootGroup = regexp.MustCompile(`chgrp (-R )?(0|root)\b|:(0|root)\s|a\+rw|\b[012]?777\b|fix-permissions`)

// Share returns the edit that gives a folder, which the build makes, to group 0. It extends the last
// RUN that names the folder. It is false where that is no plain shell command of root's, or where
// the image's own user could not write the folder either, so that the group is not the cause.
func (d *Dockerfile) Share(folder string) (text.Edit, bool) {
	commands := d.touching(folder)
	if len(commands) == 0 {
		return text.Edit{}, false
	}
	last := commands[len(commands)-1]
	owned := slices.ContainsFunc(commands, func(command Instruction) bool { return strings.Contains(command.Args, "chown ") })
	earlier := &Dockerfile{Base: d.Base, Instructions: slices.DeleteFunc(slices.Clone(d.Instructions), func(i Instruction) bool { return i.Line >= last.Line })}
	byRoot := UserOf("", earlier).Root() || strings.Contains(last.Args, "chown ") && len(earlier.All("USER")) == 0
	written := strings.TrimSpace(d.content[last.Start:last.End])
	lastLine := written[text.LineStart(written, len(written)):]
	plain := !strings.Contains(written, "<<") && !strings.Contains(lastLine, "#") && !strings.ContainsAny(written[len(written)-1:], ";]&")
	if !byRoot || !plain || !owned && !UserOf("", d).Root() || len(earlier.All("VOLUME")) > 0 {
		return text.Edit{}, false
	}
	end := last.Start + len(written)
	added := " \\" + text.EOL(d.content, last.Start) + "    && chgrp -R 0 " + folder + " && chmod -R g=u " + folder
	return text.Edit{Path: d.Path, Start: end, End: end, Text: added}, true
}
