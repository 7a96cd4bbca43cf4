package kubecmd

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Command is a call of oc or kubectl that lists objects by their kinds. Its fields are as they
// are written, so they may hold variables.
type Command struct {
	// Tool is "oc" or "kubectl", and empty where a variable may stand for either.
	Tool string
	// Verb is empty where the code chooses it later.
	Verb                string
	Selector, Namespace string
	// Open is set where more arguments may be added than can be seen.
	Open bool

	kinds word
}

var (
	verbs = []string{"get", "label", "delete", "annotate"}
	// valueFlags take the next word, unless they are written with "=".
	valueFlags = strings.Fields(`-n --namespace -l --selector -o --output --context --kubeconfig --config --cluster --user --as --as-group
		-s --server --token --field-selector --timeout --grace-period --request-timeout --sort-by --template -L --label-columns
		-v --loglevel --certificate-authority --cache-dir --chunk-size -f --filename -k`)
	toolVariable = regexp.MustCompile(`(?i)(kubectl)|(?:^|[_.])(oc)(?:$|_|bin|cmd|path|tool)|kube_?(?:cli|cmd|client)|k8s_?(?:cli|cmd)`)
)

func toolOf(w word) (tool string, ok bool) {
	if name := strings.TrimSuffix(path.Base(w.text), ".exe"); name == "oc" || name == "kubectl" {
		return name, true
	}
	found := toolVariable.FindStringSubmatch(variableIn(w.text))
	if found == nil {
		return "", false
	}
	return strings.ToLower(found[2]), true // KUBECTL is often set to oc
}

// commandIn finds the command among a call's words, also behind a wrapper such as sudo or retry.
func commandIn(words []word) (Command, bool) {
	for i, w := range words {
		if tool, ok := toolOf(w); ok {
			if c, ok := readArguments(tool, words[i+1:]); ok {
				return c, true
			}
		}
	}
	return Command{}, false
}

func readArguments(tool string, words []word) (Command, bool) {
	c := Command{Tool: tool}
	for i := 0; i < len(words); i++ {
		w := words[i]
		flag, value, joined := strings.Cut(w.text, "=")
		if len(flag) > 2 && (strings.HasPrefix(flag, "-l") || strings.HasPrefix(flag, "-n")) {
			flag, value, joined = w.text[:2], w.text[2:], true
		}
		if !joined && slices.Contains(valueFlags, flag) && i+1 < len(words) {
			i++
			value = words[i].text
		}
		switch {
		case flag == "-l" || flag == "--selector":
			c.Selector = value
		case flag == "-n" || flag == "--namespace":
			c.Namespace = value
		case strings.HasPrefix(flag, "-"):
		case c.Verb == "" && slices.Contains(verbs, w.text):
			c.Verb = w.text
		case c.Verb == "" && variableIn(w.text) == "":
			return c, false
		case c.Verb != "" && (c.kinds.text == "" || variableIn(c.kinds.text) != "" && HasAll(w.text)):
			c.Open, c.kinds = c.Open || c.kinds.text != "", w // a variable ahead of `all` held flags
		case variableIn(w.text) != "":
			c.Open = true
		}
	}
	return c, c.kinds.text != ""
}

// HasAll reports whether a list of kinds holds the category.
func HasAll(kinds string) bool { return slices.Contains(strings.Split(kinds, ","), "all") }

// Quoted returns the command that one line of a log or an issue shows, and its kinds.
func Quoted(line string) (c Command, kinds string, ok bool) {
	var words []word
	for _, field := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\"'`[]()", r) }) {
		if field = strings.TrimRight(field, ",.:;?!"); field == "|" || field == "&&" {
			if c, ok := commandIn(words); ok {
				return c, c.kinds.text, true
			}
			words = nil
		} else if field != "" {
			words = append(words, word{text: field})
		}
	}
	c, ok = commandIn(words)
	return c, c.kinds.text, ok
}

// MayBe reports whether the command in a file can be the one that was run.
func (c Command) MayBe(run Command) bool {
	agree := func(written, seen string) bool { return written == "" || seen == "" || fits(written, seen) }
	sameSelection := (c.Selector == "") == (run.Selector == "") || c.Selector == "" && c.Open
	return sameSelection && agree(c.Tool, run.Tool) && agree(c.Verb, run.Verb) && agree(c.Selector, run.Selector) && agree(c.Namespace, run.Namespace)
}

// fits reports whether some value of its variables turns what is written into what was seen.
func fits(written, seen string) bool {
	parts := yamldoc.Literals(anyVariable.ReplaceAllString(written, "$${_}"))
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	pattern, err := regexp.Compile("^" + strings.Join(parts, ".*") + "$")
	return written == seen || err == nil && pattern.MatchString(seen)
}

var (
	anyVariable = regexp.MustCompile(`\$?\{\{.*?\}\}|\$\$?(?:[\d@*]|\w+(?:\.\w+)*|\{[^}]*\}|\([^)]*\))`)
	// variableName is the last part of a name such as params.kinds, ahead of any filter or default.
	variableName = regexp.MustCompile(`^[${(\s-]*(?:[\w-]+\.)*([\w@*]+(?:-\w+)*)`)
)

// variableIn returns the variable's name where the text is nothing but one variable.
func variableIn(text string) string {
	found := variableName.FindStringSubmatch(text)
	if found == nil || anyVariable.FindString(text) != text {
		return ""
	}
	return found[1]
}
