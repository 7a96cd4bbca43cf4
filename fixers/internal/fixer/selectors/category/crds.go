package category

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

const crdKind = "CustomResourceDefinition"

// A definition is one copy of a CRD, in a manifest or in Go source.
type definition struct {
	schema.GroupResource
	kind, path string
	inAll      bool
	// inGo takes it out of `all`, where it is a marker or a Go literal.
	inGo *fixer.Step
}

// ownCRDs lists the copies of the CRDs that the repository defines, and not those that it only carries.
func ownCRDs(repo *install.Repo) []definition {
	var crds []definition
	for _, crd := range repo.CRDs() {
		crds = append(crds, definition{GroupResource: schema.GroupResource{Group: crd.Group, Resource: crd.Plural}, kind: crd.Kind, path: crd.Path, inAll: slices.Contains(crd.Categories, "all")})
	}
	for _, name := range repo.Containing(tree.IsGoProgram, "kind: "+crdKind) {
		for _, doc := range repo.Docs(name) {
			if spec := doc.Root().Get("spec"); doc.Kind() == crdKind {
				names := spec.Get("names")
				crds = append(crds, definition{GroupResource: resourceOf(spec), kind: names.Get("kind").Value(), path: name, inAll: allIn(names) != nil})
			}
		}
	}
	crds = slices.Concat(markedInGo(repo, crds), builtInGo(repo, crds), crds)
	groups := apiGroups(repo)
	return slices.DeleteFunc(crds, func(crd definition) bool {
		return crd.Group == "" || tree.HasFolder(crd.path, "external", "third-party", "thirdparty", "deps", "dependencies", "upstream") ||
			len(groups) > 0 && !slices.ContainsFunc(groups, func(group string) bool { return sameDomain(group, crd.Group) })
	})
}

func domain(group string) string {
	labels := strings.Split(group, ".")
	return strings.Join(labels[max(len(labels)-2, 0):], ".")
}

// sameDomain reports whether two API groups end alike, as one project's do.
func sameDomain(a, b string) bool {
	return domain(a) == domain(b) || !strings.Contains(a, ".") && strings.HasPrefix(b, a+".")
}

// isCollection reports whether the repository declares no API, and carries the CRDs of many projects.
func isCollection(repo *install.Repo, crds []definition) bool {
	const mostDomains = 2
	domains := map[string]bool{}
	for _, crd := range crds {
		domains[domain(crd.Group)] = true
	}
	return len(domains) > mostDomains && len(apiGroups(repo)) == 0
}

func resourceOf(spec *yamldoc.Node) schema.GroupResource {
	return schema.GroupResource{Group: spec.Get("group").Value(), Resource: spec.Get("names", "plural").Value()}
}

// allIn returns the item `all` of a CRD's categories, or nil.
func allIn(names *yamldoc.Node) *yamldoc.Node {
	for _, item := range names.Get("categories").Items() {
		if item.Value() == "all" {
			return item
		}
	}
	return nil
}

// itemsIn returns the `all` of each of the CRDs in a file.
func itemsIn(repo *install.Repo, name string, crds []definition) []*yamldoc.Node {
	var items []*yamldoc.Node
	for _, doc := range repo.Docs(name) {
		if !strings.Contains(doc.Text(), "categories") || !slices.ContainsFunc(crds, func(crd definition) bool { return strings.Contains(doc.Text(), crd.Resource) }) {
			continue
		}
		for _, object := range append(doc.Root().Get("items").Items(), doc.Root()) {
			spec := object.Get("spec")
			if item := allIn(spec.Get("names")); item != nil && slices.ContainsFunc(crds, func(crd definition) bool { return crd.GroupResource == resourceOf(spec) }) {
				items = append(items, item)
			}
		}
	}
	return items
}

// takeOut adds the steps that take the CRDs out of `all`, in every live copy and in their Go source.
func takeOut(env fixer.Env, p fixer.Proposal, crds []definition) fixer.Proposal {
	var files, names []string
	for _, crd := range crds {
		if !crd.inAll {
			continue
		}
		if !slices.Contains(names, crd.String()) {
			names = append(names, crd.String())
		}
		if crd.inGo != nil {
			p.Steps = append(p.Steps, *crd.inGo)
		} else if !slices.Contains(files, crd.path) {
			files = append(files, crd.path)
		}
	}
	for _, file := range files {
		items := itemsIn(env.Repo, file, crds)
		switch in := installOf(env.Repo, file); {
		case len(items) == 0:
		case in != nil && in.Standing != install.Live:
			p.Copies = append(p.Copies, plan.Copy{Path: file, Line: items[0].Line(), Status: plan.LeftAlone, Note: in.Why})
		default:
			p.Steps = append(p.Steps, manifestStep(in, file, items, crds))
		}
	}
	if len(p.Steps) == 0 {
		return p
	}
	p.Title = "Take " + text.Code(names[0]) + " out of the category `all`"
	if len(names) > 1 {
		p.Title = "Take " + strconv.Itoa(len(names)) + " CRDs out of the category `all`"
	}
	p.Diagnosis = append(p.Diagnosis, "This repository puts "+text.Codes(names...)+" into `all`, and so into every such command on each cluster that installs it.")
	p.Warnings = append(p.Warnings, "`kubectl get all` no longer shows these kinds, and `kubectl delete all` no longer removes them. Their own names and other categories still work.")
	return p
}

// installOf returns the most live install that uses a file, or nil.
func installOf(repo *install.Repo, name string) *install.Install {
	var best *install.Install
	for _, in := range repo.Installs() {
		if in.Uses(name) && (best == nil || in.Standing < best.Standing) {
			best = in
		}
	}
	return best
}

func manifestStep(in *install.Install, file string, items []*yamldoc.Node, crds []definition) fixer.Step {
	step := fixer.Step{Note: "Removes `all` from `spec.names.categories`.", Manual: plan.Copy{Path: file, Line: items[0].Line(), Note: "Remove `all` from `spec.names.categories`."}}
	if in == nil {
		step.Unverified = text.Code(file) + " belongs to no install that could be loaded again."
	} else {
		step.Expect = &fixer.Expectation{
			Install: in, What: text.Code(file) + " puts none of these kinds into `all`",
			Holds: func(in *install.Install) bool { return len(itemsIn(in.Repo, file, crds)) == 0 },
		}
	}
	var edits []text.Edit
	for _, item := range items {
		if len(item.Parent().Items()) == 1 {
			item = item.Parent()
		}
		removal, err := item.Parent().Remove(item)
		if err != nil {
			return step
		}
		edits = append(edits, removal...)
	}
	step.Offer(edits, nil)
	return step
}
