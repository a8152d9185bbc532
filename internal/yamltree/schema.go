package yamltree

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

type object = map[string]any

// Schema returns the JSON Schema of what [Decode] takes for T, in draft 7, which editors know best.
func Schema[T any](title string) ([]byte, error) {
	definitions := schemas{}
	root := definitions.object(reflect.TypeFor[T]())
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", title, definitions
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

// schemas holds the definitions of structs by name.
type schemas map[string]object

func (s schemas) of(t reflect.Type, f field) object {
	switch {
	case t == nodeType:
		return object{}
	case t.Kind() == reflect.Pointer:
		return s.of(t.Elem(), f)
	case t.Implements(namedType):
		entry := s.of(entryType(t), field{})
		listed := entry
		if !slices.Contains(keysOf(entryType(t)), "name") {
			listed = s.object(entryType(t))
			listed["properties"].(object)["name"] = object{"type": "string", "description": "What the rest of the file calls it."}
		}
		return object{
			"type":                 []string{"object", "array"},
			"additionalProperties": entry,
			"items":                object{"allOf": []object{listed, {"type": "object", "required": []string{"name"}}}},
		}
	case t.Kind() == reflect.Struct:
		return s.reference(t)
	case t.Kind() == reflect.Slice:
		return object{"type": "array", "items": s.of(t.Elem(), field{})}
	case t.Kind() == reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem(), field{})}
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case len(f.enum()) > 0:
		return object{"enum": f.enum()}
	case t.Kind() == reflect.String:
		return object{"type": []string{"string", "number", "boolean"}} // Any scalar is read as it is written.
	case f.is(unlimited):
		return object{"anyOf": []object{number(t, f), {"const": unlimited}}}
	}
	return number(t, f)
}

func number(t reflect.Type, f field) object {
	kind, bound := "integer", "exclusiveMinimum"
	if t == durationType {
		return object{"type": "string", "pattern": `^([0-9.]+ ?(ns|us|ms|s|m|h) ?)+$`}
	}
	if t.Kind() == reflect.Float64 {
		kind = "number"
	}
	if f.is("zero") {
		bound = "minimum"
	}
	return object{"type": kind, bound: 0}
}

func (s schemas) reference(t reflect.Type) object {
	name := strings.TrimSuffix(t.Name(), "Spec")
	if _, started := s[name]; !started {
		s[name] = nil // A type may contain itself.
		definition := s.object(t)
		if _, ok := shortField(t); ok {
			definition["type"] = []string{"object", "string"}
		}
		s[name] = definition
	}
	// Draft 7 ignores what stands beside a $ref, such as a description.
	return object{"allOf": []object{{"$ref": "#/definitions/" + name}}}
}

func (s schemas) object(t reflect.Type) object {
	properties := object{}
	schema := object{"type": "object", "properties": properties, "patternProperties": object{"^x-": object{}}, "additionalProperties": false}
	var required []string
	for _, f := range fieldsOf(t) {
		property := s.of(f.Type, f)
		property["description"] = f.Tag.Get("doc")
		properties[f.key] = property
		if f.is("required") {
			required = append(required, f.key)
			schema["required"] = required
		}
	}
	return schema
}
