package config

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("fixperms.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSchemaAndParserKnowTheSameKeys(t *testing.T) {
	var compare func(path string, shape reflect.Type, schema *jsonschema.Schema)
	compare = func(path string, shape reflect.Type, schema *jsonschema.Schema) {
		if items, ok := schema.Items.(*jsonschema.Schema); ok {
			schema = items
		}
		if len(schema.AllOf) > 0 {
			schema = schema.AllOf[0]
		}
		if schema.Ref != nil {
			schema = schema.Ref
		}
		keys := keysOf(shape)
		if got, want := slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(maps.Keys(keys)); !slices.Equal(got, want) {
			t.Fatalf("at %q the schema has %v and the parser has %v", path, got, want)
		}
		for name, inner := range keys {
			compare(path+"."+name, inner, schema.Properties[name])
		}
	}
	compare("", reflect.TypeFor[repositoryFile](), compileSchema(t))
}

func TestSchemaAndParserAgreeOnValues(t *testing.T) {
	schema := compileSchema(t)
	validate := func(content string) error {
		var document any
		if err := yaml.Unmarshal([]byte(content), &document); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(document)
	}
	for _, content := range append([]string{everyKey(t)}, filesWithoutSettings...) {
		if err := validate(content); err != nil {
			t.Errorf("%q: %v", content, err)
		}
	}
	for content := range faultyFiles {
		if validate(content) == nil {
			t.Errorf("the schema accepts %q", content)
		}
	}
}

func TestTheManualHasEveryKeyAndAValidExample(t *testing.T) {
	content, err := os.ReadFile("../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	manual := string(content)
	for section, shape := range keysOf(reflect.TypeFor[repositoryFile]()) {
		for key := range keysOf(shape) {
			if !strings.Contains(manual, "`"+section+"."+key+"`") && (section != "fixers" || !strings.Contains(manual, "`"+key+"`")) {
				t.Errorf("the manual lacks %s.%s", section, key)
			}
		}
	}
	_, example, _ := strings.Cut(manual, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if settings, err := ParseRepository([]byte(example)); err != nil || len(settings.Policy.Deny) == 0 {
		t.Errorf("the example gives %+v, %v", settings, err)
	}
}
