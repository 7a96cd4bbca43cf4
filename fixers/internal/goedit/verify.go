package goedit

import (
	"errors"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var (
	specType      = reflect.TypeFor[corev1.PodSpec]()
	containerType = reflect.TypeFor[corev1.Container]()
)

// verify type-checks the edited files, and works the pods out again.
func (r Request) verify(repo *install.Repo, edits []text.Edit) error {
	before := r.survey()
	edited, err := repo.With(edits)
	if err != nil {
		return errors.New("its edits would overlap")
	}
	after := operand.Of(edited.Tree)
	for _, file := range filesOf(edits) {
		old := typeErrors(before.Code, file)
		for _, complaint := range typeErrors(after.Code, file) {
			at := slices.Index(old, complaint)
			if at < 0 {
				return errors.New(text.Code(file) + " would not compile: " + text.Code(complaint))
			}
			old = slices.Delete(old, at, at+1)
		}
	}
	if len(before.Pods) != len(after.Pods) {
		return errors.New("the code would then build other pods than before")
	}
	for i, pod := range before.Pods {
		if err := r.compare(edited, pod, after.Pods[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r Request) survey() *operand.Survey { return r.Changes[0].Pod.Built.Survey }

func filesOf(edits []text.Edit) []string {
	var files []string
	for _, edit := range edits {
		files = append(files, edit.Path)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// undeclaredMethod matches a complaint about a method that the libraries have and their embedded declarations lack.
var undeclaredMethod = regexp.MustCompile(`has no field or method DeepCopy\)|ApplyConfiguration has no field or method With`)

func typeErrors(code *gocode.Code, file string) []string {
	var complaints []string
	for _, fn := range code.Load(path.Dir(file))[0].Funcs {
		if fn.File.Path == file {
			complaints = append(complaints, fn.Errors()...)
		}
	}
	return slices.DeleteFunc(complaints, undeclaredMethod.MatchString)
}

// compare requires that a pod differs as its changes say, and in nothing else.
func (r Request) compare(edited *install.Repo, before, after *operand.Pod) error {
	var added, removed []string
	var changed *pods.Pod
	for _, change := range r.Changes {
		if change.Pod.Built.Pod != before {
			continue
		}
		prefix, t := "", specType
		if changed = change.Pod; change.Container != nil {
			built := change.Container.Built()
			prefix, t = built.List+"["+built.Name+"].", containerType
		}
		addPaths(&added, &removed, prefix, change.Fields, t)
	}
	old, now := before.Facts(), after.Facts()
	differs := func(from, in, allowed []string) bool {
		return slices.ContainsFunc(from, func(fact string) bool {
			_, kept := slices.BinarySearch(in, fact)
			isAllowed := slices.ContainsFunc(allowed, func(path string) bool { return strings.HasPrefix(fact, path) })
			return !kept && !isAllowed && !strings.HasSuffix(fact, "={}")
		})
	}
	switch stray := differs(now, old, added) || differs(old, now, removed); {
	case stray && changed == nil:
		return errors.New(before.String() + " shares the code, and would change too")
	case stray:
		return errors.New("the pod would then differ in more than was meant")
	case changed == nil:
		return nil
	}
	if rebuilt := pods.OfOperand(edited, operand.Of(edited.Tree), after, operand.View{}); rebuilt == nil || after.Doubt != "" || !r.Holds(changed, rebuilt) {
		return errors.New("it could not be shown that then " + r.What)
	}
	return nil
}

// addPaths lists the beginnings of the facts that the fields may add and remove.
func addPaths(added, removed *[]string, prefix string, fields yamldoc.Map, t reflect.Type) {
	for _, given := range fields {
		field := lookUp(t, given.Key)
		at := prefix + strings.Join(field.Path, ".")
		switch value := given.Value.(type) {
		case yamldoc.Map:
			addPaths(added, removed, at+".", value, field.Type)
		case yamldoc.List:
			for _, item := range value {
				if entries, named := item.(yamldoc.Map); named {
					*added = append(*added, at+"["+scalarText(entries[0].Value)+"]")
				} else {
					*added = append(*added, at+"[")
				}
			}
		default:
			if value == Remove {
				*removed = append(*removed, at+"=")
			} else {
				*added = append(*added, at+"=")
			}
		}
	}
}

func lookUp(t reflect.Type, key string) operand.APIField {
	fields := operand.FieldsOf(t)
	return fields[slices.IndexFunc(fields, func(field operand.APIField) bool { return field.Key == key })]
}

func scalarText(value yamldoc.Value) string { return reflect.ValueOf(value).String() }
