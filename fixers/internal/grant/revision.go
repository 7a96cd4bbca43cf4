package grant

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A revision is a source role's rules before and after the fix. Bundle generators and kustomize
// copy a role's rules in their order, so their output must change at the same place.
type revision struct {
	before, after []rbacv1.PolicyRule
	// exact is the generated list, where after is just what the generator would write there.
	exact *yamldoc.Node
}

// revise returns what inserting the rules does to a list that people maintain.
func revise(repo *install.Repo, list *yamldoc.Node, rules []rbacv1.PolicyRule) revision {
	edits, err := insertRules(list, list.Block(), rules)
	if err != nil {
		return revision{}
	}
	edited, err := repo.With(edits)
	if err != nil {
		return revision{}
	}
	for _, doc := range edited.Docs(list.Doc().Path()) {
		if doc.Start == list.Doc().Start {
			return revision{before: access.ReadRules(list), after: access.ReadRules(doc.Root().Get("rules"))}
		}
	}
	return revision{}
}

// mirror makes the same change in a list that holds the role's rules exactly as generators write
// them: the role itself, and bundles and all-in-one files that are built from it.
func (r revision) mirror(list *yamldoc.Node) []text.Edit {
	items := list.Items()
	if r.after == nil || len(items) == 0 || len(r.before) == 0 {
		return nil
	}
	file := list.Doc().File()
	indent := text.Indent(file, items[0].Start())
	eol, from := text.EOL(file, list.Start()), text.LineStart(file, list.Start())
	write := func(rules []rbacv1.PolicyRule) string {
		written := "\n" + indent + yamldoc.FormatBlock(markers.RulesValue(rules), len(indent))
		return strings.ReplaceAll(written, "\n", eol)
	}
	before, after := write(r.before), write(r.after)
	at := strings.Index(eol+file[from:text.LineEnd(file, list.End())]+eol, before+eol)
	if at < 0 || from+at+len(before) > len(file) { // the last line has no break to rewrite
		return nil
	}
	return text.Rewrite(list.Doc().Path(), from+at, before[len(eol):]+eol, after[len(eol):]+eol)
}
