package plan

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// A Change is the new content of one file.
type Change struct {
	// Path is slash-separated, relative to the repository's root, and never a symbolic link.
	Path string `json:"path"`
	// Created is set where the file is new.
	Created bool `json:"created,omitempty"`
	// Program is set where the edit alters what a program does. A marker comment does not.
	Program bool   `json:"program,omitempty"`
	Before  string `json:"-"`
	After   string `json:"-"`
}

// Diff returns the change as a unified diff that `git apply` accepts.
func (c Change) Diff() string {
	from := "a/" + c.Path
	if c.Created {
		from = "/dev/null"
	}
	return udiff.Unified(from, "b/"+c.Path, c.Before, c.After)
}

// Diff returns all the plan's changes as one unified diff.
func (p *Plan) Diff() string {
	var diff strings.Builder
	for _, change := range p.Changes {
		diff.WriteString(change.Diff())
	}
	return diff.String()
}
