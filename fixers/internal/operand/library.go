package operand

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

func (f *frame) newItems(values []*Value, added *Site) []Item {
	var items []Item
	for _, v := range values {
		items = append(items, Item{cell: f.newCell(v), Added: added, Optional: f.optional})
	}
	return items
}

func (f *frame) builtin(name string, e *ast.CallExpr) *Value {
	t := f.info.TypeOf(e.Args[0])
	switch {
	case name == "new" && f.info.Types[e.Args[0]].IsType():
		return f.pointerTo(f.zero(t, e))
	case name == "make" && isMap(t) && carries(t, 0):
		return f.pointerTo(&Value{Form: List})
	case name == "make" && !isMap(t) && len(e.Args) > 1:
		return f.made(f.eval(e.Args[1]), e)
	}
	switch args := f.arguments(e); name {
	case "new":
		return f.pointerTo(args[0])
	case "len":
		return args[0].each(length)
	case "append":
		if e.Ellipsis.IsValid() {
			return f.concatenated(args[0], args[len(args)-1])
		}
		return extend(args[0], f.newItems(args[1:], f.site(e)), nil)
	case "copy":
		f.assign(e.Args[0], f.concatenated(unset, args[len(args)-1]), e)
	}
	return unknown
}

func (f *frame) made(size *Value, e *ast.CallExpr) *Value {
	const mostBlanks = 8
	if size.Form == Constant && size.Constant.Kind() == constant.Int {
		if count, _ := constant.Int64Val(size.Constant); count >= 0 && count <= mostBlanks {
			return extend(unset, f.newItems(slices.Repeat([]*Value{unset}, int(count)), f.site(e)), nil)
		}
	}
	return &Value{Form: List, Rest: unknown}
}

// length returns the least and the most items of a list, as a choice.
func length(list *Value) *Value {
	if list.Form != List && list.Form != Unset {
		return unknown
	}
	number := func(n int) *Value { return &Value{Form: Constant, Constant: constant.MakeInt64(int64(n))} }
	var all *Value
	certain := slices.DeleteFunc(slices.Clone(list.Items), func(item Item) bool { return item.Optional })
	most := len(list.Items)
	if list.Rest != nil {
		most += 2
	}
	for n := len(certain); n <= most; n++ {
		all = join(all, number(n))
	}
	return all
}

// concatenated appends copies of one list's items to another.
func (f *frame) concatenated(head, tail *Value) *Value {
	items := slices.Clone(tail.All())
	for i, item := range items {
		items[i].cell = f.newCell(place{cell: item.cell}.read())
		items[i].Optional = item.Optional || f.optional || tail.Form == Choice
	}
	return extend(head, items, restOf(tail))
}

var (
	sends   = regexp.MustCompile(`^(Create|Update|Patch|Apply)`)
	decodes = regexp.MustCompile(`Unmarshal|Decode|Convert|FromUnstructured|^Merge|^Copy`)
)

// library stands in for a function whose code is not in the repository.
func (f *frame) library(call gocode.Call, args []*Value, e *ast.CallExpr) *Value {
	if v := f.passedOn(call.Callee, args, e); v != nil {
		return v
	}
	for _, arg := range args { // as CreateOrUpdate and RetryOnConflict do
		if c := arg.closure; c != nil && c.literal != nil && returnsError(c.literal.Type) && f.depth < deepestCall {
			f.enter(c, nil, e, f.aside)
		}
	}
	switch {
	case sends.MatchString(call.Callee.Name):
		for _, arg := range args {
			f.observe(arg, true)
		}
	case decodes.MatchString(call.Callee.Name):
		f.decode(args, e)
	default:
		f.lend(args)
	}
	return unknown
}

// passedOn works out the functions that return what they are given, or else returns nil. An object
// stands for its own JSON, and a patch from a custom resource for no change.
func (f *frame) passedOn(callee gocode.Name, args []*Value, e *ast.CallExpr) *Value {
	if strings.HasPrefix(callee.Package, applyConfigurations) {
		return f.newConfiguration(callee.Name, args, e)
	}
	if v := f.stringCall(callee, args, e); v != nil || len(args) == 0 {
		return v
	}
	switch name := callee.Name; {
	case IsPointerHelper(callee) && len(args) == 1:
		return f.pointerTo(args[0])
	case strings.HasSuffix(name, "Deref") && len(args) == 2:
		return firstSet(deref(args[0]), args[1])
	case callee == gocode.Name{Package: "cmp", Name: "Or"}:
		return firstSet(args...)
	case callee.Package == "slices" && (name == "Concat" || name == "Clone") && !e.Ellipsis.IsValid():
		all := unset
		for _, list := range args {
			all = f.concatenated(all, list)
		}
		return all
	case callee.Package == "slices" && strings.HasPrefix(name, "Delete"):
		return thinned(args[0])
	case name == "Marshal" && carries(f.info.TypeOf(e.Args[0]), 0), name == "Marshal" && holdsPodPart(args[0]):
		return f.duplicate(deref(args[0]), 0, false)
	case strings.HasPrefix(name, "StrategicMergePatch") && len(args) > 1 && !holdsPodPart(args[1]):
		return args[0]
	}
	return nil
}

var (
	helperPackage = regexp.MustCompile(`(?i)(ptr|pointers?|swag|/aws|/to|/lo|/ref)$`)
	helperName    = regexp.MustCompile(`^(To|Of|Ptr|ToPtr|Ref|(Bool|String|Int|Int32|Int64)(Ptr|P)?)$`)
)

// IsPointerHelper recognises a library's function that returns a pointer to its argument, such as ptr.To.
func IsPointerHelper(function gocode.Name) bool {
	return helperPackage.MatchString(function.Package) && helperName.MatchString(function.Name)
}

func firstSet(values ...*Value) *Value {
	if len(values) == 1 {
		return values[0]
	}
	return values[0].each(func(option *Value) *Value {
		switch {
		case option.Form == Input:
			return join(override, firstSet(values[1:]...))
		case option.Form == Unknown:
			return join(unknown, firstSet(values[1:]...))
		case option.text() == "":
			return firstSet(values[1:]...)
		}
		return option
	})
}

// decode stands in for a function that fills one argument from another.
func (f *frame) decode(args []*Value, e *ast.CallExpr) {
	if len(args) < 2 {
		f.open(args, true)
		return
	}
	switch from, to := args[0], args[1]; {
	case from.May(Struct, List) && to.Form == pointer && carries(f.info.TypeOf(e.Args[len(e.Args)-1]), 0):
		f.write(to.target, from, f.site(e))
	case from.May(pointer) && holdsPodPart(from) && !deref(to).May(Struct, List, Unknown): // it merges a custom resource's part in
	default:
		f.open(args, true)
	}
}

// lend lets a call that is not followed fill what its arguments point to, but for a pod's parts.
func (f *frame) lend(args []*Value) { f.open(args, false) }

func (f *frame) open(args []*Value, podParts bool) {
	for _, arg := range args {
		for _, p := range targets(arg) {
			f.write(p, p.read().each(func(held *Value) *Value {
				switch {
				case podPartTypes[held.Type] && !podParts, held.Rest != nil, held.isOpen():
					return held
				case held.Form != Struct && held.Form != List:
					return unknown
				}
				opened := *held
				opened.Rest = unknown
				return &opened
			}), nil)
		}
	}
}

// libraryMethod stands in for a method whose code is not in the repository.
func (f *frame) libraryMethod(call gocode.Call, e *ast.CallExpr) *Value {
	name := call.Callee.Name
	field, isSetter := strings.CutPrefix(name, "Set")
	receiver := f.eval(call.Receiver.Expr)
	switch args := f.arguments(e); {
	case name == "DeepCopy" || name == "DeepCopyObject":
		copied := f.duplicate(receiver, 0, false)
		if _, isPointer := call.Receiver.Type().(*types.Pointer); !isPointer && copied.May(Struct) {
			return f.pointerTo(copied)
		}
		return copied
	case name == "DeepCopyInto" && len(args) == 1 && args[0].Form == pointer:
		f.write(args[0].target, f.duplicate(deref(receiver), 0, false), f.site(e))
	case name == "GetName":
		return receiver.Get("ObjectMeta", "Name")
	case isSetter && (field == "Name" || field == "GenerateName") && len(args) == 1 && !hasCall(call.Receiver.Expr):
		for _, p := range descend(f.places(call.Receiver.Expr), []string{"ObjectMeta", field}) {
			f.write(p, args[0], f.site(e))
		}
	case strings.HasPrefix(name, "With") && slices.ContainsFunc(deref(receiver).Options(), (*Value).IsConfiguration):
		f.configure(receiver, strings.TrimPrefix(name, "With"), args, e)
		return receiver
	default:
		return f.library(call, args, e)
	}
	return unknown
}
