package gocode

import (
	"go/ast"
	"go/constant"
	"go/token"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Hole stands for the part of a string that is decided at run time. It reads as a template action.
const Hole = "{{…}}"

const (
	mostTexts   = 32
	longestText = 4096
	deepestText = 8
)

var formatVerb = regexp.MustCompile(`%[sdv]`)

// Texts lists the strings that the value may be, with a Hole for each part that cannot be known.
func (v Value) Texts() []string { return v.texts(0) }

// Text returns the one string that the value can be, which may have holes, or else a Hole.
func (v Value) Text() string {
	if texts := v.Texts(); len(texts) == 1 {
		return texts[0]
	}
	return Hole
}

// NearbyTexts is Texts, but quick: it has a Hole for whatever an unknown caller passes.
func (v Value) NearbyTexts() []string {
	if !v.Exists() {
		return []string{Hole}
	}
	scope := v.Scope()
	defer func(before bool) { scope.nearby = before }(scope.nearby)
	scope.nearby = true
	return v.Texts()
}

// Strings lists the strings in a list, which may have holes. A list that is left out has none.
func (v Value) Strings() []string {
	var all []string
	for _, element := range v.Elements() {
		all = append(all, element.Texts()...)
	}
	return all
}

// PolicyRule reads an rbacv1.PolicyRule. Its strings may have holes.
func (v Value) PolicyRule() rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		APIGroups: v.Field("APIGroups").Strings(), Resources: v.Field("Resources").Strings(), Verbs: v.Field("Verbs").Strings(),
		ResourceNames: v.Field("ResourceNames").Strings(), NonResourceURLs: v.Field("NonResourceURLs").Strings(),
	}
}

// Elements lists the sources of a list's elements.
func (v Value) Elements() []Value {
	return slices.DeleteFunc(v.Field(Element).Sources(), Value.IsUnset)
}

// IsUnsetEverywhere reports whether the code gives the value nothing but its zero value.
func (v Value) IsUnsetEverywhere() bool {
	return !slices.ContainsFunc(v.Sources(), func(source Value) bool { return !source.IsUnset() })
}

// IsFalse reports whether the value is, or points to, false or nothing on every path.
func (v Value) IsFalse() bool {
	return !slices.ContainsFunc(v.Sources(), func(source Value) bool {
		return !source.IsUnset() && source.Constant() != constant.MakeBool(false)
	})
}

func (v Value) texts(depth int) []string {
	if !v.Exists() || depth > deepestText {
		return []string{Hole}
	}
	if depth == 0 { // so that the traces of the parts share one budget
		defer v.Scope().nest()()
	}
	sources := []Value{v}
	if !v.lost {
		sources = v.Sources()
	}
	var texts []string
	for _, source := range sources {
		for _, found := range source.evaluate(depth + 1) {
			if !slices.Contains(texts, found) {
				texts = append(texts, found)
			}
		}
		if len(texts) > mostTexts {
			return []string{Hole}
		}
	}
	return texts
}

func (v Value) evaluate(depth int) []string {
	if value := v.Constant(); value != nil {
		if value.Kind() == constant.String {
			return []string{constant.StringVal(value)}
		}
		return []string{value.String()}
	}
	if v.lost || v.path != nil {
		return []string{Hole}
	}
	if sum, ok := v.Expr.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		return concatenate(v.At(sum.X).texts(depth), v.At(sum.Y).texts(depth))
	}
	call, _ := v.Call()
	switch call.Callee {
	case Name{"fmt", "Sprintf"}:
		return call.formatted(depth)
	case Name{"strings", "ToLower"}:
		texts := call.Arg(0).texts(depth)
		for i := range texts {
			texts[i] = strings.ToLower(texts[i])
		}
		return texts
	case Name{"strings", "Join"}:
		return call.joined(depth)
	case Name{"strings", "TrimSuffix"}:
		texts, suffix := call.Arg(0).texts(depth), call.Arg(1).texts(depth)
		for i := range texts {
			if len(suffix) == 1 {
				texts[i] = strings.TrimSuffix(texts[i], suffix[0])
			}
		}
		return texts
	}
	return []string{Hole}
}

func concatenate(heads, tails []string) []string {
	var texts []string
	for _, head := range heads {
		for _, tail := range tails {
			if len(texts) == mostTexts || len(head)+len(tail) > longestText {
				return []string{Hole}
			}
			texts = append(texts, strings.ReplaceAll(head+tail, Hole+Hole, Hole))
		}
	}
	return texts
}

func (c Call) formatted(depth int) []string {
	var all []string
	for _, format := range c.Arg(0).texts(depth) {
		pieces := formatVerb.Split(format, -1)
		if strings.Contains(strings.Join(pieces, ""), "%") || c.syntax().Ellipsis.IsValid() {
			return []string{Hole}
		}
		texts := pieces[:1]
		for i, piece := range pieces[1:] {
			texts = concatenate(concatenate(texts, c.Arg(i+1).texts(depth)), []string{piece})
		}
		all = append(all, texts...)
	}
	return all
}

func (c Call) joined(depth int) []string {
	list, ok := c.Arg(0).Expr.(*ast.CompositeLit)
	if !ok {
		return []string{Hole}
	}
	texts := []string{""}
	for i, element := range list.Elts {
		if i > 0 {
			texts = concatenate(texts, c.Arg(1).texts(depth))
		}
		texts = concatenate(texts, c.At(element).texts(depth))
	}
	return texts
}
