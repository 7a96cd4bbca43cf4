package operand

import (
	"reflect"
	"strings"
)

// An APIField is a field of a struct of the Kubernetes API.
type APIField struct {
	// Key is its name in a manifest.
	Key string
	// Path has its name in Go, after that of any embedded struct that declares it.
	Path []string
	Type reflect.Type
}

// FieldsOf lists the fields of a struct, or of a pointer to one, as a manifest has them.
func FieldsOf(t reflect.Type) []APIField {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var fields []APIField
	for field := range t.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "" {
			fields = append(fields, APIField{key, []string{field.Name}, field.Type})
		} else if field.Anonymous {
			for _, inner := range FieldsOf(field.Type) {
				fields = append(fields, APIField{inner.Key, append([]string{field.Name}, inner.Path...), inner.Type})
			}
		}
	}
	return fields
}
