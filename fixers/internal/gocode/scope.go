package gocode

import (
	"go/ast"
	"go/types"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Scope is the code in which callers and assignments are looked for: what one program reaches, or
// the whole repository.
type Scope struct {
	code *Code
	// reach is nil for the whole repository.
	reach *reach

	frames     map[frame]*frame
	mentions   map[string][]*Func
	callers    map[ast.Node][]*frame
	entered    map[Value][]*frame
	resolving  map[ast.Expr]bool
	probe      *probe
	nearby     bool // callers and other functions' assignments are not looked for
	nesting    int  // traces inside traces
	steps      int
	stepsAtTop int // when the outermost trace began
}

func (c *Code) newScope() *Scope {
	return &Scope{
		code: c, frames: map[frame]*frame{}, mentions: map[string][]*Func{},
		callers: map[ast.Node][]*frame{}, entered: map[Value][]*frame{}, resolving: map[ast.Expr]bool{},
	}
}

// Everywhere returns the scope of all the repository's code but its tests. It loads only the
// packages whose text holds a name that is asked for.
func (c *Code) Everywhere() *Scope {
	if c.everywhere == nil {
		c.everywhere = c.newScope()
	}
	return c.everywhere
}

// Code returns the repository's code.
func (s *Scope) Code() *Code { return s.code }

// Mentioning lists the functions whose text holds any of the needles.
func (s *Scope) Mentioning(needles ...string) []*Func {
	key := strings.Join(needles, "\n")
	if known, ok := s.mentions[key]; ok {
		return known
	}
	defer s.code.Timed()()
	var found []*Func
	for _, f := range s.candidates(needles) {
		written := f.File.Source(f.Node)
		if slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(written, needle) }) {
			found = append(found, f)
		}
	}
	inParallel(s.code.ctx, found, func(f *Func) { f.checked() })
	s.mentions[key] = found
	return found
}

func (s *Scope) candidates(needles []string) []*Func {
	if s.reach != nil {
		return s.reach.funcs
	}
	var folders []string
	for _, name := range s.code.files.Containing(tree.IsGoProgram, needles...) {
		folders = append(folders, path.Dir(name))
	}
	slices.Sort(folders)
	var funcs []*Func
	for _, p := range s.code.Load(slices.Compact(folders)...) {
		funcs = append(funcs, p.Funcs...)
	}
	return funcs
}

// using lists the functions that may use a function, a variable or a field.
func (s *Scope) using(object types.Object) []*Func {
	if s.reach != nil {
		return s.reach.users[object]
	}
	p := s.code.packages[nameOf(object).Package]
	if object.Exported() || p == nil {
		return s.Mentioning(object.Name())
	}
	return slices.DeleteFunc(slices.Clone(p.Funcs), func(f *Func) bool { return !strings.Contains(f.File.Source(f.Node), object.Name()) })
}

// At returns an expression of a function, whoever calls that.
func (s *Scope) At(f *Func, expr ast.Expr) Value { return Value{Expr: expr, frame: s.root(f)} }

// Calls yields the calls in the functions.
func (s *Scope) Calls(funcs ...*Func) iter.Seq[Call] {
	return func(yield func(Call) bool) {
		for _, f := range funcs {
			root := s.root(f)
			for _, expr := range f.checked().calls {
				if call, _ := (Value{Expr: expr, frame: root}).Call(); !s.reach.skips(f, expr) && !yield(call) {
					return
				}
			}
		}
	}
}

// Literals yields the composite literals in the functions.
func (s *Scope) Literals(funcs ...*Func) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for _, f := range funcs {
			for _, expr := range f.checked().literals {
				if !s.reach.skips(f, expr) && !yield(s.At(f, expr)) {
					return
				}
			}
		}
	}
}

func (s *Scope) root(f *Func) *frame { return s.intern(frame{fn: f, owner: f.Node}) }

func (s *Scope) enter(f *Func, call, receiver Value) *frame {
	return s.intern(frame{fn: f, owner: f.Node, call: call, receiver: receiver})
}

func (s *Scope) intern(wanted frame) *frame {
	wanted.scope = s
	if wanted.call.Exists() {
		wanted.depth = wanted.call.frame.depth + 1
	}
	known := s.frames[wanted]
	if known == nil {
		known = new(wanted)
		s.frames[wanted] = known
	}
	return known
}

// Callers lists the calls that may run the function.
func (s *Scope) Callers(f *Func) []Call {
	var calls []Call
	for _, entered := range s.entries(f, f.Node) {
		call, _ := entered.call.Call()
		calls = append(calls, call)
	}
	return calls
}

// entries lists a frame for each call of a function or closure.
func (s *Scope) entries(f *Func, owner ast.Node) []*frame {
	if known, ok := s.callers[owner]; ok {
		return known
	}
	s.callers[owner] = nil // while they are looked for
	defer s.suspendProbe()()
	defer s.afresh()()
	var found []*frame
	consider := func(call Call) {
		for _, entered := range call.frames() {
			if entered.owner == owner && !slices.Contains(found, entered) {
				found = append(found, entered)
			}
		}
	}
	signature, _ := f.Object.Type().(*types.Signature)
	if closure, ok := owner.(*ast.FuncLit); ok {
		signature, _ = f.Info().TypeOf(closure).(*types.Signature)
	} else {
		for call := range s.Calls(s.callersByName(f)...) {
			if calledName(call.syntax(), call.info()) == f.Name() && !call.isDynamic() {
				consider(call)
			}
		}
	}
	if signature != nil && (owner != f.Node || s.isUsedAsValue(f)) {
		for _, call := range s.dynamicCalls(f.Package) {
			if mayCall(call, signature) {
				consider(call)
			}
		}
	}
	s.callers[owner] = found
	return found
}

func (s *Scope) callersByName(f *Func) []*Func {
	if s.reach != nil {
		return s.reach.calling[f.Name()]
	}
	return s.using(f.Object)
}

// isUsedAsValue reports whether the function is named anywhere but in a call of it.
func (s *Scope) isUsedAsValue(f *Func) bool {
	for _, user := range s.using(f.Object) {
		uses := 0
		for _, object := range user.Info().Uses {
			if object.Name() == f.Name() && s.code.FuncOf(object) == f {
				uses++
			}
		}
		for call := range s.Calls(user) {
			if s.code.FuncOf(call.Function().Object()) == f {
				uses--
			}
		}
		if uses > 0 {
			return true
		}
	}
	return false
}

// dynamicCalls lists the calls of function values: a program's, or else those of one package.
func (s *Scope) dynamicCalls(p *Package) []Call {
	if s.reach != nil && s.reach.dynamic != nil {
		return s.reach.dynamic
	}
	funcs := p.Funcs
	if s.reach != nil {
		funcs = s.reach.funcs
	}
	calls := []Call{}
	for call := range s.Calls(funcs...) {
		if call.isDynamic() {
			calls = append(calls, call)
		}
	}
	if s.reach != nil {
		s.reach.dynamic = calls
	}
	return calls
}

// mayCall compares a function value's type with a signature, by the names of the parameters' types.
func mayCall(call Call, signature *types.Signature) bool {
	t := call.Function().Type()
	if IsOpaque(t) {
		return call.NumArgs() == signature.Params().Len()
	}
	called, ok := t.Underlying().(*types.Signature)
	if !ok || called.Params().Len() != signature.Params().Len() || called.Results().Len() != signature.Results().Len() {
		return false
	}
	for i := range called.Params().Len() {
		a, b := NameOf(called.Params().At(i).Type()), NameOf(signature.Params().At(i).Type())
		if a != b && a != (Name{}) && b != (Name{}) {
			return false
		}
	}
	return true
}

// implementers lists the types that may stand behind an interface's method.
func (s *Scope) implementers(abstract *types.Func) []*types.Named {
	var candidates []*types.Named
	if s.reach != nil {
		candidates = s.reach.having[abstract.Name()]
	} else {
		for _, f := range s.Mentioning(") " + abstract.Name() + "(") {
			if f.Name() == abstract.Name() && f.Receiver() != nil {
				candidates = append(candidates, f.Receiver())
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(t *types.Named) bool { return !s.code.implements(t, abstract) })
}

// Variable returns the value with which a package's variable begins, or the zero Value.
func (s *Scope) Variable(p *Package, name string) Value {
	if f := s.code.FuncOf(p.Types.Scope().Lookup(name)); f != nil {
		if spec, ok := f.Node.(*ast.ValueSpec); ok && len(spec.Names) == 1 {
			return s.At(f, spec.Values[0])
		}
	}
	return Value{}
}
