package report

import (
	"html"
	"regexp"
	"strconv"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// A rewrite undoes one thing that happens to an error between the API server and an issue.
type rewrite struct {
	hint    string // the pattern cannot match without it, which is much cheaper to look for
	pattern *regexp.Regexp
	with    string
}

// nanoTime starts each line in a node's log files, a must-gather and `kubectl logs --timestamps`.
const nanoTime = `\d{4}-\d\d-\d\dT[\d:]+\.\d{9}(?:Z|[+-]\d\d:\d\d) `

// framing removes what surrounds the lines of a log.
var framing = []rewrite{
	{"[", regexp.MustCompile(`(?:\x1b|\\+(?:u001[bB]|x1[bB]|033|e)|␛|\x{FFFD})\[[0-9;?]*[A-Za-z]|\[[0-9]{1,2}(?:;[0-9]+)*m`), ""},
	{"Z ", regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT[\d:]+\.\d{7}Z `), ""},                                                  // GitHub Actions
	{" P ", regexp.MustCompile(`(?m)^` + nanoTime + `std(?:out|err) P (.*)\n(?:` + nanoTime + `std(?:out|err) F )?`), "$1"}, // a runtime splits long lines
	{":", regexp.MustCompile(`(?m)^` + nanoTime + `(?:std(?:out|err) F )?`), ""},
	{">", regexp.MustCompile(`(?m)^[ \t]*(?:>[ \t]?)+`), ""},
	{"E   ", regexp.MustCompile(`(?m)^E {3,}`), ""}, // pytest
	{"# ", regexp.MustCompile(`(?m)^[ \t]*# `), ""},
	{"│", regexp.MustCompile(`(\S) ?│[ \t]*\n[ \t]*│ ?`), "$1"}, // a full line of a box goes on in the next
	{"│", regexp.MustCompile(`[ \t]*│`), " "},
	{"|", regexp.MustCompile(`(?m)[ \t]*\|[ \t]*$|^[ \t]*\|`), ""},
	{"](", regexp.MustCompile(`\[([^\[\]\s]+)\]\((?:https?://|mailto:)(?:[^\s()]|\([^\s()]*\))*\)`), "$1"},
	{"<http", regexp.MustCompile(`<https?://[^\s|>]+\|([^\s>]+)>`), "$1"}, // Slack
}

// escaping removes any depth of JSON, Go, Python, YAML and Markdown quoting.
var escaping = []rewrite{
	{`\`, regexp.MustCompile(`\\+\n[ \t]*(?:\\ )?`), " "}, // a fold inside a double-quoted scalar, or inside an escape
	{`\`, regexp.MustCompile(`\\+(?:r\\+)?n`), "\n"},
	{`\`, regexp.MustCompile(`\\+t`), " "},
	{`\`, regexp.MustCompile(`\\+(["'/*_\[\]<>])`), "$1"},
	{`ser ""`, regexp.MustCompile(`""`), `"`}, // a CSV export
	{"''", regexp.MustCompile(`(\w)''(\w)`), "$1'$2"},
}

// stressed is what emphasis can enclose. Its quotes come in pairs, so that a wildcard ends nothing.
const stressed = `((?:[\pL\d(]|"[^"\n]*")(?:(?:[^*"\n]|"[^"\n]*")*?(?:[^*"\s/]|"[^"\n]*"))?)`

// emphasis removes the marks with which people stress words. Wildcards, pointer types, masked
// secrets (***) and names such as /app/__pycache__ use the same characters, and keep them.
var emphasis = []rewrite{
	{"</", regexp.MustCompile(`</?(?:b|i|u|em|strong|mark|code|ins)>`), ""},
	{"**", regexp.MustCompile(`(^|[^*/\w])\*\*([^*\s/](?:\*?[^*])*?)\*\*($|[^*])`), "$1$2$3"},
	{"***", regexp.MustCompile(`(^|\s)\*{3}` + stressed + `\*{3}($|[\s.,:;])`), "$1$2$3"},
	{"*", regexp.MustCompile(`(^|\s)\*` + stressed + `\*($|[\s.,:;])`), "$1$2$3"},
	{"__", regexp.MustCompile(`(^|\s)__` + stressed + `__($|[\s.,;])`), "$1$2$3"},
	{"_", regexp.MustCompile(`(^|\s)_` + stressed + `_($|[\s.,;])`), "$1$2$3"},
	{`"*`, regexp.MustCompile(`"\*(\w[\w.:/-]*\w)\*"`), `"$1"`},
}

var (
	codePoint  = regexp.MustCompile(`\\+(?:u[0-9a-fA-F]{4}|x22|x27)`)
	typography = strings.NewReplacer(
		"\r\n", "\n", "\r", "\n", text.BOM, "", "\u200b", "", "\u00ad", "", "\u00a0", " ",
		"“", `"`, "”", `"`, "„", `"`, "‟", `"`, "«", `"`, "»", `"`, "‘", "'", "’", "'", "┃", "│", "║", "│",
	)
)

func normalize(raw string) string {
	clean := typography.Replace(raw)
	clean = wordAuditEvents(applyAll(framing, clean))
	clean = codePoint.ReplaceAllStringFunc(clean, func(escape string) string {
		code, _ := strconv.ParseInt(strings.TrimLeft(escape, `\`)[1:], 16, 32) // the pattern allows only hex digits
		return string(rune(code))
	})
	clean = html.UnescapeString(html.UnescapeString(clean)) // the server escapes once, and a page again
	clean = applyAll(escaping, typography.Replace(clean))
	clean = applyAll(emphasis, applyAll(emphasis, clean)) // neighbours share the space between them
	return strings.ToValidUTF8(clean, "")
}

func applyAll(rewrites []rewrite, content string) string {
	for _, r := range rewrites {
		if strings.Contains(content, r.hint) {
			content = r.pattern.ReplaceAllString(content, r.with)
		}
	}
	return content
}
