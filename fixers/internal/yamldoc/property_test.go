package yamldoc

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// randomRole writes a file as some person or tool might have.
func randomRole(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	noise := func() string { return pick("", "", "\n", "# règle 規則\n", "\n  # indented\n\n") }
	dash, nested := pick("", "  ", "    "), pick("", "  ")
	list := func(values ...string) string {
		quote := pick("", `"`, "'")
		for i, value := range values {
			values[i] = quote + value + quote
		}
		if r.IntN(2) == 0 {
			pad := pick("", " ")
			return " [" + pad + strings.Join(values, pick(",", ", ", ",\n      "+dash)) + pick("", ",") + pad + "]" + pick("", " # note") + "\n"
		}
		item := "\n" + dash + "  " + nested + "- "
		return item + strings.Join(values, pick("", "  # 😀")+item) + pick("", " ") + "\n"
	}
	file := pick("", "---\n", "kind: Other\nnote: |\n  a\n\n  b\n---\n") + noise() + "kind: Role\nmetadata: {name: \"é\"}\nrules:\n"
	for range 1 + r.IntN(3) {
		file += noise() + dash + pick("- ", "-\n"+dash+"  ") + "apiGroups:" + list("apps") +
			dash + "  resources:" + list("jobs", "é") + noise() + dash + "  verbs:" + list("get", "watch")
	}
	file += noise() + pick("", "last: >\n  folded\n  text\n", "---\n# only a comment\n")
	if r.IntN(3) == 0 {
		file = strings.TrimRight(file, "\n")
	}
	return pick("", text.BOM) + strings.ReplaceAll(file, "\n", pick("\n", "\r\n"))
}

// outline lists every scalar with the keys and indexes that lead to it.
func outline(content string) ([]string, error) {
	var lines []string
	for _, doc := range Split("f.yaml", content) {
		if doc.Err() != nil {
			return nil, doc.Err()
		}
		for node := range doc.Root().All() {
			if len(node.children()) == 0 && !node.IsNull() && !node.IsList() && !node.IsMap() {
				path := ""
				for at := node; at != nil; at = at.parent {
					path = at.Key() + "/" + path
				}
				lines = append(lines, path+strings.TrimRight(node.Value(), "\n"))
			}
		}
	}
	return lines, nil
}

// requireOnlyAdded checks that the edit inserts the one scalar's worth of meaning and touches no other byte.
func requireOnlyAdded(t *testing.T, before string, edits []text.Edit, added int) string {
	t.Helper()
	after, err := text.Apply(before, edits)
	if err != nil {
		t.Fatal(err)
	}
	old, _ := outline(before)
	now, err := outline(after)
	if err != nil || len(now) != len(old)+added {
		t.Fatalf("%v: %d scalars became %d:\n%q\n%q", err, len(old), len(now), before, after)
	}
	for _, line := range old {
		at := slices.Index(now, line)
		if at < 0 {
			t.Fatalf("lost or moved %q:\n%q\n%q", line, before, after)
		}
		now = now[at+1:]
	}
	return after
}

func TestAnEditLeavesEveryOtherByteAlone(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		before := randomRole(r)
		docs := Split("f.yaml", before)
		root := docs[slices.IndexFunc(docs, func(d *Doc) bool { return d.Kind() == "Role" })].Root()
		rules := root.Get("rules")
		rule := rules.Items()[r.IntN(len(rules.Items()))]
		var edits []text.Edit
		var err error
		added := 1
		switch r.IntN(4) {
		case 0:
			edits, err = one(rules.Insert(r.IntN(len(rules.Items())+1), podsRule))
			added = 4
		case 1:
			edits, err = one(rule.Get("verbs").Insert(r.IntN(3), String("list")))
		case 2:
			edits, err = rule.Add(Field{"resourceNames", StringList("a: b # c")})
		default:
			edits, err = root.Get("metadata").Add(Field{"namespace", String("ns")})
		}
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, before)
		}
		after := requireOnlyAdded(t, before, edits, added)
		e := edits[0]
		if e.Start != e.End || after[:e.Start]+after[e.Start+len(e.Text):] != before {
			t.Fatalf("seed %d: the edit is not a pure insertion: %+v", seed, e)
		}
		for _, trait := range []func(string) string{
			func(s string) string { return fmt.Sprint("BOM ", strings.HasPrefix(s, text.BOM)) },
			func(s string) string { return fmt.Sprint("final newline ", strings.HasSuffix(s, "\n")) },
			func(s string) string {
				return fmt.Sprint("only CRLF ", strings.Count(s, "\n") == strings.Count(s, "\r\n"))
			},
			func(s string) string { return fmt.Sprint("any CR ", strings.Contains(s, "\r")) },
		} {
			if trait(before) != trait(after) {
				t.Fatalf("seed %d: %s became %s:\n%q", seed, trait(before), trait(after), after)
			}
		}
	}
}

// FuzzEdit tries every edit on every node. None may panic, overlap itself or leave the file.
func FuzzEdit(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(randomRole(rand.New(rand.NewPCG(seed, 1))))
	}
	f.Add("a:\n{{- range .X }}\n- {{ . }}\n{{- else }}\n- b: {}\n{{ end }}\n")
	f.Fuzz(func(t *testing.T, content string) {
		for _, doc := range append(Split("f.yaml", content), SplitTemplate("t.yaml", content)...) {
			for node := range doc.Root().All() {
				_, _, _ = node.Value(), node.Line(), node.Action()
				merged, _ := node.Merge(Map{{"k", podsRule}})
				removed, _ := node.Parent().Remove(node)
				replaced, _ := one(node.Replace(String("x")))
				appended, _ := one(node.Append(String("x")))
				for _, edits := range [][]text.Edit{merged, removed, replaced, appended} {
					if _, err := text.Apply(content, edits); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
	})
}
