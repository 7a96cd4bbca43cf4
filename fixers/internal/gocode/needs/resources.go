package needs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A resolver maps Go types and values to resources.
type resolver struct {
	scope  *gocode.Scope
	known  Known
	groups map[string]packageGroup // by import path
	// objectGroups has the answers of groupsOfObjects.
	objectGroups map[string][]string
	depth        int
}

type packageGroup struct {
	name    string
	certain bool
}

var (
	groupMarker = regexp.MustCompile(`(?m)^//\s*\+groupName=([\w.-]+)`)
	pathMarker  = regexp.MustCompile(`\+(?:kubebuilder:resource:(?:.*,)?path|resourceName)="?(\w+)`)
)

// ofType returns the resource of an API type, of its list or of its apply configuration.
func (r *resolver) ofType(t gocode.Name) kind {
	name := strings.TrimSuffix(t.Name, "ApplyConfiguration")
	if !r.isKind(name) {
		name = strings.TrimSuffix(name, "List")
	}
	k := r.inPackage(t.Package, kube.Resource{Kind: name, Plural: kube.Plural(name)})
	if p := r.scope.Code().Package(t.Package); p != nil && p.Own() && !r.exists(k) {
		if marked := markedPlural(p, name); marked != "" {
			k.Plural = marked
		}
		// An API package also has types that are no objects, and wrappers of objects.
		k.certain = k.certain && p.Types.Scope().Lookup(name+"List") != nil
	} else if p != nil && !p.Opaque() && !kube.MayExist(k.Group, k.Plural) && !r.isGranted(k) {
		return kind{} // a part of an object, such as an ObjectReference
	}
	return k
}

func (r *resolver) isKind(name string) bool {
	return slices.ContainsFunc(r.known.CRDs, func(crd kube.Resource) bool { return crd.Kind == name })
}

// markedPlural returns the name that a marker above the type gives its resource, or nothing.
func markedPlural(p *gocode.Package, name string) string {
	for _, file := range p.Files {
		if above, _, found := strings.Cut(file.Text, "\ntype "+name+" struct"); found {
			if marked := pathMarker.FindStringSubmatch(above[strings.LastIndex(above, "\n}")+1:]); marked != nil {
				return marked[1]
			}
		}
	}
	return ""
}

// inPackage finds the group of a kind or resource that belongs to an API package or to a client's.
func (r *resolver) inPackage(importPath string, wanted kube.Resource) kind {
	group := r.groupOfPackage(importPath)
	if !group.certain {
		group = r.groupNaming(importPath, wanted)
	}
	if !group.certain {
		group = groupSpokenOf(importPath, r.groupsOfObjects(wanted.Kind))
	}
	if !group.certain {
		group = r.groupSpelledBy(importPath)
	}
	if !group.certain {
		return kind{Resource: wanted}
	}
	wanted.Group = group.name
	return r.spelled(wanted)
}

func (r *resolver) ofKind(group, name string) kind {
	if !r.isKind(name) {
		name = strings.TrimSuffix(name, "List")
	}
	return r.spelled(kube.Resource{Group: group, Kind: name, Plural: kube.Plural(name)})
}

// spelled corrects a plural that was made from a Go name, by the CRDs and then by the rules.
func (r *resolver) spelled(guessed kube.Resource) kind {
	k := kind{Resource: guessed, certain: true}
	for _, crd := range r.known.CRDs {
		if crd.Group == k.Group && crd.Plural != "" && isSame(crd, guessed) {
			k.Plural = crd.Plural
			return k
		}
	}
	if irregular := irregularPlurals[k.Plural]; irregular != "" {
		k.Plural = irregular
	}
	if lower := strings.ToLower(k.Kind); !r.exists(k) && lower != "" {
		for _, spelling := range []string{lower, lower + "s", lower + "es"} {
			if r.exists(resource(k.Group, spelling)) {
				k.Plural = spelling
			}
		}
	}
	return k
}

func isSame(crd, wanted kube.Resource) bool {
	return crd.Kind == wanted.Kind && crd.Kind != "" || crd.Plural == wanted.Plural || kube.Plural(crd.Kind) == wanted.Plural
}

// exists reports whether Kubernetes, a CRD or a rule has the resource.
func (r *resolver) exists(k kind) bool {
	return kube.IsBuiltinGroup(k.Group) && kube.MayExist(k.Group, k.Plural) ||
		r.isGranted(k) ||
		slices.ContainsFunc(r.known.CRDs, func(crd kube.Resource) bool { return crd.Group == k.Group && crd.Plural == k.Plural })
}

func (r *resolver) isGranted(k kind) bool {
	return slices.Contains(r.known.Granted, schema.GroupResource{Group: k.Group, Resource: k.Plural})
}

// groupOfPackage returns the group that a package declares, or that is known of its path.
func (r *resolver) groupOfPackage(importPath string) packageGroup {
	group, done := r.groups[importPath]
	if done {
		return group
	}
	p := r.scope.Code().Package(importPath)
	if p != nil && !p.Opaque() {
		group = r.declaredGroup(p)
	}
	if !group.certain {
		group = wellKnownGroup(importPath)
	}
	if !group.certain && p != nil && p.Opaque() {
		group = r.groupOfSiblings(p)
	}
	r.groups[importPath] = group
	return group
}

// declaredGroup returns the package's own word for its group. Of several, that of its types' CRDs goes first.
func (r *resolver) declaredGroup(p *gocode.Package) packageGroup {
	var groups []string
	for _, name := range []string{"GroupVersion", "SchemeGroupVersion"} {
		if variable := r.scope.Variable(p, name); variable.Exists() {
			groups = append(groups, variable.Field("Group").Text())
		}
	}
	for _, file := range p.Files {
		if !strings.Contains(file.Text, "+groupName=") {
			continue
		}
		if marked := groupMarker.FindStringSubmatch(file.Text); marked != nil {
			groups = append(groups, marked[1])
		}
	}
	if groups = slices.DeleteFunc(groups, hasHole); len(groups) == 0 {
		return packageGroup{}
	}
	defined := slices.IndexFunc(groups, func(group string) bool {
		return slices.ContainsFunc(r.known.CRDs, func(crd kube.Resource) bool { return crd.Group == group && p.Types.Scope().Lookup(crd.Kind) != nil })
	})
	return packageGroup{groups[max(defined, 0)], true}
}

// groupOfSiblings returns the one group to which the manifests tie any types of an API package.
func (r *resolver) groupOfSiblings(p *gocode.Package) (group packageGroup) {
	if !gocode.APIVersion.MatchString(p.Path) {
		return group
	}
	for _, name := range p.Types.Scope().Names() {
		found := r.groupNaming(p.Path, kube.Resource{Kind: name, Plural: kube.Plural(name)})
		if found.certain && group.certain && found != group {
			return packageGroup{}
		}
		if found.certain {
			group = found
		}
	}
	return group
}

// groupSpelledBy returns the one group of the rules that an API package's path spells in full, as
// acme/apis/serving/v1 does serving.acme.io.
func (r *resolver) groupSpelledBy(importPath string) (group packageGroup) {
	if !gocode.APIVersion.MatchString(importPath) {
		return group
	}
	for _, granted := range r.known.Granted {
		labels := strings.Split(granted.Group, ".")
		if len(labels) < 3 || labels[0] != folderOf(importPath) || sharedLabels(granted.Group, importPath) < len(labels)-1 {
			continue
		}
		if group.certain && group.name != granted.Group {
			return packageGroup{}
		}
		group = packageGroup{granted.Group, true}
	}
	return group
}

// groupsOfObjects lists the groups in which the repository's manifests have an object of the kind.
func (r *resolver) groupsOfObjects(kind string) []string {
	groups, done := r.objectGroups[kind]
	if done || kind == "" {
		return groups
	}
	files := r.scope.Code().Files()
	isManifest := func(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }
	for _, name := range files.Containing(isManifest, "\nkind: "+kind+"\n") {
		for _, doc := range yamldoc.Split(name, files.Text(name)) {
			group, _, grouped := strings.Cut(doc.Root().Get("apiVersion").Value(), "/")
			if grouped && doc.Root().Get("kind").Value() == kind && !kube.IsBuiltinGroup(group) {
				groups = append(groups, group)
			}
		}
	}
	r.objectGroups[kind] = groups
	return groups
}

// groupNaming returns the group in which a CRD or a rule has the resource, and that the import path speaks of.
func (r *resolver) groupNaming(importPath string, wanted kube.Resource) packageGroup {
	var candidates []string
	for _, crd := range r.known.CRDs {
		if isSame(crd, wanted) {
			candidates = append(candidates, crd.Group)
		}
	}
	for _, granted := range r.known.Granted {
		if granted.Resource == wanted.Plural && !kube.IsBuiltinGroup(granted.Group) {
			candidates = append(candidates, granted.Group)
		}
	}
	if p := r.scope.Code().Package(importPath); p != nil && p.Folder == "" && wanted.Kind != "" {
		candidates = slices.DeleteFunc(candidates, func(group string) bool { return r.declaresKind(group, wanted.Kind) })
	}
	return groupSpokenOf(importPath, candidates)
}

// declaresKind reports whether the program's own code has the kind's type, so that another project's type of that name is not it.
func (r *resolver) declaresKind(group, kind string) bool {
	code := r.scope.Code()
	return slices.ContainsFunc(code.Files().Containing(tree.IsGoProgram, "type "+kind+" struct"), func(name string) bool {
		p := code.Package(code.ImportPath(path.Dir(name)))
		return p != nil && p.Own() && r.groupOfPackage(p.Path) == packageGroup{group, true}
	})
}

// groupSpokenOf returns the group that an import path speaks of more than of any other.
func groupSpokenOf(importPath string, candidates []string) (group packageGroup) {
	best := 0
	for _, candidate := range candidates {
		switch shared := sharedLabels(candidate, importPath); {
		case shared > best:
			group, best = packageGroup{candidate, true}, shared
		case shared == best && candidate != group.name:
			group = packageGroup{}
		}
	}
	return group
}

// sharedLabels counts the labels of a group that an import path holds, top-level domains aside.
func sharedLabels(group, importPath string) int {
	plain := strings.NewReplacer("-", "", "_", "").Replace
	shared := 0
	for label := range strings.SplitSeq(strings.TrimSuffix(group, path.Ext(group)), ".") {
		label = plain(label)
		if len(label) > 1 && label != "k8s" && label != "github" && strings.Contains(plain(strings.ToLower(importPath)), label) {
			shared++
		}
	}
	return shared
}
