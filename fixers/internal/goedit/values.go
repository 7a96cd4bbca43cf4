package goedit

import (
	"errors"
	"path"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

const (
	coreTypes          = "k8s.io/api/core/v1"
	coreConfigurations = "k8s.io/client-go/applyconfigurations/core/v1"
)

func (f *file) typeName(t reflect.Type) string { return f.qualifier(coreTypes, "corev1") + t.Name() }

// value writes a manifest's value as a Go expression of the type.
func (f *file) value(v yamldoc.Value, t reflect.Type) string {
	switch v := v.(type) {
	case yamldoc.Map:
		if t.Kind() == reflect.Pointer {
			return "&" + f.value(v, t.Elem())
		}
		return f.typeName(t) + f.element(v, t)
	case yamldoc.List:
		var elements []string
		for _, item := range v {
			elements = append(elements, f.element(item, t.Elem()))
		}
		if t.Elem().Kind() != reflect.Struct {
			return "[]" + f.typeName(t.Elem()) + "{" + strings.Join(elements, ", ") + "}"
		}
		return "[]" + f.typeName(t.Elem()) + lines(elements)
	}
	if t.Kind() == reflect.Pointer {
		return f.pointerTo(scalarText(v), t.Elem().Name())
	}
	return f.scalar(scalarText(v), t)
}

func (f *file) scalar(value string, t reflect.Type) string {
	switch {
	case t.Kind() != reflect.String:
		return value
	case t.Name() == "SeccompProfileType":
		const first = "v0.19.0"
		if version := f.draft.code.Requires(path.Dir(f.Path), "k8s.io/api"); version != "" && semver.Compare(version, first) < 0 {
			f.err = errors.New("its version of `k8s.io/api` has no `SeccompProfile`")
		}
		return f.typeName(t) + value
	case t.Name() == "PodFSGroupChangePolicy":
		return f.qualifier(coreTypes, "corev1") + "FSGroupChange" + value
	case t.PkgPath() != "":
		return strconv.Quote(value)
	}
	return f.constantFor(value)
}

// element writes an item of a list's literal, which leaves its type out.
func (f *file) element(v yamldoc.Value, t reflect.Type) string {
	fields, ok := v.(yamldoc.Map)
	if !ok {
		return f.value(v, t)
	}
	var pairs []string
	for _, given := range fields {
		field := lookUp(t, given.Key)
		pair := field.Path[len(field.Path)-1] + ": " + f.value(given.Value, field.Type)
		if len(field.Path) > 1 {
			pair = field.Path[0] + ": " + f.qualifier(coreTypes, "corev1") + field.Path[0] + lines([]string{pair})
		}
		pairs = append(pairs, pair)
	}
	return lines(pairs)
}

func lines(elements []string) string {
	if len(elements) == 0 {
		return "{}"
	}
	return "{\n" + strings.Join(elements, ",\n") + ",\n}"
}

// items writes the arguments of append.
func (f *file) items(items yamldoc.List, list reflect.Type) string {
	var arguments []string
	for _, item := range items {
		arguments = append(arguments, f.value(item, list.Elem()))
	}
	return strings.Join(arguments, ", ")
}

// with writes the call that gives an apply configuration a field.
func (f *file) with(field operand.APIField, v yamldoc.Value) string {
	return "With" + field.Path[len(field.Path)-1] + "(" + f.configuration(v, field.Type) + ")"
}

func (f *file) configuration(v yamldoc.Value, t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var parts []string
	switch v := v.(type) {
	case yamldoc.Map:
		for _, given := range v {
			parts = append(parts, ".\n"+f.with(lookUp(t, given.Key), given.Value))
		}
		if len(parts) == 1 && !strings.Contains(parts[0][2:], "\n") {
			parts[0] = "." + parts[0][2:]
		}
		return f.qualifier(coreConfigurations, "corev1ac") + t.Name() + "()" + strings.Join(parts, "")
	case yamldoc.List:
		for _, item := range v {
			parts = append(parts, f.configuration(item, t.Elem()))
		}
		return strings.Join(parts, ", ")
	}
	return f.scalar(scalarText(v), t)
}
