package cure

import (
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/edit"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/markers"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// addSteps proposes the markers first, so that the roles and whatever is built from them can follow.
func (c *cure) addSteps() {
	var revisions []edit.Revision
	for _, m := range c.Markers {
		revisions = append(revisions, c.addMarkerStep(m))
	}
	var revised []grant.Verdict
	for _, v := range c.With(grant.Extend) {
		repeat := slices.ContainsFunc(revised, func(o grant.Verdict) bool {
			return o.Role.List().Is(v.Role.List()) && slices.Equal(o.Missing, v.Missing)
		})
		if _, generated := copies.SourceOf(v.Role); !generated && v.Role.Model.Install.Overlays && v.Role.List() != nil && !repeat {
			revised = append(revised, v)
			revisions = append(revisions, edit.Revise(c.env.Repo, v.Role.List(), kube.Rules(v.Missing)))
		}
	}
	c.proposal.Modes = append(c.proposal.Modes, c.Modes()...)
	for _, v := range c.Verdicts {
		if !v.Edits() {
			continue
		}
		step := fixer.Step{Fields: []string{"rules"}, Expect: c.expectation(v)}
		switch v.Status {
		case grant.Extend:
			c.extendRole(&step, v, revisions)
			c.nameIdleGenerator(v)
		case grant.Rebind:
			c.rebind(&step, v)
		default:
			c.addObjects(&step, v)
		}
		c.proposal.Steps = append(c.proposal.Steps, step)
	}
}

func (c *cure) addMarkerStep(m grant.Marking) edit.Revision {
	first := m.Markers(c.env.Repo.Tree)[0]
	manual := manualRule(first.Path(), first.Line(), m.Missing, "Add a `+kubebuilder:rbac` marker for")
	near := c.Needs[max(slices.IndexFunc(c.Needs, func(n grant.Need) bool { return n.Near != "" }), 0)].Near
	r, err := edit.Regenerate(c.env.Repo.Tree, m.Source, m.Missing, near)
	if err != nil || m.Undecided {
		manual.Note = "If these markers are this account's, they need the rule too. " + manual.Note
		c.proposal.Copies = append(c.proposal.Copies, manual)
		return edit.Revision{}
	}
	note := "The `+kubebuilder:rbac` markers give " + kube.Describe(m.Missing) + "."
	switch output := text.Code(m.Output); {
	case m.List != nil:
		note = "The `+kubebuilder:rbac` markers, from which " + output + " is generated, give " + kube.Describe(m.Missing) + "."
		if r.Drifted {
			c.remind(output + " has drifted from its markers, so it was not regenerated. Regenerating it will bring other changes too.")
		}
	case slices.ContainsFunc(c.Verdicts, func(v grant.Verdict) bool { return v.Role != nil && v.Role.Path() == m.Output }):
		c.remind(output + " is not committed. The next build generates it from the marker.")
	}
	if len(r.Edits) > 0 {
		c.proposal.Steps = append(c.proposal.Steps, fixer.Step{Options: []fixer.Option{r.Edits}, Fields: []string{"rules"}, Note: note, Manual: manual})
		c.nameOtherReaders(m, r.Edits[0].Path)
	}
	return r.Revision
}

// nameOtherReaders leaves to a person each further role that is generated from the marker's file,
// and would gain the rule with the next build.
func (c *cure) nameOtherReaders(m grant.Marking, marked string) {
	repo := c.env.Repo
	for _, g := range repo.Generators() {
		other := copies.Source{Generator: g, Name: g.RoleName, Namespace: m.Namespace}
		decided := slices.ContainsFunc(c.Markers, func(known grant.Marking) bool { return known.Output == g.Output })
		if !decided && repo.Exists(g.Output) && slices.Contains(g.Sources, marked) && !c.GivenBy(other.Rules(repo.Tree)) {
			c.proposal.Copies = append(c.proposal.Copies, plan.Copy{Path: repo.Real(g.Output), Status: plan.Manual,
				Note: "It is generated from " + text.Code(marked) + " too, so the next build gives it the same rule. If its account must not have that, move the marker."})
		}
	}
}

// nameIdleGenerator leaves to a person a role that the build gives to controller-gen, and that no
// marker feeds. One marker would have it drop every other rule, so none is added.
func (c *cure) nameIdleGenerator(v grant.Verdict) {
	repo := c.env.Repo
	for _, g := range repo.Generators() {
		if repo.Real(g.Output) != v.Role.Path() || len(g.Markers(repo.Tree)) > 0 {
			continue
		}
		idle := manualRule(g.Script, 0, v.Missing, "It has controller-gen write "+text.Code(g.Output)+
			", but it reads no `+kubebuilder:rbac` marker. The first marker will replace every rule there. Write markers for them all, and for")
		if !slices.Contains(c.proposal.Copies, idle) {
			c.proposal.Copies = append(c.proposal.Copies, idle)
		}
	}
}

func (c *cure) extendRole(step *fixer.Step, v grant.Verdict, revisions []edit.Revision) {
	rules := kube.Rules(v.Missing)
	step.Note = text.Sentence(v.Role.String() + " gains " + kube.Describe(v.Missing) + ".")
	step.Manual = manualRule(v.Role.Path(), v.Role.Line(), v.Missing, "Add to "+v.Role.String())
	if v.Role.Go != nil {
		extendGoRole(step, v, rules)
		return
	}
	for _, list := range listsFor(v) {
		if c.servesOthers(v.Role, list) {
			continue
		}
		offered := len(step.Options)
		for _, r := range revisions {
			if step.Offer(r.Mirror(list), nil); r.Exact.Is(list) && len(step.Options) > offered {
				// Any other order would be undone by the generator, and then be untested.
				step.Confirms = text.Code(list.Doc().Path()) + " has the rules that controller-gen makes of the markers, in its order."
				return
			}
		}
		for _, r := range revisions {
			if r.Exact != nil && len(c.env.Repo.TestsReading(r.Exact.Doc().Path())) > 0 { // it may demand that the lists be equal
				step.Offer(r.Follow(list))
			}
		}
		for _, block := range c.blocksOf(v.Role.Model.Install, list) {
			edits, err := edit.InsertRules(list, block, rules, edit.SpellingsIn(list, v.Role.Rules))
			if step.Offer(edits, err); err != nil && len(step.Options) == 0 {
				step.Manual = manualRule(list.Doc().Path(), list.Line(), v.Missing, "The list of rules cannot be edited safely, as "+err.Error()+". Add")
			}
		}
	}
	if sources := v.Role.Sources(); len(step.Options) == 0 && len(sources) > 0 && sources[0].Get("rules") == nil {
		step.Offer(sources[0].Add(yamldoc.Field{Key: "rules", Value: markers.RulesValue(rules)}))
	}
}

// listsFor puts first those of a role's lists that have a rule on the resource, so that the further verb goes where the others go.
func listsFor(v grant.Verdict) []*yamldoc.Node {
	var like, others []*yamldoc.Node
	for _, list := range v.Role.Lists() {
		if len(v.Missing) > 0 && rbac.Names(rbac.ReadRules(list), v.Missing[0]) {
			like = append(like, list)
		} else {
			others = append(others, list)
		}
	}
	return append(like, others...)
}

// blocksOf lists where in a template's list a rule may go: outside every condition, or under one
// that chooses among the chart's modes. A feature's condition is no place for it. A resource with
// no namespace goes first to a condition that holds its like.
func (c *cure) blocksOf(chart *install.Install, list *yamldoc.Node) []*yamldoc.Block {
	blocks := []*yamldoc.Block{list.Block()}
	for _, item := range list.Items() {
		block := item.Block()
		if block == nil || slices.Contains(blocks, block) || block.Keyword == "range" {
			continue
		}
		switches := slices.ContainsFunc(chart.Tested(list.Doc(), block), func(key string) bool {
			return slices.ContainsFunc(c.Modes(), func(mode *install.Install) bool { return mode.Default() == chart.Default() && mode.Sets(key) })
		})
		hasNamespace := func(p kube.Permission) bool { return c.env.Repo.ScopeOf(p.Group, p.Resource) != kube.ClusterScoped }
		if switches && c.ClusterScoped && !slices.ContainsFunc(rbac.Resources([]rbacv1.PolicyRule{rbac.ReadRule(item)}), hasNamespace) {
			blocks = slices.Insert(blocks, 0, block)
		} else if switches {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

var mayBeRole = regexp.MustCompile(`(?m)^kind:.*\bRole\b`)

// servesOthers reports whether a chart's list also feeds a role, rendered or not, that must not
// gain the rule: one that users hold through aggregation, or a Role where the rule is for a URL.
func (c *cure) servesOthers(role *rbac.Role, list *yamldoc.Node) bool {
	chart, forURL := role.Model.Install, slices.ContainsFunc(c.Required(), kube.Permission.IsURL)
	return chart.HasValues && slices.ContainsFunc(chart.Docs(), func(doc *yamldoc.Doc) bool {
		unfit := forURL && mayBeRole.MatchString(doc.Text()) && !strings.Contains(doc.Kind(), "Binding") ||
			strings.Contains(doc.Text(), rbacv1.GroupName+"/aggregate-to-")
		return unfit && chart.Feeds(list, doc)
	})
}

// extendGoRole leaves to a person a literal that builds a role which the account does not hold too.
func extendGoRole(step *fixer.Step, v grant.Verdict, rules []rbacv1.PolicyRule) {
	for _, other := range v.Role.Model.Roles {
		if other.Go.SharesRules(*v.Role.Go) && other.Name != v.Role.Name && !slices.Contains(other.Holders, v.Account) {
			step.Manual.Note = "These rules also build " + other.String() + ", which must not grow. " + step.Manual.Note
			return
		}
	}
	var edits []text.Edit
	for _, rule := range rules {
		edits = append(edits, v.Role.Go.Extend(rule))
	}
	step.Program, step.Options = true, []fixer.Option{edits}
}

// manualRule words a rule for a person to add.
func manualRule(path string, line int, missing []kube.Permission, lead string) plan.Copy {
	var rules []string
	for _, rule := range kube.Rules(missing) {
		rules = append(rules, text.Code(yamldoc.Format(markers.RuleValue(rule))))
	}
	return plan.Copy{Path: path, Line: line, Status: plan.Manual, Note: lead + ": " + text.Join(rules...) + "."}
}

// expectation replays the refused request where the edit is meant to allow it, and else asks that the rule be held.
func (c *cure) expectation(v grant.Verdict) *fixer.Expectation {
	has := func(rules []rbacv1.PolicyRule) bool { return len(c.Lacking(v.Missing, rules)) == 0 }
	if v.Account == nil {
		return &fixer.Expectation{
			Install: v.Role.Model.Install, What: v.Role.String() + " gives " + kube.Describe(v.Missing),
			Holds: func(i *install.Install) bool {
				return slices.ContainsFunc(rbac.Read(i).Roles, func(r *rbac.Role) bool {
					return r.Kind == v.Role.Kind && r.Name == v.Role.Name && r.Path() == v.Role.Path() && has(r.Rules)
				})
			},
		}
	}
	what := kube.Describe(v.Missing)
	if v.Status == grant.Rebind {
		what = v.Role.String()
	}
	if v.Wide() {
		what += " cluster-wide"
	}
	allowed := v.Status != grant.Rebind && (v.Status != grant.Extend || c.Reach(v.Holding) == rbac.Yes)
	return &fixer.Expectation{
		Install: v.Account.Install(), What: text.Code(v.Account.Label()) + " holds " + what,
		Holds: func(i *install.Install) bool {
			account := v.Account.In(i)
			held := account.RulesOf(func(h rbac.Holding) bool {
				return h.ClusterWide || !v.Wide() && (v.Binding == nil || h.Namespace == v.Namespace)
			})
			return account != nil && has(held) && (!allowed || c.Serves(account))
		},
	}
}
