// Package templates holds every text that fixperms shows: pull requests, commits, comments and
// terminal output.
//
// A plan quotes reports and repositories, so all its text is untrusted. A Markdown template must
// pass each such value through one of prose, code, quote or patch, and then through cell if it
// stands in a table. A terminal template passes it through line.
package templates

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/template"
)

//go:embed *.tmpl
var files embed.FS

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"prose":   prose,
		"code":    code,
		"quote":   quote,
		"patch":   patch,
		"cell":    cell,
		"link":    link,
		"line":    line,
		"inert":   inert,
		"count":   count,
		"target":  target,
		"verbs":   mergeVerbs,
		"reasons": mergeReasons,
		"place":   place,
		"paint":   paint,
	}).ParseFS(files, "*.tmpl"))
})

// gap matches the blank lines that a template's absent sections leave. Code blocks cannot hold
// it, for quote closes such gaps and every line of a diff has a prefix.
var gap = regexp.MustCompile(`\n{3,}`)

// render executes a template, named by its file or its define. Templates are fixed at build
// time, so it panics if one fails.
func render(name string, data any) string {
	var text strings.Builder
	if err := parsed().ExecuteTemplate(&text, name, data); err != nil {
		panic(err)
	}
	return strings.Trim(gap.ReplaceAllString(text.String(), "\n\n"), "\n") + "\n"
}

// count spells a number with its noun, as in "1 file" and "2 files".
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
