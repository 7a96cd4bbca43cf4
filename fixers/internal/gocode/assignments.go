package gocode

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// An Assignment is a statement that writes to a variable or to a part of it.
type Assignment struct {
	At ast.Node
	// Value is zero for a declaration without one.
	Value Value
	// Part is the path to what is written. It is empty for the variable, and for its ObjectMeta.
	Part []string
	// Replaces is set where nothing of the earlier value is left in that part.
	Replaces bool
}

// Variable returns the variable that x, &x or *x names, or nil.
func (v Value) Variable() *types.Var {
	if variable, steps := v.root(); len(steps) == 0 {
		return variable
	}
	return nil
}

// Root returns the variable that an expression such as &x.a[i] starts from, or nil.
func (v Value) Root() *types.Var {
	variable, _ := v.root()
	return variable
}

func (v Value) root() (*types.Var, []step) {
	if !v.Exists() {
		return nil, nil
	}
	return v.code().rooted(v.Expr, v.info())
}

// Assignments lists all that the value's function writes to its root variable, in the order of the source.
func (v Value) Assignments() []Assignment {
	var assignments []Assignment
	for _, w := range v.Func().checked().writes[v.Root()] {
		value := v.At(w.value).via(w.from, nil)
		value.result = w.result
		part := Value{path: v.code().join(w.steps, nil)}.Part()
		assignments = append(assignments, Assignment{w.at, value, part, w.whole})
	}
	return assignments
}

// Passed lists the arguments for a parameter: that of the call at hand, or else those of all calls.
// It reports whether the call is known.
func (v Value) Passed() (arguments []Argument, known bool) {
	given, ok := v.Func().checked().parameters[v.Variable()]
	if !ok || given.position < 0 {
		return nil, false
	}
	entries := []*frame{v.frame}
	if known = v.frame.owner == given.owner && v.frame.call.Exists(); !known {
		entries = v.Scope().entries(v.Func(), given.owner)
	}
	for _, entered := range entries {
		if call, _ := entered.call.Call(); given.position < call.NumArgs() {
			arguments = append(arguments, Argument{call.Arg(given.position), call})
		}
	}
	return arguments, known
}

// An Argument is a value with the call that passes it.
type Argument struct {
	Value
	Of Call
}

// IsParameter reports whether the value is a parameter or a receiver.
func (v Value) IsParameter() bool {
	_, ok := v.Func().checked().parameters[v.Variable()]
	return ok
}

// FieldValues lists what the functions put into the fields of those names, in literals and in
// assignments, whatever the struct.
func (s *Scope) FieldValues(funcs []*Func, names ...string) []FieldValue {
	var values []FieldValue
	for _, f := range funcs {
		for node := range ast.Preorder(f.Node) {
			switch node := node.(type) {
			case *ast.CompositeLit:
				for given, value := range fieldsOf(node, f.Info()) {
					if slices.Contains(names, given.name) {
						values = append(values, FieldValue{s.At(f, value), given.name, s.At(f, node)})
					}
				}
			case *ast.AssignStmt:
				for i, target := range node.Lhs {
					selector, ok := target.(*ast.SelectorExpr)
					if ok && slices.Contains(names, selector.Sel.Name) {
						value := s.At(f, node.Rhs[min(i, len(node.Rhs)-1)])
						value.result = i - min(i, len(node.Rhs)-1)
						values = append(values, FieldValue{value, selector.Sel.Name, s.At(f, selector.X)})
					}
				}
			}
		}
	}
	return values
}

// A FieldValue is what a field of a struct is given.
type FieldValue struct {
	Value
	FieldName string
	// Of is the literal, or the x of x.Field = ….
	Of Value
}

// Holder returns the variable that a literal or a call is assigned to, whose parts include what the
// function assigns to them later. Where there is none, it returns the value itself.
func (v Value) Holder() Value {
	b := v.Func().checked()
	for _, outer := range v.Func().Around(v.Expr) {
		var targets, values []ast.Expr
		switch outer := outer.(type) {
		case *ast.UnaryExpr, *ast.ParenExpr:
			continue
		case *ast.AssignStmt:
			targets, values = outer.Lhs, outer.Rhs
		case *ast.ValueSpec:
			targets, values = []ast.Expr{outer.Names[0]}, outer.Values
		}
		if len(values) == 1 && len(targets) > 0 {
			if name, ok := targets[0].(*ast.Ident); ok && b.info.Defs[name] != nil && v.Func().Decl() != nil {
				return v.At(name)
			}
		}
		break
	}
	return v
}

// ChangedBy lists the fields of a variable that a closure written beside it assigns to, or hands
// on by address. An empty name stands for the whole.
func (v Value) ChangedBy(closure Value) (fields []string, known bool) {
	if _, known = closure.Expr.(*ast.FuncLit); !known || !v.Exists() {
		return nil, false
	}
	variable, _ := v.code().rooted(v.Expr, v.info())
	add := func(at ast.Node, steps []step) {
		if holds(closure.Expr, at) {
			fields = append(fields, append(slices.Clone(steps), step{})[0].name)
		}
	}
	for _, w := range v.Func().body.writes[variable] {
		add(w.at, w.steps)
	}
	for _, l := range v.Func().body.loans[variable] {
		if call, _ := v.At(l.call).Call(); l.address || len(l.steps) == 0 && !strings.HasPrefix(call.Callee.Name, "Get") {
			add(l.call, l.steps)
		}
	}
	return fields, variable != nil
}
