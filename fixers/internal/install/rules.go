package install

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// Most edits change only a role's rules, and most kustomizations pass rules through untouched.
// Where that is certain, a build gets a stand-in for them. Its input is then the same before and
// after an edit, so one build serves a whole plan.

const standIn = "fixperms-rules-"

var rulesWord = regexp.MustCompile(`\brules\b`)

// mayChangeRules reports whether a file that a kustomization names could reach into a role's rules.
// A patch in the shape of an object does so only by a key at its top.
func (r *Repo) mayChangeRules(name string) bool {
	return r.Holds(name, "rules") && slices.ContainsFunc(r.Docs(name), func(doc *yamldoc.Doc) bool {
		if !strings.Contains(doc.Text(), "rules") {
			return false
		}
		if doc.Kind() == crdKind { // never parsed
			return rulesWord.MatchString(doc.Text())
		}
		root := doc.Root()
		version, kind := root.Get("apiVersion").Value(), root.Get("kind").Value()
		isObject := version != "" && version != "builtin" && !strings.HasPrefix(version, "kustomize.") && kind != "" && !isList(kind)
		return root.Get("rules") != nil || !isObject && rulesWord.MatchString(doc.Text())
	})
}

// setRulesAside puts stand-ins into the files, and returns the rules that they stand for, in order.
func (k *kustomization) setRulesAside(r *Repo, files map[string]string) []*yamldoc.Node {
	var resources []string
	certain := true
	k.each(func(k *kustomization, _ Object) {
		resources = append(resources, k.resources...)
		certain = certain && !rulesWord.MatchString(files[k.others[0]]) && !slices.ContainsFunc(k.others[1:], r.mayChangeRules)
	})
	var aside []*yamldoc.Node
	for _, name := range slices.Compact(slices.Sorted(slices.Values(resources))) {
		var edits []text.Edit
		for _, doc := range r.Docs(name) {
			// kustomize renames the objects in resourceNames, and fills in variables.
			if !certain || doc.Kind() != "Role" && doc.Kind() != "ClusterRole" || strings.ContainsAny(doc.Text(), "&$") || strings.Contains(doc.Text(), "resourceNames") {
				continue
			}
			if rules := doc.Root().Get("rules"); len(rules.Items()) > 0 && !doc.Templated() {
				written := "[{verbs: [" + standIn + strconv.Itoa(len(aside)) + "]}]"
				if strings.HasPrefix(rules.Source(), "-") {
					written = "- " + written[1:len(written)-1]
				}
				edits, aside = append(edits, text.Edit{Start: rules.Start(), End: rules.End(), Text: written}), append(aside, rules)
			}
		}
		files[name], _ = text.Apply(files[name], edits) // they lie in different documents, so none overlap
	}
	return aside
}

// restoreRules gives a built role the rules that were set aside.
func (o *Object) restoreRules(aside []*yamldoc.Node) {
	if !strings.Contains(o.doc.Text(), standIn) {
		return
	}
	for _, item := range o.Node().Get("rules").Items() {
		number, ok := strings.CutPrefix(strings.Join(item.Get("verbs").Strings(), ""), standIn)
		if n, err := strconv.Atoi(number); ok && err == nil && n >= 0 && n < len(aside) {
			o.rules = aside[n]
		}
	}
}

// Rules returns a role's rules as they would be deployed. Its Node may hold only a stand-in for them.
func (o *Object) Rules() *yamldoc.Node {
	if o.rules != nil {
		return o.rules
	}
	return o.Node().Get("rules")
}
