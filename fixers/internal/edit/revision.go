package edit

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Revision is a source role's rules before and after the fix. Bundle generators and kustomize
// copy a role's rules in their order, so their output must change at the same place.
type Revision struct {
	// before and after are empty where nothing is known.
	before, after []rbacv1.PolicyRule
	// Exact is the generated list, where after is just what the generator would write there.
	Exact *yamldoc.Node
}

func revision(before, after []rbacv1.PolicyRule) Revision {
	if len(before) == 0 || after == nil {
		return Revision{}
	}
	return Revision{before: before, after: after}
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
	if len(r.before) == 0 || len(items) == 0 {
		return nil
	}
	file := list.Doc().File()
	indent := text.Indent(file, items[0].Start())
	eol, from := text.EOL(file, list.Start()), text.LineStart(file, list.Start())
	// yq and Prettier indent a list below its key.
	indented := strings.Contains(file[from:list.End()], eol+indent+"    - ")
	write := func(rules []rbacv1.PolicyRule) string {
		block := yamldoc.FormatBlock(markers.RulesValue(rules), 0)
		if indented {
			block = strings.ReplaceAll(block, "\n  - ", "\n    - ")
		}
		return strings.ReplaceAll("\n"+block, "\n", eol+indent)
	}
	before := write(r.before)
	at := strings.Index(eol+file[from:text.LineEnd(file, list.End())]+eol, before+eol)
	if at < 0 || from+at+len(before) > len(file) { // the last line has no break to rewrite
		return nil
	}
	return text.Rewrite(list.Doc().Path(), from+at, before[len(eol):]+eol, write(r.after)[len(eol):]+eol)
}

// Follow replaces rules as the generator did, in a list that people keep as a copy of the role, rule
// for rule, in an order or a style of their own. A list with a rule under a condition is no such copy.
func (r Revision) Follow(list *yamldoc.Node) ([]text.Edit, error) {
	gone, written := notIn(r.after, r.before), rbac.ReadRules(list)
	isOptional := func(item *yamldoc.Node) bool { return item.Block() != list.Block() }
	if len(gone) == 0 || slices.ContainsFunc(list.Items(), isOptional) || len(notIn(r.before, written)) > 0 || len(notIn(written, r.before)) > 0 {
		return nil, nil
	}
	var fresh yamldoc.List
	for _, rule := range notIn(r.before, r.after) {
		fresh = append(fresh, markers.RuleValue(rule))
	}
	added, err := list.Insert(len(written), fresh...)
	if err != nil {
		return nil, err
	}
	removed, err := list.Remove(slices.DeleteFunc(list.Items(), func(item *yamldoc.Node) bool { return isAmong(r.after, rbac.ReadRule(item)) })...)
	return append([]text.Edit{added}, removed...), err
}

func isAmong(rules []rbacv1.PolicyRule, rule rbacv1.PolicyRule) bool {
	given := sets.New(kube.Permissions(rule)...)
	return slices.ContainsFunc(rules, func(other rbacv1.PolicyRule) bool {
		return sets.New(kube.Permissions(other)...).Equal(given)
	})
}

// notIn lists the rules that the list does not hold as rules of their own.
func notIn(list, rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	return slices.DeleteFunc(slices.Clone(rules), func(rule rbacv1.PolicyRule) bool { return isAmong(list, rule) })
}
