package gocode_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// open takes names and contents in turn.
func open(tb testing.TB, files ...string) *gocode.Code {
	tb.Helper()
	mapped := fstest.MapFS{}
	for pair := range slices.Chunk(files, 2) {
		mapped[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	listed, err := tree.Open(tb.Context(), mapped)
	if err != nil {
		tb.Fatal(err)
	}
	return gocode.Of(listed)
}

// shown lists what the calls of show are given.
func shown(code *gocode.Code) []string {
	var texts []string
	scope := code.Everywhere()
	for call := range scope.Calls(scope.Mentioning("show(")...) {
		if name, _, _ := strings.Cut(call.Written(), "("); name == "show" {
			texts = append(texts, call.Arg(0).Texts()...)
		}
	}
	slices.Sort(texts)
	return texts
}

func TestTexts(t *testing.T) {
	const header = `package p
import ("fmt"; rbacv1 "k8s.io/api/rbac/v1"; "k8s.io/utils/ptr"; "other.io/go-thing/v2")
`
	for source, want := range map[string]string{
		`func f() { show(rbacv1.GroupName) }`:                                                                                                     "rbac.authorization.k8s.io",
		`func f(n string) { show(fmt.Sprintf("%s-%s", n, "x") + "y") }`:                                                                           "{{…}}-xy",
		`func f() { x := "a"; x = "b"; show(x); x = "c" }`:                                                                                        "b",
		`func f(b bool) { x := "a"; if b { x = "b" }; show(x) }`:                                                                                  "a b",
		`func f() { x := "a"; for { show(x); x = "b" } }`:                                                                                         "a b",
		`func f() { show(*ptr.To("a")) }`:                                                                                                         "a",
		`func f() { for k := range map[string]int{"a": 1} { show(k) } }`:                                                                          "a",
		`func f() { m := map[string]string{"a": "1", "b": "2"}; show(m["b"]) }`:                                                                   "2",
		`func f() { r := &rbacv1.Role{}; r.ObjectMeta.Name = "a"; show(r.GetName()) }`:                                                            "a",
		`func f() { t := thing.Box{Label: "a"}; show(t.Label) }`:                                                                                  "a",
		`func id(s string) string { return s }; func f() { id("a"); show(id("b")) }`:                                                              "b",
		`func two() (a, b string) { a, b = "a", "b"; return }; func f() { _, b := two(); show(b) }`:                                               "b",
		`func loop(s string) string { return loop(s) }; func f() { show(loop("a")) }`:                                                             "",
		`type A struct{}; type B struct{}; func (A) n() string { return "a" }; func (B) n() string { return "b" }; func f(a A) { show(a.n()) }`:   "a",
		`type B struct{ s string }; func (b *B) With(s string) *B { b.s = s; return b }; func f() { new(B).With("x"); show(new(B).With("a").s) }`: "a",
		`func set(r *rbacv1.Role) { r.Name = "a" }; func f() { var r rbacv1.Role; set(&r); show(r.Name) }`:                                        "a",
	} {
		if got := strings.Join(shown(open(t, "p.go", header+source)), " "); got != want {
			t.Errorf("%s\n got %q, want %q", source, got, want)
		}
	}
}

func TestImports(t *testing.T) {
	const user = "package p\nimport \"example.com/shop/api/names\"\nfunc f() { show(names.Cart) }"
	const names = "package names\nconst Cart = \"cart\""
	for name, files := range map[string][]string{
		"no go.mod":        {"p/p.go", user, "api/names/n.go", names},
		"a module apart":   {"p/go.mod", "module p", "p/p.go", user, "x/go.mod", "module example.com/shop/api", "x/names/n.go", names},
		"an import cycle":  {"go.mod", "module example.com/shop", "p/p.go", user, "api/names/n.go", names, "api/names/c.go", "package names\nimport \"example.com/shop/p\"\nvar _ p.T"},
		"a broken sibling": {"p/p.go", user, "api/names/n.go", names, "api/names/b.go", "package names\nfunc (m *Missing) F() Gone { return 1 + \"\" }"},
	} {
		if got := shown(open(t, files...)); !slices.Equal(got, []string{"cart"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWhatIsLeftOutIsReported(t *testing.T) {
	var types, constants strings.Builder
	for i := range 60 {
		fmt.Fprintf(&types, "type T%d struct{ a, b T%d }\n", i+1, i)
		fmt.Fprintf(&constants, "const c%d = c%d + c%d\n", i+1, i, i)
	}
	for want, source := range map[string]string{
		"does not parse":  "func f( { show(1) }",
		"nest too deeply": "type T0 int\n" + types.String() + "func f() { show(1) }",
		"too deeply":      "func f() {\nconst c0 = \"a\"\n" + constants.String() + "show(c60) }",
		"past the limit":  "func f() { show(1) }" + strings.Repeat("\n", gocode.MaxSource),
		"MiB of memory":   "func f() { show(" + strings.Repeat("1,", 1<<21) + ") }",
	} {
		code := open(t, "bad/p.go", "package p\n"+source, "good/p.go", "package p\nfunc f() { show(\"a\") }")
		got, skipped := shown(code), code.Files().Skipped()
		if !slices.Contains(got, "a") || len(skipped) != 1 || !strings.Contains(skipped[0].Why, want) {
			t.Errorf("%s: got %q, and skipped %v", want, got, skipped)
		}
	}
}

func TestPrograms(t *testing.T) {
	const main = "package main\n\nfunc main() {}\n"
	code := open(t, "main.go", main, "cmd/a/a.go", main, "test/b/b.go", main, "lib/lib.go", "package lib\n", "lib/gen.go", "//go:build ignore\n\n"+main)
	if got := code.Programs(); !slices.Equal(got, []string{".", "cmd/a"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzTexts(f *testing.F) {
	f.Add("package p\ntype B[T any] struct{ s T }\nfunc (b *B[T]) M(s ...T) (r T) { b.s = s[0]; return }\nfunc f(b *B[string]) { g := b.M; switch x := any(b).(type) { case *B[string]: show(x.s + g(\"a\")) } }")
	f.Fuzz(func(t *testing.T, source string) {
		if first, second := shown(open(t, "p.go", source)), shown(open(t, "p.go", source)); !slices.Equal(first, second) {
			t.Errorf("got %q, and then %q", first, second)
		}
	})
}

func TestGeneratedCopiesKeepTheirSignatures(t *testing.T) {
	code := open(t, "p.go", "package p\ntype T struct{}\nfunc f(t *T) { show(t.DeepCopy()) }", "zz_generated.deepcopy.go",
		"package p\r\n\r\nfunc (in *T) DeepCopyInto(out *T) {\r\n\t*out = *in\r\n}\r\nfunc (in *T) DeepCopy() *T {\r\n\treturn nil\r\n}")
	scope := code.Everywhere()
	calls := slices.Collect(scope.Calls(scope.Mentioning("show(")...))
	if len(calls) != 2 || gocode.NameOf(calls[1].Type()).Name != "T" {
		t.Errorf("got %d calls, and skipped %v", len(calls), code.Files().Skipped())
	}
}
