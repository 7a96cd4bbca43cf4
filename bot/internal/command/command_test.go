package command

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/plan"
)

var audits = []string{"drift", "tmp"}

var commands = map[string]string{
	"/fix-perms":                                     "",
	"\uFEFF/fix-perms dry-run\r\n":                   "dry-run",
	"Merci, ça aide.\r\n/Fix-Perms  help \t":         "help",
	"/fix-perms\u00a0help":                           "help",
	"  /fix-perms":                                   "",
	"> quoted\n\n/fix-perms":                         "",
	"<details>\n\nlog\n\n</details>\r\n/fix-perms a": "a",
	"<img src=\"x\" />\n/fix-perms b":                "b",
	"- a list\n/fix-perms":                           "",
	"/fix-perms\n---":                                "",
	"```\n/fix-perms a\n```\n/fix-perms b":           "b",
	"/fix-perms path=/a_b_/*c*\nlog":                 "path=/a_b_/*c*",
	strings.Repeat(">", 500) + "\n\n/fix-perms deep": "deep",
	"/fix-perms help\n/fix-perms rebase":             "help",
}

var notCommands = []string{
	"", "say /fix-perms", "/fix-permsx", "/fix-perms-now", "- /fix-perms", "# /fix-perms", "`/fix-perms`",
	"> /fix-perms", "> quoted\n/fix-perms", "    /fix-perms", "\t/fix-perms",
	"```\n/fix-perms\n```", "~~~\r\n/fix-perms\r\n~~~", "````\n```\n/fix-perms\n````", "```\n/fix-perms", "- item\n  ```\n  /fix-perms\n  ```",
	"a `span\n/fix-perms\n` ends", "<!--\n/fix-perms\n-->", "text <!--\n/fix-perms\n-->", "<pre>\n\n/fix-perms\n</pre>",
	"```\n</details>\n/fix-perms\n```", "<!--\n</details>\n/fix-perms\n-->",
}

func TestFind(t *testing.T) {
	for comment, want := range commands {
		if got, found := Find(comment); !found || got != want {
			t.Errorf("Find(%q) = %q, %v; want %q", comment, got, found, want)
		}
	}
	for _, comment := range notCommands {
		if _, found := Find(comment); found {
			t.Errorf("%q is taken for a command", comment)
		}
	}
}

func BenchmarkFindInAHostileComment(b *testing.B) {
	for _, unit := range []string{">", "> - ", "1. ", "[a](", "a <!--", "a <?", "`a ``", "<a b='"} {
		comment := strings.Repeat(unit, 65_000/len(unit)) + "\n\n/fix-perms"
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				Find(comment)
			}
		})
	}
}

func TestParse(t *testing.T) {
	for arguments, want := range map[string]Command{
		"":                         {},
		"Dry-Run base=release/1.0": {DryRun: true, Base: "release/1.0"},
		"rebase":                   {Action: Rebase},
		"audit help":               {Action: Help},
		"audit tmp drift dry-run":  {Action: Audit, Audits: []string{"tmp", "drift"}, DryRun: true},
		"from=<https://github.com/a/b/issues/1#issuecomment-42>": {From: 42},
		"verbs=create,delete": {Hints: plan.Hints{Verbs: "create,delete"}},
		"install=“charts/é b” owner=`Foo` container=app path=\"/var/my cache\"": {
			Hints: plan.Hints{Install: "charts/é b", Owner: "Foo", Container: "app", Path: "/var/my cache"},
		},
	} {
		got, err := Parse(arguments, audits)
		if got.Words = nil; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Parse(%q) = %+v, %v; want %+v", arguments, got, err, want)
		}
	}
}

func TestHints(t *testing.T) {
	for arguments, want := range map[string]string{
		"dryrun":         "you may mean `dry-run`",
		"--dry-run":      "you may mean `dry-run`",
		"bsae=main":      "you may mean `base=…`",
		"base main":      "you may mean `base=…`",
		"base= main":     "needs a value",
		"base=a..b":      "not the name of a branch",
		"drift":          "you may mean `audit drift`",
		"audit security": "not an audit",
		"whenever":       "`whenever` is not an argument that fixperms knows",
		"from=42":        "a comment's link",
		"rebase dry-run": "takes no other argument",
		"audit rebase":   "cannot go with",
		"audit from=https://github.com/a/b/issues/1#issuecomment-42": "takes no `from=`",
	} {
		if _, err := Parse(arguments, audits); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) gives the hint %v, want %q", arguments, err, want)
		}
	}
}

func FuzzCommand(f *testing.F) {
	for comment := range commands {
		f.Add(comment)
	}
	for _, comment := range notCommands {
		f.Add(comment)
	}
	f.Add("/fix-perms audit tmp base=a/b from=https://h/#issuecomment-1 path=“/a b”")
	f.Fuzz(func(t *testing.T, comment string) {
		fence := strings.Repeat("`", len(comment)+3)
		for _, hidden := range []string{"> " + strings.ReplaceAll(comment, "\n", "\n> "), fence + "\n" + comment + "\n" + fence} {
			if _, found := Find(hidden); found {
				t.Errorf("a command is found in %q", hidden)
			}
		}
		arguments, found := Find(comment)
		if !found {
			return
		}
		if !Possible(comment) {
			t.Error("the quick test misses the command")
		}
		parsed, err := Parse(arguments, audits)
		if err != nil {
			return
		}
		// Replies offer a command again in its own words.
		if again, err := Parse(strings.Join(parsed.Words, " "), audits); err != nil || !reflect.DeepEqual(again, parsed) {
			t.Errorf("%+v, said again, is %+v, %v", parsed, again, err)
		}
	})
}

func TestNearMisses(t *testing.T) {
	for comment, want := range map[string]string{
		"/fix-perms.":              "`/fix-perms.` is not",
		"Thanks.\r\n/fixperms\r\n": "`/fixperms` is not",
		"/fix perms dry-run":       "`/fix perms` is not",
		"/fix–perms":               "`/fix–perms` is not",
		"/Fix_Perm, please":        "`/Fix_Perm,` is not",
		"/fix-permissions":         "`/fix-permissions` is not",
		"**/fix-perms**":           "`**/fix-perms**` is not",
		"> quoted\n/fix-perms":     "blank line",
	} {
		_, isCommand := Find(comment)
		if hint, _ := NearMiss(comment); isCommand || !Possible(comment) || !strings.Contains(hint, want) {
			t.Errorf("%q gets the hint %q, want %q", comment, hint, want)
		}
	}
	for _, comment := range []string{"/fix-perf", "/fix-permsx", "/fixperms/config.yml", "/lgtm", "> /fixperms", "```\n/fixperms\n```", "see /fixperms"} {
		if hint, found := NearMiss(comment); found {
			t.Errorf("%q gets the hint %q", comment, hint)
		}
	}
}
