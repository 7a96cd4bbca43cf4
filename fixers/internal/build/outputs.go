package build

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// kustomized holds the files and folders that a build writes with kustomize.
type kustomized map[string]bool

// Kustomizes reports whether a command writes the file or folder with kustomize. No fix changes that.
func Kustomizes(files *tree.Tree, output string) bool {
	return tree.Once(files, func(context.Context, *tree.Tree) kustomized {
		outputs := kustomized{}
		for _, c := range Commands(files, "kustomize", "KUSTOMIZE", " build ") {
			if strings.Contains(strings.ToLower(c.Text), "kustomize") {
				for _, written := range c.Outputs() {
					outputs[written] = outputs[written] || strings.Contains(c.Text, path.Base(written))
				}
			}
		}
		return outputs
	})[output]
}

// written holds the files that a build writes.
type written map[string]bool

// Writes reports whether a command writes the file, or copies a folder with one of that name to where it is.
func Writes(files *tree.Tree, name string) bool {
	return tree.Once(files, func(context.Context, *tree.Tree) written {
		outputs := written{}
		for _, c := range Commands(files, ">", "cp ", "mv ", "rsync ", " -o", "--output", "tee ") {
			for _, output := range c.Outputs() {
				outputs[output] = true
			}
			if from, to, ok := c.Copies(); ok && from != "." {
				for _, copied := range files.Under(from) {
					outputs[to+strings.TrimPrefix(copied, from)] = true
				}
			}
		}
		return outputs
	})[name]
}

// helmified holds the words that follow helmify in a pipe, as paths.
type helmified []string

var intoHelmify = regexp.MustCompile(`(?i)\|\s*\S*helmify\S*(.*)`)

// Helmifies reports whether a command makes the chart of other manifests, with helmify.
func Helmifies(files *tree.Tree, chart string) bool {
	return slices.Contains(tree.Once(files, func(context.Context, *tree.Tree) (charts helmified) {
		for _, c := range Commands(files, "helmify", "HELMIFY") {
			if found := intoHelmify.FindStringSubmatch(c.Text); found != nil {
				words := strings.Fields(found[1])
				if !slices.ContainsFunc(words, func(word string) bool { return word[0] != '-' }) {
					words = []string{"chart"} // its default
				}
				for _, word := range words {
					charts = append(charts, c.Resolve(word))
				}
			}
		}
		return charts
	}), chart)
}
