package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/fixperms/fixperms/fixers"
)

// ParseRepository reads the content of a repository's settings file. What the file leaves out
// keeps its default. The error has one line for each fault, which names the key. It quotes the
// file, so it is untrusted text.
func ParseRepository(content []byte) (Repository, error) {
	if len(content) > MaxRepositoryBytes {
		return Repository{}, fmt.Errorf("the file is larger than the limit of %d KiB", MaxRepositoryBytes>>10)
	}
	v := viper.New()
	v.SetConfigType("yaml")
	if err := v.ReadConfig(bytes.NewReader(content)); err != nil {
		return Repository{}, fmt.Errorf("the file is not a YAML mapping: %s", strings.Join(strings.Fields(errors.Unwrap(err).Error()), " "))
	}
	if hasLaterDocument(content) {
		return Repository{}, errors.New("the settings must be one YAML document: remove the `---` between them")
	}
	// The decoder is not shown a key that has no value, so it cannot be left to find these.
	if err := unknownKeys(v.AllKeys()); err != nil {
		return Repository{}, err
	}

	defaults := DefaultRepository()
	file := repositoryFile{Triggers: defaults.Triggers, PullRequests: defaults.PullRequests, Review: defaults.Review}
	file.Changelog.Enabled = true
	var decoded mapstructure.Metadata
	err := v.Unmarshal(&file, func(c *mapstructure.DecoderConfig) {
		c.WeaklyTypedInput, c.DecodeHook, c.Metadata = false, checkShape, &decoded
	})
	if err != nil {
		return Repository{}, errors.Join(decodeFaults(err)...)
	}
	if err := unknownKeys(decoded.Unused); err != nil {
		return Repository{}, err
	}
	if err := file.validate(); err != nil {
		return Repository{}, err
	}
	settings := file.settings()
	settings.NoSignOff = v.IsSet("commits.sign-off") && !settings.Commits.SignOff
	return settings, nil
}

// hasLaterDocument finds what viper would drop without a word.
func hasLaterDocument(content []byte) bool {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for first := true; ; first = false {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return !errors.Is(err, io.EOF)
		}
		if !first && document.Content[0].Tag != "!!null" {
			return true
		}
	}
}

func unknownKeys(keys []string) error {
	faults := map[string]error{}
	for _, key := range keys {
		shape, path := reflect.TypeFor[repositoryFile](), ""
		for name := range strings.SplitSeq(key, ".") {
			known := keysOf(shape)
			path = strings.TrimPrefix(path+"."+name, ".")
			name, _, _ = strings.Cut(name, "[")
			if shape = known[name]; shape == nil {
				if len(known) > 0 {
					faults[path] = fmt.Errorf("`%s` is an unknown key: the keys there are %s", path, quoted(slices.Sorted(maps.Keys(known))))
				}
				break
			}
		}
	}
	return errors.Join(mapped(slices.Sorted(maps.Keys(faults)), func(path string) error { return faults[path] })...)
}

// keysOf gives the keys that a part of the file may hold, and the shape of each.
func keysOf(shape reflect.Type) map[string]reflect.Type {
	if shape.Kind() == reflect.Slice {
		shape = shape.Elem()
	}
	keys := map[string]reflect.Type{}
	if shape.Kind() == reflect.Map {
		for _, name := range fixers.Names() {
			keys[name] = shape.Elem()
		}
	}
	if shape.Kind() == reflect.Struct {
		for field := range shape.Fields() {
			keys[field.Tag.Get("mapstructure")] = field.Type
		}
	}
	return keys
}

var shapeNames = map[reflect.Kind]string{
	reflect.Bool:   "`true` or `false`",
	reflect.String: "text",
	reflect.Slice:  "a list",
	reflect.Map:    "a mapping",
	reflect.Struct: "a mapping",
}

// checkShape is a decode hook. It words a mismatch without Go's types, and reads "on" and "off",
// which YAML 1.2 leaves as text.
func checkShape(from, to reflect.Value) (any, error) {
	value := from.Interface()
	if to.Kind() == reflect.Bool && (value == "on" || value == "off") {
		return value == "on", nil
	}
	if to.Type() == reflect.TypeFor[Mode]() && from.Kind() != reflect.String {
		return fmt.Sprint(value), nil // validate lists the modes
	}
	if want, known := shapeNames[to.Kind()]; known && want != shapeNames[from.Kind()] {
		if from.Kind() == reflect.Map || from.Kind() == reflect.Slice {
			return nil, fmt.Errorf("must be %s, not %s", want, shapeNames[from.Kind()])
		}
		return nil, fmt.Errorf("must be %s, not `%v`", want, value)
	}
	return value, nil
}

// decodeFaults flattens the decoder's tree of errors.
func decodeFaults(err error) []error {
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) {
		return slices.Concat(mapped(joined.Unwrap(), decodeFaults)...)
	}
	if fault, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		key := fault.Name()
		if name, isFixer := strings.CutPrefix(key, "fixers["); isFixer {
			key = "fixers." + strings.TrimSuffix(name, "]")
		}
		return []error{fmt.Errorf("`%s` %w", key, fault.Unwrap())}
	}
	return []error{err}
}

func quoted[S ~string](names []S) string {
	return strings.Join(mapped(names, func(name S) string { return "`" + string(name) + "`" }), ", ")
}
