package install

import (
	"reflect"

	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

type goLayout struct{}

func (goLayout) traits() Traits { return Traits{noun: "Go package", BuiltByCode: true} }

// find makes an install of each Go package that builds roles.
func (goLayout) find(r *Repo, _ map[string]bool) []*recipe {
	var recipes []*recipe
	for folder, files := range byFolder(r.Containing(tree.IsGoProgram, "PolicyRule{")) {
		recipes = append(recipes, &recipe{Path: folder, Files: files})
	}
	return recipes
}

func (goLayout) read(*Install) *content { return &content{} }

// Built returns an install of one object that a Go file builds, given as a manifest. It is in no
// list of installs, and holds for this version of the repository only.
func (r *Repo) Built(file, manifest string) *Install {
	found := &recipe{Traits: goLayout{}.traits(), Path: file, Files: []string{file}, layout: goLayout{}}
	objects := objectsIn(yamldoc.Split(file, manifest))
	return &Install{recipe: found, Repo: r, content: &content{objects: objects}, derived: map[reflect.Type]any{}}
}
