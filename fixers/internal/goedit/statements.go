package goedit

import (
	"errors"
	"go/ast"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var errNoCall = errors.New("no call returns it for this workload alone")

// afterCall edits a struct after the innermost call that returns it for this workload alone.
func (p planner) afterCall(v *operand.Value, t reflect.Type, fields yamldoc.Map) ([]action, error) {
	for site := v.Origin; site != nil && site.Caller != nil; site = site.Caller {
		call := site.Caller
		if name := gocode.NameOf(resultType(call)).Name; strings.TrimSuffix(name, "ApplyConfiguration") != v.Type || p.refuse(call) != nil {
			continue
		}
		if v.IsConfiguration() {
			return chainAfter(call, v, t, fields)
		}
		return statementsAfter(call, v.Origin, "", v, t, fields)
	}
	return nil, errNoCall
}

// afterPod edits a spec or a container after the innermost call that returns the workload alone.
func (p planner) afterPod(pod *operand.Pod, c *operand.Container, fields yamldoc.Map) ([]action, error) {
	target, t, suffix := pod.Spec, specType, ""
	if c != nil {
		target, t, suffix = c.Value, containerType, "."+c.List+"["+strconv.Itoa(c.Index)+"]"
	}
	if c != nil && c.Index < 0 || pod.Object.IsConfiguration() {
		return nil, errNoCall
	}
	for site := pod.Containers[0].Origin; site.Caller != nil; site = site.Caller {
		if path, ok := operand.SpecPath(resultType(site.Caller)); ok && p.otherPods.refuse(site.Caller) == nil {
			return statementsAfter(site.Caller, site, strings.Join(append([]string{""}, path...), ".")+suffix, target, t, fields)
		}
	}
	return nil, errNoCall
}

func resultType(site *operand.Site) types.Type {
	expr, _ := site.Node.(ast.Expr)
	t := site.Func.Info().TypeOf(expr)
	if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
		return results.At(0).Type()
	}
	return t
}

// chainAfter calls With methods on an apply configuration. They replace a struct, so none may exist.
func chainAfter(call *operand.Site, v *operand.Value, t reflect.Type, fields yamldoc.Map) ([]action, error) {
	var actions []action
	for _, given := range fields {
		field := lookUp(t, given.Key)
		if _, isList := given.Value.(yamldoc.List); removes(given.Value) || !isList && v.Get(field.Path...).Form != operand.Unset {
			return nil, errNoCall
		}
		actions = append(actions, func(d *draft) { d.file(call).chain(call, d.file(call).with(field, given.Value)) })
	}
	return actions, nil
}

// statementsAfter gives a call's result a name where it has none, and assigns to a part of it.
func statementsAfter(call, origin *operand.Site, part string, v *operand.Value, t reflect.Type, fields yamldoc.Map) ([]action, error) {
	expr, _ := call.Node.(ast.Expr)
	statement := plainStatement(call)
	_, isPointer := resultType(call).(*types.Pointer)
	global := origin.Func.Decl() == nil
	if statement == nil || global && !isPointer || reachesGlobal(v) && !global {
		return nil, errNoCall
	}
	if assignment, ok := statement.(*ast.AssignStmt); ok && len(assignment.Rhs) == 1 && assignment.Rhs[0] == expr && !global {
		last := statement
		if len(assignment.Lhs) > 1 {
			if last = following(call, statement); last == nil {
				return nil, errNoCall
			}
		}
		return []action{func(d *draft) {
			file := d.file(call)
			file.after(last, file.assignments(file.Source(assignment.Lhs[0])+part, v, t, fields)...)
		}}, nil
	}
	if _, several := call.Func.Info().TypeOf(expr).(*types.Tuple); several {
		return nil, errNoCall
	}
	return []action{func(d *draft) {
		file := d.file(call)
		name := file.hoist(call, statement, expr, gocode.NameOf(resultType(call)).Name, global)
		file.before(statement, file.assignments(name+part, v, t, fields)...)
	}}, nil
}

// reachesGlobal reports whether a security context in the value is a package's variable, which an
// assignment would change for all.
func reachesGlobal(v *operand.Value) bool {
	return slices.ContainsFunc(v.Options(), func(option *operand.Value) bool {
		if option.Form != operand.Struct {
			return false
		}
		return option.Origin != nil && option.Origin.Func.Decl() == nil || reachesGlobal(option.Get("SecurityContext")) || reachesGlobal(option.Get("Capabilities"))
	})
}

// plainStatement returns the statement that always evaluates the code, or nil.
func plainStatement(site *operand.Site) ast.Stmt {
	switch statement := site.Func.Statement(site.Node).(type) {
	case *ast.AssignStmt, *ast.ReturnStmt, *ast.DeclStmt, *ast.ExprStmt:
		return statement
	}
	return nil
}

// following returns the `if` that follows a statement, and so checks its error, or nil.
func following(site *operand.Site, statement ast.Stmt) ast.Stmt {
	for _, node := range site.Func.Around(statement) {
		if block, ok := node.(*ast.BlockStmt); ok {
			if at := slices.Index(block.List, statement); at >= 0 && at+1 < len(block.List) {
				if check, ok := block.List[at+1].(*ast.IfStmt); ok {
					return check
				}
			}
			break
		}
	}
	return nil
}

// fallBack gives a field its value where the expression that is written to it is nil.
func (p planner) fallBack(f field, write *operand.Site) (action, error) {
	given, statement := writtenValue(write), plainStatement(write)
	if given == nil || statement == nil || f.Type.Kind() != reflect.Pointer {
		return nil, f.unfollowed()
	}
	if err := p.defaulted(write, given); err != nil {
		return nil, err
	}
	return func(d *draft) {
		file := d.file(write)
		value := file.value(f.wanted, f.Type)
		if file.Source(given) == "nil" {
			file.replace(given, value)
			return
		}
		name := file.hoist(write, statement, given, f.Type.Elem().Name()+" "+f.name(), false)
		file.before(statement, "if "+name+" == nil {\n"+name+" = "+value+"\n}")
	}, p.refuse(write)
}

// besideAssignment assigns to a field of a struct that has no literal, after an assignment to
// another field that every run makes.
func (p planner) besideAssignment(f field) (action, error) {
	for _, name := range slices.Sorted(maps.Keys(f.holder.Fields)) {
		writes := f.holder.WritesOf(name)
		if len(writes) > 1 || writes[0].Site == nil || p.refuse(writes[0].Site) != nil {
			continue
		}
		statement, ok := writes[0].Site.Node.(*ast.AssignStmt)
		if !ok || len(statement.Lhs) != 1 || plainStatement(writes[0].Site) != statement {
			continue
		}
		if target, ok := statement.Lhs[0].(*ast.SelectorExpr); ok && f.holder.Rest == nil {
			return func(d *draft) {
				file := d.file(writes[0].Site)
				file.after(statement, file.assignment(file.Source(target.X)+"."+f.name(), f.current(), f.Type, f.wanted)...)
			}, nil
		}
	}
	return nil, f.unfollowed()
}

// assignments returns the statements that give a struct the fields.
func (f *file) assignments(target string, v *operand.Value, t reflect.Type, fields yamldoc.Map) []string {
	var statements []string
	for _, given := range fields {
		field := lookUp(t, given.Key)
		statements = append(statements, f.assignment(target+"."+field.Path[0], v.Get(field.Path[0]), field.Type, given.Value)...)
	}
	return statements
}

func (f *file) assignment(target string, current *operand.Value, t reflect.Type, wanted yamldoc.Value) []string {
	if items, isList := wanted.(yamldoc.List); isList {
		return []string{target + " = append(" + target + ", " + f.items(items, t) + ")"}
	}
	nested, isMap := wanted.(yamldoc.Map)
	switch {
	case wanted == Remove:
		return []string{target + " = nil"}
	case current.Form == operand.Unset && !removes(wanted):
		return []string{target + " = " + f.value(wanted, t)}
	case isMap && !current.May(operand.Unset, operand.Input, operand.Override, operand.Unknown):
		return f.assignments(target, current, t, nested)
	case removes(wanted) || !current.May(operand.Unset, operand.Input):
		return nil
	}
	return []string{"if " + target + " == nil {\n" + target + " = " + f.value(wanted, t) + "\n}"}
}
