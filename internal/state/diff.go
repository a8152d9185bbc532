package state

import (
	"strings"
	"sync"
	"unsafe"
)

// A differ writes the patch between two accepted values.
type differ struct {
	encoder
	path []segment
	ops  int
}

var differs = sync.Pool{New: func() any { return new(differ) }}

func (n *node) diff(buf []byte, base, next unsafe.Pointer) ([]byte, error) {
	if n.equal(base, next) {
		return buf, nil
	}
	d := differs.Get().(*differ)
	d.buf = append(buf, '[')
	err := d.value(n, base, next)
	if err == nil && d.ops > 0 {
		d.end(']')
		buf = d.buf
	}
	*d = differ{path: d.path[:0]}
	differs.Put(d)
	return buf, err
}

// begin writes the start of a change at the current path.
func (d *differ) begin(op string) {
	d.ops++
	d.write(`["`)
	d.write(op)
	d.write(`",[`)
	for _, s := range d.path {
		if s.index >= 0 {
			d.int(s.index)
		} else {
			d.buf = appendString(d.buf, s.name)
		}
		d.write(",")
	}
	d.end(']')
}

func (d *differ) set(n *node, p unsafe.Pointer) error {
	d.begin(opSet)
	d.write(",")
	err := d.encoder.value(n, p)
	d.write("],")
	return err
}

// child writes the changes to one part of a value. A nil pointer stands for a part that is not in the JSON.
func (d *differ) child(s segment, n *node, a, b unsafe.Pointer) (err error) {
	if a == b || a != nil && b != nil && n.equal(a, b) {
		return nil
	}
	d.path = append(d.path, s)
	switch {
	case b == nil:
		d.begin(opDelete)
		d.write("],")
	case a == nil:
		err = d.set(n, b)
	default:
		err = d.value(n, a, b)
	}
	d.path = d.path[:len(d.path)-1]
	return within(s, err)
}

// value writes the changes between two values that differ.
func (d *differ) value(n *node, a, b unsafe.Pointer) error {
	switch n.kind {
	case kindString:
		// A short string reads better in the history when it is written whole.
		const short = 32
		old, now := *(*string)(a), *(*string)(b)
		if len(old) > short && !n.quoted && strings.HasPrefix(now, old) {
			d.begin(opExtend)
			d.buf = append(appendString(append(d.buf, ','), now[len(old):]), "],"...)
			return nil
		}
	case kindAny:
		held, old := n.unwrap(a)
		if other, now := n.unwrap(b); held != nil && held == other {
			return d.value(held, old, now)
		}
	case kindPointer:
		if deref(a) != nil && deref(b) != nil {
			return d.value(n.elem, deref(a), deref(b))
		}
	case kindSlice:
		return d.slice(n, n.items(a), n.items(b))
	case kindArray:
		if !n.mayBeMissing(a) {
			return d.pairs(n, n.items(a), n.items(b), gap{added: n.typ.Len(), removed: n.typ.Len()})
		}
	case kindMap:
		return d.entries(n, a, b)
	case kindStruct:
		for _, m := range n.members {
			if err := d.child(named(m.last().name), m.last().node, m.find(a), m.find(b)); err != nil {
				return err
			}
		}
		return nil
	}
	return d.set(n, b)
}

// mayBeMissing reports whether the value is what a field holds that was added after the document was stored.
func (n *node) mayBeMissing(p unsafe.Pointer) bool {
	var w acceptor
	missing := n.alloc()
	return w.value(n, missing, n.alloc(), false) == nil && n.equal(missing, p)
}

func (d *differ) entries(n *node, a, b unsafe.Pointer) error {
	inA, inB := n.finder(a), n.finder(b)
	changed, err := n.changedEntries(nil, a, b)
	for i := 0; err == nil && i < len(changed); i++ {
		e := changed[i]
		err = d.child(named(e.name), n.elem, inA(e.key), inB(e.key))
	}
	return err
}

// changedEntries gathers the entries that were added, changed or removed between the maps a and b.
func (n *node) changedEntries(list []entry, a, b unsafe.Pointer) ([]entry, error) {
	inA, stayed := n.finder(a), 0
	list, err := n.gather(list, b, func(key, value unsafe.Pointer) bool {
		old := inA(key)
		if old != nil {
			stayed++
		}
		return old == nil || !n.elem.equal(old, value)
	})
	if err != nil || stayed == n.at(a).Len() {
		return list, err
	}
	inB := n.finder(b)
	return n.gather(list, a, func(key, _ unsafe.Pointer) bool { return inB(key) == nil })
}

func (d *differ) slice(n *node, old, now header) error {
	for a := n.align(old, now); ; {
		g, more := a.next()
		if !more {
			return nil
		}
		if err := d.gap(n, old, now, g); err != nil {
			return err
		}
	}
}

// gap writes a gap as edits of its elements, or as one splice if that is shorter.
func (d *differ) gap(n *node, old, now header, g gap) error {
	start, ops := len(d.buf), d.ops
	if err := d.pairs(n, old, now, g); err != nil {
		return err
	}
	if edited := min(g.removed, g.added); g.removed != g.added {
		rest := gap{g.from + edited, g.removed - edited, g.to + edited, g.added - edited}
		if err := d.splice(n, old, now, rest); err != nil {
			return err
		}
	}
	if d.ops-ops < 2 {
		return nil
	}
	end := len(d.buf)
	d.limit = end + (end - start)
	if d.splice(n, old, now, g) == nil && len(d.buf) < d.limit {
		end = start + copy(d.buf[start:], d.buf[end:])
	}
	d.buf, d.limit = d.buf[:end], 0
	return nil
}

func (d *differ) pairs(n *node, old, now header, g gap) error {
	for i := range min(g.removed, g.added) {
		if err := d.child(indexed(g.to+i), n.elem, n.item(old, g.from+i), n.item(now, g.to+i)); err != nil {
			return err
		}
	}
	return nil
}

// splice counts positions in the new list, because the changes before it have been applied by then.
func (d *differ) splice(n *node, old, now header, g gap) error {
	if g.from == old.len {
		d.begin(opAppend)
	} else {
		d.begin(opSplice)
		d.write(",")
		d.int(g.to)
		d.write(",")
		d.int(g.removed)
	}
	d.write(",")
	err := d.items(n, now, g.to, g.to+g.added)
	d.write("],")
	return err
}
