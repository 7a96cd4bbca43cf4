package templates

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// zeroWidth is unseen by a reader, and stops GitHub and other bots from matching what it splits.
const zeroWidth = "\u200b"

// Each of these patterns has two groups, between which zeroWidth goes.
var (
	mention   = newPattern(`((?:^|[^A-Za-z0-9])@)([A-Za-z0-9])`, "@")
	reference = newPattern(`(?i)(#|\bGH-|/issues/|/pull/)(\d)`, "#", "gh-", "/issues/", "/pull/")
	closer    = newPattern(`(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?\s*(?:\S*#|GH-|\S+/(?:issues|pull)/)\d)`, "#", "gh-", "/issues/", "/pull/")
	// Prow and its kin read the raw text, so a code block does not hide a command from them.
	command = newPattern(`(?m)^([\pZ\t]*)(/[A-Za-z])`, "/")
	// Bots, this one included, keep their state in HTML comments.
	marker = newPattern(`(<)(!--)`, "<!--")
	skipCI = newPattern(`(?i)(\[)((?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\])`, "ci]", "actions]", "skip]")

	colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

func split(text string, patterns ...pattern) string {
	for _, p := range patterns {
		text = p.replace(text, "${1}"+zeroWidth+"${2}")
	}
	return text
}

// defuse stops text from mentioning anyone, closing an issue or commanding a bot.
func defuse(text string) string {
	return split(defuseInline(text), command)
}

// defuseInline is defuse for text that will not start a line.
func defuseInline(text string) string {
	return split(text, mention, reference, marker, skipCI)
}

// visible replaces the characters that could steer a terminal or reorder what a reader sees.
// Tabs and line ends stay.
func visible(text string) string {
	lines := strings.Split(text, "\r\n")
	for i, part := range lines {
		lines[i] = strings.Map(func(r rune) rune {
			if (r < ' ' || r > '~') && r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
				return utf8.RuneError
			}
			return r
		}, part)
	}
	return strings.Join(lines, "\r\n")
}

// Printable makes an error's text, which may quote a repository, safe for a terminal.
func Printable(text string) string {
	return visible(text)
}

// scrub makes untrusted text fit to be shown anywhere: no credentials, no control characters.
func scrub(text string) string {
	return mask(strings.ReplaceAll(visible(colour.ReplaceAllString(text, "")), "\r\n", "\n"))
}

// line scrubs text and puts it on one line.
func line(text string) string {
	return strings.Join(strings.Fields(scrub(text)), " ")
}

// inert returns one line for a place on GitHub that is not Markdown: a title or a commit message.
func inert(text string) string {
	return defuse(line(text))
}

// clip shortens text to at most limit bytes. Mask first: half a credential is not recognised.
func clip(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}
