package install

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A CRD is one copy of a custom resource definition in the repository.
type CRD struct {
	Group, Plural, Kind string
	ClusterScoped       bool
	// HasStatus is set where some version serves the status subresource.
	HasStatus  bool
	Categories []string
	Path       string
}

// CRDs lists every copy of every CRD outside tests, as they were before any edit.
func (r *Repo) CRDs() []CRD {
	if r.crds != nil {
		return *r.crds
	}
	var crds []CRD
	for _, name := range r.Containing(func(name string) bool { return IsManifest(name) && !tree.IsTest(name) }, crdKind) {
		for _, doc := range r.original.Docs(name) {
			if doc.Kind() != crdKind {
				continue
			}
			spec := yamldoc.Split(name, withoutSchemas(doc.Text()))[0].Root().Get("spec")
			servesStatus := func(version *yamldoc.Node) bool { return version.Get("subresources", "status") != nil }
			crds = append(crds, CRD{
				Group: spec.Get("group").Value(), Plural: spec.Get("names", "plural").Value(), Kind: spec.Get("names", "kind").Value(),
				ClusterScoped: spec.Get("scope").Value() == "Cluster", Categories: spec.Get("names", "categories").Strings(), Path: name,
				HasStatus: slices.ContainsFunc(append(spec.Get("versions").Items(), spec), servesStatus),
			})
		}
	}
	crds = slices.DeleteFunc(crds, func(crd CRD) bool { return cmp.Or(crd.Plural, crd.Kind) == "" })
	r.crds = &crds
	return crds
}

// OwnResources lists the resources that the repository's CRDs define.
func (r *Repo) OwnResources() []kube.Resource {
	var own []kube.Resource
	seen := map[kube.Resource]bool{}
	for _, crd := range r.CRDs() {
		if resource := (kube.Resource{Group: crd.Group, Plural: crd.Plural, Kind: crd.Kind}); !seen[resource] {
			seen[resource], own = true, append(own, resource)
		}
	}
	return own
}

var groupMarker = regexp.MustCompile(`(?m)^//\s*\+groupName=([\w.-]+)`)

// OwnGroups lists the API groups that the repository defines: those that its Go types declare, or
// where none does, those of its CRDs. A CRD beside declared groups is a copy of another project's.
func (r *Repo) OwnGroups() []string {
	if r.ownGroups != nil {
		return *r.ownGroups
	}
	var groups []string
	for _, name := range r.Containing(tree.IsGoProgram, "+groupName=") {
		for _, found := range groupMarker.FindAllStringSubmatch(r.Text(name), -1) {
			groups = append(groups, found[1])
		}
	}
	if len(groups) == 0 {
		for _, crd := range r.CRDs() {
			groups = append(groups, crd.Group)
		}
	}
	groups = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(groups))), kube.IsPlatformGroup)
	r.ownGroups = &groups
	return groups
}

// OwnKinds lists the repository's CRDs in its OwnGroups.
func (r *Repo) OwnKinds() []kube.Resource {
	if r.ownKinds == nil {
		r.ownKinds = slices.DeleteFunc(append([]kube.Resource{}, r.OwnResources()...), func(own kube.Resource) bool { return !slices.Contains(r.OwnGroups(), own.Group) })
	}
	return r.ownKinds
}

// Owns reports whether the resource is one of the repository's own kinds.
func (r *Repo) Owns(group, plural string) bool {
	if kube.IsPlatformGroup(group) || !slices.Contains(r.OwnGroups(), group) {
		return false
	}
	ofGroup := slices.DeleteFunc(slices.Clone(r.OwnKinds()), func(own kube.Resource) bool { return own.Group != group })
	_, defined := kube.Find(ofGroup, plural)
	return defined || len(ofGroup) == 0 // a build may generate the CRDs
}

// Resource returns the built-in resource of that kind or plural, or else the repository's.
func (r *Repo) Resource(name string) (kube.Resource, bool) {
	if resource, ok := kube.Builtin(name); ok {
		return resource, true
	}
	return kube.Find(r.OwnResources(), name)
}

// ScopeOf returns the scope of a resource, or of a subresource's parent. The repository's CRDs
// decide for its own kinds.
func (r *Repo) ScopeOf(group, resource string) kube.Scope {
	if kube.IsBuiltinGroup(group) {
		return kube.ScopeOf(group, resource)
	}
	parent, _, _ := strings.Cut(resource, "/")
	at := slices.IndexFunc(r.CRDs(), func(crd CRD) bool { return crd.Group == group && crd.Plural == parent })
	switch {
	case at < 0:
		return kube.ScopeOf(group, resource)
	case r.CRDs()[at].ClusterScoped:
		return kube.ClusterScoped
	}
	return kube.Namespaced
}

// withoutSchemas slims a file, as a build is about to get it, once for all builds.
func (r *Repo) withoutSchemas(name, content string) string {
	if content != r.Text(name) {
		return withoutSchemas(content)
	}
	version := fileVersion{name, r.Edited()[r.Real(name)]}
	if _, known := r.slimmed[version]; !known {
		r.slimmed[version] = withoutSchemas(content)
	}
	return r.slimmed[version]
}

// withoutSchemas empties each openAPIV3Schema by its indentation, which is far quicker than parsing it.
func withoutSchemas(content string) string {
	const key = "openAPIV3Schema:"
	var slim strings.Builder
	for {
		at := strings.Index(content, key)
		if at < 0 {
			return slim.String() + content
		}
		column, end := at-text.LineStart(content, at), text.NextLine(content, at)
		slim.WriteString(content[:at+len(key)])
		if strings.TrimSpace(content[at+len(key):end]) != "" {
			content = content[at+len(key):]
			continue
		}
		for end < len(content) {
			line := content[end:text.NextLine(content, end)]
			if body := strings.TrimLeft(line, " \r\n"); body != "" && len(line)-len(body) <= column {
				break
			}
			end += len(line)
		}
		slim.WriteString(" {}\n")
		content = content[end:]
	}
}
