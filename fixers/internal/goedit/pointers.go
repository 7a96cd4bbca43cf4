package goedit

import (
	"go/ast"
	"go/types"
	"go/version"
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// pointerTo writes a pointer to a bool or an int64: with the helper that the file uses, else that
// of its package, else one that the module has at hand.
func (f *file) pointerTo(value, kind string) string {
	typed := value
	if kind != "bool" {
		typed = kind + "(" + value + ")"
	}
	funcs := slices.Clone(f.pkg.Funcs)
	slices.SortStableFunc(funcs, func(a, b *gocode.Func) int { return f.distance(a) - f.distance(b) })
	for call := range f.draft.code.Everywhere().Calls(funcs...) {
		helper, generic := makesPointer(call, kind)
		if !helper {
			continue
		}
		name := call.Callee.Name
		if written, _, qualified := strings.Cut(call.Function().Written(), "."); qualified {
			name = f.qualifier(call.Callee.Package, written) + name
		}
		if generic {
			return name + "(" + typed + ")"
		}
		return name + "(" + value + ")"
	}
	const usual = "k8s.io/utils/ptr"
	folder := path.Dir(f.Path)
	switch {
	case f.draft.code.Requires(folder, "k8s.io/utils") != "" && len(f.draft.tree.Containing(tree.IsGoProgram, `"`+usual+`"`)) > 0:
		return f.qualifier(usual, "ptr") + "To(" + typed + ")"
	case version.Compare("go"+f.draft.code.Requires(folder, "go"), "go1.26") >= 0:
		return "new(" + typed + ")"
	}
	return "&[]" + kind + "{" + value + "}[0]"
}

func (f *file) distance(fn *gocode.Func) int {
	if fn.File == f.File {
		return 0
	}
	return 1
}

// makesPointer reports whether the call is of a function that returns a pointer to its argument, and
// can take one of the kind.
func makesPointer(call gocode.Call, kind string) (helper, generic bool) {
	if call.NumArgs() != 1 || call.Receiver.Exists() {
		return false, false
	}
	if call.Callee == (gocode.Name{Name: "new"}) {
		return !call.Func().Info().Types[call.Arg(0).Expr].IsType(), true
	}
	if operand.IsPointerHelper(call.Callee) {
		stem := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(call.Callee.Name), "ptr"), "p")
		generic = slices.Contains([]string{"to", "of", "ref", ""}, stem)
		return generic || stem == kind, generic
	}
	fn := call.Scope().Code().FuncOf(call.Function().Object())
	if fn == nil || fn.Decl() == nil || !returnsItsParameter(fn.Decl()) {
		return false, false
	}
	signature, _ := fn.Object.Type().(*types.Signature)
	generic = signature.TypeParams().Len() == 1
	return generic || signature.Params().At(0).Type().String() == kind, generic
}

func returnsItsParameter(decl *ast.FuncDecl) bool {
	parameters := decl.Type.Params.List
	if len(parameters) != 1 || len(parameters[0].Names) != 1 || len(decl.Body.List) != 1 {
		return false
	}
	returned, ok := decl.Body.List[0].(*ast.ReturnStmt)
	return ok && len(returned.Results) == 1 && types.ExprString(returned.Results[0]) == "&"+parameters[0].Names[0].Name
}
