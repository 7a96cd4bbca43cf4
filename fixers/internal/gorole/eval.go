package gorole

import (
	"go/ast"
	"go/token"
	"regexp"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

// unknown stands for the part of a name that is decided at run time. It reads as a template action.
const unknown = "{{…}}"

var (
	formatVerb = regexp.MustCompile(`%[sdv]`)
	wellKnown  = map[string]string{
		"VerbAll": "*", "APIGroupAll": "*", "ResourceAll": "*", "ServiceAccountKind": "ServiceAccount",
		"corev1.GroupName": "", "appsv1.GroupName": "apps", "batchv1.GroupName": "batch", "policyv1.GroupName": "policy",
		"rbacv1.GroupName": "rbac.authorization.k8s.io", "storagev1.GroupName": "storage.k8s.io",
		"networkingv1.GroupName": "networking.k8s.io", "coordinationv1.GroupName": "coordination.k8s.io",
	}
)

// text evaluates a string as far as it can be known.
func (l located) text() string {
	steps := mostSteps * mostSteps
	return l.textWithin(&steps)
}

func (l located) textWithin(steps *int) string {
	if *steps--; *steps < 0 {
		return unknown
	}
	l = l.resolve()
	if value, ok := gosrc.String(l.expr); ok {
		return value
	}
	switch expr := l.expr.(type) {
	case nil:
		return ""
	case *ast.BinaryExpr:
		if expr.Op == token.ADD {
			return l.at(expr.X).textWithin(steps) + l.at(expr.Y).textWithin(steps)
		}
	case *ast.SelectorExpr:
		for _, name := range []string{expr.Sel.Name, l.file.Source(expr)} {
			if value, ok := wellKnown[name]; ok {
				return value
			}
		}
	case *ast.CallExpr:
		if arguments := expr.Args; gosrc.Name(expr.Fun) == "Sprintf" && len(arguments) > 0 {
			return formatVerb.ReplaceAllStringFunc(l.at(arguments[0]).textWithin(steps), func(string) string {
				if arguments = arguments[min(1, len(arguments)):]; len(arguments) == 0 {
					return unknown
				}
				return l.at(arguments[0]).textWithin(steps)
			})
		}
	}
	return unknown
}

func (l located) at(expr ast.Expr) located { return located{l.scope, expr} }

// field follows keyed fields through nested composite literals.
func (l located) field(keys ...string) located {
	for _, key := range keys {
		l = l.resolve()
		l = l.at(gosrc.Field(gosrc.Literal(l.expr), key))
	}
	return l
}

// elements returns the elements of a slice literal.
func (l located) elements() []located {
	l = l.resolve()
	var elements []located
	if literal := gosrc.Literal(l.expr); literal != nil {
		for _, element := range literal.Elts {
			elements = append(elements, l.at(element))
		}
	}
	return elements
}

func (l located) texts() []string {
	var values []string
	for _, element := range l.elements() {
		values = append(values, element.text())
	}
	return values
}
