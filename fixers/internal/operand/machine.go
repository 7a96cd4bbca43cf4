package operand

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

const (
	// mostSteps bounds the run from one function, and mostStepsInAll the runs of a repository.
	mostSteps      = 1_500_000
	mostStepsInAll = 12_000_000
	deepestCall    = 24
	// deepestAside bounds the calls, one inside another, of functions that touch no pod.
	deepestAside = 4
	// mostClimbs bounds how far the callers of a function that builds a pod are looked for.
	mostClimbs = 8
)

// A machine runs the code that builds pods, down every branch that constants do not rule out.
type machine struct {
	memory
	code  *gocode.Code
	scope *gocode.Scope
	// builders has the functions that build a pod's parts, and their callers.
	builders   map[*gocode.Func]bool
	entered    map[*gocode.Func]bool
	reassigned map[*types.Var]bool

	sightings map[*Site]*sighting
	// doubts says in prose, by a workload's origin, why it may differ from what was seen.
	doubts map[*Site]string
	// optional is set while a loop is at an item that only some runs have.
	optional bool
}

// A frame is one call of a function or closure.
type frame struct {
	*machine
	fn        *gocode.Func
	info      *types.Info
	signature *ast.FuncType
	caller    *Site
	outer     *frame // in which a closure was made
	depth     int
	aside     int

	variables      map[types.Object]*cell
	cells, results []*cell
	end            *junction
	loops          []*loop
	label          string
	// failed names the errors that are known not to be nil.
	failed []string
}

func (f *frame) newFrame(fn *gocode.Func, caller *Site) *frame {
	return &frame{machine: f.machine, fn: fn, info: fn.Info(), caller: caller, depth: f.depth + 1, aside: f.aside, variables: map[types.Object]*cell{}}
}

func (f *frame) site(node ast.Node) *Site { return &Site{f.fn, node, f.caller} }

func (f *frame) at(expr ast.Expr) gocode.Value { return f.scope.At(f.fn, expr) }

func (m *machine) isSpent() bool { return m.steps > mostSteps }

// doubt notes that the pods within the function's reach may differ from what is seen.
func (f *frame) doubt(at ast.Node, what string) {
	for _, c := range f.cells {
		visit(c.value, func(v *Value) {
			if specPaths[v.Type] != nil {
				f.doubts[v.Origin] = f.site(at).Place().String() + " " + what
			}
		})
	}
}

func mentions(fn *gocode.Func, word string) bool {
	return strings.Contains(fn.File.Source(fn.Node), word)
}

// containerWords are in the text of any function that makes a container.
var containerWords = []string{".Container{", ".Container()"}

// runAll runs the outermost functions that build pods, and then those that no run has reached. It
// reports whether all were run to their end.
func (m *machine) runAll() (complete bool) {
	complete = true
	total := 0
	for _, fn := range m.findBuilders() {
		if m.entered[fn] || fn.Decl() == nil {
			continue
		}
		if total > mostStepsInAll || m.code.Err() != nil {
			return false
		}
		m.memory = memory{}
		(&frame{machine: m}).enter(&closure{fn: fn}, nil, nil, 0)
		total, complete = total+m.steps, complete && !m.isSpent()
	}
	return complete
}

// findBuilders lists the functions that make containers and those that they hand them to, callers first.
func (m *machine) findBuilders() []*gocode.Func {
	wave := slices.DeleteFunc(slices.Clone(m.scope.Mentioning(containerWords...)), func(fn *gocode.Func) bool { return !m.makesContainer(fn) })
	all := slices.Clone(wave)
	callers := map[*gocode.Func][]*gocode.Func{}
	for _, fn := range wave {
		m.builders[fn] = true
	}
	for range mostClimbs {
		wave = slices.DeleteFunc(wave, func(fn *gocode.Func) bool { return !handsOn(fn) })
		var next []*gocode.Func
		for _, user := range m.users(wave) {
			for _, used := range m.used(user, wave) {
				if callers[used] = append(callers[used], user); !m.builders[user] {
					m.builders[user], next = true, append(next, user)
				}
			}
		}
		wave, all = next, append(all, next...)
	}
	var ordered []*gocode.Func
	seen := map[*gocode.Func]bool{}
	var add func(*gocode.Func)
	add = func(fn *gocode.Func) {
		if !seen[fn] {
			seen[fn] = true
			for _, caller := range callers[fn] {
				add(caller)
			}
			ordered = append(ordered, fn)
		}
	}
	for _, fn := range all {
		add(fn)
	}
	return ordered
}

func (m *machine) makesContainer(fn *gocode.Func) bool {
	for node := range ast.Preorder(fn.Node) {
		switch node := node.(type) {
		case *ast.CompositeLit:
			if apiType(fn.Info().TypeOf(node)) == "Container" {
				return true
			}
		case *ast.SelectorExpr:
			if name := m.scope.At(fn, node).Name(); name.Name == "Container" && strings.HasPrefix(name.Package, applyConfigurations) {
				return true
			}
		}
	}
	return false
}

// handsOn reports whether the function's callers can get at what it builds.
func handsOn(fn *gocode.Func) bool {
	signature := signatureOf(fn)
	if signature == nil || fn.Decl() == nil {
		return true
	}
	return returnsPodPart(fn) || carries(signature, 0) || signature.Recv() != nil && !takesContext(fn) && carries(signature.Recv().Type(), 1)
}

// users lists the functions whose text names any of these.
func (m *machine) users(funcs []*gocode.Func) []*gocode.Func {
	var exported []string
	var users []*gocode.Func
	for _, fn := range funcs {
		if fn.Object.Exported() {
			exported = append(exported, "."+fn.Name())
		}
		for _, neighbour := range fn.Package.Funcs {
			if mentions(neighbour, fn.Name()) && !slices.Contains(users, neighbour) {
				users = append(users, neighbour)
			}
		}
	}
	if len(exported) == 0 {
		return users
	}
	return append(users, m.scope.Mentioning(slices.Compact(slices.Sorted(slices.Values(exported)))...)...)
}

// used lists which of the functions the user names, also through an interface of the repository.
func (m *machine) used(user *gocode.Func, funcs []*gocode.Func) []*gocode.Func {
	return slices.DeleteFunc(slices.Clone(funcs), func(fn *gocode.Func) bool {
		if fn == user || !mentions(user, fn.Name()) {
			return true
		}
		for _, object := range user.Info().Uses {
			if object.Name() == fn.Name() && (m.code.FuncOf(object) == fn || fn.Receiver() != nil && m.isAbstract(object)) {
				return false
			}
		}
		return true
	})
}

func (m *machine) isAbstract(object types.Object) bool {
	_, isMethod := object.(*types.Func)
	return isMethod && m.isOwn(object) && m.code.FuncOf(object) == nil
}
