package install

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// mostModes bounds the renders that one call of Modes can cost.
const mostModes = 10

var valueReference = regexp.MustCompile(`(not\s+\(?\s*)?\$?\.Values((?:\.\w+)+)(?:\s+"([^"]*)")?`)

// Modes returns the chart with other values, chosen to render the nodes: first all that the
// conditions around each node seem to ask for, then each value that they test, turned the other way.
// Some modes will make no sense, so look at what each renders.
func (i *Install) Modes(nodes ...*yamldoc.Node) []*Install {
	var together, single []string
	for _, node := range nodes {
		var asked yamldoc.Map
		for block := node.Block(); block != nil; block = block.Parent {
			for _, found := range valueReference.FindAllStringSubmatch(block.Condition, -1) {
				keys := strings.Split(found[2][1:], ".")
				other := opposite(i.DefaultValues().Get(keys...), found[3], block.Keyword == "range")
				single = append(single, yamldoc.Format(yamldoc.Nest(keys, other)))
				turnsOff := other == yamldoc.Raw("false") || other == yamldoc.Raw("null")
				if negated := (found[1] != "") != (block.Keyword == "else"); turnsOff == negated {
					asked = withValue(asked, keys, other)
				}
			}
		}
		if len(asked) > 0 {
			together = append(together, yamldoc.Format(asked))
		}
	}
	var modes []*Install
	overrides := slices.Concat(together, single)
	for n, values := range overrides {
		if !slices.Contains(overrides[:n], values) && len(modes) < mostModes {
			modes = append(modes, i.Repo.install(i.Repo.mode(i.recipe, values)))
		}
	}
	return modes
}

type modeKey struct{ chart, values string }

func (r *Repo) mode(chart *recipe, values string) *recipe {
	key := modeKey{chart.Path, values}
	if r.modes[key] == nil {
		mode := *chart
		mode.Values = values
		r.modes[key] = &mode
	}
	return r.modes[key]
}

// opposite returns a value for which a test of the current one gives the other answer.
func opposite(current *yamldoc.Node, comparedWith string, ranged bool) yamldoc.Value {
	const sample = "example"
	empty := current.Value() == "" && len(current.Items())+len(current.Entries()) == 0
	switch {
	case comparedWith != "" && comparedWith != current.Value():
		return yamldoc.String(comparedWith)
	case current.Value() == "true":
		return yamldoc.Raw("false")
	case empty && (ranged || current.IsList()):
		return yamldoc.StringList(sample)
	case current.Value() == "false" || current.IsNull():
		return yamldoc.Raw("true")
	case empty && !current.IsMap() || comparedWith != "":
		return yamldoc.String(sample)
	}
	return yamldoc.Raw("null")
}

// withValue sets a nested key, unless the map has a value on that path already.
func withValue(values yamldoc.Map, keys []string, value yamldoc.Value) yamldoc.Map {
	at := slices.IndexFunc(values, func(f yamldoc.Field) bool { return f.Key == keys[0] })
	if at < 0 {
		return append(values, yamldoc.Field{Key: keys[0], Value: yamldoc.Nest(keys[1:], value)})
	}
	if inner, ok := values[at].Value.(yamldoc.Map); ok && len(keys) > 1 {
		values[at].Value = withValue(inner, keys[1:], value)
	}
	return values
}
