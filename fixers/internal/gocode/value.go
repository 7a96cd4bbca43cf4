package gocode

import (
	"go/ast"
	"go/constant"
	"go/types"
	"iter"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

// A Value is an expression, or a part of its value, in one call of its function. The zero Value
// stands for none, and every method accepts it. Values are comparable.
type Value struct {
	Expr   ast.Expr
	frame  *frame
	result int   // which of a call's results
	path   *step // to the part that is meant
	lost   bool
}

// A frame is a function or a closure, and the call of it where that is known.
type frame struct {
	scope    *Scope
	fn       *Func
	owner    ast.Node // fn's node, or a closure in it
	outer    *frame   // in which a closure was made
	call     Value
	receiver Value
	depth    int
}

// Exists reports whether there is a value.
func (v Value) Exists() bool { return v.Expr != nil }

// Func returns the function that holds the expression.
func (v Value) Func() *Func { return v.frame.fn }

// Scope returns the code in which the value is traced.
func (v Value) Scope() *Scope { return v.frame.scope }

// Place returns the expression's file and line. For a call, that is where its function is named.
func (v Value) Place() Place {
	if call, ok := v.Expr.(*ast.CallExpr); ok {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			return v.Func().Place(selector.Sel)
		}
	}
	return v.Func().Place(v.Expr)
}

// Written returns the expression as it is written.
func (v Value) Written() string { return v.Func().File.Source(v.Expr) }

// At returns another expression of the same function, in the same call.
func (v Value) At(expr ast.Expr) Value {
	if expr == nil {
		return Value{}
	}
	return Value{Expr: expr, frame: v.frame}
}

func (v Value) info() *types.Info { return v.frame.fn.Info() }

func (v Value) code() *Code { return v.frame.scope.code }

// via returns the value's part that lies the steps further on.
func (v Value) via(steps []step, rest *step) Value {
	if v.Exists() {
		v.path = v.code().join(append(v.path.steps(), steps...), rest)
	}
	return v
}

// Field returns a part of the value, by field names, Element and Key. ObjectMeta and TypeMeta need
// not be named.
func (v Value) Field(names ...string) Value {
	var steps []step
	for _, name := range names {
		if !isMetadata(name) {
			steps = append(steps, step{name: name})
		}
	}
	return v.via(steps, nil)
}

// Part returns the path from the expression to the part that is meant. In a source, it is what
// could not be followed.
func (v Value) Part() []string {
	var names []string
	for _, s := range v.path.steps() {
		names = append(names, s.name)
	}
	return names
}

// Whole returns the expression's value, of which v is a part.
func (v Value) Whole() Value {
	v.path = nil
	return v
}

// Type returns the declared type of the value. It is nil where that is not known, as for a part.
func (v Value) Type() types.Type {
	if !v.Exists() || v.path != nil {
		return nil
	}
	t := v.info().TypeOf(v.Expr)
	if results, ok := t.(*types.Tuple); ok {
		if v.result >= results.Len() {
			return nil
		}
		t = results.At(v.result).Type()
	}
	if t == types.Typ[types.Invalid] {
		return nil
	}
	return t
}

// Constant returns the value of a constant expression, or nil.
func (v Value) Constant() constant.Value {
	if !v.Exists() || v.path != nil {
		return nil
	}
	if named, ok := v.Object().(*types.Const); ok && named.Val().Kind() != constant.Unknown {
		return named.Val()
	}
	if value := v.info().Types[v.Expr].Value; value != nil && value.Kind() != constant.Unknown {
		return value
	}
	return nil
}

// Object returns what a name such as x or x.y stands for, or nil.
func (v Value) Object() types.Object {
	if !v.Exists() {
		return nil
	}
	return objectOf(v.Expr, v.info())
}

// Name returns the package's member that the expression names, also where the package is opaque.
func (v Value) Name() Name {
	if !v.Exists() {
		return Name{}
	}
	expr := bare(v.Expr, v.info())
	if pkg := qualifier(expr, v.info()); pkg != nil {
		return Name{pkg.Path(), gosrc.Name(expr)}
	}
	if object := objectOf(expr, v.info()); object != nil && (isPackageLevel(object) || object.Parent() == types.Universe) {
		return nameOf(object)
	}
	return Name{}
}

// Literal returns the composite literal that the value is, or nil.
func (v Value) Literal() *ast.CompositeLit {
	if literal, ok := v.Expr.(*ast.CompositeLit); ok && v.path == nil {
		return literal
	}
	return nil
}

// IsNil reports whether the value is nil, as written.
func (v Value) IsNil() bool { return v.Name() == Name{Name: "nil"} }

// IsUnset reports whether a source is a zero value: nil, a part that a literal leaves out, or a
// variable that is only declared. A library may still fill it, as a read from the cluster does.
func (v Value) IsUnset() bool {
	switch expr := v.Expr.(type) {
	case *ast.CompositeLit:
		return v.path != nil
	case *ast.Ident:
		return v.info().Defs[expr] != nil && !v.lost || v.IsNil()
	case *ast.CallExpr:
		builtin := v.At(expr.Fun).Name()
		return !v.lost && builtin.Package == "" && (builtin.Name == "new" || builtin.Name == "make")
	}
	return false
}

// IsLost reports whether a source stands for values that were not followed, because of a limit or
// because nothing is seen to call its function.
func (v Value) IsLost() bool { return v.lost }

// A field is a key of a struct literal. Its object is nil where the type is opaque.
type field struct {
	name   string
	object *types.Var
}

// fieldsOf yields the fields that a struct literal gives.
func fieldsOf(literal *ast.CompositeLit, info *types.Info) iter.Seq2[field, ast.Expr] {
	return func(yield func(field, ast.Expr) bool) {
		t := info.TypeOf(literal)
		var structure *types.Struct
		if !IsOpaque(t) {
			if structure, _ = pointee(t).Underlying().(*types.Struct); structure == nil {
				return
			}
		}
		for i, value := range literal.Elts {
			var given field
			if pair, ok := value.(*ast.KeyValueExpr); ok {
				given.name, value = gosrc.Name(pair.Key), pair.Value
				if structure != nil {
					given.object, _ = objectOf(pair.Key, info).(*types.Var)
				}
			} else if structure != nil && i < structure.NumFields() {
				given = field{structure.Field(i).Name(), structure.Field(i)}
			}
			if given.name != "" && !yield(given, value) {
				return
			}
		}
	}
}
