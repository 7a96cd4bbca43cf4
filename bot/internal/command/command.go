// Package command reads the /fix-perms command from a comment.
package command

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/fixperms/fixperms/fixers/plan"
)

// Name is the command's first word.
const Name = "/fix-perms"

// An Action is what a command asks for.
type Action string

// The actions. Each but Fix is spelt as it stands here.
const (
	Fix    Action = ""
	Audit  Action = "audit"
	Rebase Action = "rebase"
	Help   Action = "help"
)

// A Command is a parsed command.
type Command struct {
	Action Action
	DryRun bool
	// Base is the branches to fix, with commas between them, or empty for the usual one.
	Base string
	// From is the id of the one comment to take errors from, or 0.
	From int64
	// Audits is empty where every audit is meant.
	Audits []string
	Hints  plan.Hints
	// Words holds the arguments as they were typed.
	Words []string
}

var (
	words   = []string{string(Help), "dry-run", string(Rebase), string(Audit)}
	options = []string{"base", "from", "install", "owner", "container", "path", "verbs"}

	// An argument may hold spaces between quotes, which a phone may have curled.
	argument   = regexp.MustCompile("(?:\"[^\"]*\"|“[^”]*”|`[^`]*`|[^\\s\\pZ])+")
	commentURL = regexp.MustCompile(`^https?://\S+#issuecomment-(\d{1,18})$`)
)

// Parse reads the arguments that [Find] returned. audits lists the names that may follow "audit".
// Its error is a hint for the writer, in prose that quotes the argument.
func Parse(arguments string, audits []string) (Command, error) {
	c := Command{Words: argument.FindAllString(arguments, -1)}
	for _, word := range c.Words {
		if err := c.add(word, audits); err != nil {
			return Command{}, err
		}
	}
	switch {
	case c.Action == Rebase && len(c.Words) > 1:
		return Command{}, errors.New("`rebase` takes no other argument")
	case c.Action == Audit && c.From != 0:
		return Command{}, errors.New("`audit` reads no error, so it takes no `from=`")
	}
	return c, nil
}

func (c *Command) add(word string, audits []string) error {
	key, value, isOption := strings.Cut(word, "=")
	key = strings.ToLower(key)
	switch {
	case isOption && slices.Contains(options, key):
		return c.set(key, strings.Trim(value, "\"'“”`<>"))
	case isOption:
		return unknown(word, "argument", audits)
	case key == "dry-run":
		c.DryRun = true
	case slices.Contains(words, key) && (c.Action == Fix || Action(key) == Help):
		c.Action = Action(key)
	case slices.Contains(words, key):
		return fmt.Errorf("`%s` cannot go with `%s`", key, c.Action)
	case c.Action == Audit && slices.Contains(audits, key):
		c.Audits = append(c.Audits, key)
	case c.Action == Audit:
		return unknown(word, "audit", audits)
	default:
		return unknown(word, "argument", audits)
	}
	return nil
}

func (c *Command) set(option, value string) error {
	if value == "" {
		return fmt.Errorf("`%s=` needs a value, with no space after the `=`", option)
	}
	switch option {
	case "base":
		return c.addBases(value)
	case "from":
		match := commentURL.FindStringSubmatch(value)
		if match == nil {
			return errors.New("`from=` takes a comment's link, which ends in `#issuecomment-` and a number")
		}
		c.From, _ = strconv.ParseInt(match[1], 10, 64) // 18 digits fit
	case "install":
		c.Hints.Install = value
	case "owner":
		c.Hints.Owner = value
	case "container":
		c.Hints.Container = value
	case "path":
		c.Hints.Path = value
	case "verbs":
		c.Hints.Verbs = value
	}
	return nil
}

// maxBases bounds the clones that one command costs.
const maxBases = 10

// Bases lists the branches of Base, each once.
func (c Command) Bases() []string {
	var bases []string
	for base := range strings.SplitSeq(c.Base, ",") {
		if base != "" && !slices.Contains(bases, base) {
			bases = append(bases, base)
		}
	}
	return bases
}

func (c *Command) addBases(value string) error {
	for base := range strings.SplitSeq(value, ",") {
		if base == "" {
			return errors.New("`base=` takes branches with a comma between them, and no space")
		}
		if plumbing.NewBranchReferenceName(base).Validate() != nil {
			return fmt.Errorf("`%s` is not the name of a branch", base)
		}
	}
	if c.Base = strings.TrimPrefix(c.Base+","+value, ","); len(c.Bases()) > maxBases {
		return fmt.Errorf("`base=` takes at most %d branches", maxBases)
	}
	return nil
}

// unknown words the hint for an argument that is not known, with the nearest that is.
func unknown(word, what string, audits []string) error {
	const longest, near = 80, 2
	word = fmt.Sprintf("%.*s", longest, strings.ReplaceAll(word, "`", ""))
	key, _, _ := strings.Cut(strings.ToLower(strings.TrimLeft(word, "-—")), "=")
	nearest := slices.MinFunc(slices.Concat(words, options, audits), func(a, b string) int {
		return levenshtein.ComputeDistance(key, a) - levenshtein.ComputeDistance(key, b)
	})
	if levenshtein.ComputeDistance(key, nearest) > near {
		return fmt.Errorf("`%s` is not an %s that fixperms knows", word, what)
	}
	switch {
	case slices.Contains(options, nearest):
		nearest += "=…"
	case slices.Contains(audits, nearest):
		nearest = "audit " + nearest
	}
	return fmt.Errorf("`%s` is not an %s that fixperms knows; you may mean `%s`", word, what, nearest)
}
