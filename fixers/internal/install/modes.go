package install

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// mostModes bounds the renders that one call of Modes can cost.
const mostModes = 16

// A setting is one of a chart's values, given otherwise than by default.
type setting struct {
	keys  []string
	value yamldoc.Value
}

func (s setting) key() string { return strings.Join(s.keys, ".") }

// String spells the setting as `helm --set` takes it.
func (s setting) String() string {
	return s.key() + "=" + strings.NewReplacer("[", "{", "]", "}").Replace(yamldoc.Format(s.value))
}

// Settings spells the values that set a mode apart, as `helm --set` takes them. It is empty by default.
func (c *recipe) Settings() string {
	var words []string
	for _, s := range c.settings {
		words = append(words, s.String())
	}
	return strings.Join(words, ",")
}

// Sets reports whether the mode sets the value with that dotted key.
func (c *recipe) Sets(key string) bool {
	return slices.ContainsFunc(c.settings, func(s setting) bool { return s.key() == key })
}

// Values returns YAML that overrides the chart's own values in this mode.
func (c *recipe) Values() string {
	var values yamldoc.Map
	for _, s := range c.settings {
		values = withValue(values, s.keys, s.value)
	}
	return yamldoc.Format(values)
}

// Default returns the install with its own values.
func (i *Install) Default() *Install {
	if i.base == nil {
		return i
	}
	return i.Repo.install(i.base)
}

// Modes returns the chart with other values, chosen to turn the nodes on or off: first all that the
// conditions around each node ask for, then each value that they test or that the node prints,
// turned the other way. Each renders as well as the chart does. Other installs have no modes.
func (i *Install) Modes(nodes ...*yamldoc.Node) []*Install { return i.modes(false, nodes) }

// RoleModes is Modes for a question about RBAC alone. It renders no workloads, which is much quicker.
// A chart that does not render has these too.
func (i *Install) RoleModes(nodes ...*yamldoc.Node) []*Install { return i.modes(true, nodes) }

func (i *Install) modes(rolesOnly bool, nodes []*yamldoc.Node) []*Install {
	if !i.HasValues || !i.Rendered() && !rolesOnly {
		return nil
	}
	var together, singly [][]setting
	for _, node := range nodes {
		var asked []setting
		for _, t := range i.testsOf(node) {
			other := setting{t.keys, t.opposite(i.DefaultValues().Get(t.keys...))}
			if i.Sets(other.key()) {
				continue
			}
			singly = append(singly, []setting{other})
			turnsOff := other.value == yamldoc.Raw("false") || other.value == yamldoc.Raw("null")
			if t.guards && turnsOff == t.negated && !slices.ContainsFunc(asked, func(s setting) bool { return s.key() == other.key() }) {
				asked = append(asked, other)
			}
		}
		if len(asked) > 0 {
			together = append(together, asked)
		}
	}
	var tried, modes []*Install
	for _, settings := range slices.Concat(together, singly) {
		mode := i.variant(recipe{settings: slices.Concat(i.settings, settings), release: i.release, rolesOnly: rolesOnly})
		if slices.Contains(tried, mode) || len(tried) == mostModes {
			continue
		}
		if tried = append(tried, mode); mode.Rendered() == i.Rendered() && len(mode.load().failed) <= len(i.load().failed) {
			modes = append(modes, mode)
		}
	}
	return modes
}

// Whole returns one of RoleModes with all its objects.
func (i *Install) Whole() *Install {
	return i.variant(recipe{settings: i.settings, release: i.release})
}

// Released returns the chart's RBAC as a release of that name has it.
func (i *Install) Released(name string) *Install {
	return i.variant(recipe{settings: i.settings, release: name, rolesOnly: true})
}

type variantKey struct {
	chart, settings, release string
	rolesOnly                bool
}

// variant returns the chart with the given recipe's settings, release and choice of templates.
func (i *Install) variant(given recipe) *Install {
	key := variantKey{i.Path, given.Settings(), given.release, given.rolesOnly}
	if i.Repo.variants[key] == nil {
		variant := *i.Default().recipe
		variant.base, variant.settings, variant.release, variant.rolesOnly = i.Default().recipe, given.settings, given.release, given.rolesOnly
		i.Repo.variants[key] = &variant
	}
	return i.Repo.install(i.Repo.variants[key])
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
