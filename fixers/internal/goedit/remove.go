package goedit

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// remove takes out each write that gives a field a constant.
func (p planner) remove(f field) ([]action, error) {
	var actions []action
	for _, write := range f.holder.WritesOf(f.name()) {
		if write.Site == nil || !write.Value.May(operand.Constant) {
			continue
		}
		if write.Value.May(operand.Input, operand.Override, operand.Unknown) {
			return nil, errors.New("the value at " + write.Site.Place().String() + " may also be the user's own, which must stay")
		}
		if err := errors.Join(p.refuse(write.Site), dereferenced(write.Site, f.name())); err != nil {
			return nil, err
		}
		switch node := write.Site.Node.(type) {
		case *ast.KeyValueExpr:
			actions = append(actions, func(d *draft) { d.file(write.Site).cut(write.Site, node) })
		case *ast.CallExpr:
			method, _ := node.Fun.(*ast.SelectorExpr)
			actions = append(actions, func(d *draft) { d.file(write.Site).cutRange(write.Site, method.X.End(), node.End()) })
		case *ast.AssignStmt:
			if len(node.Lhs) != 1 || plainStatement(write.Site) != node {
				return nil, f.unfollowed()
			}
			actions = append(actions, func(d *draft) { d.file(write.Site).cut(write.Site, withEmptiedBranch(write.Site)) })
		}
	}
	return actions, nil
}

// dereferenced finds code in the package that would crash once the field is nil.
func dereferenced(write *operand.Site, name string) error {
	pattern := regexp.MustCompile(`\*[\w.\[\]]+\.` + name + `\b`)
	for _, fn := range write.Func.Package.Funcs {
		source := fn.File.Source(fn.Node)
		if at := pattern.FindStringIndex(source); at != nil && !strings.Contains(source, name+" != nil") && !strings.Contains(source, name+" == nil") {
			return errors.New(text.Place(fn.File.Path, fn.File.Line(fn.Node.Pos()+token.Pos(at[0]))) + " reads " + text.Code(name) + " and needs it to be set")
		}
	}
	return nil
}

// withEmptiedBranch returns the `if` whose only statement this is, or else the statement.
func withEmptiedBranch(site *operand.Site) ast.Node {
	for _, node := range site.Func.Around(site.Node) {
		if branch, ok := node.(*ast.IfStmt); ok && branch.Init == nil && branch.Else == nil && len(branch.Body.List) == 1 && branch.Body.List[0] == site.Node {
			return branch
		}
	}
	return site.Node
}

// cut removes an element or a statement, with its line where it has that to itself.
func (f *file) cut(site *operand.Site, node ast.Node) {
	start, end := f.Offset(node.Pos()), f.Offset(node.End())
	if strings.HasPrefix(f.Text[end:], ",") {
		end++
	}
	rest := strings.TrimSpace(f.Text[end:text.LineEnd(f.Text, end)])
	if lineStart := text.LineStart(f.Text, start); strings.TrimSpace(f.Text[lineStart:start]) == "" && (rest == "" || strings.HasPrefix(rest, "//")) {
		start, end = lineStart, text.NextLine(f.Text, end)
	}
	f.cutRange(site, f.AST.FileStart+token.Pos(start), f.AST.FileStart+token.Pos(end))
}

func (f *file) cutRange(site *operand.Site, from, to token.Pos) {
	f.cuts = append(f.cuts, cut{site, from, to})
	f.edits = append(f.edits, text.Edit{Path: f.Path, Start: f.Offset(from), End: f.Offset(to)})
}

// A cut is code that an edit removes from a function.
type cut struct {
	site     *operand.Site
	from, to token.Pos
}

func (f *file) isCut(node ast.Node) bool {
	return slices.ContainsFunc(f.cuts, func(c cut) bool { return c.from <= node.Pos() && node.Pos() < c.to })
}

// dropUnused removes the variables and imports that only the removed code used.
func (f *file) dropUnused() {
	for next := 0; next < len(f.cuts); next++ {
		site := f.cuts[next].site
		for node := range ast.Preorder(site.Func.Node) {
			name, ok := node.(*ast.Ident)
			if !ok || f.isCut(name) || !f.isOrphan(site.Func.Info(), name) {
				continue
			}
			if statement := plainStatement(&operand.Site{Func: site.Func, Node: name}); statement != nil && declaresOne(statement) {
				f.cut(site, statement)
			}
		}
	}
	for _, spec := range f.AST.Imports {
		if len(f.cuts) > 0 && f.lostItsUses(importName(spec)) {
			f.cut(f.cuts[0].site, f.importNode(spec))
		}
	}
}

func (f *file) isOrphan(info *types.Info, name *ast.Ident) bool {
	variable, _ := info.Defs[name].(*types.Var)
	used := false
	for use, object := range info.Uses {
		if object == variable {
			if used = true; !f.isCut(use) {
				return false
			}
		}
	}
	return used
}

func declaresOne(statement ast.Stmt) bool {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		return len(s.Lhs) == 1
	case *ast.DeclStmt:
		decl, _ := s.Decl.(*ast.GenDecl)
		spec, ok := decl.Specs[0].(*ast.ValueSpec)
		return ok && len(decl.Specs) == 1 && len(spec.Names) == 1
	}
	return false
}

func (f *file) lostItsUses(qualifier string) bool {
	used := false
	for node := range ast.Preorder(f.AST) {
		if selector, ok := node.(*ast.SelectorExpr); ok && f.Source(selector.X) == qualifier {
			if used = true; !f.isCut(selector) {
				return false
			}
		}
	}
	return used
}
