package grant

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// addSteps proposes the markers first, so that the roles and whatever is built from them can follow.
func (p *planner) addSteps() {
	var revisions []revision
	var sources []*access.Role
	for _, t := range p.targets {
		if t.Role == nil || slices.ContainsFunc(sources, t.Role.SameSource) {
			continue
		}
		sources = append(sources, t.Role)
		if g, ok := generatorOf(t.Role); ok {
			if r, ok := g.regenerate(t.missing); ok {
				revisions = slices.Insert(revisions, 0, r.revision)
				p.addMarkerStep(t, r)
			}
		} else if lists := ruleLists(t.Role); len(lists) > 0 && t.Role.Model.Install.Kind == install.Kustomize {
			revisions = append(revisions, revise(p.env.Repo, lists[0], kube.Rules(t.missing)))
		}
	}
	for _, t := range p.targets {
		step := fixer.Step{Fields: []string{"rules"}, Expect: p.expectation(t)}
		if t.Role == nil {
			p.addClusterRole(&step, t)
		} else {
			p.extendRole(&step, t, revisions)
		}
		p.proposal.Steps = append(p.proposal.Steps, step)
	}
}

func (p *planner) addMarkerStep(t target, r regeneration) {
	output := text.Code(r.Output)
	if r.list != nil {
		output = text.Code(r.list.Doc().Path())
	}
	switch {
	case r.list == nil:
		p.remind(output + " is not committed. The next build generates it from the marker.")
	case r.drifted:
		p.remind(output + " has drifted from its markers, so the rule was inserted and the file not regenerated. Regenerating it will bring other changes too.")
	}
	if len(r.markerEdits) > 0 {
		p.proposal.Steps = append(p.proposal.Steps, fixer.Step{
			Options: []fixer.Option{r.markerEdits}, Fields: []string{"rules"},
			Note:   "The `+kubebuilder:rbac` markers, from which " + output + " is generated, give " + kube.Describe(t.missing) + ".",
			Manual: p.manual(r.markerEdits[0].Path, 0, t.missing, "Add a `+kubebuilder:rbac` marker for"),
		})
	}
}

func (p *planner) extendRole(step *fixer.Step, t target, revisions []revision) {
	rules := kube.Rules(t.missing)
	step.Note = text.Sentence(t.Role.String() + " gains " + kube.Describe(t.missing) + ".")
	step.Manual = p.manual(t.Role.Path(), t.Role.Line(), t.missing, "Add to "+t.Role.String())
	if t.Role.Go != nil {
		extendGoRole(step, t, rules)
		return
	}
	for _, list := range ruleLists(t.Role) {
		if p.servesOthers(t.Role, list) {
			continue
		}
		offered := len(step.Options)
		for _, r := range revisions {
			if step.Offer(r.mirror(list), nil); r.exact != nil && r.exact.Is(list) && len(step.Options) > offered {
				// Any other order would be undone by the generator, and then be untested.
				step.Confirms = text.Code(list.Doc().Path()) + " has the rules that controller-gen makes of the markers, in its order."
				return
			}
		}
		// A resource with no namespace is needed whichever branch holds the ordinary rules.
		if block := body(list); block != list.Block() && !p.ClusterScoped {
			step.Offer(insertRules(list, block, rules))
		}
		edits, err := insertRules(list, list.Block(), rules)
		if step.Offer(edits, err); err != nil && len(step.Options) == 0 {
			step.Manual = p.manual(list.Doc().Path(), list.Line(), t.missing, "The list of rules cannot be edited safely, as "+err.Error()+". Add")
		}
	}
	if sources := t.Role.Sources(); len(step.Options) == 0 && len(sources) > 0 && sources[0].Get("rules") == nil {
		step.Offer(sources[0].Add(yamldoc.Field{Key: "rules", Value: markers.RulesValue(rules)}))
	}
}

// extendGoRole leaves to a person a literal that builds a role which the account does not hold too.
func extendGoRole(step *fixer.Step, t target, rules []rbacv1.PolicyRule) {
	for _, other := range t.Role.Model.Roles {
		if other.Go.SharesRules(*t.Role.Go) && other.Name != t.Role.Name && !slices.Contains(other.Holders, t.Account) {
			step.Manual.Note = "These rules also build " + other.String() + ", which must not grow. " + step.Manual.Note
			return
		}
	}
	var edits []text.Edit
	for _, rule := range rules {
		edits = append(edits, t.Role.Go.Extend(rule))
	}
	step.Program, step.Options = true, []fixer.Option{edits}
}

// manual words a rule for a person to add.
func (p *planner) manual(path string, line int, missing []kube.Permission, lead string) plan.Copy {
	var rules []string
	for _, rule := range kube.Rules(missing) {
		rules = append(rules, text.Code(yamldoc.Format(markers.RuleValue(rule))))
	}
	return plan.Copy{Path: path, Line: line, Status: plan.Manual, Note: lead + ": " + text.Join(rules...) + "."}
}

func (p *planner) expectation(t target) *fixer.Expectation {
	where := ""
	if t.ClusterWide {
		where = " cluster-wide"
	}
	has := func(rules []rbacv1.PolicyRule) bool { return len(p.lacking(t.missing, rules)) == 0 }
	if t.Account == nil {
		return &fixer.Expectation{
			Install: t.Role.Model.Install, What: t.Role.String() + " gives " + kube.Describe(t.missing),
			Holds: func(i *install.Install) bool {
				return slices.ContainsFunc(access.Read(i).Roles, func(r *access.Role) bool { return r.Kind == t.Role.Kind && r.Name == t.Role.Name && has(r.Rules) })
			},
		}
	}
	return &fixer.Expectation{
		Install: t.Account.Model.Install, What: text.Code(access.Display(t.Account.Name)) + " holds " + kube.Describe(t.missing) + where,
		Holds: func(i *install.Install) bool {
			account := access.Read(i).Account(t.Account.Name)
			return account != nil && has(rulesOf(account, func(h access.Holding) bool { return h.ClusterWide || !t.ClusterWide }))
		},
	}
}
