package templates

import (
	"net/url"
	"regexp"
	"strings"
)

// maxInline bounds one sentence or name, in bytes before escaping.
const maxInline = 1200

var (
	// A bare address is shown as code too, so that untrusted text makes no link.
	nameOrAddress = regexp.MustCompile("`[^`]+`|(?i:(?:https?|ftp)://|www\\.)[^\\s`]*[^\\s`.,;:)]")
	blockOpener   = regexp.MustCompile(`^(\d*)([-+=#.)])`)
	backticks     = regexp.MustCompile("`+")

	escaper = strings.NewReplacer(
		`\`, `\\`, `*`, `\*`, `_`, `\_`, `[`, `\[`, `]`, `\]`, `~`, `\~`, `$`, `\$`,
		`&`, `&amp;`, `<`, `&lt;`, `>`, `&gt;`, `|`, `&vert;`, "`", `&grave;`)
	cellEscaper = strings.NewReplacer(`\|`, `\`+zeroWidth+`\|`, `|`, `\|`)
)

// prose turns a plan's prose into one line of Markdown whose only markup is code spans.
func prose(text string) string {
	text = clip(inert(text), maxInline)
	var out strings.Builder
	done := 0
	for _, at := range nameOrAddress.FindAllStringIndex(text, -1) {
		if at[0] == done && done > 0 {
			out.WriteString(zeroWidth) // two spans that touch would read as one
		}
		out.WriteString(escaper.Replace(text[done:at[0]]))
		out.WriteString("`" + strings.Trim(text[at[0]:at[1]], "`") + "`")
		done = at[1]
	}
	out.WriteString(escaper.Replace(text[done:]))
	return blockOpener.ReplaceAllString(out.String(), `$1\$2`)
}

// code turns a name or a path into a code span.
func code(text string) string {
	text = clip(defuseInline(line(text)), maxInline)
	if text == "" {
		return ""
	}
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// cell fits the result of prose or code into a table, where a pipe ends even a code span.
func cell(markdown string) string {
	return cellEscaper.Replace(markdown)
}

// link makes a link from prose and an address that the caller trusts. Without one it is prose.
func link(text, address string) string {
	target, err := url.Parse(address)
	if err != nil || target.Scheme != "https" && target.Scheme != "http" {
		return prose(text)
	}
	escaped := strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "<", "%3C", "|", "%7C").Replace(target.String())
	return "[" + prose(text) + "](" + escaped + ")"
}

// quote turns reported text into a code block. It must start a line, outside any list or quote.
func quote(text string) string {
	return fenced("text", gap.ReplaceAllString(defuse(scrub(text)), "\n\n"))
}

// patch is quote for a diff. It alters as little as is safe, so that the diff still applies.
func patch(diff string) string {
	return fenced("diff", safeDiff(diff))
}

// safeDiff leaves mentions alone: they do nothing in a code block, and Makefiles are full of them.
func safeDiff(diff string) string {
	return split(mask(visible(diff)), closer, command, marker)
}

func fenced(language, text string) string {
	fence := fenceFor(text, 3)
	return fence + language + "\n" + strings.Trim(text, "\n") + "\n" + fence
}

// fenceFor returns a run of backticks that is longer than any in text.
func fenceFor(text string, length int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		length = max(length, len(run)+1)
	}
	return strings.Repeat("`", length)
}
