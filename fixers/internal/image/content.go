package image

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// Fills returns the instruction that leaves files in the folder, which a mount there would hide.
func (d *Dockerfile) Fills(files *tree.Tree, folder string) (Instruction, bool) {
	for _, step := range d.All("COPY", "ADD") {
		words := step.Words()
		target := step.Resolve(words[len(words)-1])
		if tree.Inside(target, folder) && !d.onlyForBuild(step, folder) {
			return step, true
		}
		below, ok := strings.CutPrefix(folder, strings.TrimSuffix(target, "/")+"/")
		if !ok || strings.Contains(step.Args, "--from") {
			continue
		}
		for _, source := range words[:len(words)-1] {
			copied := slices.Concat(files.Under(path.Join(source, below)), files.Under(path.Join(path.Dir(d.Path), source, below)))
			if slices.ContainsFunc(copied, func(name string) bool { return path.Base(name)[0] != '.' }) { // not just a .gitkeep
				return step, true
			}
		}
	}
	return Instruction{}, false
}

// onlyForBuild reports whether what a step copies to /tmp serves a later RUN, and not the running image.
func (d *Dockerfile) onlyForBuild(copying Instruction, folder string) bool {
	uses := func(i Instruction) bool {
		return i.Line > copying.Line && (strings.Contains(i.Args, folder) || tree.Inside(i.WorkDir, folder))
	}
	return folder == "/tmp" && slices.ContainsFunc(d.All("RUN"), uses) && !slices.ContainsFunc(d.All("ENTRYPOINT", "CMD"), uses)
}

// Prepares reports whether the build makes the folder for the running image to write in.
func (d *Dockerfile) Prepares(folder string) bool {
	return slices.ContainsFunc(d.All("RUN", "VOLUME"), func(step Instruction) bool {
		named := slices.ContainsFunc(step.Words(), func(word string) bool { return step.Resolve(word) == folder })
		return named && (step.Keyword == "VOLUME" || strings.Contains(step.Args, "mkdir"))
	})
}
