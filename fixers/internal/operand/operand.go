// Package operand works out the pods that a repository's Go code builds, without running it.
//
// It follows the code from the outermost function that handles a pod, through helpers, closures,
// later assignments, appends, builder chains and apply configurations. Where a condition is not
// known it takes both sides, and a value becomes a choice. What a custom resource or a library
// decides is a hole. Ways that return an error are left out, and so is what reflection does.
package operand

import (
	"cmp"
	"context"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Survey is the pods that the code builds.
type Survey struct {
	Code *gocode.Code
	Pods []*Pod
	// Complete is false where some code was too large to follow.
	Complete bool
}

// Of returns the pods that the tree's Go code builds. All who ask share the answer.
func Of(files *tree.Tree) *Survey {
	return tree.Memo(files, ".go", func(context.Context, *tree.Tree) *Survey { return read(gocode.Of(files)) })
}

func read(code *gocode.Code) *Survey {
	defer code.Timed()()
	m := &machine{
		code: code, scope: code.Everywhere(), builders: map[*gocode.Func]bool{}, entered: map[*gocode.Func]bool{},
		reassigned: map[*types.Var]bool{}, sightings: map[*Site]*sighting{}, doubts: map[*Site]string{},
	}
	complete := m.runAll()
	return &Survey{Code: code, Pods: m.pods(), Complete: complete}
}

// A sighting is the last state in which a workload, a pod's spec or a container was seen.
type sighting struct {
	value *Value
	// sent is set once it has been handed to the API server, after which changes are of no account.
	sent, cutShort bool
}

func (m *machine) observe(v *Value, sent bool) {
	visit(v, func(part *Value) {
		known := m.sightings[part.Origin]
		if part.Origin == nil || specPaths[part.Type] == nil && part.Type != "Container" || known != nil && known.sent {
			return
		}
		switch containers := part.Get(specPaths[part.Type]...).Get("Containers"); {
		case m.isSpent() && known != nil:
			known.cutShort = true
		case part.Type == "Container" || len(containers.All()) > 0:
			m.sightings[part.Origin] = &sighting{value: m.freeze(part), sent: sent, cutShort: m.isSpent()}
		case known != nil && containers.May(Unknown):
			m.doubts[part.Origin] = "its containers are later replaced by code that could not be followed"
		}
	})
}

// pods keeps the workloads, and the specs and containers that are in none of them.
func (m *machine) pods() []*Pod {
	var found []*Pod
	for _, origin := range slices.SortedFunc(maps.Keys(m.sightings), compareSites) {
		seen := m.sightings[origin]
		for _, pod := range newPods(seen.value) {
			if pod.Doubt = cmp.Or(m.doubts[origin], m.doubts[pod.Spec.Origin]); seen.cutShort {
				pod.Doubt = "the code around " + origin.Place().String() + " is too large to follow"
			}
			found = append(found, pod)
		}
	}
	slices.SortStableFunc(found, func(a, b *Pod) int { return a.rank() - b.rank() })
	var kept []*Pod
	placed := map[ast.Node]int{}
	distinct := map[string]bool{}
	for _, pod := range found {
		isNew := func(c *Container) bool {
			rank, ok := placed[c.Origin.Node]
			return !ok || rank == pod.rank() || pod.IsWorkload() && pod.Name != gocode.Hole
		}
		if !slices.ContainsFunc(pod.Containers, isNew) {
			continue
		}
		key := pod.fingerprint()
		if distinct[key] {
			continue
		}
		kept, distinct[key] = append(kept, pod), true
		for _, c := range pod.Containers {
			if _, ok := placed[c.Origin.Node]; !ok {
				placed[c.Origin.Node] = pod.rank()
			}
		}
	}
	return kept
}

// rank puts first the pods of which most is known.
func (p *Pod) rank() int {
	switch {
	case p.IsWorkload() && p.Object.Rest == nil && p.Object.Get("ObjectMeta").Form != Unset:
		return 0
	case p.IsWorkload():
		return 1
	case p.Object.Type == "PodTemplateSpec":
		return 2
	case p.Kind == "PodSpec":
		return 3
	}
	return 4
}

func compareSites(a, b *Site) int {
	if a == nil || b == nil {
		return cmp.Compare(a.depth(), b.depth())
	}
	if order := cmp.Or(strings.Compare(a.Func.File.Path, b.Func.File.Path), cmp.Compare(a.Node.Pos(), b.Node.Pos())); order != 0 {
		return order
	}
	return compareSites(a.Caller, b.Caller)
}

func (s *Site) depth() int {
	if s == nil {
		return 0
	}
	return 1 + s.Caller.depth()
}
