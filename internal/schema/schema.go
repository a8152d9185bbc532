// Package schema describes Go types in JSON Schema, and checks people's answers and models' arguments against schemas.
package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reeve-go/reeve/internal/state"
)

var schemas sync.Map // reflect.Type to []byte

// For returns the schema of the JSON that package state writes for T, or that package's reasons for refusing T.
// A field is required unless it can be omitted, and its `jsonschema` tag is its description. The caller owns the result.
func For[T any]() (json.RawMessage, error) {
	t := reflect.TypeFor[T]()
	if data, ok := schemas.Load(t); ok {
		return bytes.Clone(data.([]byte)), nil
	}
	plan, err := state.For[T]()
	if err != nil {
		return nil, err
	}
	g := generator{root: plan.Layout(), open: map[*state.Layout]bool{}, names: map[*state.Layout]string{}, defs: map[string]*jsonschema.Schema{}}
	s := g.schema(g.root)
	if len(g.defs) > 0 {
		s.Defs = g.defs
	}
	data, err := json.Marshal(s)
	if err != nil {
		return nil, fmt.Errorf("schema: %s: %w", t, err)
	}
	schemas.Store(t, data)
	return bytes.Clone(data), nil
}

const defsPrefix = "#/$defs/"

// A generator writes types out in place, which every model understands. Only recursive ones use $ref.
type generator struct {
	root  *state.Layout
	open  map[*state.Layout]bool
	names map[*state.Layout]string
	defs  map[string]*jsonschema.Schema
}

func (g *generator) schema(l *state.Layout) *jsonschema.Schema {
	if l.Type.Kind() == reflect.Pointer {
		return nullable(g.schema(l.Elem))
	}
	if g.open[l] && l == g.root {
		return &jsonschema.Schema{Ref: "#"}
	}
	if g.open[l] && g.names[l] == "" {
		g.names[l] = fmt.Sprint("type", len(g.names)+1)
	}
	if g.names[l] == "" {
		g.open[l] = true
		s := g.expand(l)
		delete(g.open, l)
		if g.names[l] == "" {
			return s
		}
		g.defs[g.names[l]] = s
	}
	return &jsonschema.Schema{Ref: defsPrefix + g.names[l]}
}

func nullable(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s.Ref != "":
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, {Type: "null"}}}
	case s.Type != "":
		s.Type, s.Types = "", []string{"null", s.Type}
	}
	return s
}

func (g *generator) expand(l *state.Layout) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: l.JSON}
	switch {
	case l.Type == reflect.TypeFor[time.Time]():
		s.Format = "date-time"
	case l.Type == reflect.TypeFor[big.Int]():
		s.Type = "integer"
	case l.JSON == "":
		// An empty schema is written as true, which some model servers refuse.
		s.Description = "A JSON value."
	case l.Opaque:
	case l.JSON == "integer":
		bound(s, l.Type)
	case l.JSON == "string" && l.Type.Kind() == reflect.Slice:
		s.ContentEncoding = "base64"
	case l.JSON == "array":
		s.Items = g.schema(l.Elem)
		if l.Type.Kind() == reflect.Array {
			s.MinItems, s.MaxItems = new(l.Type.Len()), new(l.Type.Len())
		}
	case l.Key != nil:
		s.AdditionalProperties = g.schema(l.Elem)
		if l.Key.JSON == "integer" {
			s.PropertyNames = &jsonschema.Schema{Pattern: "^-?[0-9]+$"}
		}
	case l.JSON == "object":
		g.properties(s, l.Fields)
	}
	return s
}

func (g *generator) properties(s *jsonschema.Schema, fields []state.Field) {
	s.Properties = map[string]*jsonschema.Schema{}
	s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	for _, f := range fields {
		property := g.schema(f.Layout)
		if description := f.Tag.Get("jsonschema"); description != "" {
			property.Description = description
		}
		s.Properties[f.Name] = property
		s.PropertyOrder = append(s.PropertyOrder, f.Name)
		if !f.Optional {
			s.Required = append(s.Required, f.Name)
		}
	}
}

// bound gives an integer its range. The 64-bit limits do not fit the library's float64 bounds, so a format names them.
func bound(s *jsonschema.Schema, t reflect.Type) {
	signed, values := reflect.Zero(t).CanInt(), math.Ldexp(1, t.Bits())
	switch {
	case t.Bits() == 64 && signed:
		s.Format = "int64"
	case t.Bits() == 64:
		s.Format, s.Minimum = "uint64", new(0.0)
	case signed:
		s.Minimum, s.Maximum = new(-values/2), new(values/2-1)
	default:
		s.Minimum, s.Maximum = new(0.0), new(values-1)
	}
}
