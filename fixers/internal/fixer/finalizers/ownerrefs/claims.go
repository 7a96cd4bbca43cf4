package ownerrefs

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// OnClaimTemplate reports whether the reference goes onto a StatefulSet's volumeClaimTemplates,
// from which Kubernetes' own controller then writes it.
func (s *Site) OnClaimTemplate() bool {
	named := s.dependent != nil && gosrc.Literal(s.dependent) == nil && strings.Contains(s.file.Source(s.dependent), "VolumeClaimTemplates")
	return named || s.nestedInTemplates() || s.feedsTemplates && s.Path == s.file.Path
}

// feedsTemplates reports whether the claims that a function makes reach VolumeClaimTemplates, and
// are not ones that the operator creates itself.
func (x *index) feedsTemplates(f function, levels int) bool {
	body := f.file.Source(f.decl)
	if strings.Contains(body, "VolumeClaimTemplates") {
		return true
	}
	if levels == 0 || f.decl.Type.Results == nil || !strings.Contains(f.file.Source(f.decl.Type.Results), "PersistentVolumeClaim") {
		return false
	}
	return slices.ContainsFunc(functionsOf(x.containing(f.decl.Name.Name+"(")), func(caller function) bool {
		return caller != f && strings.Contains(caller.file.Source(caller.decl.Body), f.decl.Name.Name+"(") && x.feedsTemplates(caller, levels-1)
	})
}

// nestedInTemplates reports whether the site lies in the VolumeClaimTemplates of a StatefulSet's literal.
func (s *Site) nestedInTemplates() bool {
	templates := gosrc.Field(gosrc.Literal(gosrc.Field(gosrc.Literal(s.dependent), "Spec")), "VolumeClaimTemplates")
	return templates != nil && templates.Pos() <= s.node.Pos() && s.node.End() <= templates.End()
}

// unblockedLater reports whether the statement after the site deals with BlockOwnerDeletion.
func (s *Site) unblockedLater() bool {
	statement := s.statement()
	if statement == nil {
		return false
	}
	var next ast.Stmt
	ast.Inspect(s.decl.Body, func(node ast.Node) bool {
		if found, ok := node.(ast.Stmt); ok && next == nil && found.Pos() > statement.End() {
			if _, checksError := found.(*ast.IfStmt); !checksError || strings.Contains(s.file.Source(found), "BlockOwnerDeletion") {
				next = found
			}
			return false
		}
		return next == nil
	})
	if next == nil {
		return false
	}
	written := s.file.Source(next)
	unblocks := strings.Contains(written, ".BlockOwnerDeletion = ") && !strings.Contains(strings.ToLower(written), "true") ||
		strings.Contains(strings.ToLower(written), "disableblockownerdeletion")
	onlyTemplates := strings.Contains(written, "VolumeClaimTemplates") && !s.OnClaimTemplate() // and not the StatefulSet's own
	return unblocks && !onlyTemplates
}

// Unblock returns the edit that makes a claim template's references non-blocking, right after
// they are set. It needs no import and no helper, whatever the versions of the libraries.
func (s *Site) Unblock() (text.Edit, bool) {
	statement, object := s.statement(), s.dependent
	if assignment, ok := statement.(*ast.AssignStmt); ok && gosrc.Literal(object) != nil {
		object = assignment.Lhs[0]
	}
	if address, ok := object.(*ast.UnaryExpr); ok {
		object = address.X
	}
	_, returns := statement.(*ast.ReturnStmt)
	if _, isCall := object.(*ast.CallExpr); object == nil || returns || isCall || gosrc.Literal(object) != nil {
		return text.Edit{}, false
	}
	claim := s.file.Source(object)
	loop := "for ref := range CLAIM.OwnerReferences {\n\tCLAIM.OwnerReferences[ref].BlockOwnerDeletion = new(bool) // false\n}"
	if s.nestedInTemplates() {
		loop = "for _, claim := range " + claim + ".Spec.VolumeClaimTemplates {\n\t" + strings.ReplaceAll(loop, "\n", "\n\t") + "\n}"
		claim = "claim"
	}
	lines := "// The StatefulSet controller writes these claims, and may not block the deletion of their owner.\n" + strings.ReplaceAll(loop, "CLAIM", claim)
	indent := text.Indent(s.file.Text, s.file.Offset(statement.Pos()))
	return text.InsertLines(s.file.Path, s.file.Text, s.file.Offset(statement.End()), indent+strings.ReplaceAll(lines, "\n", "\n"+indent)), true
}
