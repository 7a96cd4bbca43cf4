package gocode

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// A Flag is a boolean one of the command line, with the value that some code waits for.
type Flag struct {
	Name            string
	Default, Wanted bool
}

// Allows reports whether the flag has the wanted value on a command line.
func (f Flag) Allows(words []string) bool {
	value := f.Default
	for _, word := range words {
		name, given, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if name != f.Name || !strings.HasPrefix(word, "-") {
			continue
		}
		parsed, err := strconv.ParseBool(given)
		if value = parsed || !hasValue; hasValue && err != nil {
			value = f.Wanted // as for $(VARIABLE), which may be either
		}
	}
	return value == f.Wanted
}

// readFlags notes the variables and fields that the packages bind to boolean flags, of flag or pflag.
func (c *Code) readFlags(linked []*Package) {
	for _, p := range linked {
		for _, f := range p.Funcs {
			if written := f.File.Source(f.Node); !strings.Contains(written, ".BoolVar") && !strings.Contains(written, "flag.Bool") && !strings.Contains(written, "Flags().Bool") {
				continue
			}
			b := f.checked()
			for _, call := range b.calls {
				if len(call.Args) < 4 || !strings.HasPrefix(calledName(call, b.info), "BoolVar") {
					continue
				}
				if address, ok := call.Args[0].(*ast.UnaryExpr); ok {
					c.bindFlag(objectOf(address.X, b.info), call.Args[1:], b.info)
				}
			}
			if spec, ok := f.Node.(*ast.ValueSpec); ok && len(spec.Names) == 1 {
				c.bindResult(f.Object, spec.Values[0], b.info)
			}
			for variable, writes := range b.writes {
				if len(writes) == 1 && len(writes[0].steps) == 0 {
					c.bindResult(variable, writes[0].value, b.info)
				}
			}
		}
	}
}

func (c *Code) bindResult(variable types.Object, value ast.Expr, info *types.Info) {
	if call, ok := value.(*ast.CallExpr); ok && len(call.Args) >= 3 && strings.HasPrefix(calledName(call, info), "Bool") {
		c.bindFlag(variable, call.Args, info)
	}
}

// bindFlag takes the arguments from the flag's name to its usage.
func (c *Code) bindFlag(variable types.Object, arguments []ast.Expr, info *types.Info) {
	name, value := info.Types[arguments[0]].Value, info.Types[arguments[len(arguments)-2]].Value
	if variable != nil && name != nil && name.Kind() == constant.String && value != nil && value.Kind() == constant.Bool {
		c.flags[variable] = Flag{Name: constant.StringVal(name), Default: constant.BoolVal(value)}
	}
}

// flagOf returns a flag that must have one value for the condition to be as wanted, or the zero Flag.
func (f *Func) flagOf(condition ast.Expr, wanted bool) Flag {
	switch expr := ast.Unparen(condition).(type) {
	case *ast.StarExpr:
		return f.flagOf(expr.X, wanted)
	case *ast.UnaryExpr:
		return f.flagOf(expr.X, !wanted)
	case *ast.BinaryExpr:
		if wanted && expr.Op == token.LAND || !wanted && expr.Op == token.LOR {
			if left := f.flagOf(expr.X, wanted); left.Name != "" {
				return left
			}
			return f.flagOf(expr.Y, wanted)
		}
	case *ast.Ident, *ast.SelectorExpr:
		if flag, bound := f.Package.code.flags[objectOf(expr, f.Info())]; bound {
			flag.Wanted = wanted
			return flag
		}
	}
	return Flag{}
}
