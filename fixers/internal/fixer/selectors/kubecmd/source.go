package kubecmd

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

type language int

const (
	other language = iota
	shell
	makefile
	groovy
	yaml
)

func languageOf(name string) language {
	base := strings.TrimSuffix(path.Base(name), ".j2")
	switch ext := path.Ext(base); {
	case ext == ".groovy" || strings.Contains(strings.ToLower(base), "jenkinsfile") && ext != ".md":
		return groovy
	case ext == ".mk" || strings.HasPrefix(strings.ToLower(base), "makefile") || base == "GNUmakefile":
		return makefile
	case ext == ".yaml" || ext == ".yml":
		return yaml
	case ext == ".sh" || ext == ".bash" || ext == "":
		return shell
	}
	return other
}

// A source is what one file holds, in terms that are the same for every language.
type source struct {
	path, content string
	language      language
	code          string          // Groovy without its comments and the contents of its strings
	roots         []*yamldoc.Node // the documents of a YAML file
	calls         []call
	functions     []function
	bindings      map[string][]word
}

// A word is an argument or a value. Its text has no quotes; its offsets include them.
type word struct {
	text       string
	start, end int
	// needsQuotes is set where a comma would end the word, as in a YAML flow list.
	needsQuotes bool
}

type call struct {
	words    []word
	isMethod bool // a call in Groovy, not in a shell
	open     bool // the code may add to it before it runs
}

type function struct {
	name             string
	params           []string
	start, body, end int
}

const longestScript = 512 << 10

var shebang = regexp.MustCompile(`^#!.*\b(?:ba|da|k|z)?sh\b`)

func read(repo *install.Repo, name string) *source {
	s := &source{path: name, content: repo.Text(name), language: languageOf(name), bindings: map[string][]word{}}
	switch {
	case s.language == shell && path.Ext(name) == "" && !shebang.MatchString(s.content):
	case s.language != yaml && len(s.content) > longestScript:
		repo.Skip(name, "It was not searched for commands, because it is larger than 512 KiB.")
	case s.language == groovy:
		s.readGroovy()
	case s.language == makefile:
		s.readMakefile()
	case s.language == yaml:
		s.readYAML(repo.Docs(name))
	default:
		s.readShell(0, len(s.content))
	}
	return s
}

var (
	concatenated = regexp.MustCompile(`["']\s*\+\s*([\w.]+)\s*\+\s*["']`)
	unquote      = strings.NewReplacer(`"`, "", "'", "", `\`, "")
)

func (s *source) wordAt(start, end int) word {
	written := strings.TrimSuffix(s.content[start:end], "\r") // the shell parser counts it to the last word of a line
	if s.language == groovy && strings.Contains(written, "+") {
		written = concatenated.ReplaceAllString(written, "$${$1}")
	}
	return word{text: unquote.Replace(written), start: start, end: end}
}

func (s *source) bind(name string, values ...word) {
	if len(values) > 0 {
		s.bindings[name] = append(s.bindings[name], values...)
	}
}

// functionAt returns the innermost function that holds the offset. A script counts as one.
func (s *source) functionAt(offset int) function {
	for _, f := range slices.Backward(s.functions) {
		if f.start <= offset && offset < f.end {
			if f.name == "call" && s.language == groovy { // a Jenkins step goes by its file's name
				f.name = strings.TrimSuffix(path.Base(s.path), ".groovy")
			}
			return f
		}
	}
	whole := function{name: path.Base(s.path), end: len(s.content)}
	if s.language == shell {
		whole.params = positional
	}
	return whole
}
