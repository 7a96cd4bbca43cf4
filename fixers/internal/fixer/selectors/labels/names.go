package labels

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fixperms/fixperms/fixers/internal/names"
)

// stockWords are what scaffolds put into every operator's names and labels.
var stockWords = strings.Fields(`controller controllers manager operator webhook webhooks admission server service svc deployment
	metrics monitor system kube rbac proxy kustomize helm olm true enabled pdb 1.0`)

// stem returns a name or a label's value without its stock words: the part that is a product's own.
func stem(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return slices.Contains(stockWords, word) }), "-")
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// ownName returns a label value that only this product would have, or nothing.
func ownName(target labelSet) string {
	if target.kind == service { // it goes by the name of the pods behind it
		for _, s := range selections(target.in, service) {
			if s.is(target) {
				target = s.targets[0]
				break
			}
		}
	}
	name := strings.TrimPrefix(strings.TrimPrefix(target.name, names.Release), "-")
	if before, _, _ := strings.Cut(name, "-controller-manager"); stem(before) != "" {
		name = before
	}
	if half := name[:len(name)/2]; name == half+"-"+half { // a kustomization's prefix repeats it
		name = half
	}
	repo := target.in.Repo
	if stem(name) == "" || !names.Parse(name).Literal() {
		module := majorVersion.ReplaceAllString(modfile.ModulePath([]byte(repo.Text("go.mod"))), "")
		name = cmp.Or(target.in.ChartName(), repo.Root("PROJECT").Get("projectName").Value(), path.Base(module))
	}
	if stem(name) == "" || len(validation.IsValidLabelValue(name)) > 0 {
		return ""
	}
	return name
}

// product names what a selection belongs to, equally in each copy.
func (s selection) product() string { return stem(ownName(s.targets[0])) }

// mentions reports whether a name in a cluster holds the product's, as whole words.
func mentions(name, product string) bool {
	return product != "" && names.Pattern{"", "-" + product + "-", ""}.Matches("-"+stem(name)+"-")
}

type label struct{ key, value string }

func (l label) String() string { return "`" + l.key + ": " + l.value + "`" }

// The labels that keep their value from one release to the next, and those that may be added.
var (
	identifyingKeys = []string{
		"app.kubernetes.io/name", "app", "name", "k8s-app", "app.kubernetes.io/component", "component",
		"app.kubernetes.io/part-of", "app.kubernetes.io/created-by", "control-plane",
	}
	spareKeys = []string{"app.kubernetes.io/name", "app.kubernetes.io/part-of", "app.kubernetes.io/created-by", "workload"}
)

// distinguishing picks the label to add to a selector: one that its targets carry already, else a new one.
func (s selection) distinguishing() (chosen label, carried, ok bool) {
	for _, key := range identifyingKeys {
		l := label{key, s.targets[0].labels[key]}
		lacks := func(target labelSet) bool { return !target.spellsOut(l) }
		shares := func(rival labelSet) bool { return rival.labels[key] == l.value }
		if s.labels[key] == "" && (stem(l.value) != "" || len(s.rivals) > 0 && l.value != "") &&
			!slices.ContainsFunc(s.targets, lacks) && !slices.ContainsFunc(s.rivals, shares) {
			return l, true, true
		}
	}
	for _, key := range spareKeys {
		taken := func(set labelSet) bool { _, has := set.labels[key]; return has }
		if l := (label{key, ownName(s.targets[0])}); l.value != "" && !taken(s.labelSet) && !slices.ContainsFunc(s.targets, taken) {
			return l, false, true
		}
	}
	return label{}, false, false
}

// spellsOut reports whether the label is written as it is deployed, so that no value or overlay varies it.
func (s labelSet) spellsOut(l label) bool {
	if len(s.sources) == 0 || s.labels[l.key] != l.value || len(validation.IsValidLabelValue(l.value)) > 0 {
		return false
	}
	written := s.sources[0].Get(l.key)
	if written == nil && s.in.HasValues { // a named template gives it
		return slices.ContainsFunc(s.in.Files, func(name string) bool {
			return path.Ext(name) == ".tpl" && slices.Contains(strings.Split(strings.ReplaceAll(s.in.Repo.Text(name), "\r", ""), "\n"), l.key+": "+l.value)
		})
	}
	return written.Value() == l.value && written.Block() == s.sources[0].Block()
}
