// Package yamldoc reads YAML, JSON and templates of them with byte positions, and proposes edits
// that leave every other byte alone. It never re-encodes a file.
package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// MaxDepth is how deeply a document may nest.
const MaxDepth = 200

// MaxNodes bounds the nodes that are parsed of one file, and a Budget those of many.
const MaxNodes = 400_000

// A Budget counts down the nodes that may still be parsed of the files that share it.
type Budget struct {
	Nodes int
	// Reserve is asked for the bytes that a document's nodes may take. An error leaves it unparsed.
	Reserve func(bytes int) error
}

// bytesPerNode is about what the parser allocates.
const bytesPerNode = 200

// Charge makes the documents' file draw on the budget, and returns them.
func (b *Budget) Charge(docs []*Doc) []*Doc {
	for _, doc := range docs {
		doc.budget = b
	}
	return docs
}

// reserve takes the most nodes that the text can hold, before the parser allocates them.
func (s *source) reserve(document string) error {
	nodes := 1
	for _, separator := range []string{"\n", ",", ": ", "[", "{", "- -"} {
		nodes += strings.Count(document, separator)
	}
	if s.nodes+nodes > MaxNodes {
		return fmt.Errorf("the file holds more than the limit of %d YAML nodes", MaxNodes)
	}
	if s.budget != nil && nodes > s.budget.Nodes {
		return errors.New("the repository's files together hold more YAML nodes than the limit")
	}
	if s.nodes += nodes; s.budget != nil {
		s.budget.Nodes -= nodes
		return s.budget.Reserve(nodes * bytesPerNode)
	}
	return nil
}

// A source is the stretch of a file that holds a stream of documents.
type source struct {
	path, content string
	start, end    int
	template      *template
	nodes         int
	budget        *Budget
}

// A Doc is one YAML document. It is parsed on first use, and is not safe for concurrent use.
type Doc struct {
	*source
	Start, End int // its bytes in the file

	forceTemplate bool
	templated     bool
	parsed        bool
	view          string // what was parsed: the document, with any template actions masked
	lines         []int  // where each line of view begins
	root          *yaml.Node
	err           error
}

// Split cuts a file into its documents, without parsing them.
func Split(path, content string) []*Doc { return SplitRange(path, content, 0, len(content)) }

// SplitRange is Split for YAML that is embedded in another kind of file.
func SplitRange(path, content string, start, end int) []*Doc {
	return (&source{path: path, content: content, start: start, end: end}).split(nil, false)
}

// SplitTemplate is Split for a file that is known to be a template.
// The body of each `define` is a document too.
func SplitTemplate(path, content string) []*Doc {
	s := &source{path: path, content: content, end: len(content)}
	var cuts []int
	for _, block := range s.actions().blocks {
		if block.Keyword == "define" && strings.Contains(content[block.Start:block.End], "\n") {
			cuts = append(cuts, text.LineStart(content, block.Start), text.NextLine(content, block.End))
		}
	}
	return s.split(cuts, true)
}

func (s *source) split(cuts []int, template bool) []*Doc {
	start := s.start
	if strings.HasPrefix(s.content[start:s.end], text.BOM) {
		start += len(text.BOM)
	}
	for at := start; ; {
		next := strings.Index(s.content[at:s.end], "\n---")
		if next < 0 {
			break
		}
		at += next + len("\n---")
		if at == s.end || strings.ContainsRune(" \t\r\n", rune(s.content[at])) {
			cuts = append(cuts, at-len("---"))
		}
	}
	slices.Sort(cuts)
	var docs []*Doc
	for _, end := range append(cuts, s.end) {
		if end > start {
			docs = append(docs, &Doc{source: s, Start: start, End: end, forceTemplate: template})
			start = end
		}
	}
	return docs
}

// Path returns the path of the document's file.
func (d *Doc) Path() string { return d.path }

// File returns the whole content of the document's file, to which all offsets refer.
func (d *Doc) File() string { return d.content }

// Text returns the document as it is written.
func (d *Doc) Text() string { return d.content[d.Start:d.End] }

// Kind returns the document's `kind`, in most cases without parsing it.
func (d *Doc) Kind() string {
	body := d.Text()
	if value, ok := valueAfter(body, "kind:"); ok {
		return value
	}
	if !strings.Contains(body, "kind") || d.forceTemplate && !keyAtMargin.MatchString(body) {
		return ""
	}
	return d.Root().Get("kind").Value() // JSON, flow style, quoted, or indented as a whole
}

// Peek returns the value of a key in a top-level section, such as metadata's name, and parses
// only where the document is not in the usual style.
func (d *Doc) Peek(section, key string) string {
	if _, rest, ok := strings.Cut(d.Text(), "\n"+section+":"); ok {
		if value, ok := valueAfter(rest, "  "+key+":"); ok {
			return value
		}
	}
	return d.Root().Get(section, key).Value()
}

var (
	keyAtMargin = regexp.MustCompile(`(?m)^["']?kind["']?\s*:`)
	comment     = regexp.MustCompile(`[ \t]#.*`)
)

// valueAfter returns the rest of the first line that begins with the prefix. It reports false
// where only a parser can tell the value: it is on another line, or has a tag or an anchor.
func valueAfter(body, prefix string) (string, bool) {
	rest, ok := strings.CutPrefix(body, prefix)
	if !ok {
		_, rest, ok = strings.Cut(body, "\n"+prefix)
	}
	value := strings.Trim(comment.ReplaceAllString(rest[:text.LineEnd(rest, 0)], ""), " \t\"'")
	return value, ok && value != "" && !strings.ContainsAny(value[:1], "!&*|>")
}

// Root returns the document's content, or nil where it is empty or Err is set.
func (d *Doc) Root() *Node {
	if d.Err() != nil || d.root == nil {
		return nil
	}
	return &Node{doc: d, yaml: d.root}
}

// Templated reports whether template actions had to be masked to read the document.
// What it holds is then a reading of its structure, with every branch taken at once.
func (d *Doc) Templated() bool { return d.Err() == nil && d.templated }

// Err says why the document does not parse.
func (d *Doc) Err() error {
	if !d.parsed {
		d.parsed = true
		d.parse()
	}
	return d.err
}

func (d *Doc) parse() {
	if strings.Count(d.Text(), "\r") != strings.Count(d.Text(), "\r\n") {
		d.err = errors.New("a line ends in a carriage return alone, where LF or CRLF is needed")
		return
	}
	if d.err = d.reserve(d.Text()); d.err != nil {
		return
	}
	var plainErr error
	if !d.forceTemplate {
		if plainErr = d.decode(d.Text()); plainErr == nil {
			return
		}
	}
	for _, masking := range []masking{everyBranch, firstBranches} {
		masked := d.actions().mask(masking)[d.Start-d.start : d.End-d.start]
		d.templated = masked != d.Text()
		if !d.templated && plainErr != nil {
			d.err = plainErr
			return
		}
		if d.err = d.decode(masked); d.err == nil {
			return
		}
	}
}

var lineInError = regexp.MustCompile(`line \d+`)

func (d *Doc) decode(view string) error {
	var document yaml.Node
	d.view, d.root = view, nil
	err := yaml.NewDecoder(strings.NewReader(view)).Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return errors.New(lineInError.ReplaceAllStringFunc(err.Error(), func(words string) string {
			line, _ := strconv.Atoi(strings.TrimPrefix(words, "line "))
			return "line " + strconv.Itoa(line+text.Line(d.content, d.Start)-1)
		}))
	}
	if root := document.Content[0]; root.ShortTag() != yaml.NodeTagNull {
		d.root = root
		return validate(root, 0)
	}
	return nil
}

// validate refuses deep nesting, and the mapping inside a key that an unmasked {{ action }} is.
func validate(node *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.MappingNode {
			return errors.New("a mapping stands where a key should")
		}
		if err := validate(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
