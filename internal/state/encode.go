package state

import (
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

const null = "null"

var errTooLong = errors.New("the encoding is over its limit")

// An encoder writes accepted values as JSON.
type encoder struct {
	buf   []byte
	limit int // if not 0, give up with errTooLong once buf would pass this length
}

func (e *encoder) write(s string) { e.buf = append(e.buf, s...) }

func (e *encoder) int(i int) { e.buf = strconv.AppendInt(e.buf, int64(i), 10) }

func (e *encoder) bool(b bool) { e.buf = strconv.AppendBool(e.buf, b) }

// end closes a list or object in which every entry was followed by a comma.
func (e *encoder) end(bracket byte) {
	if last := len(e.buf) - 1; e.buf[last] == ',' {
		e.buf = e.buf[:last]
	}
	e.buf = append(e.buf, bracket)
}

func (e *encoder) overLimit(n *node, p unsafe.Pointer) bool {
	size := 0
	switch n.kind {
	case kindString:
		size = len(*(*string)(p))
	case kindBytes, kindRaw:
		size = n.items(p).len
	case kindMap:
		size = n.at(p).Len()
	}
	return len(e.buf)+size > e.limit
}

func (e *encoder) value(n *node, p unsafe.Pointer) error {
	if e.limit > 0 && e.overLimit(n, p) {
		return errTooLong
	}
	switch n.kind {
	case kindTime:
		e.buf = append((*time.Time)(p).AppendFormat(append(e.buf, '"'), time.RFC3339Nano), '"')
	case kindBytes:
		e.buf = append(base64.StdEncoding.AppendEncode(append(e.buf, '"'), *(*[]byte)(p)), '"')
	case kindRaw:
		if e.buf = append(e.buf, *(*[]byte)(p)...); n.isZero(p) {
			e.write(null)
		}
	case kindLeaf:
		data, err := n.marshal(p)
		e.buf = append(e.buf, data...)
		return err
	case kindAny:
		return e.dynamic(n, p)
	case kindPointer:
		if target := deref(p); target != nil {
			return e.value(n.elem, target)
		}
		e.write(null)
	case kindSlice, kindArray:
		h := n.items(p)
		return e.items(n, h, 0, h.len)
	case kindMap:
		return e.entries(n, p)
	case kindStruct:
		return e.members(n, p)
	default:
		start := len(e.buf)
		if e.scalar(n, p); n.quoted {
			e.buf = appendString(e.buf[:start], string(e.buf[start:]))
		}
	}
	return nil
}

func (e *encoder) scalar(n *node, p unsafe.Pointer) {
	switch n.kind {
	case kindBool:
		e.bool(*(*bool)(p))
	case kindInt:
		e.buf = strconv.AppendInt(e.buf, n.loadInt(p), 10)
	case kindUint:
		e.buf = strconv.AppendUint(e.buf, n.loadUint(p), 10)
	case kindFloat:
		e.buf = appendFloat(e.buf, n.loadFloat(p), n.bits())
	case kindNumber:
		e.write(*(*string)(p))
	default:
		e.buf = appendString(e.buf, *(*string)(p))
	}
}

func (e *encoder) items(n *node, h header, from, to int) error {
	e.write("[")
	for i := from; i < to; i++ {
		if err := e.value(n.elem, n.item(h, i)); err != nil {
			return within(indexed(i), err)
		}
		e.write(",")
	}
	e.end(']')
	return nil
}

func (e *encoder) members(n *node, p unsafe.Pointer) error {
	e.write("{")
	for _, m := range n.members {
		if f, value := m.last(), m.find(p); value != nil {
			e.write(f.label)
			if err := e.value(f.node, value); err != nil {
				return f.within(err)
			}
			e.write(",")
		}
	}
	e.end('}')
	return nil
}

// An entry is a shallow copy of a map entry.
type entry struct {
	name       string
	key, value unsafe.Pointer
}

// gather adds the entries of the map at p that pass keep to list, and sorts it by name.
func (n *node) gather(list []entry, p unsafe.Pointer, keep func(key, value unsafe.Pointer) bool) (_ []entry, err error) {
	n.entries(p, func(key, value unsafe.Pointer) bool {
		if keep == nil || keep(key, value) {
			var name string
			name, err = n.key.keyName(key)
			list = append(list, entry{name, n.key.dup(key), n.elem.dup(value)})
		}
		return err == nil
	})
	slices.SortFunc(list, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return list, err
}

func (e *encoder) entries(n *node, p unsafe.Pointer) error {
	list, err := n.gather(nil, p, nil)
	if err != nil {
		return err
	}
	e.write("{")
	for _, entry := range list {
		e.buf = append(appendString(e.buf, entry.name), ':')
		if err := e.value(n.elem, entry.value); err != nil {
			return within(named(entry.name), err)
		}
		e.write(",")
	}
	e.end('}')
	return nil
}

// appendString writes valid UTF-8 as a JSON string, and escapes only what JSON requires.
func appendString(buf []byte, s string) []byte {
	const hex = "0123456789abcdef"
	buf = append(slices.Grow(buf, len(s)+2), '"')
	for {
		i := plainPrefix(s)
		if buf = append(buf, s[:i]...); i == len(s) {
			return append(buf, '"')
		}
		if short := strings.IndexByte(escaped, s[i]); short >= 0 {
			buf = append(buf, '\\', escapes[short])
		} else {
			buf = append(buf, '\\', 'u', '0', '0', hex[s[i]>>4], hex[s[i]&15])
		}
		s = s[i+1:]
	}
}

// The characters with a short escape, and their escapes.
const (
	escaped = "\"\\\n\r\t\b\f/"
	escapes = `"\nrtbf/`
)

// plainPrefix counts the leading bytes that need no escape, eight at a time while it can.
func plainPrefix(s string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		v := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// A byte below 0x80 gains its high bit only when a subtraction borrows.
		if ((v-ones*' ')|((v^ones*'"')-ones)|((v^ones*'\\')-ones))&^v&highs != 0 {
			break
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}
