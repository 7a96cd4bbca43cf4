package templates

import (
	"maps"
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/fixperms/fixperms/fixers/plan"
)

// planSaying puts the same text in every field that a report or a repository can reach.
func planSaying(s string) *plan.Plan {
	return &plan.Plan{
		Findings: []plan.Finding{{
			Title: s, Evidence: s, Outcome: plan.Partial, Diagnosis: []string{s, s}, Warnings: []string{s, s}, Next: []string{s, s},
			Grants: []plan.Grant{{Account: s, Verb: s, Group: s, Resource: s, Names: []string{s}, Why: s, Danger: s}},
			Copies: []plan.Copy{{Path: s, Status: plan.Changed, Note: s}},
			Checks: []plan.Check{{Status: plan.Passed, What: s}, {Status: plan.Failed, What: s}},
			Choice: &plan.Choice{Option: "install", Candidates: []string{s}},
		}},
		Changes: []plan.Change{{Path: s, Before: s + "\n", After: s + "\n" + s + "\n"}},
		Skipped: []plan.Skipped{{Path: s, Why: s}},
	}
}

func markdownSaying(s string) []string {
	p, origins := planSaying(s), []Origin{{Author: s, Place: s, URL: "https://github.example/a_(b"}}
	return []string{
		PullRequest{Plan: p, Origins: origins, RequestedBy: s, Withheld: p.Changes, Limit: math.MaxInt}.Body(),
		Diagnosis{Plan: p, Origins: origins, Patch: true, Limit: math.MaxInt}.Markdown(),
	}
}

// markupOf counts the kinds of markup that a parser sees, but for text and code spans.
func markupOf(markdown string) map[string]int {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser()
	kinds := map[string]int{}
	_ = ast.Walk(parser.Parse(text.NewReader([]byte(markdown))), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		address, isAddress := node.(*ast.AutoLink)
		if node.Kind() != ast.KindText && node.Kind() != ast.KindCodeSpan && (!isAddress || address.AutoLinkType != ast.AutoLinkEmail) {
			kinds[node.Kind().String()]++
		}
		return ast.WalkContinue, nil
	})
	return kinds
}

var (
	// acts matches what GitHub or a bot would act on, code block or not.
	acts     = regexp.MustCompile(`(?im)^\s*/[a-z]|\b(?:fix|fixes|closes?|resolves?):?\s+(?:[\w/]*#|GH-|https://\S+/issues/)\d|<!--|ghp_\w{36}`)
	mentions = regexp.MustCompile(`(?i)(?:^|\W)@[a-z]`)
)

func FuzzUntrustedTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"/approve", "x\n/lgtm\r/close\r\n  /hold\u2028/retest", "```\n# out\n````\n~~~", "a | b `c | d` \\| e `\\|`",
		"@octocat `@acme/team` \\@x &commat;y", "Fixes #1, closes acme/x#2, resolves: GH-3, fixes https://github.example/a/b/issues/4",
		"</details><img src=x><!-- fixperms -->", "[a](https://x.example) ![b](c) [^1] www.x.example <https://x.example>", "[a]: b",
		"# h", "- [ ] item", "1. item", "---", "===", "> quote", "    code", "**b** _i_ ~~s~~ $m$", "`", "`a``b`", "a\\", "[!NOTE]",
		"\x1b]0;title\x07\x1b[2J\u202e\x00\xff", "ghp_" + strings.Repeat("a", 36), strings.Repeat("é`", 700),
	} {
		f.Add(seed)
	}
	plain := markdownSaying("word")
	f.Fuzz(func(t *testing.T, s string) {
		if line(s) == "" {
			return // an empty value leaves its markup out
		}
		markdown := markdownSaying(s)
		for i := range markdown {
			if got, want := markupOf(markdown[i]), markupOf(plain[i]); !maps.Equal(got, want) {
				t.Errorf("the markup is %v, want %v:\n%s", got, want, markdown[i])
			}
		}
		p := planSaying(s)
		posted := append([]string{PullRequest{Plan: p}.Title(), Commit{Plan: p}.Message()}, markdown...)
		for _, out := range posted {
			outsidePatch, _, _ := strings.Cut(out, "```diff\n")
			if found := acts.FindString(out) + mentions.FindString(outsidePatch); found != "" {
				t.Errorf("%q is live in:\n%s", found, out)
			}
		}
		for _, out := range append(posted, Diagnosis{Plan: p, Patch: true}.Text(Terminal{Width: 40})) {
			steers := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
			if !utf8.ValidString(out) || strings.ContainsFunc(strings.ReplaceAll(out, "\r\n", "\n"), steers) {
				t.Errorf("a control character is left in %q", out)
			}
		}
	})
}

func TestAPatchIsExactOrSaysThatItIsNot(t *testing.T) {
	for content, exact := range map[string]bool{"\t@kubectl get pods # see #12\r\n// ```\r\n": true, "password: hunter2\n": false} {
		p := wholePlan()
		p.Changes = []plan.Change{{Path: "Makefile", Before: content, After: content + "more\n"}}
		got := Diagnosis{Plan: p, Patch: true}.Markdown()
		if strings.Contains(got, p.Diff()) != exact || strings.Contains(got, "may not apply") == exact || strings.Contains(got, "hunter2") {
			t.Errorf("exact should be %t in:\n%s", exact, got)
		}
	}
}
