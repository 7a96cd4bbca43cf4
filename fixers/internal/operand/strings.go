package operand

import (
	"go/ast"
	"go/constant"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/names"
)

const longestText = 8 << 10

func (f *frame) text(text string, at ast.Node) *Value {
	if len(text) > longestText {
		return unknown
	}
	return f.constant(constant.MakeString(strings.ReplaceAll(text, gocode.Hole+gocode.Hole, gocode.Hole)), at)
}

func (f *frame) sum(left, right *Value, at ast.Expr) *Value {
	isText := func(v *Value) bool { return v.Form == Constant && v.Constant.Kind() == constant.String }
	if !gocode.IsString(f.info.TypeOf(at)) && !isText(left) && !isText(right) {
		return unknown
	}
	return f.concatenate(at, left, right)
}

func (f *frame) concatenate(at ast.Node, parts ...*Value) *Value {
	whole := unset
	for _, part := range parts {
		whole = whole.each(func(head *Value) *Value {
			return part.each(func(tail *Value) *Value { return f.text(head.text()+tail.text(), at) })
		})
	}
	return whole
}

// sameText compares strings with holes. Two that are written alike are taken to be filled alike.
func sameText(a, b string) *Value {
	switch {
	case a == b && a != gocode.Hole:
		return boolean(true)
	case !hasHole(a) && !names.Parse(b).Matches(a), !hasHole(b) && !names.Parse(a).Matches(b):
		return boolean(false)
	}
	return unknown
}

var formatVerb = regexp.MustCompile(`%[-+# 0-9.]*[a-zA-Z]`)

// stringCall works out the standard library's functions that make names and paths, or returns nil.
func (f *frame) stringCall(callee gocode.Name, args []*Value, at ast.Node) *Value {
	if len(args) == 0 {
		return nil
	}
	change := func(change func(string) string) *Value {
		return args[0].each(func(option *Value) *Value { return f.text(change(option.text()), at) })
	}
	switch callee.Package + "." + callee.Name {
	case "fmt.Sprintf":
		return args[0].each(func(format *Value) *Value { return f.format(format.text(), args[1:], at) })
	case "strings.ToLower":
		return change(strings.ToLower)
	case "strings.TrimSpace":
		return change(strings.TrimSpace)
	case "strings.TrimSuffix":
		return change(func(text string) string { return strings.TrimSuffix(text, args[len(args)-1].Text()) })
	case "strconv.Itoa":
		return change(strings.Clone)
	case "path.Join", "path/filepath.Join":
		args = []*Value{f.joined(args, f.text("/", at), at)}
		return change(path.Clean)
	case "strings.Join":
		var parts []*Value
		for _, item := range args[0].All() {
			parts = append(parts, place{cell: item.cell}.read())
		}
		if restOf(args[0]) != nil {
			parts = append(parts, unknown)
		}
		return f.joined(parts, args[len(args)-1], at)
	}
	return nil
}

func (f *frame) format(format string, args []*Value, at ast.Node) *Value {
	var parts []*Value
	verbs := formatVerb.FindAllString(format, -1)
	for i, piece := range formatVerb.Split(format, -1) {
		parts = append(parts, f.text(piece, at))
		switch {
		case i == len(verbs):
		case i < len(args) && slices.Contains([]string{"%s", "%d", "%v"}, verbs[i]):
			parts = append(parts, args[i])
		default:
			parts = append(parts, unknown)
		}
	}
	if strings.Contains(format, "%[") {
		return unknown
	}
	return f.concatenate(at, parts...)
}

func (f *frame) joined(parts []*Value, separator *Value, at ast.Node) *Value {
	var all []*Value
	for i, part := range parts {
		if i > 0 {
			all = append(all, separator)
		}
		all = append(all, part)
	}
	return f.concatenate(at, all...)
}
