package operand

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// block runs statements, and reports whether any way reaches their end.
func (f *frame) block(statements []ast.Stmt) bool {
	for _, statement := range statements {
		if !f.run(statement) {
			return false
		}
	}
	return true
}

func (f *frame) run(statement ast.Stmt) bool {
	if f.steps++; f.code.Err() != nil {
		f.steps += mostSteps
	}
	if f.isSpent() {
		return true
	}
	switch s := statement.(type) {
	case *ast.BlockStmt:
		return f.block(s.List)
	case *ast.ExprStmt:
		f.eval(s.X)
		return !f.halts(s.X)
	case *ast.GoStmt:
		f.eval(s.Call)
	case *ast.AssignStmt:
		f.assignment(s)
	case *ast.IncDecStmt:
		f.assign(s.X, unknown, s)
	case *ast.DeclStmt:
		f.declaration(s)
	case *ast.LabeledStmt:
		f.label = s.Label.Name
		return f.run(s.Stmt)
	case *ast.ReturnStmt:
		f.leave(s)
		return false
	case *ast.BranchStmt:
		return f.jump(s)
	case *ast.IfStmt:
		return f.run(s.Init) && f.branch(s.Cond, func() bool { return f.run(s.Body) }, func() bool { return f.run(s.Else) })
	case *ast.SwitchStmt:
		return f.run(s.Init) && f.breakable(func(*loop) bool { return f.cases(s) })
	case *ast.TypeSwitchStmt:
		return f.run(s.Init) && f.breakable(func(*loop) bool { return f.typeCases(s) })
	case *ast.RangeStmt:
		return f.breakable(func(l *loop) bool { return f.over(l, f.eval(s.X), s.Key, s.Value, s.Body) })
	case *ast.ForStmt:
		return f.run(s.Init) && f.breakable(func(l *loop) bool { return f.repeat(l, s) })
	}
	return true
}

// halts reports whether the expression ends the program.
func (f *frame) halts(expr ast.Expr) bool {
	call, _ := f.at(expr).Call()
	return slices.Contains([]string{"panic", "Exit", "Fatal", "Fatalf"}, call.Callee.Name)
}

func (f *frame) assignment(s *ast.AssignStmt) {
	if s.Tok == token.ADD_ASSIGN {
		f.assign(s.Lhs[0], f.sum(f.eval(s.Lhs[0]), f.eval(s.Rhs[0]), s.Lhs[0]), s)
		return
	}
	for i, v := range f.evalAll(s.Rhs, len(s.Lhs)) {
		if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
			v = unknown
		}
		f.assign(s.Lhs[i], v, s)
	}
}

func (f *frame) declaration(s *ast.DeclStmt) {
	decl, ok := s.Decl.(*ast.GenDecl)
	if !ok || decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		variables, _ := spec.(*ast.ValueSpec)
		for i, v := range f.evalAll(variables.Values, len(variables.Names)) {
			if len(variables.Values) == 0 {
				v = f.zero(f.info.TypeOf(variables.Type), variables.Names[i])
			}
			f.assign(variables.Names[i], v, s)
		}
	}
}

// zero returns the value with which a variable of the type begins.
func (f *frame) zero(t types.Type, at ast.Node) *Value {
	if t == nil {
		return unknown
	}
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		return f.newStruct(t, at)
	case *types.Basic:
		switch info := underlying.Info(); {
		case info&types.IsBoolean != 0:
			return f.constant(constant.MakeBool(false), at)
		case info&types.IsInteger != 0:
			return f.constant(constant.MakeInt64(0), at)
		case info&types.IsString == 0:
			return unknown
		}
	}
	return unset
}

// leave returns from the function. A way that returns an error builds no pod, and is dropped.
func (f *frame) leave(s *ast.ReturnStmt) {
	values := f.evalAll(s.Results, len(f.results))
	if f.fails(s) {
		return
	}
	for i, result := range f.results {
		if len(s.Results) > 0 {
			f.set(result, values[i])
		}
	}
	f.arrive(f.end)
}

func (f *frame) fails(s *ast.ReturnStmt) bool {
	if !returnsError(f.signature) {
		return false
	}
	var last ast.Expr
	if len(s.Results) == len(f.results) {
		last = s.Results[len(s.Results)-1]
	} else if names := f.signature.Results.List[len(f.signature.Results.List)-1].Names; len(s.Results) == 0 && len(names) > 0 {
		last = names[len(names)-1]
	} else {
		return false
	}
	if call, ok := f.at(last).Call(); ok && (call.Callee.Name == "Errorf" || call.Callee.Name == "New" && strings.HasSuffix(call.Callee.Package, "errors")) {
		return true
	}
	for node := range ast.Preorder(last) {
		if name, ok := node.(*ast.Ident); ok && slices.Contains(f.failed, name.Name) {
			return true
		}
	}
	return false
}

func returnsError(signature *ast.FuncType) bool {
	if signature.Results.NumFields() == 0 {
		return false
	}
	name, ok := signature.Results.List[len(signature.Results.List)-1].Type.(*ast.Ident)
	return ok && name.Name == "error"
}
