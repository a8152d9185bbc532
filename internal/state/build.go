package state

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"
)

var nodes sync.Map // reflect.Type to *node

func nodeFor(t reflect.Type) (*node, error) {
	if n, ok := nodes.Load(t); ok {
		return n.(*node), nil
	}
	b := builder{root: t, known: map[reflect.Type]*node{}}
	n := b.node(t, place{})
	for _, finish := range b.later {
		finish()
	}
	if len(b.problems) > 0 {
		return nil, errors.Join(b.problems...)
	}
	nodes.Store(t, n)
	return n, nil
}

type builder struct {
	root     reflect.Type
	known    map[reflect.Type]*node
	later    []func() // work that needs every node of a recursive type to be complete
	problems []error
}

// A place is a path within a type, in Go's names and in JSON's.
type place struct{ goPath, jsonPath string }

func (p place) elem() place { return place{p.goPath + "[]", p.jsonPath + "[]"} }

func (p place) field(f *field) place {
	p.goPath = strings.TrimPrefix(p.goPath+"."+f.source.Name, ".")
	if !f.embedded {
		p.jsonPath = strings.TrimPrefix(p.jsonPath+"."+f.name, ".")
	}
	return p
}

func (b *builder) refuse(at place, format string, args ...any) {
	where := "type " + b.root.String()
	if at.goPath != "" {
		where = "field " + at.goPath
	}
	if at.jsonPath != "" && at.jsonPath != at.goPath {
		where += " (" + at.jsonPath + " in JSON)"
	}
	b.problems = append(b.problems, fmt.Errorf("state: %s: %s", where, fmt.Sprintf(format, args...)))
}

func (b *builder) newNode(t reflect.Type) *node {
	n := &node{typ: t, size: t.Size()}
	b.later = append(b.later, func() { n.flat = n.isFlat() })
	return n
}

func (b *builder) node(t reflect.Type, at place) *node {
	if n := b.known[t]; n != nil {
		return n
	}
	n := b.newNode(t)
	b.known[t] = n
	before := len(b.problems)
	switch {
	case t == reflect.TypeFor[time.Time]():
		n.kind = kindTime
	case t == reflect.TypeFor[json.RawMessage]():
		n.kind = kindRaw
	case t == reflect.TypeFor[json.Number]():
		n.kind = kindNumber
	case marshals(t) || unmarshals(t):
		b.leaf(n, at)
	default:
		b.structure(n, at)
	}
	// A faulty type is reported wherever it is used, until that could take long.
	if found := len(b.problems); found > before && found < 100 {
		delete(b.known, t)
	}
	return n
}

func has[I any](t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[I]()) }

func marshals(t reflect.Type) bool { return has[json.Marshaler](t) || has[encoding.TextMarshaler](t) }

func unmarshals(t reflect.Type) bool {
	return has[json.Unmarshaler](t) || has[encoding.TextUnmarshaler](t)
}

func (b *builder) leaf(n *node, at place) {
	t := n.typ
	n.kind = kindLeaf
	n.text = !has[json.Marshaler](t) && has[encoding.TextMarshaler](t)
	switch lender := promotedFrom(t); {
	case lender != nil:
		b.refuse(at, "%s takes its JSON or text methods from the embedded %s, so its other fields would be lost; make that a named field", t, lender)
	case !unmarshals(t):
		b.refuse(at, "%s has a marshal method but no unmarshal method, so it cannot be read back; add UnmarshalJSON or UnmarshalText", t)
	case !marshals(t):
		n.plain = b.newNode(t)
		b.structure(n.plain, at)
	}
}

func (b *builder) structure(n *node, at place) {
	const scratch = `tag the field json:"-" to use it as scratch`
	t := n.typ
	if n.kind = scalarKind(t); n.kind != kindInvalid {
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		n.kind = kindStruct
		b.fields(n, at)
	case reflect.Pointer:
		n.kind = kindPointer
		n.elem = b.node(t.Elem(), at)
		for e := n.elem; e != nil && e.kind == kindPointer; e = e.elem {
			if e == n {
				b.refuse(at, "%s points only to itself; use a struct", t)
				n.kind = kindInvalid
			}
		}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 && !marshals(t.Elem()) {
			n.kind = kindBytes
			return
		}
		n.kind = kindSlice
		n.elem = b.node(t.Elem(), at.elem())
	case reflect.Array:
		n.kind = kindArray
		n.elem = b.node(t.Elem(), at.elem())
	case reflect.Map:
		n.kind = kindMap
		n.key = b.key(t.Key(), at)
		n.elem = b.node(t.Elem(), at.elem())
		n.fast = fastMap(t)
	case reflect.Interface:
		if t.NumMethod() > 0 {
			b.refuse(at, "the interface %s cannot be read back; use a concrete type, or %s", t, scratch)
			return
		}
		n.kind = kindAny
		n.object = b.node(reflect.TypeFor[map[string]any](), at)
		n.list = b.node(reflect.TypeFor[[]any](), at)
		n.str = b.node(reflect.TypeFor[string](), at)
	case reflect.Complex64, reflect.Complex128:
		b.refuse(at, "%s has no JSON form; store its two parts as floats", t)
	default:
		b.refuse(at, "%s cannot be stored; pass it in the context, or %s", t, scratch)
	}
}

func scalarKind(t reflect.Type) kind {
	switch k := t.Kind(); {
	case k == reflect.Bool:
		return kindBool
	case k >= reflect.Int && k <= reflect.Int64:
		return kindInt
	case k >= reflect.Uint && k <= reflect.Uintptr:
		return kindUint
	case k == reflect.Float32 || k == reflect.Float64:
		return kindFloat
	case k == reflect.String:
		return kindString
	}
	return kindInvalid
}

func (b *builder) key(t reflect.Type, at place) *node {
	n := b.newNode(t)
	writes, reads := has[encoding.TextMarshaler](t), has[encoding.TextUnmarshaler](t)
	switch k := scalarKind(t); {
	case k == kindString, (k == kindInt || k == kindUint) && !writes:
		n.kind = k
	case t == reflect.TypeFor[time.Time]():
		n.kind = kindTime
	case writes && reads:
		n.kind, n.text = kindLeaf, true
	default:
		b.refuse(at, "%s cannot be a map key; use a string, an integer, or a type with both MarshalText and UnmarshalText", t)
	}
	return n
}

func (n *node) isFlat() bool {
	switch n.kind {
	case kindBytes, kindRaw, kindAny, kindPointer, kindSlice, kindMap:
		return false
	case kindLeaf:
		return holdsNoReference(n.typ)
	case kindArray:
		return n.elem.isFlat()
	case kindStruct:
		for i := range n.fields {
			if !n.fields[i].isFlat() {
				return false
			}
		}
	}
	return true
}

func holdsNoReference(t reflect.Type) bool {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return true // its location never changes
	case t.Kind() == reflect.Array:
		return holdsNoReference(t.Elem())
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			if !holdsNoReference(f.Type) {
				return false
			}
		}
		return true
	}
	return scalarKind(t) != kindInvalid
}
