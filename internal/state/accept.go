package state

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"
)

// An acceptor validates, normalises and copies a user's value.
//
// With reuse, dst starts as a shallow copy of an accepted value and keeps the parts that equal src. What it refers to is
// never written. Without reuse, dst's stored fields are all overwritten.
type acceptor struct {
	depth int            // of JSON nesting
	refs  int            // pointers, slices and maps followed
	open  map[visit]bool // those of them past the first few, which few values reach
}

type visit struct {
	p      unsafe.Pointer
	length int
	typ    reflect.Type
}

func (w *acceptor) value(n *node, dst, src unsafe.Pointer, reuse bool) (err error) {
	switch n.kind {
	case kindBool, kindInt, kindUint:
		n.storeBits(dst, n.loadUint(src))
		return nil
	case kindFloat:
		n.storeBits(dst, n.loadUint(src))
		return checkFinite(n.loadFloat(src))
	case kindString:
		return acceptString((*string)(dst), *(*string)(src))
	case kindStruct:
		if w.depth++; w.depth > MaxDepth {
			return errDepth
		}
		err = w.fields(n, dst, src, reuse)
		w.depth--
		return err
	}
	if reuse && n.equal(dst, src) {
		return nil
	}
	switch n.kind {
	case kindNumber:
		return acceptNumber((*string)(dst), *(*string)(src))
	case kindTime:
		*(*time.Time)(dst), err = acceptTime(*(*time.Time)(src))
	case kindBytes:
		*(*[]byte)(dst) = ownBytes(bytes.Clone(*(*[]byte)(src)))
	case kindRaw:
		*(*[]byte)(dst), err = acceptRaw(*(*[]byte)(src), w.depth)
	case kindLeaf:
		if n.plain != nil {
			if err := w.value(n.plain, n.alloc(), src, false); err != nil {
				return err
			}
		}
		return n.acceptLeaf(dst, src, w.depth)
	case kindAny:
		return w.dynamic(n, (*any)(dst), *(*any)(src), reuse)
	default:
		return w.container(n, dst, src, reuse)
	}
	return err
}

// acceptString checks only what was added to the valid string at dst.
func acceptString(dst *string, s string) error {
	if !utf8.ValidString(strings.TrimPrefix(s, *dst)) {
		return errUTF8
	}
	*dst = s
	return nil
}

func acceptNumber(dst *string, s string) error {
	if s == "" {
		s = "0"
	}
	if !isNumber(s) {
		return fmt.Errorf("the json.Number %.40q is not a number", s)
	}
	*dst = s
	return nil
}

func ownBytes(b []byte) []byte {
	if len(b) == 0 {
		return nil
	}
	return slices.Clip(b)
}

func (w *acceptor) fields(n *node, dst, src unsafe.Pointer, reuse bool) error {
	for i := range n.fields {
		f := &n.fields[i]
		d, s := f.in(dst), f.in(src)
		var err error
		switch {
		case f.shortcut == copyWord:
			*(*uint64)(d) = *(*uint64)(s)
			continue
		case f.shortcut == copyByte:
			*(*byte)(d) = *(*byte)(s)
			continue
		case f.shortcut == copyString:
			if *(*stringHeader)(d) == *(*stringHeader)(s) {
				continue
			}
			err = acceptString((*string)(d), *(*string)(s))
		case f.shortcut == skipEmpty && (*header)(s).len == 0 && (*header)(d).len == 0:
			continue
		case f.embedded:
			err = w.embedded(f.node, d, s, reuse)
		case f.omit:
			err = w.optional(f.node, d, s, reuse)
		default:
			err = w.value(f.node, d, s, reuse)
		}
		if err != nil {
			return f.within(err)
		}
	}
	return nil
}

// optional accepts a field that is omitted when zero. It then never meets its type's methods, which may refuse zero.
func (w *acceptor) optional(n *node, dst, src unsafe.Pointer, reuse bool) error {
	wasZero := reuse && n.isZero(dst)
	if !n.isZero(src) {
		if err := w.value(n, dst, src, reuse && !wasZero); err != nil || !n.isZero(dst) {
			return err
		}
	} else if wasZero {
		return nil
	}
	n.blank(dst)
	return nil
}

func (w *acceptor) embedded(n *node, dst, src unsafe.Pointer, reuse bool) error {
	if n.kind == kindStruct {
		return w.fields(n, dst, src, reuse)
	}
	if reuse && n.equal(dst, src) {
		return nil
	}
	w.depth-- // its fields stand at the level of the outer struct
	err := w.container(n, dst, src, reuse)
	w.depth++
	if target := deref(dst); err == nil && target != nil && n.elem.isSilent(target) {
		setPointer(dst, nil)
	}
	return err
}

// container accepts a pointer, slice, array or map, and watches for cycles.
func (w *acceptor) container(n *node, dst, src unsafe.Pointer, reuse bool) error {
	const unwatched = 32
	depth := w.depth
	if w.refs++; w.refs > unwatched && n.kind != kindArray {
		v := visit{p: deref(src), typ: n.typ}
		if n.kind == kindSlice {
			v.length = n.items(src).len
		}
		if w.open[v] {
			return errCycle
		}
		if w.open == nil {
			w.open = map[visit]bool{}
		}
		w.open[v] = true
		defer delete(w.open, v)
	}
	if n.kind != kindPointer {
		w.depth++
	}
	var err error
	switch {
	case w.depth > MaxDepth:
		err = errDepth
	case n.kind == kindPointer:
		err = w.pointer(n, dst, deref(src), reuse)
	case n.kind == kindSlice:
		err = w.slice(n, (*header)(dst), n.items(src), reuse)
	case n.kind == kindArray:
		err = w.items(n, n.items(dst), n.items(src), 0, n.typ.Len(), reuse)
	default:
		err = w.entries(n, dst, src, reuse)
	}
	w.depth, w.refs = depth, w.refs-1
	return err
}

func (w *acceptor) pointer(n *node, dst, target unsafe.Pointer, reuse bool) error {
	old := deref(dst)
	setPointer(dst, nil)
	if target == nil {
		return nil
	}
	own := n.elem.alloc()
	if reuse = reuse && old != nil; reuse {
		n.elem.assign(own, old)
	}
	err := w.value(n.elem, own, target, reuse)
	if err == nil && !n.elem.isNull(own) {
		setPointer(dst, own)
	}
	return err
}

func (w *acceptor) slice(n *node, dst *header, src header, reuse bool) error {
	old := *dst
	if *dst = (header{}); src.len == 0 {
		return nil
	}
	if !reuse {
		old = header{}
	}
	own := n.makeSlice(src.len, src.len)
	*dst = own
	from, to := 0, 0
	for a := n.align(old, src); ; {
		g, more := a.next()
		// The first elements of a gap are often edits of those they replace, so they start from them too.
		edited := min(g.removed, g.added)
		n.copyItems(own, to, old, from, g.to-to+edited)
		if !more {
			return nil
		}
		if err := w.items(n, own, src, g.to, g.to+edited, true); err != nil {
			return err
		}
		from, to = g.from+g.removed, g.to+g.added
		if err := w.items(n, own, src, g.to+edited, to, false); err != nil {
			return err
		}
	}
}

func (w *acceptor) items(n *node, dst, src header, from, to int, reuse bool) error {
	for i := from; i < to; i++ {
		if err := w.value(n.elem, n.item(dst, i), n.item(src, i), reuse); err != nil {
			return within(indexed(i), err)
		}
	}
	return nil
}

func (w *acceptor) entries(n *node, dst, src unsafe.Pointer, reuse bool) (err error) {
	size := n.at(src).Len()
	if size == 0 {
		n.blank(dst)
		return nil
	}
	if n.fast != nil && n.fast.asIs(dst, src) {
		setPointer(dst, deref(src))
		n.fast.clone(dst)
		return nil
	}
	inOld := func(unsafe.Pointer) unsafe.Pointer { return nil }
	if reuse {
		inOld = n.finder(dst)
	}
	own := n.newMap(size)
	n.entries(src, func(key, value unsafe.Pointer) bool {
		if err = n.key.acceptKey(own.key, key); err == nil {
			old := inOld(own.key)
			if old != nil {
				own.v.Set(n.elem.at(old))
			}
			err = w.value(n.elem, own.value, value, old != nil)
		}
		if err == nil {
			err = own.put()
		}
		if err != nil {
			err = n.inEntry(key, err)
		}
		return err == nil
	})
	n.at(dst).Set(own.m)
	return err
}
