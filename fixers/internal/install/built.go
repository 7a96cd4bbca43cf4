package install

import "github.com/fixperms/fixperms/fixers/internal/tree"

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
