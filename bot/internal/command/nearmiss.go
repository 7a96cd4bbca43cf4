package command

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
)

var (
	// slashed is a line's first word, if that starts with a slash, and the punctuation after it.
	slashed = regexp.MustCompile(`(?i)^\x{FEFF}? {0,3}[*_]{0,2}(/(?:fix )?[a-z_\p{Pd}]{1,20}[a-z])[.,:;!?*_]*(?:[\s\pZ]|$)`)
	joiners = regexp.MustCompile(`[/_ \p{Pd}]`)
)

// NearMiss returns a hint, in prose, for a comment in which [Find] finds nothing although a
// command was meant.
func NearMiss(comment string) (hint string, found bool) {
	for _, line := range shownLines(comment) {
		if line.underQuote && commandLine.MatchString(line.text) {
			return "Markdown counts a line right below a quote as part of it. Leave a blank line above `" + Name + "`, in a new comment", true
		}
		if typed := misspelling(line.text); typed != "" {
			return fmt.Sprintf("`%s` is not a command. Start a line of a new comment with `%s`, and follow it with a space or nothing", typed, Name), true
		}
	}
	return "", false
}

// misspelling returns the start of a line, if it is nearly the command's name.
func misspelling(line string) string {
	match := slashed.FindStringSubmatch(line)
	if match == nil {
		return ""
	}
	const meant = "fixperms"
	letters := joiners.ReplaceAllString(strings.ToLower(match[1]), "")
	longer := letters != meant && strings.HasPrefix(letters, meant) // that is another bot's command
	if letters != "fixpermissions" && (longer || levenshtein.ComputeDistance(letters, meant) > 1) {
		return ""
	}
	return strings.TrimSpace(strings.TrimPrefix(match[0], "\uFEFF"))
}
