package goedit

import (
	"errors"
	"go/ast"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// users maps the code that has a part in some pods or containers to prose that names one of them.
type users map[ast.Node]string

func (u users) addSite(site *operand.Site, user string) {
	for ; site != nil; site = site.Caller {
		u[site.Node] = user
	}
}

func (u users) add(v *operand.Value, user string) {
	for _, option := range v.Options() {
		if option.Form == operand.Constant {
			continue
		}
		u.addSite(option.Origin, user)
		for _, field := range option.Fields {
			u.add(field.Value, user)
			for _, write := range field.Writes {
				u.addSite(write.Site, user)
			}
		}
		for _, item := range option.Items {
			u.add(item.Value, user)
			u.addSite(item.Added, user)
		}
	}
}

// refuse returns an error that names who else uses the code, if anyone does.
func (u users) refuse(site *operand.Site) error {
	if user := u[site.Node]; user != "" {
		return errors.New(text.Code(site.Func.Name()) + ", at " + site.Place().String() + ", also serves " + user)
	}
	return nil
}

// bystanders finds the code of the pods that must not change, and of the containers that must not
// in the pods that do.
func (r Request) bystanders() (otherPods, otherContainers users) {
	otherPods, otherContainers = users{}, users{}
	for _, pod := range slices.Backward(r.survey().Pods) {
		if !r.changes(pod) {
			otherPods.add(pod.Spec, pod.String())
			continue
		}
		for _, c := range pod.Containers {
			if !slices.ContainsFunc(r.Changes, func(change Change) bool { return change.Container != nil && change.Container.Built() == c }) {
				otherContainers.add(c.Value, "the container "+text.Code(c.Name))
			}
		}
	}
	return otherPods, otherContainers
}
