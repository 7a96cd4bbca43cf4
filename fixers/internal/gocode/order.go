package gocode

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/cfg"
)

// mostOrdered is the most writes to one variable that are put in order. Of more, each may hold.
const mostOrdered = 64

func holds(outer, inner ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// Around lists the nodes of the function that hold the node, the innermost first.
func (f *Func) Around(node ast.Node) []ast.Node {
	var outer []ast.Node
	found := false
	ast.Inspect(f.Node, func(n ast.Node) bool {
		if found = found || n == node; found || n == nil || !holds(n, node) {
			return false
		}
		outer = append(outer, n)
		return true
	})
	slices.Reverse(outer)
	return outer
}

// Statement returns the innermost statement that holds the node and stands in a block or a case.
func (f *Func) Statement(node ast.Node) ast.Stmt {
	for _, outer := range f.Around(node) {
		switch outer.(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
			if statement, ok := node.(ast.Stmt); ok && !isClause(statement) && !isSwitchBody(statement) {
				return statement
			}
		}
		node = outer
	}
	return nil
}

func isClause(statement ast.Stmt) bool {
	switch statement.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return true
	}
	return false
}

func isSwitchBody(statement ast.Stmt) bool {
	block, ok := statement.(*ast.BlockStmt)
	return ok && len(block.List) > 0 && isClause(block.List[0])
}

// ownerOf returns the innermost closure that holds the node, or else the function.
func (f *Func) ownerOf(node ast.Node) ast.Node {
	for _, closure := range slices.Backward(f.checked().closures) {
		if closure != node && holds(closure, node) {
			return closure
		}
	}
	return f.Node
}

// A graph is the control flow of one function or closure.
type graph struct{ *cfg.CFG }

// A point is a node of a block.
type point struct {
	block *cfg.Block
	index int
}

func (f *Func) graphOf(owner ast.Node) *graph {
	b := f.checked()
	if b.graphs == nil {
		b.graphs = map[ast.Node]*graph{}
	}
	if _, block := signatureOf(owner); b.graphs[owner] == nil && block != nil {
		b.graphs[owner] = &graph{cfg.New(block, func(call *ast.CallExpr) bool { return calledName(call, b.info) != "panic" })}
	}
	return b.graphs[owner]
}

// locate finds the node, or the statement that holds it. A range's variables are set at each round.
func (g *graph) locate(node ast.Node) (point, bool) {
	if g == nil {
		return point{}, false
	}
	for _, block := range g.Blocks {
		if loop, ok := block.Stmt.(*ast.RangeStmt); ok && block.Kind == cfg.KindRangeBody && (loop.Key == node || loop.Value == node) {
			return point{block, -1}, true
		}
	}
	for _, block := range g.Blocks {
		if index := slices.IndexFunc(block.Nodes, func(n ast.Node) bool { return holds(n, node) }); index >= 0 {
			return point{block, index}, true
		}
	}
	return point{}, false
}

// leads reports whether a run can go from just after one point to another, passing none of the barriers.
func leads(from, to point, barriers []point, loops bool) bool {
	seen := map[*cfg.Block]bool{}
	var onwards func(point) bool
	onwards = func(p point) bool {
		end, barred := len(p.block.Nodes), false
		for _, barrier := range barriers {
			if barrier.block == p.block && barrier.index > p.index && barrier.index <= end {
				end, barred = barrier.index, true
			}
		}
		if to.block == p.block && to.index > p.index && to.index <= end {
			return true
		}
		return !barred && slices.ContainsFunc(p.block.Succs, func(next *cfg.Block) bool {
			if seen[next] || !loops && loopsBack(p.block, next, from) {
				return false
			}
			seen[next] = true
			return onwards(point{next, -2})
		})
	}
	return onwards(from)
}

// loopsBack reports whether an edge starts another round of a loop that holds the point.
func loopsBack(block, next *cfg.Block, from point) bool {
	entersBody := next.Kind == cfg.KindRangeBody || next.Kind == cfg.KindForBody
	if !entersBody || block == from.block && block.Kind != cfg.KindForBody || from.index >= len(from.block.Nodes) {
		return false
	}
	if from.index < 0 {
		return next == from.block
	}
	return len(next.Nodes) > 0 && holds(next.Stmt, from.block.Nodes[from.index]) && next.Nodes[0].Pos() <= from.block.Nodes[from.index].Pos()
}

// Leads reports whether one round of the function can pass the first node and then the second, and
// none of the barriers between them. A closure counts as run where it is written. A first node of
// nil is the function's start.
func (f *Func) Leads(first, second ast.Node, barriers ...ast.Node) bool {
	if first == nil {
		return !slices.ContainsFunc(barriers, func(barrier ast.Node) bool { return f.Precedes(barrier, second) })
	}
	owner := f.ownerOf(first)
	for !holds(owner, second) && owner != f.Node {
		owner = f.ownerOf(owner)
	}
	g := f.graphOf(owner)
	from, foundFirst := g.locate(first)
	to, foundSecond := g.locate(second)
	if !foundFirst || !foundSecond || from == to {
		return first.End() <= second.Pos()
	}
	var points []point
	for _, barrier := range barriers {
		if at, ok := g.locate(barrier); ok && f.ownerOf(barrier) == owner {
			points = append(points, at)
		}
	}
	return leads(from, to, points, false)
}

// Precedes reports whether every run that gets to the second node has passed the first.
func (f *Func) Precedes(first, second ast.Node) bool {
	owner := f.ownerOf(first)
	g := f.graphOf(owner)
	barrier, foundFirst := g.locate(first)
	to, foundSecond := g.locate(second)
	if !foundFirst || !foundSecond || barrier == to {
		return foundFirst && foundSecond && first.End() <= second.Pos()
	}
	return !leads(point{g.Blocks[0], -2}, to, []point{barrier}, true)
}

// reaching keeps the writes to a variable that may hold at a use, and reports whether the value
// with which the function began may.
func (f *Func) reaching(writes []write, variable *types.Var, use ast.Expr, isParameter bool) (kept []write, initial bool) {
	if len(writes) == 0 || len(writes) == 1 && !isParameter || len(writes) > mostOrdered {
		return writes, true
	}
	owner := f.ownerOf(use)
	g := f.graphOf(owner)
	to, found := g.locate(use)
	if !found || use.Pos() == variable.Pos() {
		return writes, true
	}
	points, barriers := make([]point, len(writes)), []point{}
	for i, w := range writes {
		if at, ok := g.locate(w.at); ok && f.ownerOf(w.at) == owner {
			if points[i] = at; w.whole {
				barriers = append(barriers, at)
			}
		}
	}
	initial = leads(point{g.Blocks[0], -2}, to, barriers, true)
	for i, w := range writes {
		inClosure := points[i].block == nil && holds(owner, w.at)
		if inClosure || points[i].block == nil && initial || points[i].block != nil && leads(points[i], to, barriers, true) {
			kept = append(kept, w)
		}
	}
	// Through a pointer that was handed on, a later write to a part shows too.
	if _, isPointer := variable.Type().(*types.Pointer); isPointer && !slices.ContainsFunc(kept, write.isPartial) {
		for _, w := range writes {
			if w.isPartial() && w.at.Pos() > use.Pos() {
				kept = append(kept, w)
			}
		}
	}
	return kept, initial
}

func (w write) isPartial() bool { return len(w.steps) > 0 }
