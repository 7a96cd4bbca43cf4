package install

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var manifestName = regexp.MustCompile(`(?i)\.(ya?ml|json)(\.(in|j2|jinja2?|te?mpl|template|tpl|gotmpl|envsubst|sed|base))?$|\.(j2|tmpl|gotmpl)$`)

func isManifest(name string) bool {
	return manifestName.MatchString(name[max(len(name)-len(".yaml.envsubst"), 0):])
}

// discover sorts the repository's files into installs. Each step takes its files from those left.
func discover(r *Repo) []*recipe {
	taken := map[string]bool{}
	recipes := slices.Concat(findCharts(r, taken), findKustomizations(r, taken))
	if len(recipes) > 0 {
		r.renderer.Prepare()
	}
	loose := r.Containing(func(name string) bool { return !taken[name] && isManifest(name) }, "kind:", `"kind"`)
	recipes = append(recipes, findBundles(r, loose, taken)...)
	loose = slices.DeleteFunc(loose, func(name string) bool { return taken[name] })
	recipes = slices.Concat(recipes, findPlain(r, loose), findEmbedded(r))
	for _, found := range recipes {
		for i, name := range found.Files {
			found.Files[i] = r.Real(name)
		}
		found.Files = slices.Compact(slices.Sorted(slices.Values(found.Files)))
	}
	slices.SortFunc(recipes, func(a, b *recipe) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind)) })
	judgeStanding(r, recipes)
	return append([]*recipe{}, recipes...)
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

// findBundles makes an install of each CSV, with the other files of its bundle's folder.
func findBundles(r *Repo, loose []string, taken map[string]bool) []*recipe {
	var bundles []*recipe
	for folder, names := range byFolder(loose) {
		csvs := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !strings.Contains(r.Text(name), CSVKind) || !r.holdsKind(name, CSVKind)
		})
		ownFolder := len(csvs) == 1 && (path.Base(folder) == "manifests" || versionIn(path.Base(folder)) != "") &&
			!slices.ContainsFunc(names, func(name string) bool { return r.holdsKind(name, "Deployment") })
		for _, csv := range csvs {
			bundle := &recipe{Kind: Bundle, Path: csv, Files: []string{csv}}
			if ownFolder {
				bundle.Files = slices.Clone(names)
			}
			for _, name := range bundle.Files {
				taken[name] = true
			}
			bundles = append(bundles, bundle)
		}
	}
	return bundles
}

// findPlain makes an install of each file that stands on its own, and of what is left in each folder.
func findPlain(r *Repo, loose []string) []*recipe {
	var recipes, folders []*recipe
	loose = slices.DeleteFunc(loose, func(name string) bool {
		return !slices.ContainsFunc(r.Docs(name), func(doc *yamldoc.Doc) bool { return doc.Kind() != "" })
	})
	grouped := byFolder(loose)
	for _, folder := range slices.Sorted(maps.Keys(grouped)) {
		rest := &recipe{Kind: Plain, Path: folder}
		accounts := r.accountFiles(grouped[folder])
		for _, name := range grouped[folder] {
			complete := r.holdsBinding(name) && r.holdsRole(name)
			alternative := slices.ContainsFunc(r.accountNames(name), func(account string) bool { return accounts[account] > 1 })
			if complete && (alternative || r.holdsKind(name, workloadKinds...)) || versionIn(path.Base(name)) != "" {
				recipes = append(recipes, &recipe{Kind: Plain, Path: name, Files: []string{name}})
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
