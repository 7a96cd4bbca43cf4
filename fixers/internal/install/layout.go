package install

import (
	"cmp"
	"slices"
)

// A layout is a way to package manifests. Each has a file of its own, and a line in layouts.
type layout interface {
	// find returns the layout's installs among the files that no earlier layout has taken.
	find(r *Repo, taken map[string]bool) []*recipe
	read(i *Install) *content
	traits() Traits
}

// Traits are all that other packages know of an install's layout.
type Traits struct {
	// noun reads well after "the".
	noun string
	// Renders is set where Helm or kustomize must run to give the objects, which costs time.
	Renders bool
	// HasValues is set where the installer's values choose among Modes.
	HasValues bool
	// Overlays is set where patches and prefixes are laid over the written objects.
	Overlays bool
	// ByOLM is set where OLM makes the objects, from a CSV.
	ByOLM bool
	// Loose is set where only a folder or a file holds the objects together.
	Loose bool
	// BuiltByCode is set where a program builds the objects. Such an install has no Objects.
	BuiltByCode bool
}

// layouts take their files in this order.
func layouts() []layout {
	return []layout{chartLayout{}, kustomizeLayout{}, bundleLayout{}, plainLayout{}, embeddedLayout{}, goLayout{}}
}

// discover sorts the repository's files into installs.
func discover(r *Repo) []*recipe {
	recipes, taken := []*recipe{}, map[string]bool{}
	for _, l := range layouts() {
		for _, found := range l.find(r, taken) {
			found.layout, found.Traits = l, l.traits()
			for i, name := range found.Files {
				found.Files[i] = r.Real(name)
			}
			found.Files = slices.Compact(slices.Sorted(slices.Values(found.Files)))
			recipes = append(recipes, found)
		}
	}
	slices.SortFunc(recipes, func(a, b *recipe) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.noun, b.noun)) })
	judgeStanding(r, recipes)
	return recipes
}

// asWritten reads a layout whose files are applied as they are.
type asWritten struct{}

func (asWritten) read(i *Install) *content { return &content{objects: objectsIn(i.Docs())} }
