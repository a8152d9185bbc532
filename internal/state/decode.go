package state

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/reeve-go/reeve/internal/suggest"
)

var errDuplicate = errors.New("the name occurs twice")

// A decoder reads JSON into zero values, and leaves them accepted.
type decoder struct {
	scanner
	decodeOptions
	depth int
}

type decodeOptions struct {
	skipUnknown  bool
	exactNumbers bool // an `any` holds json.Number, which is not its accepted form
}

func (n *node) decode(data []byte, p unsafe.Pointer, options decodeOptions) error {
	if !json.Valid(data) {
		_, err := compact(data)
		return err
	}
	d := decoder{scanner: scanner{data: data}, decodeOptions: options}
	return d.value(n, p)
}

// sample is the first byte of the sort of JSON that a kind needs, or 0 if it takes several.
func (n *node) sample() byte {
	switch {
	case n.quoted, n.kind == kindString, n.kind == kindTime, n.kind == kindBytes:
		return '"'
	case n.kind == kindBool:
		return 't'
	case n.kind <= kindNumber:
		return '0'
	case n.kind == kindSlice, n.kind == kindArray:
		return '['
	case n.kind == kindMap, n.kind == kindStruct:
		return '{'
	}
	return 0
}

func (d *decoder) value(n *node, p unsafe.Pointer) (err error) {
	first := d.peek()
	if first == 'n' && (n.kind == kindPointer || n.kind == kindSlice || n.kind == kindMap || n.kind == kindBytes) {
		d.skip()
		n.blank(p)
		return nil
	}
	if want := n.sample(); want != 0 && describe(want) != describe(first) {
		return fmt.Errorf("got %s, want %s", describe(first), describe(want))
	}
	switch n.kind {
	case kindTime:
		var text string
		if text, err = d.string(); err == nil {
			*(*time.Time)(p), err = parseTime(text)
		}
	case kindBytes:
		return d.bytes((*[]byte)(p))
	case kindRaw:
		*(*[]byte)(p), err = acceptRaw(d.skip(), d.depth)
	case kindLeaf:
		if err = n.unmarshal(p, d.skip()); err == nil {
			err = n.acceptLeaf(p, p, d.depth)
		}
	case kindAny:
		*(*any)(p), err = d.dynamic(n)
	case kindPointer:
		target := n.elem.alloc()
		if err = d.value(n.elem, target); err == nil && !n.elem.isNull(target) {
			setPointer(p, target)
		}
	case kindSlice, kindArray, kindMap, kindStruct:
		return d.container(n, p)
	default:
		return d.scalar(n, p)
	}
	return err
}

func (d *decoder) scalar(n *node, p unsafe.Pointer) (err error) {
	token := d.skip()
	if n.quoted {
		text, err := unquote(token)
		if err != nil {
			return err
		}
		bare := *n
		bare.quoted = false
		return bare.decode([]byte(text), p, d.decodeOptions)
	}
	switch n.kind {
	case kindBool:
		*(*bool)(p) = token[0] == 't'
	case kindString:
		*(*string)(p), err = unquote(token)
	case kindNumber:
		*(*string)(p) = string(token)
	default:
		err = n.parseNumber(p, string(token))
	}
	return err
}

func (d *decoder) bytes(b *[]byte) error {
	text, err := d.string()
	if err != nil {
		return err
	}
	data, err := base64.StdEncoding.DecodeString(text)
	*b = ownBytes(data)
	return err
}

func (d *decoder) container(n *node, p unsafe.Pointer) (err error) {
	if d.depth++; d.depth > MaxDepth {
		return errDepth
	}
	switch n.kind {
	case kindStruct:
		err = d.members(n, p)
	case kindMap:
		err = d.entries(n, p)
	default:
		err = d.items(n, p)
	}
	d.depth--
	return err
}

func (d *decoder) items(n *node, p unsafe.Pointer) error {
	h, count := n.items(p), 0
	for ; d.more(); count++ {
		if count == h.cap {
			if n.kind == kindArray {
				return fmt.Errorf("got more than %d elements, want exactly that many", count)
			}
			larger := n.makeSlice(0, max(2*count, 4))
			n.copyItems(larger, 0, h, 0, count)
			h = larger
		}
		if err := d.value(n.elem, n.item(h, count)); err != nil {
			return within(indexed(count), err)
		}
	}
	if n.kind == kindSlice {
		*(*header)(p) = header{h.data, count, count}
	} else if count != h.len {
		return fmt.Errorf("got %d elements, want %d", count, h.len)
	}
	return nil
}

func (d *decoder) entries(n *node, p unsafe.Pointer) error {
	own := n.newMap(0)
	for d.more() {
		name, err := d.name()
		if err == nil {
			err = n.key.parseKey(own.key, name)
		}
		if err == nil {
			err = d.value(n.elem, own.value)
		}
		if err == nil {
			err = own.put()
		}
		if err != nil {
			return within(named(name), err)
		}
	}
	n.at(p).Set(own.m)
	return nil
}

func (d *decoder) members(n *node, p unsafe.Pointer) error {
	seen := make([]bool, len(n.members))
	for d.more() {
		name, err := d.name()
		i, known := n.byName[name]
		switch {
		case err != nil:
			return err
		case !known && d.skipUnknown:
			d.skip()
		case !known:
			err = &UnknownFieldError{Hint: suggest.Hint(name, slices.Collect(maps.Keys(n.byName)))}
		case seen[i]:
			err = errDuplicate
		default:
			seen[i] = true
			err = d.value(n.members[i].last().node, n.members[i].reach(p))
		}
		if err != nil {
			return within(named(name), err)
		}
	}
	return d.complete(n, p, seen)
}

// reach returns the member within the struct at p, and creates the embedded structs on the way.
func (m member) reach(p unsafe.Pointer) unsafe.Pointer {
	for _, f := range m {
		if p = f.in(p); f.embedded && f.kind == kindPointer {
			if deref(p) == nil {
				setPointer(p, f.elem.alloc())
			}
			p = deref(p)
		}
	}
	return p
}

// complete brings the members that were missing or zero into accepted form.
func (d *decoder) complete(n *node, p unsafe.Pointer, seen []bool) error {
	for i := range n.fields {
		f := &n.fields[i]
		at, count := f.in(p), 1
		var err error
		switch {
		case f.embedded && f.kind == kindStruct:
			count = len(f.members)
			err = d.complete(f.node, at, seen)
		case f.embedded:
			count = len(f.elem.members)
			if target := deref(at); target != nil {
				if err = d.complete(f.elem, target, seen); f.elem.isSilent(target) {
					setPointer(at, nil)
				}
			}
		case f.omitted(at):
			f.blank(at)
		case !seen[0]:
			w := acceptor{depth: d.depth}
			err = w.value(f.node, at, f.alloc(), false)
		}
		if err != nil {
			return f.within(err)
		}
		seen = seen[count:]
	}
	return nil
}
