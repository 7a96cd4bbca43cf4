package ownerrefs

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
)

const templatesField = "VolumeClaimTemplates"

// OnClaimTemplate reports whether the reference goes onto a StatefulSet's volumeClaimTemplates,
// from which Kubernetes' own controller then writes it.
func (s *Site) OnClaimTemplate() bool { return s.onTemplate }

// claimTemplates is what the code puts into any VolumeClaimTemplates. It is read when first needed.
type claimTemplates struct {
	scope              *gocode.Scope
	read               bool
	claims, references []gocode.Value
}

func (t *claimTemplates) hold(s Site) bool {
	if s.Dependent.Name != "" && s.Dependent.Name != "PersistentVolumeClaim" {
		return false
	}
	if !t.read {
		t.read = true
		for _, given := range t.scope.FieldValues(t.scope.Mentioning(templatesField), templatesField) {
			t.claims = append(t.claims, given.Field(gocode.Element).Sources()...)
			t.references = append(t.references, given.Field(gocode.Element, "OwnerReferences").Elements()...)
		}
	}
	isClaim := func(source gocode.Value) bool {
		return isTemplate(source) || slices.ContainsFunc(t.claims, func(claim gocode.Value) bool {
			return claim.Expr == source.Expr && slices.Equal(claim.Part(), source.Part())
		})
	}
	return slices.ContainsFunc(s.dependent.SourcesUntil(isTemplate), isClaim) || slices.ContainsFunc(t.references, s.isOnlyMadeAs)
}

// isTemplate recognises x.VolumeClaimTemplates[i].
func isTemplate(v gocode.Value) bool {
	index, ok := v.Expr.(*ast.IndexExpr)
	return ok && gosrc.Name(index.X) == templatesField
}

// isOnlyMadeAs reports whether a reference is the site's, from a helper that no one else calls.
func (s *Site) isOnlyMadeAs(reference gocode.Value) bool {
	if reference.Expr != s.at.Expr {
		return false
	}
	made, reached := reference.Stack(), s.at.Stack()
	for i := 1; i < len(made); i++ {
		if i < len(reached) && made[i].Expr != reached[i].Expr || i >= len(reached) && len(reference.Scope().Callers(made[i-1].Func())) > 1 {
			return false
		}
	}
	return true
}

// unblockedLater reports whether a later statement about the same variable sets BlockOwnerDeletion
// to false, itself or in a function that it calls.
func (s *Site) unblockedLater() bool {
	f, variable := s.at.Func(), s.holder().Root()
	if variable == nil {
		return false
	}
	for node := range ast.Preorder(f.Node) {
		statement, ok := node.(ast.Stmt)
		if !ok || statement.Pos() < s.at.Expr.End() || !s.unblocks(statement) || !f.Leads(s.at.Expr, statement) {
			continue
		}
		outermost := ast.Node(statement)
		for _, outer := range f.Around(statement) {
			if _, loops := outer.(*ast.RangeStmt); loops && outer.Pos() > s.at.Expr.End() {
				outermost = outer
			}
		}
		onlyTemplates := strings.Contains(f.File.Source(outermost), templatesField) && !s.onTemplate // and not the StatefulSet's own
		for inner := range ast.Preorder(outermost) {
			if name, ok := inner.(*ast.Ident); ok && f.Info().Uses[name] == variable && !onlyTemplates {
				return true
			}
		}
	}
	return false
}

// holder returns the dependent, or the variable that the site's statement assigns to.
func (s *Site) holder() gocode.Value {
	if assignment, ok := s.at.Func().Statement(s.at.Expr).(*ast.AssignStmt); ok && s.dependent.Root() == nil {
		return s.at.At(assignment.Lhs[0])
	}
	return s.dependent
}

func (s *Site) unblocks(statement ast.Stmt) bool {
	isUnblocking := func(given gocode.FieldValue) bool { return given.Of.Literal() == nil && given.IsFalse() }
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		return gosrc.Name(statement.Lhs[0]) == "BlockOwnerDeletion" && s.at.At(statement.Rhs[0]).IsFalse()
	case *ast.ExprStmt:
		call, ok := s.at.At(statement.X).Call()
		return ok && slices.ContainsFunc(s.at.Scope().FieldValues(call.Callees(), "BlockOwnerDeletion"), isUnblocking)
	}
	return false
}
