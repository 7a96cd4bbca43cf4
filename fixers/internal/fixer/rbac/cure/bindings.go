package cure

import (
	"cmp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/edit"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

// rebind mends a binding that names another account, or a role that is not there.
func (c *cure) rebind(step *fixer.Step, v grant.Verdict) {
	who := text.Code(v.Account.Label())
	step.Manual = plan.Copy{Path: v.Object.Path, Line: v.Object.Line(), Note: "Make this binding give " + v.Role.String() + " to " + who + "."}
	if v.Stray != nil {
		c.explain("In " + v.Account.Install().String() + " the pods run as " + who + ", while the bindings name " + subject(v.Stray) + ", which nothing runs as.")
		step.Fields, step.Note = []string{"subjects"}, "The binding of "+v.Role.String()+" names "+who+"."
		c.proposal.Unbinds = append(c.proposal.Unbinds, v.Stray.Subject)
		_, name := writtenAccount(v.Account)
		for _, binding := range v.Object.Sources() {
			for _, item := range binding.Get("subjects").Items() {
				right := yamldoc.Map{{Key: "name", Value: edit.Scalar(name.Name)}}
				if v.Stray.Name == v.Account.Name {
					right = yamldoc.Map{{Key: "namespace", Value: edit.Scalar(name.Namespace)}}
				}
				step.Offer(item.Merge(right))
			}
		}
		return
	}
	missing := text.Code(v.Account.Install().Label(v.RoleName))
	c.explain("In " + v.Account.Install().String() + " a binding of " + who + " names the role " + missing + ", which does not exist there, and nobody holds " + v.Role.String() + ".")
	if source, generated := copies.SourceOf(v.Role); generated && source.RoleName == v.Object.Written().Get("roleRef", "name").Value() {
		step.Fields, step.Renames, step.Note = []string{"name"}, v.Role.Kind, "The role takes the name "+missing+", which its binding and its generator use."
		step.Offer(source.List.Parent().Get("metadata").Merge(yamldoc.Map{{Key: "name", Value: yamldoc.String(source.RoleName)}}))
		return
	}
	step.Fields, step.Note = []string{"roleRef"}, "The binding names "+v.Role.String()+"."
	c.remind("Delete the old binding before applying the new one, since a `roleRef` cannot be changed.")
	for _, binding := range v.Object.Sources() {
		step.Offer(binding.Get("roleRef").Merge(yamldoc.Map{{Key: "name", Value: edit.Scalar(v.Role.Object.Written().Get("metadata", "name").Value())}}))
	}
}

func subject(a *rbac.Account) string {
	if a.Namespace == rbac.Chosen {
		return text.Code(a.Label())
	}
	return text.Code(a.Label()) + " in " + text.Code(a.Namespace)
}

func (c *cure) explain(paragraph string) {
	if !slices.Contains(c.proposal.Diagnosis, paragraph) {
		c.proposal.Diagnosis = append(c.proposal.Diagnosis, paragraph)
	}
}

// writtenAccount returns the account's ServiceAccount or else its workload, and its name as that spells it.
func writtenAccount(a *rbac.Account) (*yamldoc.Node, edit.Name) {
	switch {
	case a.Object != nil && a.Object.Written() != nil:
		written := a.Object.Written()
		return written, edit.Name{Name: written.Get("metadata", "name").Value(), Namespace: written.Get("metadata", "namespace").Value()}
	case len(a.Workloads) > 0:
		return nil, edit.Name{Name: a.WrittenName, Namespace: a.Namespace}
	}
	return nil, edit.Name{}
}

// An anchor is a document below which new objects may go, with the account and a role's name as it spells them.
type anchor struct {
	doc     *yamldoc.Doc
	account edit.Name
	role    string
}

func anchorsOf(a *rbac.Account) []anchor {
	var anchors []anchor
	for _, h := range a.Holdings {
		if h.Object == nil || h.Role.Builtin() || h.Role.SinglePurpose() && len(anchors) > 0 {
			continue
		}
		for _, binding := range h.Object.Sources() {
			for _, item := range binding.Get("subjects").Items() {
				namespace, name, _ := rbac.ReadSubject(item)
				found := anchor{binding.Doc(), edit.Name{Name: name, Namespace: cmp.Or(namespace, binding.Get("metadata", "namespace").Value())}, binding.Get("roleRef", "name").Value()}
				if anchors = append(anchors, found); !h.Role.SinglePurpose() {
					anchors = slices.Insert(anchors[:len(anchors)-1], 0, found)
				}
			}
		}
	}
	if written, name := writtenAccount(a); written != nil {
		anchors = append(anchors, anchor{written.Doc(), name, name.Name})
	}
	return anchors
}

// addObjects gives an account a role or a binding that it lacks altogether.
func (c *cure) addObjects(step *fixer.Step, v grant.Verdict) {
	a, rules, what := v.Account, kube.Rules(v.Missing), kube.Describe(v.Missing)
	anchors := anchorsOf(a)
	path, line := a.Install().Path, 0
	if len(anchors) > 0 {
		path, line = anchors[0].doc.Path(), anchors[0].doc.Root().Line()
	}
	kind := rbac.KindClusterRole
	step.Note = "A new ClusterRole and its binding give " + what + ", and nothing else, cluster-wide."
	if v.Status != grant.NewClusterRole {
		kind, step.Note = rbac.KindRole, "A new Role and its binding give "+what+" in the account's own namespace."
	}
	step.Creates = []string{kind, kind + "Binding"}
	step.Manual = manualRule(path, line, v.Missing, "Bind a new "+kind+" to "+text.Code(a.Label())+" with")
	if v.Status == grant.BindBuiltin {
		step.Note = "A new RoleBinding in `kube-system` gives the Role " + text.Code(rbac.AuthenticationReader) + ", which Kubernetes ships for this."
		step.Manual.Note = "Bind the Role " + text.Code(rbac.AuthenticationReader) + " to " + text.Code(a.Label()) + " in `kube-system`, where no kustomization's `namespace` moves the binding."
	}
	for _, csv := range a.Install().Objects(install.CSVKind) {
		step.Fields, step.Note = []string{rbac.KindCSVClusterPermissions}, "The CSV's `clusterPermissions` gain an entry with "+what+"."
		step.Offer(csv.Node().Get("spec", "install", "spec").Merge(edit.ClusterPermissions(a.Name, rules)))
		return
	}
	offer := func(doc *yamldoc.Doc, objects ...yamldoc.Map) {
		added, err := doc.AppendDocuments(objects...)
		step.Offer([]text.Edit{added}, err)
	}
	if owed := grant.OwedRole(a); owed != nil && v.Status == grant.NewClusterRole {
		step.Note = "The ClusterRole that a binding names, and that was missing, gives " + what + "."
		for _, binding := range owed.Object.Sources() {
			offer(binding.Doc(), edit.Role(kind, edit.Name{Name: binding.Get("roleRef", "name").Value()}, rules))
		}
		return
	}
	for _, at := range anchors {
		name := edit.Name{Name: at.role, Namespace: at.account.Namespace}
		if v.Status == grant.NewRole {
			offer(at.doc, edit.Role(kind, name, rules), edit.Binding(kind, name.Name, name, at.account))
			continue
		}
		at.account.Namespace = cmp.Or(at.account.Namespace, c.namespaceFor(a, at.doc))
		if v.Status == grant.BindBuiltin {
			offer(at.doc, edit.Binding(kind, rbac.AuthenticationReader, edit.Name{Name: at.role + "-auth-reader", Namespace: "kube-system"}, at.account))
			continue
		}
		name = edit.Name{Name: at.role + grant.ClusterScopedSuffix}
		offer(at.doc, edit.Role(kind, name, rules), edit.Binding(kind, name.Name, name, at.account))
	}
}

// namespaceFor gives the subject of a binding that lies outside its account's namespace one, which it must name.
func (c *cure) namespaceFor(a *rbac.Account, doc *yamldoc.Doc) string {
	if a.Install().HasValues {
		return "{{ $.Release.Namespace }}"
	}
	if a.Namespace != rbac.Chosen && !a.Install().Overlays {
		return a.Namespace
	}
	c.remind("The new binding in " + text.Code(doc.Path()) + " must name its account's namespace, and says `default`: change that, or have kustomize set it, for any other.")
	return "default"
}
