package operand

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

func (f *frame) newStruct(t types.Type, at ast.Node) *Value {
	return &Value{Form: Struct, Type: apiType(t), named: gocode.NamedOf(t), Origin: f.site(at), Fields: map[string]Field{}}
}

func (f *frame) literal(e *ast.CompositeLit) *Value {
	t := f.info.TypeOf(e)
	if t == nil {
		return unknown
	}
	if elided, ok := t.(*types.Pointer); ok {
		return f.pointerTo(f.structLiteral(e, elided.Elem()))
	}
	switch t.Underlying().(type) {
	case *types.Slice, *types.Array:
		return f.listLiteral(e, false)
	case *types.Map:
		if !carries(t, 0) {
			return unknown
		}
		return f.pointerTo(f.listLiteral(e, true))
	}
	return f.structLiteral(e, t)
}

func (f *frame) structLiteral(e *ast.CompositeLit, t types.Type) *Value {
	v := f.newStruct(t, e)
	structure, _ := t.Underlying().(*types.Struct)
	for i, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			given := f.eval(pair.Value)
			v.Fields[gosrc.Name(pair.Key)] = Field{given, []Write{{f.site(pair), deref(given)}}}
		} else if structure != nil && i < structure.NumFields() {
			v.Fields[structure.Field(i).Name()] = Field{Value: f.eval(element)}
		}
	}
	if v.Type == "Container" {
		f.observe(v, false)
	}
	return v
}

func (f *frame) listLiteral(e *ast.CompositeLit, keyed bool) *Value {
	if len(e.Elts) > longestList {
		return unknown
	}
	v := &Value{Form: List, Origin: f.site(e)}
	for _, element := range e.Elts {
		item := Item{Added: v.Origin}
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			if element = pair.Value; keyed {
				item.key = f.eval(pair.Key).Text()
			}
		}
		item.cell = f.newCell(f.eval(element))
		v.Items = append(v.Items, item)
	}
	return v
}

// global returns the value of a package's variable. One that is assigned elsewhere may be anything too.
func (f *frame) global(variable *types.Var, at ast.Expr) *Value {
	initialiser := f.code.FuncOf(variable)
	if initialiser == nil || f.depth >= deepestCall {
		return unknown
	}
	spec, _ := initialiser.Node.(*ast.ValueSpec)
	index := slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return name.Name == variable.Name() })
	inner := f.newFrame(initialiser, f.site(at))
	v := inner.evalAll(spec.Values, len(spec.Names))[index]
	if f.isReassigned(initialiser, variable) {
		return join(v, unknown)
	}
	return v
}

func (m *machine) isReassigned(initialiser *gocode.Func, variable *types.Var) bool {
	if known, ok := m.reassigned[variable]; ok {
		return known
	}
	name := regexp.QuoteMeta(variable.Name())
	writes := regexp.MustCompile(`\b` + name + `(\.[\w.]+)? \+?= |Var\w*\(&` + name + `\b`)
	found := slices.ContainsFunc(initialiser.Package.Funcs, func(fn *gocode.Func) bool {
		return fn.Decl() != nil && mentions(fn, variable.Name()) && writes.MatchString(fn.File.Source(fn.Node))
	})
	if _, plain := variable.Type().Underlying().(*types.Basic); !found && plain && variable.Exported() {
		qualified := variable.Pkg().Name() + "." + variable.Name()
		found = len(m.code.Files().Containing(tree.IsGoProgram, qualified+" = ", "Var(&"+qualified)) > 0
	}
	m.reassigned[variable] = found
	return found
}
