// Package ownerrefs finds where Go code sets owner references that block their owner's deletion.
package ownerrefs

import (
	"go/ast"
	"path"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Site is one place that sets a blocking reference, as one chain of callers reaches it.
type Site struct {
	Owner, Dependent Type
	// Path and Line are where the owner's type is known: the site itself, or a caller of a helper.
	Path string
	Line int
	// Library is set where a library function sets the reference, on the operator's own Deployment.
	Library bool

	function
	node      ast.Node // the call or the OwnerReference literal
	dependent ast.Expr // nil where the reference is only built here
	// feedsTemplates is set where the function, or one that calls it, fills VolumeClaimTemplates.
	feedsTemplates bool
}

// callerLevels is how many helpers may stand between a site and the code that knows its owner.
const callerLevels = 3

// Find lists the blocking references in the repository's Go code.
func Find(files *tree.Tree) []Site {
	x := &index{tree: files, files: map[string]*gosrc.File{}, holds: map[string][]*gosrc.File{}}
	var sites []Site
	for _, f := range functionsOf(x.containing("ControllerRef", "BlockOwnerDeletion", "ExposeMetricsPort(", "CreateMetricsService(")) {
		ast.Inspect(f.decl.Body, func(node ast.Node) bool {
			site := Site{function: f, node: node}
			if owner, blocks := site.read(); blocks && !site.unblockedLater() {
				sites = append(sites, x.resolve(site, f, node, owner, site.dependent, callerLevels)...)
			}
			return true
		})
	}
	for i, site := range sites {
		sites[i].feedsTemplates = site.Dependent.Name == "PersistentVolumeClaim" && x.feedsTemplates(site.function, callerLevels)
	}
	return sites
}

// read reports whether the site's node makes a blocking reference, and returns the owner in it.
func (s *Site) read() (owner ast.Expr, blocks bool) {
	switch node := s.node.(type) {
	case *ast.CallExpr:
		name, options := gosrc.Name(node.Fun), s.file.Source(node)
		switch {
		case name == "ExposeMetricsPort" || name == "CreateMetricsService": // operator-sdk before 1.0
			s.Owner, s.Dependent, s.Library = Type{"Deployment", "k8s.io/api/apps/v1"}, Type{"Service", "k8s.io/api/core/v1"}, true
			return nil, true
		case len(node.Args) < 2:
			return nil, false
		case name == "NewControllerRef":
			s.dependent = s.receiver()
			return node.Args[0], true
		case name == "SetControllerReference" || name == "SetOwnerReference":
			s.dependent = node.Args[1]
			return node.Args[0], strings.Contains(options, "WithBlockOwnerDeletion(true)") ||
				name == "SetControllerReference" && !strings.Contains(options, "WithBlockOwnerDeletion(")
		}
	case *ast.CompositeLit:
		if blocking := gosrc.Field(node, "BlockOwnerDeletion"); blocking != nil && !s.isFalse(blocking) {
			s.dependent = s.receiver()
			if kind, ok := gosrc.String(gosrc.Field(node, "Kind")); ok {
				s.Owner = Type{Name: kind}
			}
			return holderOfUID(gosrc.Field(node, "UID")), true
		}
	}
	return nil, false
}

// isFalse recognises the usual spellings of a pointer to false.
func (s *Site) isFalse(value ast.Expr) bool {
	written := strings.ToLower(s.file.Source(value))
	if address, ok := value.(*ast.UnaryExpr); ok && strings.Contains(s.file.Text, s.file.Source(address.X)+" := false") {
		return true
	}
	return strings.Contains(written, "false") || written == "new(bool)" || written == "nil" || strings.HasSuffix(written, ".blockownerdeletion")
}

// holderOfUID returns the x of x.UID or x.GetUID().
func holderOfUID(uid ast.Expr) ast.Expr {
	if call, ok := uid.(*ast.CallExpr); ok {
		uid = call.Fun
	}
	if selector, ok := uid.(*ast.SelectorExpr); ok {
		return selector.X
	}
	return nil
}

// receiver returns the object that gets a reference which is built at the site: the variable whose
// literal holds it, or the x of x.OwnerReferences = … or x.SetOwnerReferences(…).
func (s *Site) receiver() ast.Expr {
	var target ast.Expr
	switch statement := s.statement().(type) {
	case *ast.AssignStmt:
		target = statement.Lhs[0]
		if _, plain := target.(*ast.Ident); plain {
			if literal := gosrc.Literal(statement.Rhs[0]); literal != nil && named(s.file, literal.Type).Name != "OwnerReference" {
				return literal
			}
			return nil
		}
	case *ast.ExprStmt:
		if call, ok := statement.X.(*ast.CallExpr); ok {
			target = call.Fun
		}
	case *ast.ReturnStmt:
		if literal := gosrc.Literal(statement.Results[0]); literal != nil && named(s.file, literal.Type).Name != "OwnerReference" {
			return literal
		}
	}
	if selector, ok := target.(*ast.SelectorExpr); ok && strings.HasSuffix(selector.Sel.Name, "OwnerReferences") {
		return selector.X
	}
	return nil
}

// statement returns the innermost statement of a block that holds the site.
func (s *Site) statement() (innermost ast.Stmt) {
	ast.Inspect(s.decl.Body, func(node ast.Node) bool {
		var statements []ast.Stmt
		switch node := node.(type) {
		case *ast.BlockStmt:
			statements = node.List
		case *ast.CaseClause:
			statements = node.Body
		}
		for _, statement := range statements {
			if statement.Pos() <= s.node.Pos() && s.node.End() <= statement.End() {
				innermost = statement
			}
		}
		return node != nil && node.Pos() <= s.node.Pos() && s.node.End() <= node.End()
	})
	return innermost
}

// resolve tells the types at a site. Where a helper takes the owner as any object, it asks its callers.
func (x *index) resolve(site Site, f function, at ast.Node, owner, dependent ast.Expr, levels int) []Site {
	site.Path, site.Line = f.file.Path, f.file.Line(at.Pos())
	if site.Dependent.Name == "" {
		site.Dependent = x.typeOf(f, dependent, 0)
	}
	if site.Owner.Name == "" {
		site.Owner = x.typeOf(f, owner, 0)
	}
	ownerAt, _ := f.parameter(gosrc.Name(owner))
	if site.Owner.Name != "" || ownerAt < 0 || levels == 0 {
		return []Site{site}
	}
	dependentAt, _ := f.parameter(gosrc.Name(dependent))
	var sites []Site
	for _, caller := range functionsOf(x.containing(f.decl.Name.Name + "(")) {
		ast.Inspect(caller.decl.Body, func(node ast.Node) bool {
			call, ok := node.(*ast.CallExpr)
			if !ok || !calls(caller, call, f) || len(call.Args) <= max(ownerAt, dependentAt) {
				return true
			}
			var passed ast.Expr
			if dependentAt >= 0 {
				passed = call.Args[dependentAt]
			}
			sites = append(sites, x.resolve(site, caller, call, call.Args[ownerAt], passed, levels-1)...)
			return true
		})
	}
	return sites
}

// calls reports whether a call may be of the function: by its name, its package and its arity.
func calls(caller function, call *ast.CallExpr, f function) bool {
	if gosrc.Name(call.Fun) != f.decl.Name.Name || len(call.Args) < f.decl.Type.Params.NumFields()-1 {
		return false
	}
	selector, qualified := call.Fun.(*ast.SelectorExpr)
	if !qualified {
		return f.decl.Recv == nil && path.Dir(caller.file.Path) == path.Dir(f.file.Path)
	}
	return f.decl.Recv != nil || path.Base(caller.file.Import(gosrc.Name(selector.X))) == path.Base(path.Dir(f.file.Path))
}
