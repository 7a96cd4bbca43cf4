package operand

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// A loop is a statement that break can leave. Next is nil for a switch.
type loop struct {
	label     string
	end, next *junction
}

func (f *frame) breakable(run func(*loop) bool) bool {
	l := &loop{label: f.label}
	f.label, f.loops = "", append(f.loops, l)
	defer func() { f.loops = f.loops[:len(f.loops)-1] }()
	return f.until(func(end *junction) bool {
		l.end = end
		return run(l)
	})
}

func (f *frame) jump(s *ast.BranchStmt) bool {
	for _, l := range slices.Backward(f.loops) {
		switch {
		case s.Label != nil && s.Label.Name != l.label:
		case s.Tok == token.BREAK:
			f.arrive(l.end)
			return false
		case s.Tok == token.CONTINUE && l.next != nil:
			f.arrive(l.next)
			return false
		}
	}
	if s.Tok == token.GOTO {
		f.doubt(s, "jumps with `goto`")
	}
	return true
}

func (f *frame) round(l *loop, body *ast.BlockStmt) bool {
	return f.until(func(next *junction) bool {
		l.next = next
		return f.run(body)
	})
}

// over runs a loop's body for each known item, and once or never for the others. What it does to an
// optional item holds wherever that item exists, so only what it appends is optional.
func (f *frame) over(l *loop, list *Value, key, element ast.Expr, body *ast.BlockStmt) bool {
	list = deref(list)
	for _, item := range list.All() {
		index := &Value{Form: position, target: place{cell: item.cell}}
		if item.key != "" {
			index = f.text(item.key, body)
		}
		f.assign(key, index, body)
		f.assign(element, place{cell: item.cell}.read(), body)
		before := f.optional
		f.optional = before || item.Optional || list.Form == Choice
		goesOn := f.round(l, body)
		if f.optional = before; !goesOn {
			return item.Optional || list.Form == Choice
		}
	}
	rest := restOf(list)
	if rest == nil {
		return true
	}
	return f.either(skip, func() bool {
		f.assign(key, unknown, body)
		f.assign(element, rest, body)
		return f.round(l, body)
	})
}

// restOf returns what stands for the items of a list that are not known, or nil.
func restOf(list *Value) *Value {
	var rest *Value
	for _, option := range list.Options() {
		if option.Form == List {
			rest = join(rest, option.Rest)
		} else if option.Form != Unset {
			rest = join(rest, option.field(gocode.Element))
		}
	}
	return rest
}

// repeat runs a loop that counts through a list as a range, and any other once or never.
func (f *frame) repeat(l *loop, s *ast.ForStmt) bool {
	if test, ok := s.Cond.(*ast.BinaryExpr); ok && test.Op == token.LSS && f.eval(test.X).text() == "0" {
		if length, _ := f.at(test.Y).Call(); length.Callee == (gocode.Name{Name: "len"}) {
			return f.over(l, f.eval(length.Arg(0).Expr), test.X, nil, s.Body)
		}
	}
	f.run(s.Post)
	return f.either(skip, func() bool { return f.round(l, s.Body) })
}
