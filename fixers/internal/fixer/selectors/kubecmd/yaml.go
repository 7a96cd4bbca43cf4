package kubecmd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var (
	// scriptKey matches the keys under which Ansible, Tekton, CI systems and pods hold a script.
	scriptKey = regexp.MustCompile(`(?i)(?:^|[._-])(?:run|script|shell|commands?|cmds?|raw|args|source|sh|bash)$`)
	foldMask  = mask{regexp.MustCompile(`[^\s\\][ \t]*\r?\n[ \t]*\S`), strings.NewReplacer("\r", " ", "\n", " ").Replace}
)

func (s *source) readYAML(docs []*yamldoc.Doc) {
	for _, doc := range docs {
		if strings.Contains(doc.Text(), "\nkind: CustomResourceDefinition") {
			continue
		}
		s.roots = append(s.roots, doc.Root())
		for node := range doc.Root().All() {
			switch {
			case node.IsAlias():
			case node.IsMap():
				s.readMapping(node)
			case node.Value() != "" && holdsScript(node):
				s.readScalar(node)
			case node.Value() != "" && node.Key() != "":
				s.bind(node.Key(), s.scalarWord(node))
			}
		}
	}
}

func holdsScript(node *yamldoc.Node) bool {
	key := node.Key()
	switch key {
	case "":
		key = node.Parent().Key()
	case "value": // a parameter of a Tekton task
		key = node.Parent().Get("name").Value()
	}
	return scriptKey.MatchString(key)
}

func (s *source) readScalar(node *yamldoc.Node) {
	start, end := node.Start(), node.End()
	switch s.content[start] {
	case '|':
		s.readShell(min(text.NextLine(s.content, start), end), end)
	case '>':
		s.readShell(min(text.NextLine(s.content, start), end), end, foldMask)
	case '"', '\'':
		s.readShell(start+1, max(end-1, start+1), escapeMask, foldMask)
	default:
		s.readShell(start, end, foldMask)
	}
}

// readMapping reads a command that is written as a list, a parameter's value and Ansible's loops.
func (s *source) readMapping(node *yamldoc.Node) {
	s.addCall(s.scalarWords(slices.Concat(node.Get("command").Items(), node.Get("args").Items(), node.Get("argv").Items())...))
	s.bind("item", s.scalarWords(append(node.Get("loop").Items(), node.Get("with_items").Items()...)...)...)
	name := node.Get("name").Value()
	if name == "" {
		name = node.Key()
	}
	s.bind(name, s.scalarWords(node.Get("default"), node.Get("value"))...)
}

func (s *source) scalarWords(nodes ...*yamldoc.Node) []word {
	var words []word
	for _, node := range nodes {
		if node.Value() != "" && !node.IsAlias() {
			words = append(words, s.scalarWord(node))
		}
	}
	return words
}

func (s *source) scalarWord(node *yamldoc.Node) word {
	w := s.wordAt(node.Start(), node.End())
	w.needsQuotes = node.Source() == "all" && strings.ContainsAny(node.Parent().Source()[:1], "[{")
	return w
}
