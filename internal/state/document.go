package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Document is a JSON value that patches change in place, without its Go type. It keeps numbers, escapes and the order
// of names as they were written. It is not safe for concurrent use.
type Document struct{ root element }

// An element stays raw JSON until a change reaches inside it. It is then an object if it has members, or else a list.
type element struct {
	raw     []byte
	members map[string]*element
	items   []*element
	order   int // among the members of its object
	added   int // members so far
}

// Parse reads a document, which shares no memory with data.
func Parse(data []byte) (*Document, error) {
	raw, err := compact(data)
	if err != nil {
		return nil, public(err)
	}
	return &Document{element{raw: raw}}, nil
}

// Apply makes the changes of a patch, of which an empty one has none. A missing or null object, list or string counts as
// empty, since a newer program may have added the field. After an error the document may hold some of the changes.
func (d *Document) Apply(patch []byte) error {
	changes, err := parsePatch(patch)
	if err != nil {
		return err
	}
	for _, c := range changes {
		if err := d.root.apply(c); err != nil {
			return fmt.Errorf("state: the patch does not fit: %s at %q: %w", c.op, formatPath(c.path), err)
		}
	}
	return nil
}

// Bytes returns the document as compact JSON that the caller owns.
func (d *Document) Bytes() []byte {
	var out encoder
	d.root.write(&out)
	return out.buf
}

func (e *element) apply(c change) (err error) {
	path := c.path
	if c.op == opDelete {
		path = path[:len(path)-1]
	}
	for _, s := range path {
		if e, err = e.child(s); err != nil {
			return err
		}
	}
	switch c.op {
	case opSet:
		*e = element{raw: c.value, order: e.order}
	case opDelete:
		err = e.open('{')
		delete(e.members, c.path[len(path)].name)
	case opExtend:
		err = e.extend(c.value)
	default:
		err = e.splice(c)
	}
	return err
}

func (e *element) first() byte {
	switch {
	case e.raw != nil:
		return e.raw[0]
	case e.members != nil:
		return '{'
	}
	return '['
}

func (e *element) expect(first byte) error {
	if got := e.first(); got != first && got != 'n' {
		return fmt.Errorf("found %s, want %s", describe(got), describe(first))
	}
	return nil
}

// open splits a raw object or list, as bracket says, into its parts.
func (e *element) open(bracket byte) error {
	if err := e.expect(bracket); err != nil || e.raw == nil {
		return err
	}
	opened := element{order: e.order}
	if bracket == '[' {
		opened.items = elements(e.raw)
	} else {
		opened.members = map[string]*element{}
		for s := (scanner{data: e.raw}); e.raw[0] == '{' && s.more(); {
			name, err := s.name()
			if err != nil {
				return err
			}
			opened.add(name, s.skip())
		}
	}
	*e = opened
	return nil
}

func elements(list []byte) []*element {
	parts := split(list)
	items := make([]*element, len(parts))
	for i, raw := range parts {
		items[i] = &element{raw: raw}
	}
	return items
}

func (e *element) add(name string, raw []byte) {
	e.members[name] = &element{raw: raw, order: e.added}
	e.added++
}

func (e *element) child(s segment) (*element, error) {
	if s.index < 0 {
		if err := e.open('{'); err != nil {
			return nil, err
		}
		if e.members[s.name] == nil {
			e.add(s.name, []byte(null))
		}
		return e.members[s.name], nil
	}
	if err := e.open('['); err != nil {
		return nil, err
	}
	if s.index >= len(e.items) {
		return nil, fmt.Errorf("index %d is outside a list of %d", s.index, len(e.items))
	}
	return e.items[s.index], nil
}

func (e *element) extend(text []byte) error {
	if err := e.expect('"'); err != nil {
		return err
	}
	if e.first() == 'n' {
		e.raw = text
	} else {
		e.raw = append(e.raw[:len(e.raw)-1], text[1:]...)
	}
	return nil
}

func (e *element) splice(c change) error {
	if err := e.open('['); err != nil {
		return err
	}
	if c.op == opAppend {
		c.index = len(e.items)
	}
	if c.count > len(e.items)-c.index {
		return fmt.Errorf("%d elements from index %d are outside a list of %d", c.count, c.index, len(e.items))
	}
	added, end := elements(c.value), c.index+c.count
	// Move the shorter side, so that a sliding window costs what it drops.
	if shrink := c.count - len(added); shrink > 0 && c.index < len(e.items)-end {
		copy(e.items[shrink:], e.items[:c.index])
		clear(e.items[:shrink])
		e.items = e.items[shrink:]
		end -= shrink
	}
	e.items = slices.Replace(e.items, c.index, end, added...)
	return nil
}

func (e *element) write(out *encoder) {
	switch {
	case e.raw != nil:
		out.buf = append(out.buf, e.raw...)
	case e.members != nil:
		byOrder := func(a, b string) int { return cmp.Compare(e.members[a].order, e.members[b].order) }
		out.write("{")
		for _, name := range slices.SortedFunc(maps.Keys(e.members), byOrder) {
			out.buf = append(appendString(out.buf, name), ':')
			e.members[name].write(out)
			out.write(",")
		}
		out.end('}')
	default:
		out.write("[")
		for _, item := range e.items {
			item.write(out)
			out.write(",")
		}
		out.end(']')
	}
}
