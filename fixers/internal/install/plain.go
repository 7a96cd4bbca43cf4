package install

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var manifestName = regexp.MustCompile(`(?i)\.(ya?ml|json)(\.(in|j2|jinja2?|te?mpl|template|tpl|gotmpl|envsubst|sed|base))?$|\.(j2|tmpl|gotmpl)$`)

// IsManifest reports whether the name is that of a YAML or JSON file, or of a template of one.
func IsManifest(name string) bool {
	return manifestName.MatchString(name[max(len(name)-len(".yaml.envsubst"), 0):])
}

func byFolder(names []string) map[string][]string {
	folders := map[string][]string{}
	for _, name := range names {
		folders[path.Dir(name)] = append(folders[path.Dir(name)], name)
	}
	return folders
}

// holdsKind tells from the text alone, so in a list of objects a mere mention of the kind counts.
func (r *Repo) holdsKind(name string, kinds ...string) bool {
	return slices.ContainsFunc(r.Docs(name), func(doc *yamldoc.Doc) bool {
		found := doc.Kind()
		return slices.ContainsFunc(kinds, func(kind string) bool { return found == kind || isList(found) && strings.Contains(doc.Text(), kind) })
	})
}

func (r *Repo) holdsRole(name string) bool {
	return r.holdsKind(name, "Role", "ClusterRole")
}

func (r *Repo) holdsBinding(name string) bool {
	return r.holdsKind(name, "RoleBinding", "ClusterRoleBinding")
}

// looseManifests lists the files that are not taken, and may hold an object.
func (r *Repo) looseManifests(taken map[string]bool) []string {
	return r.Containing(func(name string) bool { return !taken[name] && IsManifest(name) }, "kind")
}

type plainLayout struct{ asWritten }

func (plainLayout) traits() Traits { return Traits{noun: "manifests", Loose: true} }

// find makes an install of each file that stands on its own, and of what is left in each folder.
func (plainLayout) find(r *Repo, taken map[string]bool) []*recipe {
	var recipes, folders []*recipe
	loose := slices.DeleteFunc(r.looseManifests(taken), func(name string) bool {
		return !slices.ContainsFunc(r.Docs(name), func(doc *yamldoc.Doc) bool { return doc.Kind() != "" })
	})
	grouped := byFolder(loose)
	for _, folder := range slices.Sorted(maps.Keys(grouped)) {
		rest := &recipe{Path: folder}
		accounts := r.accountFiles(grouped[folder])
		for _, name := range grouped[folder] {
			complete := r.holdsBinding(name) && r.holdsRole(name)
			alternative := slices.ContainsFunc(r.accountNames(name), func(account string) bool { return accounts[account] > 1 })
			if complete && (alternative || r.holdsKind(name, workloadKinds...)) || versionIn(path.Base(name)) != "" {
				recipes = append(recipes, &recipe{Path: name, Files: []string{name}})
			} else {
				rest.Files = append(rest.Files, name)
			}
		}
		if len(rest.Files) > 0 {
			folders = append(folders, rest)
		}
	}
	borrowRoles(r, folders)
	return append(recipes, folders...)
}

func (r *Repo) accountNames(name string) []string {
	var accounts []string
	for _, doc := range r.Docs(name) {
		if doc.Kind() == "ServiceAccount" {
			accounts = append(accounts, doc.Peek("metadata", "name"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(accounts)))
}

// accountFiles counts the files that create each account. Two that create the same are alternatives.
func (r *Repo) accountFiles(names []string) map[string]int {
	counts := map[string]int{}
	for _, name := range names {
		for _, account := range r.accountNames(name) {
			counts[account]++
		}
	}
	return counts
}

// borrowRoles serves layouts with a folder for each kind: a folder of bindings and no roles takes
// in the folders beside and below it that hold no bindings.
func borrowRoles(r *Repo, folders []*recipe) {
	for _, borrower := range folders {
		if !slices.ContainsFunc(borrower.Files, r.holdsBinding) || slices.ContainsFunc(borrower.Files, r.holdsRole) {
			continue
		}
		for _, lender := range folders {
			near := tree.Inside(lender.Path, borrower.Path) || path.Dir(lender.Path) == path.Dir(borrower.Path)
			if near && !slices.ContainsFunc(lender.Files, r.holdsBinding) && slices.ContainsFunc(lender.Files, r.holdsRole) {
				borrower.Files = append(borrower.Files, lender.Files...)
			}
		}
	}
}
