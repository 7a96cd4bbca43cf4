// Package ownerrefs finds where Go code sets owner references that block their owner's deletion.
package ownerrefs

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

const metaPackage = "k8s.io/apimachinery/pkg/apis/meta/v1"

// A Type is a named Go type. The zero value means that it could not be told.
type Type struct {
	Name string
	// Package is its import path. It is empty where the code gives the kind as a string.
	Package string
}

// A Site is one place that sets a blocking reference, as one chain of callers reaches it.
type Site struct {
	Owner, Dependent Type
	// Path and Line are where the owner's type is known: the site itself, or a caller of a helper.
	Path string
	Line int
	// Library is set where a library function sets the reference, on the operator's own Deployment.
	Library bool

	at         gocode.Value // the call or the OwnerReference literal
	dependent  gocode.Value // zero where the reference is only built here
	onTemplate bool
}

// IsDirect reports whether the owner's type is known where the reference is set, and not only in a caller.
func (s Site) IsDirect() bool { return len(s.at.Stack()) == 1 }

// MayBeSkipped reports whether the line serves owners of other kinds too, and its function or a
// caller tests the dependent for nil. Some of those kinds may never have one.
func (s Site) MayBeSkipped(all []Site) bool {
	isTested := func(v gocode.Value) bool {
		source := v.Func().File.Source(v.Func().Node)
		return v.Type() != nil && types.Identical(v.Type(), s.dependent.Type()) &&
			(strings.Contains(source, v.Written()+" == nil") || strings.Contains(source, v.Written()+" != nil"))
	}
	return s.dependent.Exists() && s.dependent.Type() != nil &&
		slices.ContainsFunc(all, func(other Site) bool { return other.at.Place() == s.at.Place() && other.Owner != s.Owner }) &&
		slices.ContainsFunc(s.at.Stack(), func(v gocode.Value) bool {
			call, ok := v.Call()
			return ok && slices.ContainsFunc(call.Args(0), isTested)
		})
}

// Passes reports whether the place is the site's own, or that of one of its callers.
func (s Site) Passes(place gocode.Place) bool {
	return slices.ContainsFunc(s.at.Stack(), func(v gocode.Value) bool { return v.Place() == place })
}

// Find lists the blocking references in the repository's Go code.
func Find(files *tree.Tree) []Site {
	scope := gocode.Of(files).Everywhere()
	templates := &claimTemplates{scope: scope}
	var sites []Site
	for _, f := range scope.Mentioning("ControllerRef", "BlockOwnerDeletion", "ExposeMetricsPort(", "CreateMetricsService(") {
		for node := range ast.Preorder(f.Node) {
			expr, ok := node.(ast.Expr)
			if !ok || !Blocks(scope.At(f, expr)) {
				continue
			}
			for _, site := range slices.Concat(gocode.PerCall(scope.At(f, expr), read)...) {
				site.onTemplate = templates.hold(site)
				if !site.unblockedLater() && !site.isNeverSent() {
					sites = append(sites, site)
				}
			}
		}
	}
	return sites
}

// Blocks reports whether a call or a literal makes a blocking reference.
func Blocks(v gocode.Value) bool {
	if literal := v.Literal(); literal != nil {
		flag := v.At(gosrc.Field(literal, "BlockOwnerDeletion"))
		isCopy := flag.Exists() && gosrc.Name(flag.Expr) == "BlockOwnerDeletion" && flag.Variable() == nil
		return isReference(v) && flag.Exists() && !isCopy && !flag.IsFalse()
	}
	call, _ := v.Call()
	switch name := call.Callee.Name; {
	case isMetricsService(call):
		return true
	case call.Callee == gocode.Name{Package: metaPackage, Name: "NewControllerRef"}:
		return true
	case call.Callee.In(gocode.ControllerRuntime) && (name == "SetControllerReference" || name == "SetOwnerReference"):
		for _, option := range call.Args(3) {
			for _, source := range option.Sources() {
				if made, _ := source.Call(); made.Callee.Name == "WithBlockOwnerDeletion" {
					return made.Arg(0).Text() == "true"
				}
			}
		}
		return name == "SetControllerReference"
	}
	return false
}

func isReference(v gocode.Value) bool {
	return gocode.NameOf(v.Type()) == gocode.Name{Package: metaPackage, Name: "OwnerReference"}
}

// isMetricsService recognises the helpers of operator-sdk before 1.0.
func isMetricsService(call gocode.Call) bool {
	return (call.Callee.Name == "ExposeMetricsPort" || call.Callee.Name == "CreateMetricsService") && len(call.Callees()) == 0
}

// read returns a site for each owner and dependent that one chain of callers gives.
func read(at gocode.Value) []Site {
	stack := at.Stack()
	place := stack[len(stack)-1].Place()
	site := Site{Path: place.Path, Line: place.Line, at: at}
	switch call, isCall := at.Call(); {
	case isMetricsService(call):
		site.Owner, site.Dependent, site.Library = Type{"Deployment", "k8s.io/api/apps/v1"}, Type{"Service", "k8s.io/api/core/v1"}, true
		return []Site{site}
	case !isCall, call.Callee.Name == "NewControllerRef":
		site.dependent = receiver(at)
	default:
		site.dependent = call.Arg(1)
	}
	var sites []Site
	for _, site.Owner = range ownerTypes(at) {
		for _, site.Dependent = range typesOf(site.dependent) {
			sites = append(sites, site)
		}
	}
	return sites
}

// Owners lists the objects that a blocking reference may point at. Of a literal, they are the x of
// x.UID or x.GetUID().
func Owners(reference gocode.Value) []gocode.Value {
	if call, isCall := reference.Call(); isCall && isMetricsService(call) {
		return nil
	} else if isCall {
		return []gocode.Value{call.Arg(0)}
	}
	var owners []gocode.Value
	for _, uid := range reference.Field("UID").SourcesUntil(func(v gocode.Value) bool { return holderOfUID(v).Exists() }) {
		if owner := holderOfUID(uid); owner.Exists() {
			owners = append(owners, owner)
		}
	}
	return owners
}

// ownerTypes goes by a literal's kind where that is a constant.
func ownerTypes(reference gocode.Value) []Type {
	if reference.Literal() != nil {
		if kind := reference.Field("Kind").Text(); !strings.Contains(kind, gocode.Hole) {
			return []Type{{Name: kind}}
		}
	}
	var owners []Type
	for _, owner := range Owners(reference) {
		owners = append(owners, typesOf(owner)...)
	}
	return distinct(owners)
}

func holderOfUID(uid gocode.Value) gocode.Value {
	if call, ok := uid.Call(); ok && call.Callee.Name == "GetUID" {
		return call.Receiver
	}
	if selector, ok := uid.Expr.(*ast.SelectorExpr); ok && selector.Sel.Name == "UID" {
		return uid.At(selector.X)
	}
	return gocode.Value{}
}

// typesOf lists the types that an object may have, or the zero Type where none can be told.
func typesOf(object gocode.Value) []Type {
	var found []Type
	for _, source := range object.SourcesUntil(gocode.Value.HasObjectType) {
		for _, name := range source.ObjectTypes() {
			if !name.In(metaPackage) { // which stand for any object
				found = append(found, Type{name.Name, name.Package})
			}
		}
	}
	return distinct(found)
}

func distinct(all []Type) []Type {
	all = slices.DeleteFunc(all, func(t Type) bool { return t.Name == "" })
	if len(all) == 0 {
		return []Type{{}}
	}
	slices.SortFunc(all, func(a, b Type) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Package, b.Package)) })
	return slices.Compact(all)
}

// receiver returns the object that gets a reference which is built at the site: the one whose
// literal holds it, or the x of x.OwnerReferences = … or x.SetOwnerReferences(…).
func receiver(at gocode.Value) gocode.Value {
	for _, outer := range at.Func().Around(at.Expr) {
		var target ast.Expr
		switch outer := outer.(type) {
		case *ast.CompositeLit:
			if gosrc.Field(outer, "ObjectMeta") != nil {
				return at.At(outer)
			}
		case *ast.CallExpr:
			target = outer.Fun
		case *ast.AssignStmt:
			target = outer.Lhs[0]
		case ast.Stmt:
			return gocode.Value{}
		}
		if selector, ok := target.(*ast.SelectorExpr); ok && slices.Contains([]string{"OwnerReferences", "SetOwnerReferences"}, selector.Sel.Name) {
			return at.At(selector.X)
		}
	}
	return gocode.Value{}
}
