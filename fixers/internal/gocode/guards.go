package gocode

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// A guard is a condition under which a stretch of a function runs.
type guard struct {
	from, to token.Pos
	// condition must be as wanted; or with cases, equal one of them if wanted, and none if not.
	condition ast.Expr
	cases     []ast.Expr
	wanted    bool
	// otherwiseFails is set where the other branch returns an error that it makes.
	otherwiseFails bool
}

func (g guard) covers(node ast.Node) bool { return g.from <= node.Pos() && node.Pos() < g.to }

// addGuards notes the branches of a block's statements, and what follows an early exit.
func (x indexer) addGuards(statements []ast.Stmt) {
	for _, statement := range statements {
		branch, ok := statement.(*ast.IfStmt)
		if ok && branch.Else == nil && leaves(branch.Body.List) {
			rest := guard{from: branch.End(), to: statements[len(statements)-1].End(), condition: branch.Cond}
			rest.otherwiseFails = makesError(branch.Body.List[len(branch.Body.List)-1])
			x.guards = append(x.guards, rest)
		}
	}
}

func makesError(statement ast.Stmt) bool {
	exit, ok := statement.(*ast.ReturnStmt)
	if !ok || len(exit.Results) == 0 {
		return false
	}
	call, ok := exit.Results[len(exit.Results)-1].(*ast.CallExpr)
	return ok && slices.Contains([]string{"errors.New", "errors.Errorf", "fmt.Errorf"}, types.ExprString(call.Fun))
}

func (x indexer) addBranch(branch *ast.IfStmt) {
	x.guards = append(x.guards, guard{from: branch.Body.Pos(), to: branch.Body.End(), condition: branch.Cond, wanted: true})
	if branch.Else != nil {
		x.guards = append(x.guards, guard{from: branch.Else.Pos(), to: branch.Else.End(), condition: branch.Cond})
	}
}

func (x indexer) addSwitch(tag ast.Expr, block *ast.BlockStmt) {
	for _, statement := range block.List {
		clause, ok := statement.(*ast.CaseClause)
		if !ok || len(clause.List) == 0 {
			continue
		}
		g := guard{from: clause.Colon, to: clause.End(), condition: tag, cases: clause.List, wanted: true}
		if tag == nil && len(clause.List) == 1 {
			g.condition, g.cases = clause.List[0], nil
		}
		if g.condition != nil {
			x.guards = append(x.guards, g)
		}
		if len(clause.Body) > 0 {
			if last, ok := clause.Body[len(clause.Body)-1].(*ast.BranchStmt); ok && last.Tok == token.FALLTHROUGH {
				return
			}
		}
	}
}

func leaves(statements []ast.Stmt) bool {
	if len(statements) == 0 {
		return false
	}
	switch last := statements[len(statements)-1].(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return last.Tok == token.CONTINUE
	}
	return false
}

// IsRuledOut reports whether the expression, or a call on the way to it, lies in a branch that the
// constants passed on that way never take.
func (v Value) IsRuledOut() bool { return slices.ContainsFunc(v.Stack(), Value.isRuledOut) }

// IsRuledOutByCallers reports whether every chain of calls to the expression's function passes constants that rule it out.
func (v Value) IsRuledOutByCallers() bool {
	testsParameter := func(g guard) bool { return g.covers(v.Expr) && v.Func().testsParameter(g) }
	return v.Func().Decl() != nil && slices.ContainsFunc(v.Func().checked().guards, testsParameter) && v.isRuledOutAbove(nil)
}

func (v Value) isRuledOutAbove(chain []*frame) bool {
	const mostLevels = 3
	called, root := v.inChain(chain)
	if called.isRuledOut() {
		return true
	}
	if len(chain) == mostLevels || root.fn.Decl() == nil {
		return false
	}
	entries := v.Scope().entries(root.fn, root.owner)
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entered *frame) bool {
		return !v.isRuledOutAbove(append(slices.Clone(chain), entered))
	})
}

// testsParameter reports whether a guard names a parameter itself, and not just a part of one.
func (f *Func) testsParameter(g guard) (found bool) {
	ast.Inspect(g.condition, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr, *ast.CallExpr:
			return false
		case *ast.Ident:
			variable, _ := f.body.info.Uses[node].(*types.Var)
			_, isParameter := f.body.parameters[variable]
			found = found || isParameter
		}
		return true
	})
	return found
}

func (v Value) isRuledOut() bool {
	for _, g := range v.Func().checked().guards {
		if !g.covers(v.Expr) {
			continue
		}
		holds, known := v.At(g.condition).truth()
		if g.cases != nil {
			holds, known = v.At(g.condition).isAmong(g.cases)
		}
		if known && holds != g.wanted {
			return true
		}
	}
	return false
}

// truth evaluates a condition from constants alone.
func (v Value) truth() (holds, known bool) {
	switch expr := ast.Unparen(v.Expr).(type) {
	case *ast.UnaryExpr:
		holds, known = v.At(expr.X).truth()
		return !holds, known && expr.Op == token.NOT
	case *ast.BinaryExpr:
		switch expr.Op {
		case token.EQL, token.NEQ:
			holds, known = v.At(expr.X).isAmong([]ast.Expr{expr.Y})
			return holds == (expr.Op == token.EQL), known
		case token.LAND, token.LOR:
			decisive := expr.Op == token.LOR
			left, knownLeft := v.At(expr.X).truth()
			right, knownRight := v.At(expr.Y).truth()
			if knownLeft && left == decisive || knownRight && right == decisive {
				return decisive, true
			}
			return !decisive, knownLeft && knownRight
		}
	}
	value := cmp.Or(v.passed().Constant(), v.returnedConstant())
	if value == nil || value.Kind() != constant.Bool {
		return false, false
	}
	return constant.BoolVal(value), true
}

// returnedConstant returns the value of a variable that is assigned once, from a function whose
// every return gives that constant.
func (v Value) returnedConstant() constant.Value {
	variable, _ := v.Object().(*types.Var)
	b := v.Func().body
	if _, isParameter := b.parameters[variable]; isParameter || len(b.writes[variable]) != 1 || len(b.loans[variable]) > 0 || variable.IsField() || isPackageLevel(variable) {
		return nil
	}
	w := b.writes[variable][0]
	call, ok := v.At(w.value).Call()
	if !ok {
		return nil
	}
	callee := v.code().FuncOf(call.Function().Object())
	if callee == nil || callee.Decl() == nil {
		return nil
	}
	var value constant.Value
	for _, returned := range v.Scope().root(callee).allReturns(w.result) {
		if returned.Constant() == nil || value != nil && returned.Constant() != value {
			return nil
		}
		value = returned.Constant()
	}
	return value
}

// isAmong compares a value with constants, or its type with those of a type switch.
func (v Value) isAmong(cases []ast.Expr) (holds, known bool) {
	if assertion, ok := v.Expr.(*ast.TypeAssertExpr); ok && assertion.Type == nil {
		passed := v.At(assertion.X).passed().Type()
		known = IsConcrete(passed) && NamedOf(passed) != nil
		return known && slices.ContainsFunc(cases, func(listed ast.Expr) bool {
			t := v.At(listed).Type()
			return !v.At(listed).IsNil() && (t == nil || types.IsInterface(t) || NameOf(t) == NameOf(passed))
		}), known
	}
	passed := v.passed()
	if passed.IsNil() && len(cases) == 1 && v.At(cases[0]).IsNil() {
		return true, true
	}
	value := passed.Constant()
	if value == nil {
		return false, false
	}
	for _, listed := range cases {
		other := v.At(listed).passed().Constant()
		if other == nil || other.Kind() != value.Kind() {
			return false, false
		}
		holds = holds || constant.Compare(value, token.EQL, other)
	}
	return holds, true
}

// passed follows a parameter that is never assigned to the argument of the call at hand.
func (v Value) passed() Value {
	for v.Exists() && v.frame.call.Exists() {
		variable, ok := v.Object().(*types.Var)
		if !ok {
			break
		}
		b := v.Func().body
		given, ok := b.parameters[variable]
		assigned := slices.ContainsFunc(b.writes[variable], func(w write) bool { return !w.isPartial() })
		lent := slices.ContainsFunc(b.loans[variable], func(l loan) bool { return l.address })
		if !ok || given.owner != v.frame.owner || given.variadic || given.position < 0 || assigned || lent {
			break
		}
		call, _ := v.frame.call.Call()
		v = call.Arg(given.position)
	}
	return v
}

// Tests lists the conditions that are known to hold where the expression runs, and those known not to.
func (v Value) Tests() (hold, fail []Value) {
	for _, g := range v.Func().checked().guards {
		switch {
		case !g.covers(v.Expr) || g.cases != nil:
		case g.wanted:
			hold = append(hold, v.At(g.condition))
		default:
			fail = append(fail, v.At(g.condition))
		}
	}
	return hold, fail
}
