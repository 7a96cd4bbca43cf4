package gocode

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A Condition is a test of a flag, or one whose words make it look like a feature's switch or a check
// that an optional API is installed. It can only raise a doubt.
type Condition struct {
	Place
	// Written is the test as it is written.
	Written string
	// Flag is the zero value where the test is not known to be of one.
	Flag Flag
}

var switchWords = strings.Fields(`enable disable feature availab installed support capabilit openshift isocp
	nomatch crdexist apiexist kindexist resourceexist apifound crdfound crdpresent hascrd hasapi viper.getbool`)

// switches lists the guards of a function that look like a feature's.
func (f *Func) switches() []guard {
	b := f.checked()
	if b.switches != nil {
		return b.switches
	}
	b.switches = []guard{}
	for _, g := range b.guards {
		if test, ok := g.condition.(*ast.BinaryExpr); ok && f.File.Source(test) == "err != nil" {
			continue
		}
		written := strings.ToLower(f.File.Source(g.condition) + " " + f.definitionOf(g.condition))
		// A setting that the program cannot do without turns no feature on.
		readsSetting := !g.otherwiseFails && (strings.Contains(written, "getenv") || strings.Contains(written, "lookupenv"))
		if readsSetting || f.choosesMode(g) || f.flagOf(g.condition, g.wanted).Name != "" || slices.ContainsFunc(switchWords, func(word string) bool { return strings.Contains(written, word) }) {
			b.switches = append(b.switches, g)
		}
	}
	return b.switches
}

// choosesMode reports whether a main package compares something with a word, as it does to pick the part that it plays.
func (f *Func) choosesMode(g guard) bool {
	words := g.cases
	if test, ok := g.condition.(*ast.BinaryExpr); ok && (test.Op == token.EQL || test.Op == token.NEQ) {
		words = []ast.Expr{test.Y}
	}
	return f.File.AST.Name.Name == "main" && !g.otherwiseFails && slices.ContainsFunc(words, func(word ast.Expr) bool {
		value := f.body.info.Types[word].Value
		return value != nil && value.Kind() == constant.String && constant.StringVal(value) != ""
	})
}

// definitionOf returns the names of the calls whose results a condition tests, as in `if ok`, and
// the source of the one-line functions that it calls.
func (f *Func) definitionOf(condition ast.Expr) string {
	var names []string
	for node := range ast.Preorder(condition) {
		name, ok := node.(*ast.Ident)
		if !ok || name.Name == "err" {
			continue
		}
		if callee := f.Package.code.FuncOf(f.body.info.Uses[name]); callee != nil && callee.isOneLine() {
			names = append(names, callee.File.Source(callee.Decl().Body))
		}
		variable, _ := f.body.info.Uses[name].(*types.Var)
		for _, w := range f.body.writes[variable] {
			if call, ok := w.value.(*ast.CallExpr); ok && !w.isPartial() {
				name := calledName(call, f.body.info)
				if written := f.File.Source(call.Fun); strings.HasPrefix(written, "viper.") {
					name = written
				}
				names = append(names, name)
			}
		}
	}
	return strings.Join(names, " ")
}

func (f *Func) isOneLine() bool {
	return f.Decl() != nil && f.Decl().Body != nil && len(f.Decl().Body.List) == 1 && !strings.Contains(f.File.Source(f.Decl().Body.List[0]), "\n")
}

// conditionAt returns the switch that guards a node, or nil. Of several, it takes a flag, or the innermost.
func (f *Func) conditionAt(node ast.Node) *Condition {
	var found *Condition
	for _, g := range f.switches() {
		if g.covers(node) && (found == nil || found.Flag.Name == "") {
			found = &Condition{f.Place(g.condition), strings.Join(strings.Fields(f.File.Source(g.condition)), " "), f.flagOf(g.condition, g.wanted)}
		}
	}
	return found
}

// unseenCase returns the case of a type switch that holds the value, where no object of that type is
// seen to reach the switch. Code that handles whatever it decodes has many that never run.
func (v Value) unseenCase() *Condition {
	for _, g := range v.Func().checked().guards {
		assertion, ok := g.condition.(*ast.TypeAssertExpr)
		if !ok || assertion.Type != nil || !g.covers(v.Expr) {
			continue
		}
		isListed := func(source Value) bool {
			return slices.ContainsFunc(g.cases, func(listed ast.Expr) bool { return NameOf(v.At(listed).Type()) == NameOf(source.Type()) })
		}
		hasType := func(source Value) bool { return NamedOf(source.Type()) != nil && isListed(source) }
		if !slices.ContainsFunc(v.At(assertion.X).SourcesUntil(hasType), hasType) {
			return &Condition{Place: v.Func().Place(g.cases[0]), Written: "case " + v.At(g.cases[0]).Written()}
		}
	}
	return nil
}

// Condition returns a switch that stands on every way from a program's main to the value, or nil.
func (v Value) Condition() *Condition {
	for _, on := range v.Stack() {
		if condition := on.Func().conditionAt(on.Expr); condition != nil {
			return condition
		}
		if condition := on.unseenCase(); condition != nil {
			return condition
		}
		if r := v.Scope().reach; r != nil && r.conditions[on.Func()] != nil {
			return r.conditions[on.Func()]
		}
	}
	return v.calledInUnseenCase()
}

// calledInUnseenCase returns an unseen case where every known call of the outermost function lies in one.
func (v Value) calledInUnseenCase() *Condition {
	var found *Condition
	stack := v.Stack()
	for _, call := range v.Scope().Callers(stack[len(stack)-1].Func()) {
		if found = call.unseenCase(); found == nil {
			break
		}
	}
	return found
}
