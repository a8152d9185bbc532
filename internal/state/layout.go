package state

import "reflect"

// Layout describes the JSON of a type. The layouts of a recursive type form a cycle.
type Layout struct {
	Type reflect.Type
	// JSON is the JSON Schema type of the values: "boolean", "integer", "number", "string", "array" or "object".
	// It is empty for a pointer, and for a type that may be written as anything.
	JSON   string
	Opaque bool    // the type's own methods write it
	Elem   *Layout // of a pointer, list or map
	Key    *Layout // of a map
	Fields []Field // of a struct, with those of embedded structs
}

// Field describes one JSON field of a struct.
type Field struct {
	Name     string
	Tag      reflect.StructTag
	Optional bool // Encode may leave it out
	Layout   *Layout
}

// Layout describes what [Plan.Encode] writes.
func (p *Plan[T]) Layout() *Layout { return p.root.layout(map[*node]*Layout{}) }

func (n *node) layout(known map[*node]*Layout) *Layout {
	switch {
	case n == nil:
		return nil
	case n.plain != nil:
		return n.plain.layout(known)
	case known[n] != nil:
		return known[n]
	}
	l := &Layout{Type: n.typ, JSON: n.schemaType(), Opaque: n.kind == kindLeaf}
	known[n] = l
	l.Elem, l.Key = n.elem.layout(known), n.key.layout(known)
	for _, m := range n.members {
		f := m.last()
		field := Field{f.name, f.source.Tag, f.omit, f.layout(known)}
		for _, via := range m[:len(m)-1] {
			field.Optional = field.Optional || via.kind == kindPointer
		}
		l.Fields = append(l.Fields, field)
	}
	return l
}

func (n *node) schemaType() string {
	switch sample := n.sample(); {
	case sample == '"' || n.text:
		return "string"
	case n.kind == kindInt || n.kind == kindUint:
		return "integer"
	default:
		return map[byte]string{'t': "boolean", '0': "number", '[': "array", '{': "object"}[sample]
	}
}
