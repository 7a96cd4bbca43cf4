package yamldoc

import (
	"errors"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

var podsRule = Map{{"apiGroups", StringList("")}, {"resources", StringList("pods")}, {"verbs", StringList("get", "list")}}

func one(edit text.Edit, err error) ([]text.Edit, error) { return []text.Edit{edit}, err }

func appendRule(root *Node) ([]text.Edit, error) { return one(root.Get("rules").Append(podsRule)) }

func TestEditsFollowTheirNeighbours(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		edit          func(*Node) ([]text.Edit, error)
	}{
		"indented lists and quotes": {
			"rules:\n  - verbs:\n      - \"get\" # why\n    apiGroups:\n      - 'apps'\n    resources:\n      - jobs\n\n# end\n",
			"rules:\n  - verbs:\n      - \"get\" # why\n    apiGroups:\n      - 'apps'\n    resources:\n      - jobs\n" +
				"  - verbs:\n      - \"get\"\n      - \"list\"\n    apiGroups:\n      - ''\n    resources:\n      - pods\n\n# end\n",
			appendRule,
		},
		"flow lists, no final newline": {
			"rules:\n- apiGroups: [\"\"]\n  resources: [ jobs ]\n  verbs: [\"a\",\"b\"]",
			"rules:\n- apiGroups: [\"\"]\n  resources: [ jobs ]\n  verbs: [\"a\",\"b\"]\n- apiGroups: [\"\"]\n  resources: [ pods ]\n  verbs: [\"get\",\"list\"]",
			appendRule,
		},
		"JSON": {
			"{\n  \"rules\": [\n    {\n      \"verbs\": [\n        \"x\"\n      ],\n      \"apiGroups\": [\"é\"],\n      \"resources\": [\"y\"]\n    }\n  ]\n}",
			"{\n  \"rules\": [\n    {\n      \"verbs\": [\n        \"x\"\n      ],\n      \"apiGroups\": [\"é\"],\n      \"resources\": [\"y\"]\n    },\n" +
				"    {\n      \"verbs\": [\n        \"get\",\n        \"list\"\n      ],\n      \"apiGroups\": [\"\"],\n      \"resources\": [\"pods\"]\n    }\n  ]\n}",
			appendRule,
		},
		"an empty list": {
			"rules: [] # none yet\nkind: Role\n",
			"rules: # none yet\n- apiGroups:\n  - \"\"\n  resources:\n  - pods\n  verbs:\n  - get\n  - list\nkind: Role\n",
			appendRule,
		},
		"outside a template's conditions": {
			"a:\n- x\n{{- if .On }}\n- y\n{{- end }}\n", "a:\n- x\n- z\n{{- if .On }}\n- y\n{{- end }}\n",
			func(root *Node) ([]text.Edit, error) { return one(root.Get("a").Append(String("z"))) },
		},
		"above items that are all conditional": {
			"a:\n{{- if .On }}\n  - y\n{{- end }}\n", "a:\n  - z\n{{- if .On }}\n  - y\n{{- end }}\n",
			func(root *Node) ([]text.Edit, error) { return one(root.Get("a").Append(String("z"))) },
		},
		"not between a key and its action": {
			"name: {{ .N }}\nlimits:\n  {{- toYaml .L | nindent 2 }}\n", "name: {{ .N }}\nkey: v\nlimits:\n  {{- toYaml .L | nindent 2 }}\n",
			func(root *Node) ([]text.Edit, error) { return root.Add(Field{"key", String("v")}) },
		},
		"below an action that is folded": {
			"a: {{ .A }}\nb: {{- toYaml .B\n  | nindent 2 }}\n", "a: {{ .A }}\nb: {{- toYaml .B\n  | nindent 2 }}\nkey: v\n",
			func(root *Node) ([]text.Edit, error) { return root.Add(Field{"key", String("v")}) },
		},
		"last inside the block that holds the mapping": {
			"{{- if .On }}\na:\n  b: 1\n{{- end }}\n", "{{- if .On }}\na:\n  b: 1\nkey: v\n{{- end }}\n",
			func(root *Node) ([]text.Edit, error) { return root.Add(Field{"key", String("v")}) },
		},
		"beside an item that an action begins": {
			"z:\n- {{ toYaml . | nindent 2 }}\n  b: 1\na: 1\n", "z:\n- {{ toYaml . | nindent 2 }}\n  b: 1\na: 1\nkey: v\n",
			func(root *Node) ([]text.Edit, error) { return root.Add(Field{"key", String("v")}) },
		},
		"sorted keys stay sorted": {
			"- b: |\n    text\n  d: 1\n", "- a: \"no\"\n  b: |\n    text\n  c: {}\n  d: 1\n",
			func(root *Node) ([]text.Edit, error) {
				return root.Items()[0].Merge(Map{{"a", String("no")}, {"c", Map{}}, {"d", Raw("1")}})
			},
		},
		"removing a key with its dash, and a last entry": {
			"- a: 1\n  b: 2\n- c:\n    d: 3 # gone\n", "- b: 2\n- c: {}\n",
			func(root *Node) ([]text.Edit, error) {
				first, second := root.Items()[0], root.Items()[1].Get("c")
				edits, _ := first.Remove(first.Get("a"))
				more, err := second.Remove(second.Get("d"))
				return append(edits, more...), err
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			edits, err := c.edit(Split("f.yaml", c.before)[0].Root())
			if err != nil {
				t.Fatal(err)
			}
			if got, err := text.Apply(c.before, edits); got != c.after {
				t.Errorf("got (%v)\n%s\nwant\n%s", err, got, c.after)
			}
		})
	}
}

func TestAmbiguousPlacesAreRefused(t *testing.T) {
	for content, want := range map[string]error{
		"base: &r [a]\nrules: *r\n":         ErrShared,
		"rules: &r [a]\nother: *r\n":        ErrShared,
		"base: &b {rules: [a]}\n<<: *b\n":   ErrShared,
		"rules: &c [*c]\n":                  ErrShared,
		"rules: [a]\nrules: [b]\n":          ErrDuplicate,
		"rules: text\n":                     ErrShape,
		"rules: {{ toJson .Values.all }}\n": ErrShape,
	} {
		if _, err := appendRule(Split("f.yaml", content)[0].Root()); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", content, err, want)
		}
	}
}

func TestErrorsNameTheLineInTheFile(t *testing.T) {
	docs := Split("f.yaml", "a: 1\n---\nb: 2\n\tc: 3\n")
	if err := docs[1].Err(); docs[0].Err() != nil || err == nil || !strings.Contains(err.Error(), "line 3") && !strings.Contains(err.Error(), "line 4") {
		t.Errorf("got %v", err)
	}
	deep := strings.Repeat("[", MaxDepth+2) + strings.Repeat("]", MaxDepth+2)
	if err := Split("f.yaml", deep)[0].Err(); err == nil || !strings.Contains(err.Error(), "limit of 200") {
		t.Errorf("got %v", err)
	}
}
