package gocode

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A body is a checked function, with an index of what it does.
type body struct {
	info     *types.Info
	calls    []*ast.CallExpr
	literals []*ast.CompositeLit
	closures []*ast.FuncLit
	guards   []guard
	switches []guard // nil until asked for
	// writes is keyed by variable, and by each of the repository's fields on the way.
	writes     map[*types.Var][]write
	loans      map[*types.Var][]loan
	parameters map[*types.Var]parameter
	graphs     map[ast.Node]*graph
}

// A write puts a value into a variable or a field, or into a part of it.
type write struct {
	at    ast.Node // after which it holds
	steps []step   // to the part
	// value is nil for a declaration's zero value, and for an operation such as +=.
	value  ast.Expr
	result int    // which of a call's results
	from   []step // to the part of value that is taken
	// whole is set where nothing of the earlier value is left in that part.
	whole   bool
	literal bool // it is a field of a composite literal
}

// A loan hands a variable, or a part of it, to a call that may write to it.
type loan struct {
	call     *ast.CallExpr
	position int // -1 for the receiver
	steps    []step
	address  bool // it is passed as &x
}

// A parameter belongs to a function or a closure. A receiver's position is -1.
type parameter struct {
	owner    ast.Node
	position int
	variadic bool
}

// setters maps the accessors of metav1.Object and of unstructured objects to what they write.
var setters = map[string]string{
	"SetName": "Name", "SetNamespace": "Namespace", "SetKind": "Kind", "SetAPIVersion": "APIVersion",
	"SetOwnerReferences": "OwnerReferences", "SetGroupVersionKind": GroupVersionKind, "SetUnstructuredContent": "Object",
}

// GroupVersionKind stands in a path for what an object's SetGroupVersionKind was given.
const GroupVersionKind = "GroupVersionKind()"

type indexer struct {
	*body
	code *Code
}

func indexBody(f *Func, info *types.Info) *body {
	x := indexer{code: f.Package.code, body: &body{
		info: info, writes: map[*types.Var][]write{}, loans: map[*types.Var][]loan{}, parameters: map[*types.Var]parameter{},
	}}
	ast.Inspect(f.Node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			x.addParameters(node, node.Recv, -1)
			x.addParameters(node, node.Type.Params, 0)
		case *ast.FuncLit:
			x.closures = append(x.closures, node)
			x.addParameters(node, node.Type.Params, 0)
		case *ast.CallExpr:
			x.addCall(node)
		case *ast.CompositeLit:
			x.addLiteral(node)
		case *ast.AssignStmt:
			if node.Tok == token.ASSIGN || node.Tok == token.DEFINE {
				x.addAssignment(node, node.Lhs, node.Rhs)
			} else {
				x.addWrite(node.Lhs[0], write{at: node, whole: true})
			}
		case *ast.ValueSpec:
			names := make([]ast.Expr, len(node.Names))
			for i, name := range node.Names {
				names[i] = name
			}
			x.addAssignment(node, names, node.Values)
		case *ast.RangeStmt:
			x.addWrite(node.Key, write{at: node.Key, value: node.X, from: []step{{name: mapKey}}, whole: true})
			x.addWrite(node.Value, write{at: node.Value, value: node.X, from: []step{{name: Element}}, whole: true})
		case *ast.SendStmt:
			x.addWrite(node.Chan, write{at: node, steps: []step{{name: Element}}, value: node.Value})
		case *ast.TypeSwitchStmt:
			x.addTypeSwitch(node)
		case *ast.SwitchStmt:
			x.addSwitch(node.Tag, node.Body)
		case *ast.IfStmt:
			x.addBranch(node)
		case *ast.BlockStmt:
			x.addGuards(node.List)
		case *ast.CaseClause:
			x.addGuards(node.Body)
		}
		return true
	})
	return x.body
}

func (x indexer) addParameters(owner ast.Node, list *ast.FieldList, position int) {
	if list == nil {
		return
	}
	for _, field := range list.List {
		_, variadic := field.Type.(*ast.Ellipsis)
		for i, name := range field.Names {
			if variable, ok := x.info.Defs[name].(*types.Var); ok {
				x.parameters[variable] = parameter{owner, position + i, variadic}
			}
		}
		position += max(1, len(field.Names))
	}
}

func (x indexer) addAssignment(at ast.Node, targets, values []ast.Expr) {
	for i, target := range targets {
		w := write{at: at, whole: true}
		if len(values) == len(targets) {
			w.value = values[i]
		} else if len(values) == 1 {
			w.value, w.result = values[0], i
		}
		if selector, ok := target.(*ast.SelectorExpr); ok && isMetadata(selector.Sel.Name) {
			w.whole = false
		}
		x.addWrite(target, w)
	}
}

func (x indexer) addWrite(target ast.Expr, w write) {
	variable, steps := x.code.rooted(target, x.info)
	w.steps = append(steps, w.steps...)
	w.whole = w.whole && !slices.ContainsFunc(w.steps, step.isElement)
	if variable != nil {
		x.writes[variable] = append(x.writes[variable], w)
	}
	for i, s := range w.steps {
		if s.field != nil {
			toField := w
			toField.steps = w.steps[i+1:]
			x.writes[s.field] = append(x.writes[s.field], toField)
		}
	}
}

func (x indexer) addLiteral(literal *ast.CompositeLit) {
	x.literals = append(x.literals, literal)
	if named := NamedOf(x.info.TypeOf(literal)); named != nil && !x.code.isOwn(named.Obj()) {
		return
	}
	for field, value := range fieldsOf(literal, x.info) {
		if field.object != nil {
			x.writes[field.object.Origin()] = append(x.writes[field.object.Origin()], write{at: value, value: value, literal: true})
		}
	}
}

func (x indexer) addTypeSwitch(statement *ast.TypeSwitchStmt) {
	if plain, ok := statement.Assign.(*ast.ExprStmt); ok {
		x.addSwitch(plain.X, statement.Body)
	}
	assignment, ok := statement.Assign.(*ast.AssignStmt)
	if !ok {
		return
	}
	x.addSwitch(assignment.Rhs[0], statement.Body)
	for _, clause := range statement.Body.List {
		if variable, ok := x.info.Implicits[clause].(*types.Var); ok {
			x.writes[variable] = append(x.writes[variable], write{at: assignment, value: assignment.Rhs[0], whole: true})
		}
	}
}

func (x indexer) addCall(call *ast.CallExpr) {
	x.calls = append(x.calls, call)
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && qualifier(selector, x.info) == nil {
		receiver := selector.X
		if part := setters[selector.Sel.Name]; part != "" && len(call.Args) == 1 {
			if inner, ok := receiver.(*ast.CallExpr); ok {
				if getter, ok := inner.Fun.(*ast.SelectorExpr); ok && strings.HasPrefix(getter.Sel.Name, "GetObject") {
					receiver = getter.X
				}
			}
			x.addWrite(receiver, write{at: call, steps: []step{{name: part}}, value: call.Args[0], whole: true})
		} else {
			x.addLoan(call, -1, receiver, x.code.promotedSteps(selector, x.info))
		}
	}
	for position, argument := range call.Args {
		x.addLoan(call, position, argument, nil)
	}
}

func (x indexer) addLoan(call *ast.CallExpr, position int, lent ast.Expr, further []step) {
	address, _ := lent.(*ast.UnaryExpr)
	if _, plain := x.info.TypeOf(lent).(*types.Basic); plain && address == nil && !IsOpaque(x.info.TypeOf(lent)) {
		return
	}
	variable, steps := x.code.rooted(lent, x.info)
	if variable != nil {
		x.loans[variable] = append(x.loans[variable], loan{call, position, append(steps, further...), address != nil && address.Op == token.AND})
	}
}

func (c *Code) isOwn(object types.Object) bool {
	p := c.packages[nameOf(object).Package]
	return p != nil && p.Own()
}
