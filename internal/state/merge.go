package state

import (
	"fmt"
	"math/big"
	"slices"
	"unsafe"
)

// An edit is one task's version of a value. A nil p stands for a map entry that is not there.
type edit struct {
	index int
	p     unsafe.Pointer
}

// A merger combines edits. Its dst starts as a shallow copy of the base, and what it refers to is never written.
type merger struct {
	rebase bool // the first of two edits may do anything to a list that the second appends to
}

func (m merger) root(n *node, dst unsafe.Pointer, edits []edit) error {
	merged := n.dup(dst)
	if err := m.value(n, merged, edits, ""); err != nil {
		return err
	}
	// A mix of accepted values need not be one: together they may empty an embedded struct, for example.
	var w acceptor
	return w.value(n, dst, merged, true)
}

// conflict blames the edit at i, and the first other one.
func conflict(edits []edit, i int) error {
	return &ConflictError{First: edits[0].index, Second: edits[max(i, 1)].index}
}

// parts returns the edits of a part of a value.
func parts(edits []edit, part func(unsafe.Pointer) unsafe.Pointer) []edit {
	inner := make([]edit, len(edits))
	for i, e := range edits {
		inner[i] = edit{e.index, part(e.p)}
	}
	return inner
}

func firstAbsent(edits []edit) int {
	return slices.IndexFunc(edits, func(e edit) bool { return e.p == nil })
}

// value may change the slice edits.
func (m merger) value(n *node, dst unsafe.Pointer, edits []edit, tag string) error {
	edits = slices.DeleteFunc(edits, func(e edit) bool { return n.equal(dst, e.p) })
	switch {
	case len(edits) == 0:
		return nil
	case len(edits) == 1 || tag == mergeLast:
		n.assign(dst, edits[len(edits)-1].p)
		return nil
	case tag == mergeSum:
		return n.sum(dst, edits)
	case tag == mergeAppend:
		return m.appends(n, (*header)(dst), edits)
	}
	switch n.kind {
	case kindStruct:
		return m.fields(n, dst, edits)
	case kindPointer:
		return m.pointer(n, dst, parts(edits, deref))
	case kindMap:
		return m.entries(n, dst, edits)
	case kindAny:
		return m.dynamic(n, (*any)(dst), edits)
	}
	return conflict(edits, 1)
}

func (m merger) fields(n *node, dst unsafe.Pointer, edits []edit) error {
	for i := range n.fields {
		f := &n.fields[i]
		at, inner := f.in(dst), parts(edits, f.in)
		if f.embedded && f.kind == kindPointer && deref(at) != nil {
			f.reviveSilent(inner)
		}
		if err := m.value(f.node, at, inner, f.merge); err != nil {
			return f.within(err)
		}
	}
	return nil
}

// reviveSilent undoes the nil that an embedded pointer becomes when an edit clears the last of its fields.
func (n *node) reviveSilent(edits []edit) {
	empty := n.elem.alloc()
	n.elem.blank(empty)
	for i, e := range edits {
		if deref(e.p) == nil && n.elem.isSilent(empty) {
			edits[i].p = boxed(empty)
		}
	}
}

// origin returns the base for edits that each created the same struct or map.
func (n *node) origin() unsafe.Pointer {
	var w acceptor
	p := n.alloc()
	if w.value(n, p, n.alloc(), false) != nil {
		n.blank(p)
	}
	return p
}

func (m merger) pointer(n *node, dst unsafe.Pointer, targets []edit) error {
	if i := firstAbsent(targets); i >= 0 {
		return conflict(targets, i)
	}
	var merged unsafe.Pointer
	switch {
	case deref(dst) != nil:
		merged = n.elem.dup(deref(dst))
	case n.elem.kind == kindStruct || n.elem.kind == kindMap:
		merged = n.elem.origin()
	default:
		return conflict(targets, 1)
	}
	setPointer(dst, merged)
	return m.value(n.elem, merged, targets, "")
}

func (m merger) dynamic(n *node, dst *any, edits []edit) error {
	object := func(p unsafe.Pointer) unsafe.Pointer {
		if held, value := n.unwrap(p); held == n.object {
			return value
		}
		return nil
	}
	merged, objects := object(unsafe.Pointer(dst)), parts(edits, object)
	if i := firstAbsent(objects); i >= 0 || merged == nil {
		return conflict(edits, i)
	}
	err := m.entries(n.object, merged, objects)
	*dst = *(*map[string]any)(merged)
	return err
}

func (m merger) entries(n *node, dst unsafe.Pointer, edits []edit) error {
	changes, keys := map[string][]edit{}, []entry{}
	for _, e := range edits {
		changed, err := n.changedEntries(nil, dst, e.p)
		if err != nil {
			return err
		}
		inEdit := n.finder(e.p)
		for _, c := range changed {
			if changes[c.name] == nil {
				keys = append(keys, c)
			}
			if inEdit(c.key) == nil {
				c.value = nil
			}
			changes[c.name] = append(changes[c.name], edit{e.index, c.value})
		}
	}
	inBase, merged := n.finder(dst), n.newMap(n.at(dst).Len()).m
	n.entries(dst, func(key, value unsafe.Pointer) bool {
		if name, _ := n.key.keyName(key); changes[name] == nil {
			merged.SetMapIndex(n.key.at(key), n.elem.at(value))
		}
		return true
	})
	for _, k := range keys {
		value, err := m.entry(n.elem, inBase(k.key), changes[k.name])
		if err != nil {
			return within(named(k.name), err)
		}
		if value != nil {
			merged.SetMapIndex(n.key.at(k.key), n.elem.at(value))
		}
	}
	n.at(dst).Set(merged)
	return nil
}

// entry merges the changes to one key's value, which is nil where the key is absent.
func (m merger) entry(n *node, base unsafe.Pointer, edits []edit) (unsafe.Pointer, error) {
	switch absent := firstAbsent(edits); {
	case len(edits) == 1:
		return edits[0].p, nil
	case absent >= 0 || base == nil && !n.accumulates():
		return nil, conflict(edits, absent)
	case base == nil:
		base = n.origin()
	default:
		base = n.dup(base)
	}
	return base, m.value(n, base, edits, "")
}

// accumulates reports whether a type is made for several writers, so that two may add it under one key.
// Blending two plain structs would give a record that neither wrote.
func (n *node) accumulates() bool {
	if n.kind == kindPointer {
		return n.elem.accumulates()
	}
	return n.kind == kindMap || slices.ContainsFunc(n.members, func(m member) bool { return m.last().merge != "" })
}

func (m merger) appends(n *node, dst *header, edits []edit) error {
	base, first := *dst, n.items(edits[0].p)
	total := base.len
	for i, e := range edits {
		list := n.items(e.p)
		if n.matching(base, 0, list, 0) < base.len && (i > 0 || !m.rebase) {
			return conflict(edits, i)
		}
		total += list.len - base.len
	}
	*dst = n.makeSlice(total, total)
	n.copyItems(*dst, 0, first, 0, first.len)
	filled := first.len
	for _, e := range edits[1:] {
		list := n.items(e.p)
		n.copyItems(*dst, filled, list, base.len, list.len-base.len)
		filled += list.len - base.len
	}
	return nil
}

// sum adds each edit's difference from the base.
func (n *node) sum(dst unsafe.Pointer, edits []edit) error {
	if n.kind == kindFloat {
		base, total := n.loadFloat(dst), n.loadFloat(edits[0].p)
		for _, e := range edits[1:] {
			total += n.loadFloat(e.p) - base
		}
		if n.storeFloat(dst, total); checkFinite(n.loadFloat(dst)) != nil {
			return fmt.Errorf("the sum overflows %s", n.typ)
		}
		return nil
	}
	load := func(p unsafe.Pointer) *big.Int {
		if n.kind == kindInt {
			return big.NewInt(n.loadInt(p))
		}
		return new(big.Int).SetUint64(n.loadUint(p))
	}
	base, total := load(dst), load(dst)
	for _, e := range edits {
		total.Add(total, load(e.p)).Sub(total, base)
	}
	if n.parseNumber(dst, total.String()) != nil {
		return fmt.Errorf("the sum %s overflows %s", total, n.typ)
	}
	return nil
}
