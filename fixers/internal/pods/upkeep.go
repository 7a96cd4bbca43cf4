package pods

import (
	"path"
	"regexp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

var commentedResource = regexp.MustCompile(`(?m)^[ \t]*#+[ \t]*-[ \t]*([\w./-]+)[ \t\r]*$`)

// CommentedOut reports whether a kustomization names a file or its folder in a comment, and none
// outside that folder uses it.
func CommentedOut(repo *install.Repo, name string) bool {
	isKustomization := func(file string) bool {
		return path.Base(file) == "kustomization.yaml" || path.Base(file) == "kustomization.yml"
	}
	for _, file := range repo.Containing(isKustomization, "#") {
		for _, found := range commentedResource.FindAllStringSubmatch(repo.Text(file), -1) {
			resource := path.Join(path.Dir(file), found[1])
			uses := func(in *install.Install) bool { return in.Overlays && !tree.Inside(in.Path, resource) && in.Uses(name) }
			if tree.Inside(name, resource) && !tree.Inside(file, resource) && !slices.ContainsFunc(repo.Live(), uses) {
				return true
			}
		}
	}
	return false
}

// IsIncidental reports whether a file is an example, a test or a developer's tool, and so no part of the product.
func IsIncidental(name string) bool {
	return tree.IsTest(name) || tree.HasFolder(name, "samples", "sample", "examples", "example", "demo", "docs", "hack", "testutil", "testutils", "testing")
}
