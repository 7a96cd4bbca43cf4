package install

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A test is one look that a chart's template takes at one of its values.
type test struct {
	keys         []string
	comparedWith string
	ranged       bool
	// guards is set where the value decides directly whether the node is rendered: if true, unless negated.
	guards, negated bool
}

var (
	reference = regexp.MustCompile(`(?P<not>\b(?:not|empty|ne)[\s(]+(?:(?:eq|empty)[\s(]+)?)?(?:"(?P<before>[^"]*)"\s+)?` +
		`(?P<root>\$\w*)?(?P<path>(?:\.\w+|\)\.\w+)*)(?:\s+"(?P<after>[^"]*)")?`)
	inclusion = regexp.MustCompile(`\b(?:include|template)\s+"([^"]+)"`)
	anyAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	quoted    = regexp.MustCompile(`"[^"]*"`)
	compares  = regexp.MustCompile(`\b(?:eq|ne|has|hasPrefix|contains)\b`)
	// comparison finds the word even where a call stands between it and the value.
	comparison = regexp.MustCompile(`\b(?:eq|ne|hasPrefix|contains)\s[^"]*?(?:\(include "[^"]*"[^"]*)?"([\w-]+)"`)
)

// deepestReference bounds how far variables and named templates are followed.
const deepestReference = 3

// testsOf returns the values that the conditions around a node test, and those that it prints.
func (i *Install) testsOf(node *yamldoc.Node) []test {
	if node == nil {
		return nil
	}
	file := node.Doc().File()
	var tests []test
	for block := node.Block(); block != nil; block = block.Parent {
		for _, t := range i.testsIn(block.Condition, file, block.Parent, deepestReference) {
			t.negated, t.ranged = t.negated != (block.Keyword == "else"), t.ranged || block.Keyword == "range"
			tests = append(tests, t)
		}
	}
	for _, t := range i.testsIn(node.Action()+node.Value(), file, node.Block(), deepestReference) {
		t.guards = false
		tests = append(tests, t)
	}
	return tests
}

var plainSwitch = regexp.MustCompile(`^\{\{-?\s*if\s+(not\s+)?\$?\.Values\.([\w.]+)\s*-?\}\}(?:\s*\{\{-?\s*else\s*-?\}\})?$`)

// switchesOff reports whether a role or binding that was not rendered stands under a test of one
// true or false value, which the mode's values fail. Under any other condition it is taken to exist.
func (i *Install) switchesOff(object *Object) bool {
	if !strings.Contains(object.Kind, "Role") {
		return false
	}
	for block := object.Node().Get("metadata").Block(); block != nil; block = block.Parent {
		found := plainSwitch.FindStringSubmatch(block.Condition)
		if found == nil || slices.ContainsFunc(object.Node().Entries(), func(entry *yamldoc.Node) bool { return !entry.Block().Within(block) }) {
			continue
		}
		value := i.DefaultValues().Get(strings.Split(found[2], ".")...).Value()
		if at := slices.IndexFunc(i.settings, func(s setting) bool { return s.key() == found[2] }); at >= 0 {
			value = yamldoc.Format(i.settings[at].value)
		}
		if negated := (found[1] != "") != (block.Keyword == "else"); value == strconv.FormatBool(negated) {
			return true
		}
	}
	return false
}

// Tested returns the values that a block's own condition tests, as dotted keys.
func (i *Install) Tested(doc *yamldoc.Doc, block *yamldoc.Block) []string {
	var keys []string
	for _, t := range i.testsIn(block.Condition, doc.File(), block.Parent, deepestReference) {
		keys = append(keys, strings.Join(t.keys, "."))
	}
	return keys
}

// testsIn finds the values in a template's actions, also behind variables and named templates.
func (i *Install) testsIn(source, file string, around *yamldoc.Block, depth int) []test {
	if depth == 0 {
		return nil
	}
	var tests []test
	// A word that the result is compared with is taken to be compared with the values behind it.
	indirectly := func(source, file, comparedWith string) {
		for _, t := range i.testsIn(source, file, nil, depth-1) {
			if t.guards = false; t.comparedWith == "" && !i.DefaultValues().Get(t.keys...).IsMap() {
				t.comparedWith = comparedWith
			}
			tests = append(tests, t)
		}
	}
	for _, action := range anyAction.FindAllString(source, -1) {
		var word string
		if found := comparison.FindStringSubmatch(action); found != nil {
			word = found[1]
		}
		for _, found := range reference.FindAllStringSubmatch(action, -1) {
			group := func(name string) string { return found[reference.SubexpIndex(name)] }
			root, keys := group("root"), strings.FieldsFunc(group("path"), func(r rune) bool { return r == '.' || r == ')' })
			t := test{guards: true, negated: group("not") != "", ranged: strings.Contains(action, "range ")}
			if compares.MatchString(action) {
				t.comparedWith = group("before") + group("after")
			}
			switch assigned := assignments(root, file); {
			case len(keys) > 1 && keys[0] == "Values":
				t.keys = keys[1:]
			case len(assigned) == 1 && valueKeys(assigned[0]) != nil:
				t.keys = append(valueKeys(assigned[0]), keys...)
			case len(assigned) > 0:
				indirectly(strings.Join(assigned, ""), file, cmp.Or(t.comparedWith, word))
			case root == "" && len(keys) > 0 && dotKeys(around) != nil:
				t.keys = append(dotKeys(around), keys...)
			}
			if t.keys != nil {
				tests = append(tests, t)
			}
		}
		for _, found := range inclusion.FindAllStringSubmatch(action, -1) {
			body := i.definitions()[found[1]]
			indirectly(body, body, word)
		}
	}
	return tests
}

// assignments returns the actions that set a variable. A later one comes with the action above it,
// which is most often its condition.
func assignments(variable, file string) []string {
	if len(variable) < 2 {
		return nil
	}
	var found []string
	actions := anyAction.FindAllString(file, -1)
	for n, action := range actions {
		rest, ok := strings.CutPrefix(strings.TrimLeft(action, "{- \t"), variable)
		rest = strings.TrimSpace(rest)
		if value, declares := strings.CutPrefix(rest, ":="); ok && declares {
			found = append(found, "{{"+value)
		} else if ok && n > 0 && strings.HasPrefix(rest, "=") {
			found = append(found, actions[n-1]+"{{"+rest[1:])
		}
	}
	return found
}

var wholeValue = regexp.MustCompile(`^\{\{-?\s*(?:with\s+)?\$?\.Values((?:\.\w+)+)\s*-?\}\}$`)

// valueKeys returns the keys of the value that an action gives as it is, or nil.
func valueKeys(action string) []string {
	if found := wholeValue.FindStringSubmatch(action); found != nil {
		return strings.Split(found[1][1:], ".")
	}
	return nil
}

// dotKeys returns the keys of the value that the dot stands for inside a `with`, or nil.
func dotKeys(block *yamldoc.Block) []string {
	for ; block != nil; block = block.Parent {
		if block.Keyword == "with" || block.Keyword == "range" {
			return valueKeys(block.Condition)
		}
	}
	return nil
}

// opposite returns a value for which the test gives the other answer.
func (t test) opposite(current *yamldoc.Node) yamldoc.Value {
	const sample = "example"
	empty := current.Value() == "" && len(current.Items())+len(current.Entries()) == 0
	last := strings.ToLower(t.keys[len(t.keys)-1])
	switch {
	case current.Value() == "true":
		return yamldoc.Raw("false")
	case current.Value() == "false":
		return yamldoc.Raw("true")
	case current.IsList() && t.comparedWith != "" && !slices.Contains(current.Strings(), t.comparedWith):
		return yamldoc.StringList(append(current.Strings(), t.comparedWith)...)
	case empty && (current.IsList() || t.ranged && (current.IsNull() || current.IsMap()) || current.IsNull() && strings.HasSuffix(last, "namespaces")):
		return yamldoc.StringList(sample)
	case t.comparedWith != "" && t.comparedWith != current.Value():
		return yamldoc.String(t.comparedWith)
	case current.IsNull() && !strings.HasSuffix(last, "namespace"):
		return yamldoc.Raw("true")
	case empty && !current.IsMap() || t.comparedWith != "":
		return yamldoc.String(sample)
	}
	return yamldoc.Raw("null")
}

type definitions map[string]string

// definitions maps the names of a chart's named templates to their bodies.
func (i *Install) definitions() definitions {
	return Once(i.Default(), func(i *Install) definitions {
		bodies := definitions{}
		for _, name := range i.Files {
			if docs := i.Repo.Docs(name); len(docs) > 0 && strings.Contains(docs[0].File(), "define ") {
				for _, block := range docs[0].Blocks() {
					if block.Keyword == "define" {
						bodies[definedBy(block)] = docs[0].File()[block.Start:block.End]
					}
				}
			}
		}
		return bodies
	})
}

func definedBy(block *yamldoc.Block) string {
	return strings.Trim(quoted.FindString(block.Condition), `"`)
}

// Feeds reports whether the node is in the document, or in a named template, a value or a file of
// a chart that the document names.
func (i *Install) Feeds(node *yamldoc.Node, doc *yamldoc.Doc) bool {
	if !i.HasValues {
		return doc == node.Doc()
	}
	source := doc.Text()
	for _, found := range inclusion.FindAllStringSubmatch(source, -1) {
		source += i.definitions()[found[1]]
	}
	for block := node.Block(); block != nil; block = block.Parent {
		if block.Keyword == "define" {
			return strings.Contains(source, `"`+definedBy(block)+`"`)
		}
	}
	name := node.Doc().Path()
	if name != path.Join(i.Path, "values.yaml") {
		return doc == node.Doc() || strings.Contains(source, ".Files") && strings.Contains(source, path.Base(name)+`"`)
	}
	keys := ""
	for at := node; at.Key() != ""; at = at.Parent() {
		keys = "." + at.Key() + keys
	}
	return keys != "" && strings.Contains(source, ".Values"+keys)
}
