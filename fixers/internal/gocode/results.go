package gocode

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// call traces what a call returns.
func (t *tracer) call(v Value) {
	call, _ := v.Call()
	if t.passesOn(v, call) {
		return
	}
	frames := call.frames()
	if len(frames) == 0 {
		t.found(v)
	}
	for _, entered := range frames {
		if entered.depth > deepestCall {
			t.lose(v)
		} else if !entered.isRecursive() {
			for _, returned := range entered.returns(v.result) {
				t.trace(returned.via(nil, v.path))
			}
		}
	}
}

// isRecursive reports whether the frame's call is already under way. A second round adds no source.
func (f *frame) isRecursive() bool {
	for caller := f.call.frame; caller != nil; caller = caller.call.frame {
		if caller.call.Expr == f.call.Expr && caller.owner == f.owner {
			return true
		}
	}
	return false
}

// signatureOf returns the syntax of the function or closure.
func signatureOf(owner ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	switch owner := owner.(type) {
	case *ast.FuncDecl:
		return owner.Type, owner.Body
	case *ast.FuncLit:
		return owner.Type, owner.Body
	}
	return nil, nil
}

// returns lists what the function gives for one result, in the branches that this call can take.
func (f *frame) returns(result int) []Value {
	return slices.DeleteFunc(f.allReturns(result), Value.isRuledOut)
}

func (f *frame) allReturns(result int) []Value {
	signature, block := signatureOf(f.owner)
	var values []Value
	ast.Inspect(block, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ReturnStmt:
			switch {
			case len(node.Results) == 0:
				if name := fieldName(signature.Results, result); name != nil {
					values = append(values, Value{Expr: name, frame: f})
				}
			case len(node.Results) < signature.Results.NumFields():
				values = append(values, Value{Expr: node.Results[0], frame: f, result: result})
			case result < len(node.Results):
				values = append(values, Value{Expr: node.Results[result], frame: f})
			}
		case ast.Expr:
			return false
		}
		return true
	})
	return values
}

// fieldName returns the name of a parameter or result, or nil.
func fieldName(list *ast.FieldList, position int) *ast.Ident {
	if list == nil || position < 0 {
		return nil
	}
	for _, field := range list.List {
		if position < len(field.Names) {
			return field.Names[position]
		}
		if position -= max(1, len(field.Names)); position < 0 {
			break
		}
	}
	return nil
}

// Returned lists what the repository's functions return first for the call.
func (c Call) Returned() []Value {
	var values []Value
	for _, entered := range c.frames() {
		if entered.depth <= deepestCall && !entered.isRecursive() {
			values = append(values, entered.returns(0)...)
		}
	}
	return values
}

// getters maps the accessors of metav1.Object to what they read.
var getters = map[string]string{"GetName": "Name", "GetNamespace": "Namespace", "GetUID": "UID", "GetOwnerReferences": "OwnerReferences"}

// passesOn follows the conversions, built-in functions and library calls that return what they are given.
func (t *tracer) passesOn(v Value, call Call) bool {
	name := call.Callee.Name
	var given []Value
	switch {
	case v.result > 0:
		return false
	case call.Receiver.Exists() && call.NumArgs() == 0 && (name == "DeepCopy" || name == "DeepCopyObject" || name == "GetObjectMeta"):
		given = []Value{call.Receiver}
	case call.Receiver.Exists() && getters[name] != "" && !t.code.isOwnCall(call):
		given = []Value{call.Receiver.Field(getters[name])}
	case name == "String" && IsString(call.Receiver.Type()) && !t.code.isOwnCall(call):
		given = []Value{call.Receiver}
	case call.Receiver.Exists():
		return false
	case call.Callee == Name{Name: "append"}:
		t.appended(v, call)
		return true
	case call.Callee == Name{Name: "new"} && call.NumArgs() == 1 && !call.info().Types[call.Arg(0).Expr].IsType():
		given = call.Args(0)
	case call.Callee == Name{Name: "new"}, call.Callee == Name{Name: "make"}:
		t.unset(v)
		return true
	case call.info().Types[call.syntax().Fun].IsType(), isPointerHelper(call.Callee) && call.NumArgs() == 1:
		given = call.Args(0)
	case call.Callee.Package == "cmp" && name == "Or", call.Callee.Package == "slices" && name == "Concat":
		given = call.Args(0)
	case (call.Callee.Package == "slices" || call.Callee.Package == "maps") && slices.Contains([]string{"Clone", "Collect", "Values", "DeleteFunc"}, name):
		given = []Value{call.Arg(0)}
	default:
		return false
	}
	for _, value := range given {
		t.trace(value.via(nil, v.path))
	}
	return true
}

func (c *Code) isOwnCall(call Call) bool {
	method, ok := call.Function().Object().(*types.Func)
	return ok && c.isOwn(method)
}

// isPointerHelper recognises ptr.To, pointer.Bool, swag.Int64 and their like.
func isPointerHelper(function Name) bool {
	for _, suffix := range []string{"k8s.io/utils/ptr", "/pointer", "/swag", "/aws", "/pkg/ptr", "/to"} {
		if strings.HasSuffix(function.Package, suffix) {
			return slices.Contains([]string{"To", "Bool", "String", "Int", "Int32", "Int64"}, strings.TrimSuffix(function.Name, "Ptr"))
		}
	}
	return false
}

func (t *tracer) appended(v Value, call Call) {
	defer func(before bool) { t.written = before }(t.written)
	if v.path != nil && v.path.isElement() {
		for _, element := range call.Args(1) {
			t.trace(element.via(nil, v.path.rest))
		}
		t.written = true
	}
	t.trace(call.Arg(0).via(nil, v.path))
}
