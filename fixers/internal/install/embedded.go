package install

import (
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

type embeddedLayout struct{ asWritten }

func (embeddedLayout) traits() Traits { return Traits{noun: "embedded manifests"} }

// find makes an install of each Go package that holds manifests in strings, and of each Markdown
// page that quotes a role.
func (embeddedLayout) find(r *Repo, _ map[string]bool) []*recipe {
	var recipes []*recipe
	quoting := slices.DeleteFunc(r.Containing(tree.IsGoProgram, "apiVersion: "), func(name string) bool { return len(r.Docs(name)) == 0 })
	for folder, files := range byFolder(quoting) {
		recipes = append(recipes, &recipe{Path: folder, Files: files})
	}
	for _, page := range r.Containing(isManual, "kind: ClusterRole", "kind: Role") {
		recipes = append(recipes, &recipe{Path: page, Files: []string{page}, Standing: Mirror, Why: "It is documentation."})
	}
	return recipes
}

var history = regexp.MustCompile(`(?i)change-?log|release.?notes|blog|posts/|proposals/|\d{4}-\d\d-\d\d`)

// isManual is true of the Markdown pages that describe the present.
func isManual(name string) bool { return strings.HasSuffix(name, ".md") && !history.MatchString(name) }

var concatenation = regexp.MustCompile(`^[ \t]*\+[^\n]*\+[ \t]*$`)

// goStrings finds manifests in raw string literals, also where values are added in between.
func goStrings(name, content string) []*yamldoc.Doc {
	if !strings.Contains(content, "apiVersion: ") {
		return nil
	}
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile(name, -1, len(content))
	tokens.Init(file, []byte(content), nil, 0)
	type stretch struct{ start, end int }
	var literals []stretch
	for pos, kind, literal := tokens.Scan(); kind != token.EOF; pos, kind, literal = tokens.Scan() {
		if kind != token.STRING || literal[0] != '`' {
			continue
		}
		start := file.Offset(pos) + 1
		end := start + max(strings.IndexByte(content[start:], '`'), 0) // the scanner drops carriage returns
		if last := len(literals) - 1; last >= 0 && concatenation.MatchString(content[literals[last].end+1:start-1]) {
			literals[last].end = end
		} else {
			literals = append(literals, stretch{start, end})
		}
	}
	var docs []*yamldoc.Doc
	for _, literal := range literals {
		if body := content[literal.start:literal.end]; strings.Contains(body, "apiVersion: ") && strings.Contains(body, "kind: ") {
			docs = append(docs, yamldoc.SplitRange(name, content, literal.start, literal.start+len(strings.TrimRight(body, "\t ")))...)
		}
	}
	return docs
}

var fence = regexp.MustCompile("(?ms)^```ya?ml[^\n]*\n(.*?)^```")

func markdownFences(name, content string) []*yamldoc.Doc {
	var docs []*yamldoc.Doc
	for _, at := range fence.FindAllStringSubmatchIndex(content, -1) {
		docs = append(docs, yamldoc.SplitRange(name, content, at[2], at[3])...)
	}
	return docs
}
