package edit

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Revision is a source role's rules before and after the fix. Bundle generators and kustomize
// copy a role's rules in their order, so their output must change at the same place.
type Revision struct {
	// before and after are as generators write them, at the margin. Both are empty where nothing is known.
	before, after string
	// Exact is the generated list, where after is just what the generator would write there.
	Exact *yamldoc.Node
}

func revision(before, after []rbacv1.PolicyRule) Revision {
	if len(before) == 0 || after == nil {
		return Revision{}
	}
	return Revision{before: yamldoc.FormatBlock(markers.RulesValue(before), 0), after: yamldoc.FormatBlock(markers.RulesValue(after), 0)}
}

// Revise returns what inserting the rules does to a list that people maintain.
func Revise(repo *install.Repo, list *yamldoc.Node, rules []rbacv1.PolicyRule) Revision {
	edits, err := InsertRules(list, list.Block(), rules, nil)
	if err != nil {
		return Revision{}
	}
	edited, err := repo.With(edits)
	if err != nil {
		return Revision{}
	}
	for _, doc := range edited.Docs(list.Doc().Path()) {
		if doc.Start == list.Doc().Start {
			return revision(rbac.ReadRules(list), rbac.ReadRules(doc.Root().Get("rules")))
		}
	}
	return Revision{}
}

// Mirror makes the same change in a list that holds the role's rules exactly as generators write
// them: the role itself, and bundles, all-in-one files and templates that are built from it.
func (r Revision) Mirror(list *yamldoc.Node) []text.Edit {
	items := list.Items()
	if r.before == "" || len(items) == 0 {
		return nil
	}
	file := list.Doc().File()
	indent := text.Indent(file, items[0].Start())
	eol, from := text.EOL(file, list.Start()), text.LineStart(file, list.Start())
	// yq and Prettier indent a list below its key.
	indented := strings.Contains(file[from:list.End()], eol+indent+"    - ")
	write := func(rules string) string {
		if indented {
			rules = strings.ReplaceAll(rules, "\n  - ", "\n    - ")
		}
		return strings.ReplaceAll("\n"+rules, "\n", eol+indent)
	}
	before := write(r.before)
	at := strings.Index(eol+file[from:text.LineEnd(file, list.End())]+eol, before+eol)
	if at < 0 || from+at+len(before) > len(file) { // the last line has no break to rewrite
		return nil
	}
	return text.Rewrite(list.Doc().Path(), from+at, before[len(eol):]+eol, write(r.after)[len(eol):]+eol)
}
