package operand

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// declare makes a variable. A workload that comes from elsewhere gets a place, so that what the
// code puts into it is seen.
func (f *frame) declare(object types.Object, v *Value, at ast.Node) *cell {
	if object == nil {
		return f.newCell(v)
	}
	if t, ok := object.Type().(*types.Pointer); ok && v.Form == Unknown && specPaths[apiType(t)] != nil {
		blank := f.newStruct(t, at)
		blank.Rest = unknown
		v = f.pointerTo(blank)
	}
	c := f.newCell(v)
	f.variables[object], f.cells = c, append(f.cells, c)
	return c
}

func (f *frame) lookup(object types.Object) *cell {
	for in := f; in != nil; in = in.outer {
		if c := in.variables[object]; c != nil {
			return c
		}
	}
	return nil
}

func (f *frame) assign(target ast.Expr, v *Value, at ast.Node) {
	switch target := target.(type) {
	case nil:
		return
	case *ast.Ident:
		if object := f.info.Defs[target]; object != nil {
			f.declare(object, v, target)
			return
		}
	case *ast.IndexExpr:
		if isMap(f.info.TypeOf(target.X)) {
			f.store(f.eval(target.X), f.eval(target.Index).Text(), v, at)
			return
		}
	}
	places := f.places(target)
	index, _ := target.(*ast.IndexExpr)
	site := f.site(at)
	if statement, ok := at.(*ast.AssignStmt); ok && v.May(List) && strings.Contains(f.fn.File.Source(statement.Rhs[0]), f.fn.File.Source(target)) {
		site = nil // it appends
	}
	for _, p := range places {
		if index != nil && len(places) > 1 {
			f.write(p, join(p.read(), v), site)
		} else {
			f.write(p, v, site)
		}
	}
	if len(places) == 0 && index == nil && f.hasUnknownIndex(target) {
		f.doubt(at, "changes an item that could not be told")
	}
}

// hasUnknownIndex reports whether the expression picks a known container by a number that is not known.
func (f *frame) hasUnknownIndex(expr ast.Expr) bool {
	for node := range ast.Preorder(expr) {
		if index, ok := node.(*ast.IndexExpr); ok && apiType(f.info.TypeOf(index)) == "Container" && !hasCall(index.X) {
			list := f.eval(index.X)
			return len(list.All()) > 0 && restOf(list) == nil
		}
	}
	return false
}

// places lists where an expression may be stored. It is empty for a value that is stored nowhere known.
func (f *frame) places(expr ast.Expr) []place {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		if c := f.lookup(f.info.ObjectOf(expr)); c != nil {
			return []place{{cell: c}}
		}
	case *ast.StarExpr:
		return targets(f.eval(expr.X))
	case *ast.IndexExpr:
		return f.elements(f.eval(expr.X), expr.Index)
	case *ast.SelectorExpr:
		if f.at(expr).Name().Name == "" {
			return descend(f.placesOrCopy(expr.X), append(f.embedded(expr), expr.Sel.Name))
		}
	}
	return nil
}

// placesOrCopy gives a place also to a value that has none, such as a call's result.
func (f *frame) placesOrCopy(expr ast.Expr) []place {
	if _, isIndex := expr.(*ast.IndexExpr); isIndex && !isMap(f.info.TypeOf(expr)) {
		return f.places(expr)
	}
	if _, isCall := expr.(*ast.CallExpr); !isCall {
		if places := f.places(expr); len(places) > 0 || hasIndex(expr) {
			return places
		}
	}
	return []place{{cell: f.newCell(f.eval(expr))}}
}

func hasIndex(expr ast.Expr) bool {
	selector, ok := expr.(*ast.SelectorExpr)
	if !ok {
		_, ok = expr.(*ast.IndexExpr)
		return ok
	}
	return hasIndex(selector.X)
}

// descend goes to a field, through the pointers on the way.
func descend(places []place, names []string) []place {
	for _, name := range names {
		var next []place
		for _, p := range places {
			holders := targets(p.read())
			if len(holders) == 0 {
				holders = []place{p}
			}
			for _, holder := range holders {
				next = append(next, holder.at(name))
			}
		}
		places = next[:min(len(next), mostOptions)]
	}
	return places
}

func targets(v *Value) []place {
	var places []place
	for _, option := range v.Options() {
		if option.Form == pointer {
			places = append(places, option.target)
		}
	}
	return places
}

// embedded names the fields that x.y passes without naming them.
func (f *frame) embedded(selector *ast.SelectorExpr) []string {
	return namesOf(gocode.PromotedThrough(f.info.Selections[selector]))
}

func namesOf(fields []*types.Var) []string {
	var names []string
	for _, field := range fields {
		names = append(names, field.Name())
	}
	return names
}

// elements lists the items that an index may mean.
func (f *frame) elements(list *Value, index ast.Expr) []place {
	var places []place
	at := f.eval(index)
	for _, option := range deref(list).Options() {
		for _, wanted := range at.Options() {
			for _, item := range pick(option.Items, wanted, f.isLast(index)) {
				places = append(places, place{cell: item.cell})
			}
		}
	}
	return places
}

func (f *frame) isLast(index ast.Expr) bool {
	difference, ok := index.(*ast.BinaryExpr)
	return ok && difference.Op == token.SUB && f.fn.File.Source(difference.Y) == "1" && strings.HasPrefix(f.fn.File.Source(difference.X), "len(")
}

func pick(items []Item, index *Value, last bool) []Item {
	var picked []Item
	least := 0 // of the items that come before
	for i, item := range items {
		var fits bool
		switch {
		case item.key != "":
			fits = item.key == index.text()
		case index.Form == position:
			fits = item.cell == index.target.cell
		case last:
			fits = !slices.ContainsFunc(items[i+1:], func(later Item) bool { return !later.Optional })
		case index.Form == Constant && index.Constant.Kind() == constant.Int:
			wanted, _ := constant.Int64Val(index.Constant)
			fits = least <= int(wanted) && int(wanted) <= i
		}
		if fits {
			picked = append(picked, item)
		}
		if !item.Optional {
			least++
		}
	}
	return picked
}

func isMap(t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Map)
	return ok
}

// store sets an entry of a map, which is a pointer to a list whose items have keys.
func (f *frame) store(table *Value, key string, v *Value, at ast.Node) {
	for _, p := range targets(table) {
		entries := p.read()
		if same := pick(entries.All(), f.text(key, at), false); len(same) > 0 && !hasHole(key) {
			f.set(same[0].cell, v)
			continue
		}
		entry := Item{cell: f.newCell(v), key: key, Added: f.site(at), Optional: f.optional}
		f.write(p, extend(entries, []Item{entry}, nil), nil)
	}
}

// extend appends to each list that the value may be.
func extend(list *Value, items []Item, rest *Value) *Value {
	return list.each(func(option *Value) *Value {
		return bounded(&Value{Form: List, Origin: option.Origin, Items: slices.Concat(option.Items, items), Rest: join(restOf(option), rest)})
	})
}
