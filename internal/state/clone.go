package state

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"unsafe"
)

// detach turns a shallow copy of an accepted value into a deep one.
func (n *node) detach(p unsafe.Pointer) {
	if n.flat {
		return
	}
	switch n.kind {
	case kindBytes, kindRaw:
		*(*[]byte)(p) = bytes.Clone(*(*[]byte)(p))
	case kindLeaf:
		n.detachLeaf(p)
	case kindAny:
		*(*any)(p) = cloneAny(*(*any)(p))
	case kindPointer:
		if target := deref(p); target != nil {
			target = n.elem.dup(target)
			n.elem.detach(target)
			setPointer(p, target)
		}
	case kindSlice:
		if old := n.items(p); old.len > 0 {
			// A little room saves the append that most nodes make from copying a long list again.
			own := n.makeSlice(old.len, old.len+min(old.len/8, 8))
			n.copyItems(own, 0, old, 0, old.len)
			n.detachItems(own)
			*(*header)(p) = own
		}
	case kindArray:
		n.detachItems(n.items(p))
	case kindMap:
		n.detachMap(p)
	case kindStruct:
		for i := range n.fields {
			if f := &n.fields[i]; f.shares(p) {
				f.detach(f.in(p))
			}
		}
	}
}

// shares reports whether the field of the struct at p may hold a reference.
func (f *field) shares(p unsafe.Pointer) bool {
	return f.shortcut == noShortcut && !f.flat || f.shortcut == skipEmpty && (*header)(f.in(p)).len > 0
}

func (n *node) detachItems(h header) {
	for i := 0; i < h.len && !n.elem.flat; i++ {
		n.elem.detach(n.item(h, i))
	}
}

func (n *node) detachMap(p unsafe.Pointer) {
	switch {
	case n.fast != nil && n.elem.flat:
		n.fast.clone(p)
	case n.fast != nil:
		*(*map[string]any)(p) = cloneObject(*(*map[string]any)(p))
	default:
		own := reflect.MakeMapWithSize(n.typ, n.at(p).Len())
		n.entries(p, func(key, value unsafe.Pointer) bool {
			n.elem.detach(value)
			own.SetMapIndex(n.key.at(key), n.elem.at(value))
			return true
		})
		n.at(p).Set(own)
	}
}

func cloneAny(v any) any {
	switch v := v.(type) {
	case []any:
		own := slices.Clone(v)
		for i, item := range own {
			own[i] = cloneAny(item)
		}
		return own
	case map[string]any:
		return cloneObject(v)
	}
	return v
}

func cloneObject(m map[string]any) map[string]any {
	own := maps.Clone(m)
	for key, value := range m {
		switch value.(type) {
		case []any, map[string]any:
			own[key] = cloneAny(value)
		}
	}
	return own
}
