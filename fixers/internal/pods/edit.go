package pods

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A Way is one candidate for an edit. Only the engine's check can tell whether it works.
type Way struct {
	Edits []text.Edit
	// InValues is set where it changes a chart's defaults, which an installer may replace.
	InValues bool
}

// Additions lists the ways to merge a value into a field of a written spec or container, the best first.
func (p *Pod) Additions(place *yamldoc.Node, field string, value yamldoc.Value) []Way {
	var ways, lastResorts []Way
	offer := func(to *[]Way, inValues bool, node *yamldoc.Node, value yamldoc.Value) {
		if edits, err := node.Merge(value); err == nil && len(edits) > 0 {
			*to = append(*to, Way{edits, inValues})
		}
	}
	if place.Get(field) == nil {
		offer(&ways, false, place, yamldoc.Map{{Key: field, Value: value}})
	}
	items, isList := value.(yamldoc.List)
	for _, entry := range place.Entries() {
		if entry.Key() != field {
			continue
		}
		for _, values := range p.feeding(entry) {
			switch name := strings.ToLower(values.Key()); {
			case values.Value() != "": // a switch, and not the content
			case strings.HasPrefix(name, "extra") || strings.HasPrefix(name, "additional"): // meant for the installer's own
				offer(&lastResorts, true, values, value)
			default:
				offer(&ways, true, values, value)
			}
		}
		for _, keys := range references(entry) {
			schema := p.Install.Repo.Exists(path.Join(p.Install.Path, "values.schema.json")) // it may forbid new keys
			if defaults := p.Install.DefaultValues(); defaults.Get(keys...) == nil && !schema {
				offer(&lastResorts, true, defaults, yamldoc.Nest(keys, value))
			}
		}
		switch conditional := entry.Block() != place.Block(); {
		case !isList && entry.Action() != "": // keys beside the action would clash with those that it writes
		case !conditional:
			offer(&ways, false, entry, value)
		default:
			if edits := hoist(place, entry, items); edits != nil {
				ways = append(ways, Way{Edits: edits})
			}
			offer(&lastResorts, false, entry, value)
		}
	}
	return append(ways, lastResorts...)
}

// hoist moves the key of a list above the condition that guards it, with items that are always there.
func hoist(place, entry *yamldoc.Node, items yamldoc.List) []text.Edit {
	block, content := entry.Block(), entry.Doc().File()
	if len(items) == 0 || block == nil || block.Parent != place.Block() || block.Keyword != "if" && block.Keyword != "with" {
		return nil
	}
	opening, keyLine := text.LineStart(content, block.Start-len(block.Condition)), text.NextLine(content, block.Start)
	below := text.NextLine(content, keyLine)
	closing := strings.TrimLeft(content[block.End:], "{%- ")
	if strings.TrimSpace(content[keyLine:below]) != entry.Key()+":" || !strings.HasPrefix(closing, "end") ||
		strings.TrimSpace(content[opening:keyLine]) != block.Condition {
		return nil
	}
	// The editor's own insertion tells how the list's items are indented.
	first, err := entry.Insert(0, items...)
	if err != nil {
		return nil
	}
	lines := strings.TrimSpace(first.Text)
	indent := text.Indent(first.Text, strings.Index(first.Text, "-"))
	if existing := entry.Items(); len(existing) > 0 {
		indent = text.Indent(content, existing[0].Start())
	}
	name := entry.Doc().Path()
	moved := content[keyLine:below] + indent + lines + text.EOL(content, keyLine)
	return []text.Edit{{Path: name, Start: opening, End: below, Text: moved + content[opening:keyLine]}}
}

// Step begins a step whose edit must make something true of the pod. Other pods of the install,
// which may share its values or templates, must stay as they are unless mayChange allows it.
func (p *Pod) Step(what string, holds, mayChange func(*Pod) bool) fixer.Step {
	before := Of(p.Install)
	expected := &fixer.Expectation{Install: p.Install, What: what, Holds: func(in *install.Install) bool {
		after := Of(in)
		for _, old := range before {
			at := slices.IndexFunc(after, old.is)
			switch {
			case at < 0, old.is(p) && !holds(after[at]):
				return false
			case !old.is(p) && old.Spec().Source() != after[at].Spec().Source() && !mayChange(old):
				return false
			}
		}
		return true
	}}
	return fixer.Step{Expect: expected, Program: path.Ext(p.Object.Path) == ".go"}
}

// Among reports whether the pod is one of those.
func (p *Pod) Among(others []*Pod) bool { return slices.ContainsFunc(others, p.is) }
