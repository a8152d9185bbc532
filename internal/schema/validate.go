package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reeve-go/reeve/internal/state"
)

// Validate checks value against schema, and says where and why it does not fit. Numbers are compared exactly, and the
// formats that [For] writes are enforced. A $ref to another document is an error: nothing is ever fetched.
func Validate(schema, value json.RawMessage) error {
	resolved, err := resolve(schema)
	if err != nil {
		return err
	}
	v, err := state.DecodeExact(value)
	if err != nil {
		return fmt.Errorf("schema: %s", strings.TrimPrefix(err.Error(), "state: "))
	}
	verdict := resolved.Validate(v)
	r := reviewer{root: resolved.Schema(), failed: verdict != nil}
	r.review(r.root, v, "", nil)
	switch {
	case len(r.problems) > 0:
		return fmt.Errorf("schema: %s", strings.Join(r.problems, "; "))
	case verdict != nil:
		return fmt.Errorf("schema: %w", verdict)
	}
	return nil
}

// Check reports why [Validate] could not use schema, whatever the value.
func Check(schema json.RawMessage) error {
	_, err := resolve(schema)
	return err
}

func resolve(schema json.RawMessage) (resolved *jsonschema.Resolved, err error) {
	var s jsonschema.Schema
	if err = json.Unmarshal(schema, &s); err == nil {
		// The library refuses every value under a draft that it does not know, so take the nearest that it does.
		if strings.Contains(s.Schema, "/draft-0") || strings.Contains(s.Schema, "/2019-09/") {
			s.Schema = "http://json-schema.org/draft-07/schema#"
		} else {
			s.Schema = ""
		}
		resolved, err = s.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("schema: the schema is not usable: %w", err)
	}
	return resolved, nil
}

// A reviewer adds what the library lacks. It checks formats, and once the library has refused a value it words the
// common faults by their path in the value, where the library gives only the first, by its path in the schema.
type reviewer struct {
	root     *jsonschema.Schema
	failed   bool
	problems []string
}

func (r *reviewer) report(path, format string, args ...any) {
	const most = 10
	if path != "" {
		path += ": "
	}
	if len(r.problems) < most {
		r.problems = append(r.problems, path+fmt.Sprintf(format, args...))
	}
}

// review checks v against s. applied holds the schemas that led to s without a step into v, and so stops a cycle.
func (r *reviewer) review(s *jsonschema.Schema, v any, path string, applied []*jsonschema.Schema) {
	if s == nil || slices.Contains(applied, s) {
		return
	}
	switch applied = append(applied, s); {
	case s.Ref == "#":
		r.review(r.root, v, path, applied)
		return
	case s.Ref != "":
		r.review(r.root.Defs[strings.TrimPrefix(s.Ref, defsPrefix)], v, path, applied)
		return
	case len(s.AnyOf) == 2 && s.AnyOf[1].Type == "null" && v != nil:
		r.review(s.AnyOf[0], v, path, applied)
	}
	if r.failed && !r.hasType(s, v, path) {
		return
	}
	switch v := v.(type) {
	case map[string]any:
		r.object(s, v, path)
	case []any:
		for i := len(s.PrefixItems); i < len(v); i++ {
			r.review(s.Items, v[i], fmt.Sprintf("%s[%d]", path, i), nil)
		}
	case string:
		if s.Format == "date-time" && !fits[time.Time](v) {
			r.report(path, "%.40q is not an RFC 3339 date-time, such as 2026-01-02T15:04:05Z", v)
		}
		if s.ContentEncoding == "base64" && !fits[[]byte](v) {
			r.report(path, "%.40q is not base64", v)
		}
	case json.Number:
		r.number(s, v, path)
	}
}

func (r *reviewer) hasType(s *jsonschema.Schema, v any, path string) bool {
	want, got := s.Types, typeOf(v)
	if s.Type != "" {
		want = []string{s.Type}
	}
	if len(want) == 0 || slices.Contains(want, got) || got == "integer" && slices.Contains(want, "number") {
		return true
	}
	r.report(path, "wrong type: got %s, want %s", got, strings.Join(want, " or "))
	return false
}

func (r *reviewer) object(s *jsonschema.Schema, v map[string]any, path string) {
	for _, name := range s.Required {
		if _, ok := v[name]; !ok {
			r.report(path, "missing required property %q", name)
		}
	}
	others := s.AdditionalProperties
	closed := others != nil && others.Not != nil && reflect.ValueOf(*others.Not).IsZero()
	for _, name := range slices.Sorted(maps.Keys(v)) {
		switch property, known := s.Properties[name]; {
		case known:
			r.review(property, v[name], state.Subpath(path, name), nil)
		case len(s.PatternProperties) > 0:
		case closed:
			r.report(path, "unknown property %.40q (known: %s)", name, strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", "))
		default:
			r.review(others, v[name], state.Subpath(path, name), nil)
		}
	}
}

func (r *reviewer) number(s *jsonschema.Schema, v json.Number, path string) {
	// Rounding keeps order, so a float that is out of bounds proves that the number is.
	switch f, _ := v.Float64(); {
	case s.Minimum != nil && f < *s.Minimum:
		r.report(path, "%.40s is less than the minimum of %v", v, *s.Minimum)
	case s.Maximum != nil && f > *s.Maximum:
		r.report(path, "%.40s is more than the maximum of %v", v, *s.Maximum)
	case s.Format == "int64" && !fits[int64](v), s.Format == "uint64" && !fits[uint64](v):
		r.report(path, "%.40s does not fit %s", v, s.Format)
	}
}

// fits asks the decoder itself, so that what passes here can be read.
func fits[T any, V string | json.Number](v V) bool {
	plan, errPlan := state.For[T]()
	data, errData := json.Marshal(v)
	return errPlan == nil && errData == nil && plan.Decode(data, new(T)) == nil
}

func typeOf(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case []any:
		return "array"
	case json.Number:
		if n, ok := new(big.Rat).SetString(string(v)); ok && n.IsInt() {
			return "integer"
		}
		return "number"
	}
	return "object"
}
