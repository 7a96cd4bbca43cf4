package goedit

import (
	"cmp"
	"errors"
	"go/ast"
	"reflect"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// An approach says where edits are first tried.
type approach int

const (
	// besideItems adds to a list where its last item is added, and otherwise is atWrites.
	besideItems approach = iota
	// atWrites edits the literal or the assignment that sets a field.
	atWrites
	// atCalls adds statements after the call that returns the container or the pod.
	atCalls
)

// An action writes one piece of an edit. It is run only once the whole edit is known to be possible.
type action func(*draft)

type planner struct {
	approach
	code                       *gocode.Code
	otherPods, otherContainers users
}

func (r Request) edits(repo *install.Repo, way approach) ([]text.Edit, error) {
	p := planner{approach: way, code: r.survey().Code}
	p.otherPods, p.otherContainers = r.bystanders()
	d := newDraft(repo.Tree, r.survey().Code)
	for _, change := range r.Changes {
		actions, err := p.change(change)
		if err != nil {
			return nil, err
		}
		for _, act := range actions {
			act(d)
		}
	}
	return d.finish()
}

func (p planner) change(change Change) ([]action, error) {
	target, t := change.Pod.Built.Spec, specType
	var container *operand.Container
	if change.Container != nil {
		container = change.Container.Built()
		target, t = container.Value, containerType
	}
	actions, err := p.inEach(target, t, change.Fields)
	if err == nil && p.approach != atCalls || errors.Is(err, errDefaulted) {
		return actions, err
	}
	outer, outerErr := p.afterPod(change.Pod.Built.Pod, container, change.Fields)
	if outerErr == nil {
		return outer, nil
	}
	return actions, err
}

func (p planner) refuse(site *operand.Site) error {
	return cmp.Or(p.otherPods.refuse(site), p.otherContainers.refuse(site))
}

// inEach edits each struct that the value may be, but for a custom resource's own.
func (p planner) inEach(v *operand.Value, t reflect.Type, fields yamldoc.Map) ([]action, error) {
	var all []action
	for _, option := range v.Options() {
		if option.Form != operand.Struct || option.Rest != nil && !option.Rest.May(operand.Unknown) && !removes(fields) {
			continue
		}
		actions, err := p.inStruct(option, t, fields)
		if (err != nil || p.approach == atCalls) && !errors.Is(err, errDefaulted) {
			if outer, outerErr := p.afterCall(option, t, fields); outerErr == nil {
				actions, err = outer, nil
			}
		}
		if err != nil {
			return nil, err
		}
		all = append(all, actions...)
	}
	return all, nil
}

func (p planner) inStruct(holder *operand.Value, t reflect.Type, fields yamldoc.Map) ([]action, error) {
	var all []action
	for _, given := range fields {
		f := field{holder, lookUp(t, given.Key), given.Value}
		var actions []action
		var err error
		switch _, isList := given.Value.(yamldoc.List); {
		case isList:
			actions, err = p.extend(f)
		case given.Value == Remove:
			actions, err = p.remove(f)
		default:
			actions, err = p.set(f)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, actions...)
	}
	return all, nil
}

// A field is one of a struct's, with the value that it should have.
type field struct {
	holder *operand.Value
	operand.APIField
	wanted yamldoc.Value
}

func (f field) name() string { return f.Path[0] }

func (f field) current() *operand.Value { return f.holder.Get(f.name()) }

// yields reports whether a list that takes the place of the code's own should stay as the user gave
// it. Volumes should not, since a mount that the code keeps needs its volume.
func (f field) yields(list *operand.Value) bool {
	return list.Form == operand.Override && f.name() != "Volumes"
}

func (f field) unfollowed() error {
	for _, write := range f.holder.WritesOf(f.name()) {
		if write.Site != nil {
			return errors.New("the value that " + write.Site.Place().String() + " gives " + text.Code(f.name()) + " could not be followed")
		}
	}
	return errors.New("the code that fills " + text.Code(f.name()) + " could not be followed")
}

func removes(value yamldoc.Value) bool {
	fields, _ := value.(yamldoc.Map)
	return value == Remove || slices.ContainsFunc(fields, func(f yamldoc.Field) bool { return removes(f.Value) })
}

// set gives a field its value in each run that would leave it nil.
func (p planner) set(f field) ([]action, error) {
	if f.current().May(operand.Unknown) && !f.current().May(operand.Struct, operand.Constant) {
		return nil, f.unfollowed()
	}
	var actions []action
	if nested, ok := f.wanted.(yamldoc.Map); ok {
		var err error
		if actions, err = p.inEach(f.current(), f.Type, nested); err != nil || removes(nested) {
			return actions, err
		}
	}
	if !f.current().May(operand.Unset, operand.Input) {
		return actions, nil
	}
	for _, write := range f.holder.WritesOf(f.name()) {
		var act action
		var err error
		switch {
		case write.Site == nil:
			act, err = p.add(f)
		case write.Value.May(operand.Unset, operand.Input):
			act, err = p.fallBack(f, write.Site)
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		actions = append(actions, act)
	}
	return actions, nil
}

// add writes a field that the code leaves out: into the struct's literal, or else beside an
// assignment to another of its fields.
func (p planner) add(f field) (action, error) {
	if origin := f.holder.Origin; origin != nil && f.holder.Rest == nil {
		if literal, ok := origin.Node.(*ast.CompositeLit); ok {
			return func(d *draft) {
				file := d.file(origin)
				file.addElement(literal, f.name()+": "+file.value(f.wanted, f.Type))
			}, p.refuse(origin)
		}
		if f.holder.IsConfiguration() {
			return func(d *draft) { d.file(origin).chain(origin, d.file(origin).with(f.APIField, f.wanted)) }, p.refuse(origin)
		}
	}
	return p.besideAssignment(f)
}

// extend adds items to a list.
func (p planner) extend(f field) ([]action, error) {
	if f.holder.IsConfiguration() {
		act, err := p.add(f)
		return []action{act}, err
	}
	if p.approach == besideItems {
		if actions := p.besideLastItems(f); actions != nil {
			return actions, nil
		}
	}
	var actions []action
	for _, write := range f.holder.WritesOf(f.name()) {
		act, err := p.appendAt(f, write)
		if err != nil {
			return nil, err
		}
		actions = append(actions, act)
	}
	return actions, nil
}
